import numpy as np
import pytest

import ferz
from ferz.models import pawns, queens, tiling
from tests.oracles import all_solutions, hard_formula


def test_unique(backend):
    one = ferz.unique(pawns(3, 4, keep_neighbours=True), backend=backend)
    assert (bool(one), one.evidence, one.second) == (True, "proof", None)
    two = ferz.unique(queens(4), backend=backend)
    assert not two
    assert {two.solution.notation, two.second.notation} == {"2413", "3142"}
    assert ferz.unique(queens(3), backend=backend).unique is False
    with pytest.raises(ferz.TimeLimitError):
        bool(ferz.unique(hard_formula(), backend=backend, time_limit=0.1))


def test_possible_values(backend):
    m = ferz.Model()
    x, y = m.int_var("x", 0, 9, shape=(2, 2)), m.int_var("y", -5, 5)
    m.add(x.sum(axis=0) == [3, 16], x[0, 0] != 1, y * y == x[0, 1] + 2)
    possible = ferz.possible_values(m, [x, y], backend=backend)
    columns = [sorted(set(each)) for each in zip(*all_solutions(m), strict=True)]
    assert (possible[x], possible["y"]) == ([columns[:2], columns[2:4]], columns[4])
    assert possible.evidence in ("proof", "certificate")
    with pytest.raises(ferz.InputError, match="only for the variables in over"):
        ferz.possible_values(m, y)[x]
    m.add(y == 0)
    assert ferz.possible_values(m, y, backend=backend)[y] == []


@pytest.mark.parametrize(
    "puzzle",
    [
        tiling(5, 5, pieces="I3", free=1),
        tiling(5, 5, pieces="L3", free=1),
        tiling(4, 5, pieces="I3", free=2),
        tiling(4, 4, pieces="I3", free=2),
    ],
)
def test_where_free_accounts_for_every_cell_once(puzzle):
    found = ferz.where_free(puzzle)
    assert set(found.tilings) == {
        cell for each in ferz.solutions(puzzle) for cell in each.answer.free
    }
    excluded = [cell for _, cells in found.colourings for cell in cells]
    assert sorted([*found.tilings, *excluded, *found.searched]) == puzzle.board.cells


def test_explain_names_the_constraints():
    m = ferz.Model()
    x = m.int_var("x", 0, 9, shape=4)
    m.add(x[:-1] < x[1:], label="rising")
    m.add(x.sum() >= 3, label="harmless")
    m.add(x[2] <= 1)
    conflict = ferz.explain(m)
    assert (conflict.positions, conflict.labels) == ([0, 1, 4], ["rising", "rising", None])
    assert str(conflict).splitlines()[0] == "rising (2 constraints): x[0] < x[1]; x[1] < x[2]"


def test_only_a_puzzles_own_rules_are_drawn_as_cells():
    puzzle = tiling(2, 2, pieces="domino")
    puzzle.add(puzzle.placed.reshape(2, 2) == 0)
    conflict = ferz.explain(puzzle)
    assert (len(conflict.cells), len(conflict.constraints), str(conflict).count("placed[")) == (
        1,
        3,
        2,
    )


@pytest.mark.parametrize("seed", range(10))
def test_conflicts_are_minimal(seed):
    random, m = np.random.default_rng(seed), ferz.Model()
    x = m.int_var("x", 0, 3, shape=4)
    empty = m.copy()
    constraints = [
        (x[a] + shift < x[b]) | (x[c] == 3 - shift)
        for a, b, c, shift in random.integers(4, size=(60, 4))
    ]
    m.add(constraints)
    positions = ferz.explain(m).positions
    for dropped in [None, *positions]:
        part = empty.copy()
        part.add(constraints[at] for at in positions if at != dropped)
        assert ferz.solve(part).status == ("infeasible" if dropped is None else "satisfiable")
