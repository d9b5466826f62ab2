"""Glued boards, against walks that go one side step at a time by the rules in the docs."""

from itertools import combinations, pairwise, permutations, product

import pytest

import ferz
from ferz.boards.cells import Cell, as_cell
from ferz.boards.chessmen import as_chessman
from ferz.models import knight, pawns, pieces, queens, routes, tiling

GLUED = ("cylinder", "torus", "cone", "mobius", "klein")
MEN = ("king", "queen", "rook", "bishop", "knight", "1,3", "0,2")


def walked(board, cell, step):
    """Up or down first, then across. Crossing the cone's seam turns what is left of the step."""
    (row, column), (up, right), last, turns = cell, step, board.rows - 1, 0
    while up or right:
        rise, run = (1 if up > 0 else -1, 0) if up else (0, 1 if right > 0 else -1)
        row, column, up, right = row + rise, column + run, up - rise, right - run
        if board.surface.name == "cone" and column < 0:
            row, column, up, right, turns = last, last - row, right, -up, turns + 1
        elif board.surface.name == "cone" and row > last:
            row, column, up, right, turns = last - column, 0, -right, up, turns + 3
        elif board.surface.name in ("mobius", "klein") and not 0 <= column < board.columns:
            row, step = last - row, (-step[0], step[1])
        column %= board.columns if board.surface.name not in ("flat", "cone") else 999
        row %= board.rows if board.surface.name in ("torus", "klein") else 999
        if row > last or column >= board.columns:
            return None
    for _ in range(turns):
        step = step[1], -step[0]
    return (row, column), step


@pytest.mark.parametrize("surface", ["flat", *GLUED])
def test_steps(surface):
    board = ferz.Board(4, 4 if surface == "cone" else 5, surface=surface)
    for cell, step in product(board.cells, product(range(-6, 7), repeat=2)):
        assert board.step(cell, step) == walked(board, cell, step), (cell, step)


def test_leaving_a7_leftwards_on_the_cone_enters_b8_downwards():
    assert ferz.Board(8, surface="cone").step(as_cell("a7"), (0, -1)) == (as_cell("b8"), (-1, 0))


@pytest.mark.parametrize("surface", ["flat", *GLUED])
@pytest.mark.parametrize("name", MEN)
def test_lines_agree_with_rays(surface, name):
    man = as_chessman(name)
    for size in [(1, 1), (2, 2), (5, 5)] + [(2, 6), (4, 6), (5, 3)] * (surface != "cone"):
        board = ferz.Board(*size, remove="b2" * (size[0] > 2), surface=surface)
        moves = {(board.cells[one], board.cells[other]) for one, other in man.moves(board)}
        assert moves == {(cell, to) for cell in board.cells for to in man.attacks(board, cell)}


def test_toroidal_queens(backend):
    expected = [
        sum(
            all(
                len({(rank + way * file) % n for file, rank in enumerate(each)}) == n
                for way in (1, -1)
            )
            for each in permutations(range(n))
        )
        for n in range(1, 8)
    ]
    for surface in ("cylinder", "torus"):
        found = [ferz.count(queens(n, surface=surface), backend=backend).count for n in range(1, 8)]
        assert found == expected
    assert "across a seam" in queens(4, surface="torus").check("2413")
    assert ferz.count(queens(5, surface="cone"), backend=backend).count == 0


def covers(cells, tiles):
    if not cells:
        return 1
    return sum(
        covers(cells - tile, tiles) for tile in tiles if min(cells) in tile and tile <= cells
    )


@pytest.mark.parametrize("surface", GLUED)
@pytest.mark.parametrize("named", ["domino", "I3", "L3", "I4", "T4", "S4,O4", "L4"])
def test_tilings(surface, named):
    for size in [(2, 2), (3, 3), (4, 4)] + [(4, 2), (4, 3), (1, 4)] * (surface != "cone"):
        puzzle = tiling(*size, pieces=named, surface=surface)
        board, tiles = puzzle.board, set()
        for shape in (each for shapes in puzzle.shapes.values() for each in shapes):
            for cell, (up, right) in product(board.cells, shape):
                ends = [walked(board, cell, (r - up, c - right)) for r, c in shape]
                if all(ends) and len(tile := frozenset(end[0] for end in ends)) == len(shape):
                    tiles.add(tile)
        assert ferz.count(puzzle).count == covers(board.cell_set, tiles), size


def test_dominoes_and_pawns_on_a_torus():
    # The 4x4 torus is the 4-cube, whose perfect matchings are in OEIS A005271.
    assert ferz.count(tiling(4, pieces="domino", surface="torus")).count == 272
    assert ferz.count(pawns(4, surface="torus")).count == 272**2
    assert ferz.solve(pawns(7, 9, surface="cylinder")).status == "satisfiable"
    kept = pawns(3, 4, keep_neighbours=True, free_corners=True, surface="cylinder")
    assert ferz.count(kept).count == 4 * 4


def test_a_colouring_is_checked_on_the_surface():
    cut = {"pieces": "domino", "remove": "a1,c1", "surface": "cylinder"}
    assert "X cells" in str(ferz.prove(tiling(4, 6, **cut)).certificate)
    assert ferz.prove(tiling(4, 5, **cut)).solution


@pytest.mark.parametrize("surface", GLUED)
def test_tours(surface, backend):
    puzzle = knight(3, 3, surface=surface)
    board, man = puzzle.board, as_chessman("knight")
    moves = {
        (cell, end[0])
        for cell, step in product(board.cells, man.steps)
        if (end := walked(board, cell, step))
    }
    first, *rest = board.cells
    orders = ((first, *each, first) for each in permutations(rest))
    tours = sum(moves.issuperset(pairwise(each)) for each in orders)
    assert 2 * ferz.count(puzzle, backend=backend).count == tours
    assert ferz.solve(knight(8, surface=surface), backend=backend).solution


def motions(size, surface):
    rows, columns = size
    if surface == "cone":
        return [lambda r, c: (r, c), lambda r, c: (rows - 1 - c, rows - 1 - r)]
    lifts = {"torus": range(rows), "klein": [0, rows // 2]}.get(surface, [0])
    swaps = [False] + [True] * (surface == "torus" and rows == columns)

    def motion(lift, shift, flip, mirror, swap):
        def move(r, c):
            r, c = (c, r) if swap else (r, c)
            laps, c = divmod(mirror * c + shift, columns)
            upturned = (flip + laps * (surface in ("mobius", "klein"))) % 2
            return ((rows - 1 - r if upturned else r) + lift) % rows, c

        return move

    return [motion(*each) for each in product(lifts, range(columns), (0, 1), (1, -1), swaps)]


EXTRAS = [{}, {"remove": "b2"}, {"place": "c2"}, {"remove": "a1,c3"}]


@pytest.mark.parametrize(
    ("surface", "extra", "name"),
    [
        (surface, extra, ["rook", "knight"][(one + other) % 2])
        for (one, surface), (other, extra) in product(enumerate(GLUED), enumerate(EXTRAS))
    ],
)
def test_classes(surface, extra, name):
    puzzle = pieces(4, piece=name, count=2, surface=surface, **extra)
    board, placed = puzzle.board, set(puzzle.placed)
    pairs = {
        frozenset(each) for each in combinations(board.cells, 2) if not puzzle.broken_rule(each)
    }

    def image(move, cells):
        return frozenset(Cell(*move(*cell)) for cell in cells)

    group = [
        move
        for move in motions((4, 4), surface)
        if image(move, board.removed) == board.removed
        and all(image(move, each) in pairs for each in pairs)
    ]
    classes = {frozenset(image(move, each) for move in group) for each in pairs}
    assert all(placed <= each for each in pairs)
    assert ferz.count(puzzle, backend="sat").count == len(pairs)
    assert ferz.count(puzzle, up_to_symmetry=True).count == len(classes)


def test_the_sphere():
    assert ferz.count(pieces(8, piece="rook", count=1, surface="sphere")).count == 65
    assert ferz.solve(pieces(8, piece="bishop", surface="sphere")).objective == 1
    lone = pieces(2, piece="rook", count=1, dominate=True, surface="sphere")
    assert sum("outer" in str(each) for each in ferz.solutions(lone)) == 1
    assert lone.check("outer") is None


def test_the_projective_board():
    board = ferz.Board(4, 5, surface="projective")
    for man in map(as_chessman, ("rook", "bishop", "queen")):
        stations = man.stations(board)
        moves = {(stations[one], stations[other]) for one, other in man.moves(board)}
        assert moves == {(cell, to) for cell in stations for to in man.attacks(board, cell)}
    assert ferz.count(routes(board, "rook", 1, "a1")).count == 7 + 2
    assert ferz.count(routes(board, "bishop", 2, "a1", "b1")).count == 2
    assert ferz.count(routes(board, "rook", 1, "outer-file")).count == 20
    # Three classes on the board, one for the ranks and files, and one for the diagonals.
    lone = pieces(3, piece="queen", count=1, surface="projective")
    assert ferz.count(lone, up_to_symmetry=True).class_sizes == {4: 2, 2: 2, 1: 1}
    placed = pieces(3, piece="rook", surface="projective", place="outer-rank")
    assert ferz.solve(pieces.from_arguments(placed.arguments)).objective == 4
    assert "attack" in pieces(3, piece="rook", surface="projective").check("outer-rank b2")


def test_evidence_names_the_surface(tmp_path):
    ferz.prove(queens(6, surface="torus")).certificate.save(tmp_path / "a.zip")
    assert ferz.verify(tmp_path / "a.zip").puzzle == "6 queens on a torus"
    puzzle = pieces(4, piece=(1, 2), count=3, place="a1", remove="b2", surface="cylinder")
    ferz.count(puzzle, save=tmp_path / "b.zip")
    assert ferz.verify(tmp_path / "b.zip").puzzle == puzzle.title


@pytest.mark.parametrize(
    "build, message",
    [
        (lambda: queens(5, surface="tourus"), "torus"),
        (lambda: knight(5, 6, surface="cone"), "square"),
        (lambda: knight(6, surface="sphere"), "sliding"),
        (lambda: pieces(6, piece="king", surface="sphere"), "does not slide"),
        (lambda: tiling(4, pieces="domino", no_turn=True, surface="cone"), "turns"),
        (lambda: tiling(4, pieces="L4", no_flip=True, surface="mobius"), "upside down"),
        (lambda: tiling(4, pieces="L4", surface="projective"), "sliding"),
        (lambda: tiling(4, 2, pieces="O4:1,S4:1", surface="cylinder"), "same cells"),
        (lambda: ferz.count(queens(23, surface="torus"), up_to_symmetry=True), "limit"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(ferz.InputError, match=message):
        build()
