import pytest

import ferz
from ferz.boards.cells import Cell, as_cells
from ferz.models import knight, pawns, queens, tiling
from ferz.models.laying import Tiles


def count(puzzle, backend):
    result = ferz.count(puzzle, backend=backend, confirm="require")
    assert result.evidence in ("proof", "certificate")
    return result.count


def test_queens_counts(backend):
    # OEIS A000170.
    assert [count(queens(n), backend) for n in range(1, 10)] == [1, 0, 0, 2, 10, 4, 40, 92, 352]


def test_the_table_of_eight_queens(backend):
    # Ignatiev, V tsarstve smekalki.
    table = sorted(each.notation for each in ferz.solutions(queens(8), backend=backend))
    assert (len(set(table)), table[0], table[-1]) == (92, "15863724", "84136275")


def test_a_puzzle_takes_side_constraints_and_counts_only_its_own_variables(backend):
    puzzle = queens(8)
    puzzle.add(puzzle.queens[1, 0], puzzle.bool_var("extra", shape=3).any())
    found = list(ferz.solutions(puzzle, backend=backend))
    assert [each.notation[0] for each in found] == ["2"] * 8


@pytest.mark.parametrize(
    ("rows", "columns", "tours"),
    # OEIS A175881 and A070030. The demo counts those of 6x6 with both back ends.
    [(1, 1, 0), (2, 3, 0), (4, 6, 0), (5, 5, 0), (5, 6, 8), (3, 10, 16)],
)
def test_closed_tours(backend, rows, columns, tours):
    assert count(knight(rows, columns), backend) == tours


def test_a_tour_starts_where_it_is_asked_to(backend):
    tour = ferz.solve(knight(8, 8, start="d5"), backend=backend).solution.answer
    assert (str(tour[0]), len(set(tour))) == ("d5", 64)


@pytest.mark.parametrize(
    ("puzzle", "tilings"),
    [
        # OEIS A004003, A236577 and A351322; Kvant 1971, no. 9.
        (lambda: tiling(6, 6, pieces=["domino"]), 6728),
        (lambda: tiling(6, 7, pieces="I3"), 155),
        (lambda: tiling(5, 6, pieces="L3"), 72),
        (lambda: tiling(8, 8, pieces=["T4"]), 84),
        (lambda: tiling(10, 10, pieces=["T4"]), 0),
        (lambda: tiling(8, 8, pieces="domino", remove="a1,h8"), 0),
        # Small enough to count by eye.
        (lambda: tiling(2, 3, pieces="domino,domino"), 3),
        (lambda: tiling(2, 3, pieces=["I3", "L3", "domino"]), 6),
        (lambda: tiling(2, 3, pieces=["I3:0", "L3:2"]), 2),
        (lambda: tiling(2, 3, pieces={"I3": 0, "L3": None}), 2),
        (lambda: tiling(1, 5, pieces="domino", free=1), 3),
        (lambda: tiling(2, 2, pieces="I5", free=4), 1),
        (lambda: tiling(2, 2, pieces="I5"), 0),
        (lambda: tiling(2, 2, pieces="domino", free=5), 0),
        (lambda: tiling(1, 4, pieces=[[(0, 0), (0, 2)]]), 1),
        (lambda: tiling(1, 1, pieces="domino", remove="a1"), 1),
    ],
)
def test_tiling_counts(backend, puzzle, tilings):
    assert count(puzzle(), backend) == tilings


def test_twenty_one_trominoes_leave_one_of_four_cells(backend):
    # Kvant 1971, no. 9.
    found = ferz.solutions(tiling(8, 8, pieces="I3", free=1), backend=backend)
    free = [str(each.answer.free[0]) for each in found]
    assert {cell: free.count(cell) for cell in free} == dict.fromkeys(["c3", "c6", "f3", "f6"], 356)
    assert found.result.evidence == "proof"


def test_pawns(backend, no_pool):
    # Kvant 1971, nos. 8 and 9. On 4x4 it is the square of the 36 domino tilings.
    assert [count(pawns(*size), backend) for size in ((7, 9), (4, 4), (1, 1))] == [0, 1296, 0]
    (only,) = ferz.solutions(pawns(7, 9, keep_neighbours=True), backend=backend)
    assert only.notation == "no pawn moves"
    assert count(pawns(7, 9, keep_neighbours=True, must_move=True), backend) == 0
    assert count(pawns(7, 9, keep_neighbours=True, free_corners=True), backend) == 4
    assert count(pawns(1, 1, keep_neighbours=True), backend) == 1


def covering(*tiles, free=""):
    return Tiles(tuple(tuple(as_cells(tile)) for tile in tiles), tuple(as_cells(free)))


def moved(old, new):
    return dict(zip(as_cells(old), as_cells(new), strict=True))


def swapped_tour():
    tour = list(ferz.solve(knight(6, 6)).solution.answer)
    tour[3], tour[4] = tour[4], tour[3]
    return tour


@pytest.mark.parametrize(
    ("puzzle", "answer", "rule"),
    [
        (queens(4), (2, 4, 0, 3), "exactly one queen"),
        (queens(4), (2, 4, 2, 3), "rank"),
        (queens(4), (1, 3, 4, 2), "diagonal"),
        (queens(4), (1, 4, 3, 2), "diagonal"),
        (knight(3, 3), as_cells("a1 b3 c1 a2 c3 b1 a3 c2"), "every cell"),
        (knight(6, 6), swapped_tour, "not a knight's move"),
        (tiling(2, 2, pieces="domino"), covering("a1 b1", "a1 a2"), "overlap"),
        (tiling(2, 2, pieces="domino"), covering("a1 b1"), "make up the board"),
        (tiling(2, 2, pieces="domino"), covering("a1 b2", "b1 a2"), "not one of the pieces"),
        (tiling(2, 2, pieces="domino"), covering("a1 b1", free="a2 b2"), "2 cells are free"),
        (tiling(2, 2, pieces="domino:1"), covering("a1 b1", "a2 b2"), "used 2 times"),
        (pawns(1, 2), moved("a1 b1", "b1 b1"), "one to a cell"),
        (pawns(1, 2), moved("a1 b1", "a1 b1"), "not next to"),
        (pawns(1, 3, keep_neighbours=True), moved("a1 b1 c1", "a1 c1 b1"), "no longer"),
        (pawns(1, 2, keep_neighbours=True), moved("a1 b1", "b1 a1"), "corner"),
        (pawns(1, 1, keep_neighbours=True, must_move=True), moved("a1", "a1"), "no pawn"),
    ],
)
def test_rule_checks_say_no(puzzle, answer, rule):
    assert rule in puzzle.broken_rule(answer() if callable(answer) else answer)


def test_a_wrong_model_is_caught_by_the_rules(backend, monkeypatch):
    monkeypatch.setattr("ferz.models.n_queens.at_most_one", lambda diagonals: True)
    with pytest.raises(ferz.VerificationError, match="two queens share a diagonal"):
        ferz.count(queens(5), backend=backend)


def test_a_model_that_allows_subtours_is_caught_by_the_rules(monkeypatch):
    def two_edges_at_each_cell(graph, moves):
        ends = ferz.concatenate([moves, moves])
        return (
            ferz.groups(ends, by=[edge[end] for end in (0, 1) for edge in graph.edges]).sum() == 2
        )

    monkeypatch.setattr("ferz.models.knights_tour.hamiltonian_cycle", two_edges_at_each_cell)
    monkeypatch.setattr("ferz.language.model._places", lambda at, constraints: None)
    with pytest.raises(ferz.VerificationError, match="every cell"):
        ferz.solve(knight(4, 4, start=Cell(1, 1)))


def test_answers_decoded_together_are_each_their_own():
    for solution in ferz.solutions(pawns(4, 4)):
        solution.answer.clear()
        assert solution.answer == solution.turned(4).answer
