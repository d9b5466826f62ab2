"""Every lattice, against shapes that are compared by the distances between their cells' centres."""

import math
import pickle
from fractions import Fraction
from itertools import combinations, permutations, product

import pytest

import ferz
from ferz.boards.lattices import LATTICES
from ferz.boards.pieces import as_pieces
from ferz.core.deadline import NEVER
from ferz.lowering import lower
from ferz.models import blocking, covering, knight, packing, tiling
from ferz.models.laying import Tiles
from ferz.search.situation import Features
from tests.boards.test_surfaces import covers


def centre(cell, lattice):
    if lattice in ("square", "cubic"):
        return cell
    row, step = cell if lattice == "hexagonal" else (cell[0], cell[1] // 2)
    thirds = (lattice == "triangular") * (1 + cell[1] % 2) / 3
    return (row + thirds) * math.sqrt(0.75), step + thirds + (row + thirds) / 2


def distances(cells, lattice):
    """Equal for sets that are congruent, mirrored or not."""
    points = [centre(cell, lattice) for cell in cells]
    return min(
        [round(math.dist(*pair), 6) for pair in combinations(order, 2)]
        for order in permutations(points)
    )


CASES = [
    ("aztec:2", "square", "L3,domino"),
    ("2x2x3", "cubic", "L3"),
    ("2x3x2", "cubic", "domino,T4"),
    ("hexagon:1,2,1", "triangular", "I3,lozenge"),
    ("triangle:4", "triangular", "triangle:2,tetriamond:1"),
    ("rhombus:3,4", "hexagonal", "triangle:2,I3"),
    ("hexagon:2,2,3", "hexagonal", "tetrahex:3,domino"),
]


def congruent_sets(puzzle, lattice):
    return [
        frozenset(cells)
        for piece in puzzle.pieces
        for own in [distances(piece.shape, lattice)]
        for cells in combinations(puzzle.board.cells, len(piece.shape))
        if sorted(
            round(math.dist(*(centre(c, lattice) for c in pair)), 6)
            for pair in combinations(cells, 2)
        )
        == sorted(own)
        and distances(cells, lattice) == own
    ]


@pytest.mark.parametrize(("region", "lattice", "pieces"), CASES)
def test_the_four_questions(region, lattice, pieces):
    given = {"pieces": pieces, "lattice": lattice}
    puzzle = tiling(region, **given)
    tiles, cells = congruent_sets(puzzle, lattice), puzzle.board.cells
    placed = [frozenset(cells[at] for at in each) for each in puzzle.placements]
    assert sorted(map(sorted, placed)) == sorted(map(sorted, tiles))
    assert ferz.count(puzzle).count == covers(frozenset(cells), tiles)

    def most(left):
        first = min(left, default=None)
        laid = (1 + most(left - tile) for tile in tiles if first in tile and tile <= left)
        return max([most(left - {first}), *laid]) if left else 0

    def covered(left, copies):
        own = (tile for tile in tiles if min(left) in tile)
        return not left or (copies > 0 and any(covered(left - tile, copies - 1) for tile in own))

    def blocked(count):
        return any(
            all(not tile.isdisjoint(own) for tile in tiles) for own in combinations(cells, count)
        )

    best = [
        ferz.solve(each(region, **given), confirm="require")
        for each in (packing, covering, blocking)
    ]
    assert {each.status for each in best} == {"optimal"}
    assert best[0].objective == most(frozenset(cells))
    assert not covered(frozenset(cells), best[1].objective - 1) and not blocked(
        best[2].objective - 1
    )


@pytest.mark.parametrize(
    ("region", "lattice", "order"),
    [
        ("aztec:3", None, 8),
        ("3x3x3", None, 48),
        ("2x3x4", None, 8),
        ("3x3x1", None, 16),
        ("hexagon:2", None, 12),
        ("hexagon:1,2,3", None, 2),
        ("triangle:3", None, 6),
        ("rhombus:3", None, 4),
        ("hexagon:3", "hexagonal", 12),
        ("triangle:4", "hexagonal", 6),
    ],
)
def test_motions_keep_distances(region, lattice, order):
    board = pickle.loads(pickle.dumps(ferz.Board(region, lattice=lattice)))
    points = [centre(cell, board.lattice.name) for cell in board.cells]
    moves = [own for own in map(board.transformed, board.motions(True)) if own is not None]
    assert 1 + len(moves) == order
    for cells, (a, b) in product(moves, combinations(range(0, len(points), 2), 2)):
        assert math.dist(points[a], points[b]) == pytest.approx(
            math.dist(points[cells[a]], points[cells[b]])
        )


def test_the_sets_of_pieces():
    # OEIS A000105, A000577, A000228 and A000162.
    sets = {"square": {"trominoes": 2, "tetrominoes": 5, "hexominoes": 35, "octominoes": 369}}
    sets["triangular"] = {"pentiamonds": 4, "hexiamonds": 12, "heptiamonds": 24}
    sets["hexagonal"] = {"trihexes": 3, "tetrahexes": 7, "pentahexes": 22}
    sets["cubic"] = {"tetracubes": 8, "pentacubes": 29, "soma": 7, "pentominoes": 12}
    for lattice, sizes in sets.items():
        assert {name: len(as_pieces(name, lattice=LATTICES[lattice])) for name in sizes} == sizes
    # Saved evidence names a member by its number.
    assert as_pieces("hexomino:17")[0].shape == ((0, 0), (0, 1), (0, 2), (1, 1), (1, 2), (1, 3))


def test_published_counts(no_pool):
    soma = ferz.count(tiling(3, 3, 3, pieces="soma"), up_to_symmetry=True)
    assert (soma.class_sizes, soma.evidence) == ({48: 240}, "recount")
    assert ferz.count(tiling("rhombus:6,6", pieces="hexiamonds")).count == 4 * 156
    assert ferz.count(tiling("2x3x10", pieces="pentominoes")).count == 8 * 12
    assert ferz.count(tiling("aztec:6", pieces="domino")).count == 2**21
    boxes = product(range(1, 3), range(1, 4), range(1, 5))
    macmahon = math.prod(Fraction(sum(each) - 1, sum(each) - 2) for each in boxes)
    assert ferz.count(tiling("hexagon:2,3,4", pieces="lozenge")).count == macmahon
    # Conway and Lagarias.
    triangles = (
        tiling(f"triangle:{n}", pieces="triangle:2", lattice="hexagonal") for n in range(1, 15)
    )
    assert [n for n, own in enumerate(triangles, 1) if ferz.solve(own).solution] == [
        2,
        9,
        11,
        12,
        14,
    ]


@pytest.mark.parametrize(
    ("puzzle", "words"),
    [
        (lambda: tiling("6x6x6", pieces="1x2x4"), "layer 6"),
        (lambda: tiling("triangle:4", pieces="lozenge"), "no room for a lozenge"),
        (
            lambda: tiling("hexagon:3", pieces="I3", lattice="hexagonal", remove="c1"),
            "multiple of 3",
        ),
        (lambda: tiling(3, 3, 3, pieces="domino", remove="b2@2"), "14 X cells and only 12 o"),
    ],
)
def test_colourings_on_every_lattice(puzzle, words, tmp_path):
    certificate = ferz.prove(puzzle := puzzle()).certificate
    certificate.save(tmp_path / "a.zip")
    verified = ferz.verify(tmp_path / "a.zip")
    assert words in " ".join(str(certificate).split()) and verified.puzzle == puzzle.title
    assert verified.argument.sentences == certificate.argument.sentences


def test_an_optimum_has_a_certificate_in_words(tmp_path):
    result = ferz.solve(packing(9, pieces="S4"), save=tmp_path / "a.zip")
    assert (result.objective, result.evidence) == (16, "certificate")
    assert str(ferz.verify(tmp_path / "a.zip")) == "packing of 9x9 by S4: the maximum is 16"
    assert "But there are 4 marked cells" in str(ferz.solve(packing(5, pieces="O4")).certificate)
    assert ferz.count(packing(2, 3, pieces="domino:2")).count == 11
    assert ferz.count(blocking(1, 4, pieces="domino", count=2)).count == 3


def answers(puzzle):
    return [each.answer for each in ferz.solutions(puzzle)]


@pytest.mark.parametrize(
    ("region", "pieces", "count"),
    # OEIS A124997 and Graham's smallest fault-free rectangle; the others are sifted by the rule.
    [
        ("5x6", "domino", 6),
        ("6x6", "domino", 0),
        ("2x2x3", "L3", None),
        ("hexagon:2", "lozenge", None),
    ],
)
def test_fault_free(region, pieces, count):
    puzzle = tiling(region, pieces=pieces, fault_free=True)
    if count is None:
        count = sum(not puzzle.broken_rule(each) for each in answers(tiling(region, pieces=pieces)))
    assert ferz.count(puzzle).count == count


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("half-turn", lambda r, c: (3 - r, 3 - c)),
        ("quarter-turn", lambda r, c: (c, 3 - r)),
        ("left-right", lambda r, c: (r, 3 - c)),
        ("top_bottom", lambda r, c: (3 - r, c)),
        ("Diagonal", lambda r, c: (c, r)),
        ("antidiagonal", lambda r, c: (3 - c, 3 - r)),
    ],
)
def test_symmetric_tilings_and_tours(name, image):
    def kept(parts):
        parts = {*map(frozenset, parts)}
        return parts == {frozenset(image(*cell) for cell in part) for part in parts}

    given = {"pieces": "L4,O4", "no_flip": True}
    expected = {each for each in answers(tiling(4, **given)) if kept(each.tiles)}
    assert {*answers(tiling(4, symmetric=name, **given))} == expected
    tours = [
        each
        for each in answers(knight(4, piece="wazir"))
        if kept(zip(each, each[1:] + each[:1], strict=True))
    ]
    assert ferz.count(knight(4, piece="wazir", symmetric=name)).count == len(tours)


def test_tours_of_other_pieces():
    # OEIS A003763 and A140519; the 6x6 knight's tours with a quarter turn are 5 and their mirrors.
    assert ferz.count(knight(6, piece="wazir")).count == 1072
    assert ferz.count(knight(4, piece="king")).count == 2830
    assert ferz.count(knight(6, symmetric="quarter-turn")).count == 10
    assert ferz.solve(knight(10, piece=(1, 4))).solution.puzzle.title.startswith(
        "closed (1,4) leaper's"
    )
    assert ferz.sequence("knight", 4, piece="wazir", terms=6).terms == [0, 1, 2, 6, 14, 37]
    # MacMahon's cyclically symmetric plane partitions in a 3x3x3 box.
    assert ferz.count(tiling("hexagon:3", pieces="lozenge", symmetric="third-turn")).count == 20


def test_rule_checks_say_no():
    a, b, c, d = ferz.Board(1, 4).cells
    given, overlap = {"pieces": "domino"}, Tiles(((a, b), (b, c)), (d,))
    assert "overlap" in packing(1, 4, **given).broken_rule(overlap)
    assert "not one of" in packing(1, 4, **given).broken_rule(Tiles(((a, c),), (b, d)))
    assert "do not cover" in covering(1, 4, **given).broken_rule(overlap)
    assert "same cells" in covering(1, 4, **given).broken_rule(Tiles(((a, b), (a, b), (c, d)), ()))
    assert blocking(1, 4, **given).check("b1") == "there is room for domino at c1"
    assert "room" in blocking(1, 4, surface="cylinder", **given).check("b1 c1")
    assert "straight cut" in tiling(1, 4, fault_free=True, **given).broken_rule(
        Tiles(((a, b), (c, d)), ())
    )
    lopsided = tiling(1, 4, pieces="I1,I3", symmetric="half-turn")
    assert "lacks half-turn" in lopsided.broken_rule(Tiles(((a,), (b, c, d)), ()))


def test_pieces_and_placements_in_python():
    hook = ((0, 0), (0, 1), (1, 0))
    puzzle = tiling(2, 3, pieces={hook: 2, "domino": None})
    assert [each.copies for each in puzzle.pieces] == [2, None] and ferz.count(puzzle).count == 2
    listed = [*puzzle.placements]
    assert (puzzle.placements[0], puzzle.placements[-1], puzzle.placements[1:3]) == (
        listed[0],
        listed[-1],
        listed[1:3],
    )
    with pytest.raises(IndexError):
        puzzle.placements[len(listed)]
    some = tiling(2, 2, 2, pieces=tiling("3x3x3", pieces="soma").pieces[1:3])
    assert (
        some.title
        == tiling.from_arguments(some.arguments).title
        == "tiling of 2x2x2 by soma:2:1, soma:3:1"
    )
    shapes = blocking(3, 6, pieces="pentominoes,F5", surface="torus")
    assert shapes.title == "blocking of 3x6 torus against pentominoes"
    named = tiling("triangle:6", pieces="hexagon:1,1,2:1, triangle:2:5,monomino").pieces
    assert [*map(str, named)] == ["hexagon:1,1,2:1", "triangle:2:5", "monomino"]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: tiling("octagon:3", pieces="domino"), "choose from: aztec, triangle"),
        (lambda: tiling("hexagon:2,3", pieces="lozenge"), "as in hexagon:2,3,4"),
        (lambda: tiling("aztec:0", pieces="domino"), "each at least 1"),
        (lambda: tiling("aztec:3", pieces="I2", lattice="hexagonal"), "of the square lattice"),
        (lambda: tiling(4, pieces="I2", lattice="cubical"), "did you mean 'cubic'"),
        (lambda: tiling("triangle:4", pieces="T4"), "T4 belongs to the square lattice"),
        (lambda: tiling(4, pieces="soma"), "soma belongs to the cubic lattice"),
        (lambda: tiling(4, pieces="hexomino:36"), "from 1 to 35"),
        (lambda: tiling(4, pieces="hexominoes:2"), "takes no number"),
        (lambda: tiling("3x3x3", pieces="I3", remove="a1"), "a1@1 to c3@3"),
        (lambda: tiling("3x3x3", pieces="I3", surface="torus"), "only a rectangle"),
        (lambda: tiling("aztec:99999999", pieces="domino"), "limit"),
        (lambda: tiling("99x99x99", pieces="hexacubes"), "limit"),
        (lambda: tiling(3, 4, pieces="I2", symmetric="quarter-turn"), "it has half-turn"),
        (lambda: tiling(4, pieces="I2", symmetric="spiral"), "choose from: half-turn"),
        (lambda: tiling(4, pieces="I2", lattice="hexagonal", fault_free=True), "no straight cut"),
        (lambda: blocking(4, pieces="I2:3"), "only the shapes"),
        (lambda: tiling("3x3x3", pieces={"soma": 2}), "takes no number"),
        (lambda: tiling(6, pieces={"hexomino": 3}), "needs a number from 1 to 35"),
        (lambda: tiling("triangle:4", pieces={"triangle": 2}), "triangle"),
        (lambda: tiling("aztec:2", pieces="domino", remove="a1@2"), "no layers"),
        (lambda: tiling(4, pieces={"T4:2": 3}), "number of copies"),
        (lambda: knight("3x3x3"), "board of squares"),
        (lambda: knight(6, piece="rook"), "slides"),
        (lambda: ferz.count(packing(4, pieces="I2")), "number of copies"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(ferz.InputError, match=message):
        build()


@pytest.mark.parametrize(("confirm", "label"), [("require", "proof"), (False, "unconfirmed")])
def test_a_weak_linear_bound_does_not_hold_up_a_blocking(confirm, label):
    # Golomb's 24 cells.
    result = ferz.solve(
        blocking(8, pieces="pentominoes"), confirm=confirm, workers=2, time_limit=120
    )
    assert (result.status, result.objective) == ("optimal", 24)
    assert (result.evidence, result.backend) == (label, "sat")
    assert result.stats["solver"] and result.stats["conflicts"]


def test_blockings_and_packings_are_kept_from_rc2():
    forms = (lower(each(6, pieces="T4").statement(), NEVER) for each in (blocking, packing))
    assert [Features(each).is_maxsat for each in forms] == [False, False]
