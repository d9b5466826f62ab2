"""Backtracking against published counts and brute force, with symmetry, cubes and limits."""

import random
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest

import ferz
from ferz.core.deadline import NEVER
from ferz.models import knight, queens, tiling
from ferz.search.confirmation import Confirmation, confirm
from ferz.search.policy import tuning
from ferz.solvers.backtrack import walkers
from ferz.verification.evidence import Evidence
from tests.oracles import all_solutions, brute_force, pigeons
from tests.seeds import seeds
from tests.solvers.test_sweep import latin_squares, magic_squares, pentominoes

NAMED = {"backend": "backtrack"}


def langford(n):
    model = ferz.Model()
    places = model.int_var("places", 1, 2 * n, shape=(n, 2))
    model.add(ferz.all_different(places.ravel()), places[:, 1] - places[:, 0] == np.arange(n) + 2)
    return model


def shidoku():
    model = latin_squares(4)
    boxes = model["square"].reshape(2, 2, 2, 2).transpose(0, 2, 1, 3).reshape(4, 4)
    model.add(ferz.all_different(box) for box in boxes)
    return model


PUBLISHED = {
    "A000170, 13 queens": (lambda: queens(13), 73712),
    "A051906, 13 queens on a torus": (lambda: queens(13, surface="torus"), 4524),
    "A014552, order 8 both ways round": (lambda: langford(8), 2 * 150),
    "A107739, order 2": (shidoku, 288),
    "A002860, order 5": (lambda: latin_squares(5), 161280),
    "A006052, order 3 in 8 images": (lambda: magic_squares(3), 8),
    "Goodger's Polyform Puzzler, 4x15 in 4 images": (lambda: pentominoes(4, 15), 368 * 4),
    "A004003, 6x6": (lambda: tiling(6, pieces="domino"), 6728),
}


@pytest.mark.parametrize("source", PUBLISHED)
def test_published_counts(source):
    build, expected = PUBLISHED[source]
    result = ferz.count(build(), **NAMED, confirm="require")
    assert (result.count, result.backend) == (expected, "backtrack")
    assert result.evidence in ("proof", "recount") and result.solution


def random_cover(draw):
    """Items that are exact, optional or of several copies, with a weighted sum and a clause."""
    model, size = ferz.Model(), draw.randint(4, 9)
    b, rows = model.bool_var("b", shape=size), []
    for _ in range(draw.randint(2, 6)):
        weights, kind = np.array([draw.random() < 0.45 for _ in range(size)], int), draw.random()
        if kind > 0.75:
            weights *= [draw.randint(-3, 4) for _ in range(size)]
        least, most = (
            (1, 1)
            if kind < 0.45
            else (0, 1)
            if kind < 0.55
            else sorted(draw.choices(range(4), k=2))
        )
        rows.append((weights, least, most))
        total = b @ weights
        model.add([total == least] if least == most else [total >= least, total <= most])
    return model, lambda b: all(least <= b @ w <= most for w, least, most in rows)


def test_random_covers_whole_and_in_cubes(monkeypatch):
    solved = 0
    monkeypatch.setattr(tuning, "MOST_KEPT_SOLUTIONS", 2)
    monkeypatch.setattr("ferz.solvers.backtrack.FIRST_BATCH", 1)
    monkeypatch.setattr("ferz.search.policy.cubes.wants_pool", lambda *given: False)
    for seed in seeds(100):
        model, holds = random_cover(random.Random(seed))
        expected, options = brute_force(model, holds), NAMED | {"confirm": False, "workers": 1}
        assert all_solutions(model, **options) == expected, seed
        assert ferz.count(model, **options).count == len(expected), seed
        assert (ferz.solve(model, **options).solution is not None) == bool(expected), seed
        solved += len(expected) > 2
    assert solved > 0.24 * len(seeds(100))


SYMMETRIC = [
    queens(7),
    queens(8),
    queens(7, surface="torus"),
    tiling(4, 4, pieces="domino"),
    tiling(5, 5, pieces="I3", free=1),
    tiling(4, 4, pieces="L4,T4:2,O4"),
    tiling(4, 4, pieces="domino", surface="torus"),
]


@pytest.mark.parametrize("puzzle", SYMMETRIC, ids=lambda each: each.title)
def test_symmetry_and_threads_change_nothing(monkeypatch, puzzle):
    monkeypatch.setattr(tuning, "UNDISTURBED", -1)
    monkeypatch.setattr(walkers, "CALL", 1e-7)
    expected, options = (
        all_solutions(puzzle, backend="sat"),
        NAMED | {"workers": 3, "confirm": False},
    )
    assert all_solutions(puzzle, **options) == expected
    result = ferz.count(puzzle, **options)
    assert result.count == len(expected) and result.stats["symmetries"] > 1
    classes = [
        {*ferz.solutions(puzzle, up_to_symmetry=True, **way)}
        for way in (options, {"backend": "sat"})
    ]
    assert classes[0] == classes[1]


@pytest.mark.parametrize("values", [{0: 1, 1: 2, 2: 3, 3: 0}, {0: 1, 1: 0}])
def test_a_symmetry_of_the_values(monkeypatch, values):
    monkeypatch.setattr(tuning, "UNDISTURBED", -1)
    model = ferz.Model()
    x = model.int_var("x", 0, 3, shape=5)
    model.add(x[:-1] != x[1:], ferz.all_different(x[::2]))
    model.symmetry(x, values=values)
    model.symmetry(x, x[::-1])
    expected = [e for e in product(range(4), repeat=5) if len({*e[::2]}) == 3 and all(np.diff(e))]
    assert all_solutions(model, **NAMED) == expected
    assert ferz.count(model, **NAMED).count == len(expected)


def test_it_solves_and_refutes():
    assert ferz.solve(pentominoes(6, 10), **NAMED).evidence == "witness"
    assert ferz.prove(pigeons(6), **NAMED).evidence == "proof"
    with pytest.raises(ferz.UnsupportedError, match="no cycle"):
        ferz.count(knight(6, 6), **NAMED)
    with pytest.raises(ferz.UnsupportedError, match="50,000 options"):
        ferz.count(queens(250), **NAMED)


def test_a_listing_is_recounted():
    found = ferz.solutions(queens(11), **NAMED)
    assert (len(set(found)), found.result.evidence) == (2680, "recount")


@pytest.mark.parametrize(
    "call", [ferz.count, lambda *given, **more: list(ferz.solutions(*given, **more))]
)
def test_a_lost_branch_is_caught(monkeypatch, call):
    from ferz.solvers import backtrack

    honest = backtrack.possible
    monkeypatch.setattr(
        backtrack, "possible", lambda *given: honest(*given) & (np.arange(122) != 61)
    )
    with pytest.raises(ferz.VerificationError, match="but a recount has 2680"):
        call(queens(11), **NAMED)


def test_executors_and_checkpoints(monkeypatch, tmp_path):
    monkeypatch.setattr(tuning, "MOST_KEPT_SOLUTIONS", 100)
    with ThreadPoolExecutor(2) as executor:
        result = ferz.count(queens(11), **NAMED, executor=executor, confirm="require")
    assert (result.count, result.evidence) == (2680, "recount") and result.stats["cubes"] > 1
    path = tmp_path / "queens.json"
    with monkeypatch.context() as patch:
        cubes = iter(range(3))
        patch.setattr(
            "ferz.search.work.confirm",
            lambda *given: confirm(*given) if next(cubes, 0) < 2 else NEVER.within(0).check(),
        )
        assert ferz.count(queens(12), backend="sat", checkpoint=path, workers=1).timed_out
    result = ferz.count(queens(12), **NAMED, checkpoint=path, workers=1)
    assert (result.count, result.evidence) == (14200, "recount")
    assert ferz.count(queens(12), **NAMED, checkpoint=path).count == 14200


def test_a_checkpoints_agreement_is_not_what_is_required(monkeypatch, tmp_path):
    agreement = Confirmation(Evidence.AGREEMENT, "cpsat")
    monkeypatch.setattr("ferz.search.work.confirm", lambda *given: (agreement, 0))
    options = {"checkpoint": tmp_path / "queens.json"}
    assert ferz.count(queens(6), **options).evidence == "agreement"
    assert ferz.count(queens(6), **options, **NAMED, confirm="require").evidence == "recount"


def test_its_limits():
    result = ferz.count(queens(25), **NAMED, time_limit=0.3)
    assert (result.count, result.timed_out) == (None, True)
    with pytest.raises(ferz.MemoryLimitError):
        ferz.count(queens(60), **NAMED, memory_limit="1MB")
