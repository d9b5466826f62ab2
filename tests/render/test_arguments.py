"""Arguments as a reader meets them. What a picture is said to show is checked on the board."""

import re
import shutil
import subprocess
from collections import defaultdict
from itertools import combinations, product
from random import Random

import numpy as np
import pytest

import ferz
from ferz.models import blocking, covering, knight, packing, pawns, pieces, queens, tiling
from tests import clocks
from tests.seeds import seeds


def argued(model):
    """With the clock stopped, so that no other route to the answer can come first."""
    with pytest.MonkeyPatch.context() as patch:
        clocks.speed_up(patch, 0)
        result = ferz.solve(model) if model.has_objective else ferz.prove(model)
    assert result.evidence == "certificate"
    return result.certificate


def words(certificate):
    return " ".join(certificate.argument.sentences)


def classic(puzzle):
    argument = argued(puzzle).argument
    text = " ".join(argument.sentences)
    assert len(text.split()) <= 200 and argument.pictures and "[" not in text
    return text, argument.pictures


def by_mark(picture):
    cells = defaultdict(set)
    for cell, mark in picture.marks.items():
        cells[mark].add(cell)
    return cells


def tiles(puzzle):
    return [{puzzle.board.cells[at] for at in tile} for tile in puzzle.placements]


def added(puzzle, constraint, label=None):
    puzzle.add(constraint(puzzle), label=label)
    return puzzle


@pytest.mark.parametrize(
    ("piece", "side", "count", "most"),
    [
        ("king", 8, 17, 16),
        ("king", 7, None, 16),
        ("bishop", 8, None, 14),
        ("knight", 8, None, 32),
        ("knight", 3, None, 5),
        ("rook", 8, 9, 8),
    ],
)
def test_groups_that_each_hold_at_most_one(piece, side, count, most):
    text, [picture] = classic(puzzle := pieces(side, piece=piece, count=count))
    groups = by_mark(picture)
    singles = groups.pop("X", ())
    assert len(groups) + len(singles) == most and len(picture.marks) == side**2
    for one, other in (pair for group in groups.values() for pair in combinations(group, 2)):
        assert other in puzzle.piece.attacks(puzzle.board, one)
    assert f"at most one {piece}" in text and f"at most {most} {piece}s." in text


def test_an_area_and_a_corner_come_before_any_colouring():
    assert "multiple of 4. But the board has 49 cells" in classic(tiling(7, pieces="T4"))[0]
    assert classic(tiling(5, pieces="X5"))[0].startswith(
        "There is no room for an X5 that covers a1"
    )


@pytest.mark.parametrize(("rows", "columns", "cases"), [(8, 8, 1), (16, 16, 1), (4, 6, 2)])
def test_each_forced_tile_is_the_only_one_for_some_cell(rows, columns, cases):
    text, pictures = classic(puzzle := tiling(rows, columns, pieces="S4"))
    assert "There are 2 ways to cover a1." in text and len(pictures) == cases
    assert ("mirror images" in text) == (cases == 1)
    for picture in pictures:
        marked, left = by_mark(picture), tiles(puzzle)
        [dead] = marked.pop("?")
        for number in range(1, len(marked) + 1):
            tile = marked[str(number)]
            fewest = min(sum(cell in each for each in left) for cell in tile)
            assert tile in left and fewest == (2 if number == 1 else 1)
            left = [each for each in left if not each & tile]
        assert not any(dead in each for each in left) and f"covers {dead} " in text


def test_a_case_is_left_out_only_if_the_whole_model_is_symmetric():
    far = added(tiling(8, pieces="S4"), lambda p: ~p.placed[100])
    assert "mirror" not in words(argued(far)) and "In case 2" in words(argued(far))
    assert "mirror" not in words(argued(tiling(8, pieces="S4", no_flip=True)))


@pytest.mark.parametrize(
    ("build", "marks", "scores", "phrase"),
    [
        (lambda: tiling(3, 9, pieces="L3"), 10, {0, 1}, "27 cells, so there are 9 L3s"),
        (lambda: tiling(10, pieces="T4"), 50, {1, 3}, "1 or 3 marked cells, an odd number"),
        (lambda: packing(10, pieces="I4"), 24, {1}, "would have at least 25 I4s"),
        (lambda: covering(7, pieces="O4"), 16, {1}, "would have at most 15 O4s"),
        (lambda: tiling(14, 15, pieces="hexominoes"), 105, {2, 3, 4}, "24 pieces is used once"),
        (lambda: tiling(6, pieces="domino", fault_free=True), 6, {0, 1, 2}, "least 20 dominoes"),
    ],
)
def test_marked_cells(build, marks, scores, phrase):
    text, (picture, *_) = classic(puzzle := build())
    marked = by_mark(picture)["X"]
    assert {len(each & marked) for each in tiles(puzzle)} == scores and len(marked) == marks
    assert f"Mark the {marks} cells" in text and phrase in text


def test_the_hexominoes_that_are_drawn_are_the_even_ones():
    _, (_, *drawn) = classic(tiling(14, 15, pieces="hexominoes"))
    assert [sum(sum(cell) % 2 for cell in each.marks) % 2 for each in drawn] == [0] * 11


@pytest.mark.parametrize("columns", [6, 11])
def test_posas_two_colourings(columns):
    _, (first, second) = classic(puzzle := knight(4, columns))
    outer, cells = by_mark(first)["X"], puzzle.board.cells
    half = by_mark(second)["X*"] | by_mark(second)["o*"]
    moves = [{cells[one], cells[other]} for one, other in puzzle.edges]
    assert {cell.row for cell in outer} == {0, 3} and len(half) == 2 * columns
    assert {len(each & half) for each in moves if each & outer} == {0, 2}


def test_a_camel_keeps_to_its_colour():
    text, [picture] = classic(knight(8, piece=(1, 3)))
    assert len({sum(cell) % 2 for cell in by_mark(picture)["*"]}) == 1 and "32 cells" in text


@pytest.mark.parametrize(("n", "modulus"), [(6, 2), (8, 8), (9, 9), (14, 2), (15, 3)])
def test_polyas_sums(n, modulus):
    text, pictures = classic(queens(n, surface="torus"))
    formulas = re.split(", | and ", re.search("remainders of (.*) on division", text)[1])
    total = 0
    for picture, formula in zip(pictures, formulas, strict=True):
        code = re.sub(r"(\d)([rf(])", r"\1*\2", formula).replace("^", "**")
        for (r, f), mark in picture.marks.items():
            assert eval(code, {"r": r, "f": f}) % modulus == int(mark)
        total += sum(map(int, picture.marks.values())) // n
    for cell in product(range(n), repeat=2):
        assert sum(int(each.marks[cell]) for each in pictures) % modulus == 0
    assert total % modulus and f"= {total}, " in text


def test_the_twelve_holes_are_told_by_their_ranks():
    holes = tiling(9, 8, pieces="I3", free=12)
    holes.add(holes.uncovered @ (holes.board.places[:, 0] + 1) == 64, label="the holes' ranks")
    text, [picture] = classic(holes)
    assert all(mark == str(cell.row + 1) for cell, mark in picture.marks.items())
    assert "add up to 64" in text and "360, a multiple of 3" in text


def upright(puzzle):
    return puzzle.placed[np.array([other - one > 1 for one, other in puzzle.placements])]


@pytest.mark.parametrize(
    ("build", "phrases"),
    [
        (
            lambda: added(tiling(6, pieces="domino"), lambda p: upright(p).sum() == 9, "upright"),
            ['A domino that counts in "upright" covers exactly one', "18 marked cells"],
        ),
        (
            lambda: added(tiling(8, pieces="I3", free=1), lambda p: p.uncovered[0], "a corner"),
            ['We are given a free cell on a1, by "a corner"', "22 X cells and only 21 o"],
        ),
        (
            lambda: added(
                pieces(8, piece="king", any_number=True),
                lambda p: p.occupied[:32].sum() >= 9,
                "low",
            ),
            ["8 blocks", 'at least 9 kings on those cells, by "low"'],
        ),
        (lambda: queens(8, place="a1,b2"), ["the rising diagonal from a1 to h8 more than 1 queen"]),
        (lambda: knight(5, start="b1", open=True), ["We are given an end on b1", "12 cells"]),
        (lambda: knight(4), ["just 2 possible moves", "Star the 4 cells"]),
        (lambda: blocking(8, pieces="I3"), ["21 blocks", "at most 20 blocked cells"]),
        (lambda: pieces(8, piece="king", dominate=True), ["Say that a king guards", "9 marked"]),
        (lambda: covering(6, 2, pieces="L4"), ["nothing to spare", "1 or 3 marked cells"]),
        (lambda: pieces(8, piece="rook", place="a1"), ["at most 8 rooks"]),
        (lambda: pieces(61, piece="king", count=962), ["at most 961 kings"]),
        (lambda: tiling(6, pieces="domino:18", fault_free=True), ["at least 20 dominoes"]),
        (lambda: pawns(7, 9), ["32 X cells and only 31 o cells"]),
    ],
)
def test_side_constraints_and_other_puzzles(build, phrases):
    text, _ = classic(build())
    assert all(each in text for each in phrases), text


def test_the_ends_of_a_tour_are_named_on_their_own_cells():
    text = words(argued(knight(4, open=True, remove="b2")))
    forced = re.findall(
        r"(\w\d) must have 2 moves or ends, which forces [^.]*an end on (\w\d)", text
    )
    assert forced and all(cell == end for cell, end in forced) and "node" not in text


def test_cuts_that_are_not_rounded_are_counted_apart():
    text, _ = classic(tiling(3, 6, pieces="domino", fault_free=True))
    assert "7 cuts to consider" in text and text.count("the cut between") == 5
    assert "at least 11 dominoes (4 x 2 + 3 x 1)" in text


def test_a_constraint_that_borrows_a_rules_label_is_cited():
    label = "no two on a diagonal"
    puzzle = added(queens(4), lambda p: p.queens[0, 1] + p.queens[1, 3] <= 1, label)
    certificate = argued(added(puzzle, lambda p: p.queens[0, 1]))
    assert f'"{label}" rules out a queen on d2' in words(certificate)
    assert certificate.claim == f'4 queens, with "{label}", queens[0, 1]: no solution exists'


def test_a_tour_whose_cells_share_an_end_is_told_in_the_models_names():
    text = words(argued(knight(2, 4, open=True)))
    assert "an end on" not in text and "moves[1] + (moves[1] == 1) == 2" in text


def test_an_objective_on_some_of_the_tiles_is_not_told_as_their_number():
    puzzle = packing(4, 6, pieces="O4")
    puzzle.maximize(puzzle.placed[:3].sum())
    puzzle.add(~puzzle.placed[5:])
    certificate = argued(puzzle)
    assert "would have [an O4 on a1+b1+a2+b2] + " in words(certificate)
    assert certificate.claim.startswith("packing of 4x6 by O4, with another objective, ")


def test_a_cut_that_forces_a_tile_is_named():
    text = words(argued(tiling(4, 6, pieces="I3", fault_free=True)))
    assert re.search(r"n I3 must cross the cut between \w\d and \w\d", text)


def test_tiles_that_overlap_are_both_drawn():
    assert by_mark(argued(packing(2, 3, pieces="O4")).argument.picture)["1+2"] == {(0, 1), (1, 1)}


def test_an_objective_changes_nothing_where_there_is_no_solution():
    puzzle = tiling(10, pieces="T4")
    puzzle.maximize(puzzle.placed[:5].sum())
    assert str(argued(puzzle)) == str(argued(tiling(10, pieces="T4")))


def test_a_plain_model_is_told_in_its_own_names():
    m = ferz.Model()
    king = m.bool_var("king", shape=(4, 4))
    blocks = (king[r : r + 2, c : c + 2] for r, c in product(range(3), repeat=2))
    m.add(map(ferz.at_most_one, blocks), label="apart")
    m.add(king.sum() >= 5, label="five")
    assert argued(m).argument.sentences == [
        "Here each element of king is true or false (1 or 0).",
        "Add these up:",
        *(f'  king[{r}:{r + 2}, {c}:{c + 2}].sum() <= 1 ("apart")' for r in (0, 2) for c in (0, 2)),
        "That gives king.sum() <= 4.",
        'But we have king.sum() >= 5 ("five").',
    ]
    m = ferz.Model()
    a, x, y = m.bool_var("a"), m.int_var("x", 0, 9), m.int_var("y", 0, 3)
    m.add(a, a.implies(x > 5))
    m.add(x < y, label="order")
    assert 'x < y ("order") forces x <= 2' in words(argued(m))


def random_puzzle(random):
    rows, columns, kind = random.randint(1, 5), random.randint(2, 6), random.random()
    board = {"remove": [(0, 0)] * (random.random() < 0.3)}
    board["surface"] = random.choice([None, None, None, "torus", "cylinder"])
    names = random.sample(["domino", "I3", "L3", "T4", "S4", "O4:2", "U5"], random.randint(1, 2))
    if kind < 0.4:
        puzzle = tiling(rows, columns, pieces=names, free=random.choice([0, 0, 1]), **board)
    elif kind < 0.55:
        puzzle = random.choice([packing, covering])(rows, columns, pieces=names, **board)
    elif kind < 0.8:
        piece, count = random.choice(["king", "bishop", "knight"]), random.choice([None, 4, 9])
        puzzle = pieces(rows, columns, piece=piece, count=count, dominate=kind < 0.6, **board)
    else:
        puzzle = knight(rows, columns, open=kind < 0.85, **board)
    own = puzzle.decisions[-1]
    if len(own) and random.random() < 0.5:
        some = own[np.array(random.sample(range(len(own)), random.randint(1, len(own))))]
        choices = some[0], ~some[:3], some.sum() == 3, some.sum() >= 4, some[0].implies(some[-1])
        puzzle.add(random.choice(choices), label=random.choice([None, "mine"]))
    return puzzle


def test_any_certificate_is_told_and_its_saved_evidence_tells_the_same(tmp_path):
    random, drawn = Random(0), 0
    for _ in seeds(40):
        try:
            puzzle = random_puzzle(random)
        except ferz.InputError:
            continue
        result = (ferz.solve if puzzle.has_objective else ferz.prove)(puzzle, workers=1)
        if result.evidence == "certificate":
            assert result.status == ferz.solve(puzzle, backend="sat", confirm=False).status
            result.certificate.save(tmp_path / "a.zip")
            verified = ferz.verify(tmp_path / "a.zip")
            assert not verified.puzzle or str(verified.argument) == str(result.certificate)
            drawn += bool(result.certificate.argument.pictures)
    assert drawn > len(seeds(40)) / 2


def test_a_search_that_saves_as_it_ends_saves_the_simplest_too(tmp_path, monkeypatch):
    clocks.speed_up(monkeypatch, 0)
    ferz.solve(tiling(5, pieces="X5"), save=tmp_path / "a.zip")
    assert "no room for an X5" in str(ferz.verify(tmp_path / "a.zip").argument)


LABEL = r"50% of $x_1$ & <b>*all*</b> \input{a} [link](b) `c` #1"


@pytest.fixture
def labelled():
    return argued(added(tiling(8, pieces="I3", free=1), lambda p: p.uncovered[0], LABEL))


def test_a_label_stays_text_in_a_document(labelled, tmp_path):
    labelled.save(tmp_path / "a.md")
    text = (tmp_path / "a.md").read_text()
    assert text.startswith('# tiling of 8x8 by I3, 1 free, with "50% of')
    assert r"\$x\_1\$ \& \<b\>\*all\*\</b\> \\input{a} \[link\](b) \`c\` \#1" in text
    assert text.count("```text") == labelled.latex.count(r"\begin{tikzpicture}") == 2
    assert r"\input" not in labelled.latex and r"50\% of \$x\_1\$ \&" in labelled.latex
    with pytest.raises(ferz.InputError, match=r"\.zip, \.md or \.tex"):
        labelled.save(tmp_path / "a.txt")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="it needs LaTeX with TikZ")
def test_a_document_compiles(labelled, tmp_path):
    labelled.save(tmp_path / "a.tex")
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "a.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0
