"""The short cuts of the questions that take many searches, against brute force."""

import pickle
from itertools import product

import numpy as np
import pytest

import ferz
from ferz.api.rotation import shown_needed
from ferz.api.series import Series
from ferz.core.deadline import NEVER
from ferz.language import reader
from ferz.models import tiling
from ferz.search.confirmation import UNCONFIRMED, confirm
from ferz.solvers.sat_probes import SatProbes
from tests.oracles import all_solutions, pigeons

OPTIONS = [
    {},
    {"seed": 3, "confirm": False},
    {"backend": "cpsat"},
    {"solver": "glucose4"},
    {"solver": "kissat404"},
    {"encodings": {"amo": "sequential"}},
]


@pytest.fixture
def searches(monkeypatch):
    """The models that a series asks about."""
    asked = set()

    def noting(method):
        return lambda self, model, *args, **own: (
            asked.add(model) or method(self, model, *args, **own)
        )

    for name in ("ask", "decide"):
        monkeypatch.setattr(Series, name, noting(getattr(Series, name)))
    return asked


@pytest.mark.parametrize("seed", range(12))
def test_possible_values_are_those_of_all_solutions(seed):
    random, m = np.random.default_rng(seed), ferz.Model()
    x, b = m.int_var("x", -2, 5, shape=3), m.bool_var("b")
    m.add(x @ random.integers(1, 4, 3) <= random.integers(9), b.implies(x[0] * x[1] == 4))
    m.add(ferz.all_different(x) if seed % 2 else x[2] % 3 != 1)
    solutions = all_solutions(m)
    m.maximize(x[0])
    possible = ferz.possible_values(m, **OPTIONS[seed // 2])
    assert [*possible[x], possible[b]] == [
        sorted(set(each)) for each in zip(*solutions, strict=True)
    ]
    assert {tuple(each.values.tolist()) for each in possible.solutions} <= set(solutions)


def test_possible_values_take_few_searches(searches):
    m = ferz.Model()
    x, wide = m.int_var("x", 0, 19, shape=8), m.int_var("wide", 0, 10**9)
    m.add(ferz.all_different(x), wide == 7)
    possible = ferz.possible_values(m, backend="sat")
    assert (possible[x], possible[wide]) == ([list(range(20))] * 8, [7])
    assert len(searches) < 6


def test_a_probe_is_not_trusted(monkeypatch):
    m = ferz.Model()
    x = m.int_var("x", 0, 9, shape=2)
    m.add(x[0] < x[1])
    monkeypatch.setattr(SatProbes, "probe", lambda self, pairs: False)
    assert ferz.possible_values(m)[x] == [list(range(9)), list(range(1, 10))]
    monkeypatch.setattr(SatProbes, "probe", lambda self, pairs: np.array([9, 0]))
    with pytest.raises(ferz.VerificationError, match="breaks the constraint"):
        ferz.possible_values(m)


@pytest.mark.parametrize("seed", range(10))
def test_rotation_marks_only_what_is_needed(seed):
    random, m = np.random.default_rng(seed), ferz.Model()
    x = m.int_var("x", 0, 2, shape=4)
    m.add(x[:-1] < x[1:], [x[a] + x[b] != c for a, b, c in random.integers(4, size=(3, 3))])
    statement, every = m.statement(), np.array(list(product(range(3), repeat=4)))
    kept = np.array([True] * 5 + [False])
    broken = (statement.evaluate(every)[0][statement.roots >> 1] == statement.roots[:, None] % 2).T
    alone = (broken & kept).sum(axis=1) == 1
    needed = broken[alone].any(axis=0) & kept
    for assignment, its in zip(every, broken & kept & alone[:, None], strict=True):
        shown = shown_needed(statement, kept, np.zeros(6, bool), assignment, NEVER)
        assert ((its <= shown) & (shown <= needed)).all()


@pytest.mark.parametrize("options", OPTIONS)
def test_a_conflict_on_a_board_is_minimal(options):
    puzzle = tiling(4, pieces="domino", remove="a1,d4")
    conflict = ferz.explain(puzzle, **options)
    tiles = np.array([np.isin(range(14), tile) for tile in puzzle.placements.tolist()], np.int8)
    layers = np.zeros((1, len(conflict.positions)), np.int8)
    for tile in tiles[:, conflict.positions]:
        layers = np.vstack([layers, layers + tile])
        layers = np.unique(layers[(layers > 1).sum(axis=1) < 2], axis=0)
    wrong = layers != 1
    assert wrong.any(axis=1).all()
    assert wrong[wrong.sum(axis=1) == 1].any(axis=0).all()
    assert conflict.result.status == "infeasible"
    assert (conflict.evidence == "unconfirmed") == ("confirm" in options)


def test_a_large_conflict_takes_few_searches(searches):
    conflict = ferz.explain(tiling(10, pieces="domino", remove="a1,j10"))
    assert (len(conflict.positions), conflict.evidence) == (97, "certificate")
    assert len(searches) < 15


@pytest.fixture(scope="module", params=[None, "torus"])
def lopsided(request):
    """A tiling under a constraint with no symmetry, and all its solutions."""
    puzzle = tiling(4, pieces="L3", free=1, surface=request.param)
    puzzle.add(puzzle.placed[0], ~puzzle.uncovered[15])
    return puzzle, set(ferz.solutions(puzzle))


@pytest.mark.parametrize("options", OPTIONS)
def test_free_cells_under_a_constraint_with_no_symmetry(lopsided, options):
    puzzle, every = lopsided
    found = ferz.where_free(puzzle, **options)
    assert set(found.tilings) == {cell for each in every for cell in each.answer.free}
    assert all(each in every and cell in each.answer.free for cell, each in found.tilings.items())


def test_free_cells_take_few_searches(searches):
    assert len(ferz.where_free(tiling(8, pieces="L3", free=1)).tilings) == 64
    assert len(searches) < 6


def test_expressions_built_for_each_solution(monkeypatch):
    m = ferz.Model()
    x = m.int_var("x", 0, 3, shape=3)
    old = x * x[0]
    y = m.int_var("y", 1, 2)
    m.add(old.sum() != 4)
    frozen, freeze = [], reader.freeze
    monkeypatch.setattr(reader, "freeze", lambda *given: frozen.append(given) or freeze(*given))
    for s in ferz.solutions(m):
        v, w = s[x], s[y]
        assert s[x[0] + x[1] * 2] == v[0] + v[1] * 2
        assert s[(x > w).sum()] == (v > w).sum()
        assert s[(x < w).sum()] == (v < w).sum()
        assert s[~(old[1] // y > x[2])] == (v[1] * v[0] // w <= v[2])
        assert s[(x[0] > 0) & True & ~(x[1] > 0) & (y > 1)] == (v[0] > 0 and not v[1] and w > 1)
        assert s[ferz.element([5, 6, 7, 8 + w], x[0])] == [5, 6, 7, 8 + w][v[0]]
    assert len(frozen) < 12
    assert max(tape.size for tape, *_ in frozen) < 30
    copy = pickle.loads(pickle.dumps(s))
    assert copy.to_dict() == s.to_dict()
    with pytest.raises(ferz.InputError, match="late belongs to another model"):
        s[(m.int_var("late", 0, 1) > x).sum()]


def test_patience_does_not_cut_off_a_confirmation(monkeypatch):
    monkeypatch.setattr("ferz.search.work.confirm", unless_hurried)
    assert Series({}).decide(pigeons(6), patience=1).evidence == "proof"


def unless_hurried(claimant, task, *rest):
    return (UNCONFIRMED, 0) if task.deadline.remaining < 2 else confirm(claimant, task, *rest)
