"""What a book needs: answers as documents and pictures, and evidence that an editor can check."""

import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest

from ferz import Board, InputError, Model, classify, prove, solve, verify, where_free
from ferz.boards.picture import Picture
from ferz.models import packing, tiling
from ferz.render.images import tikz_figure
from ferz.render.latex import SYMBOLS
from ferz.render.layout import Layout
from ferz.render.palette import shade_colours
from tests.stored_files import STORED


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def edit(path, member, change):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    change(content := json.loads(files[member]))
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (files | {member: json.dumps(content)}).items():
            archive.writestr(name, data)


def test_a_saved_solution_is_a_witness_and_is_shown(ferz):
    drawing = ferz("solve tiling 4x4 --piece T4 --save t.zip").out.splitlines()[1:-1]
    *lines, last = ferz("verify t.zip").out.splitlines()
    assert lines[1:] == drawing and "evidence: witness" in last
    assert len(json.loads(ferz("verify t.zip --json").out)["solution"]["answer"]["tiles"]) == 4
    edit("t.zip", "parts/0/reasons.json", lambda own: own["solutions"][0].sort())
    assert ferz("verify t.zip").status == 1
    old = verify(STORED / "a-solution.zip")
    assert (old.evidence, old.solution.answer[0]) == ("witness", 1)


def test_a_plain_models_solution_is_shown_as_text():
    model = Model()
    model.add(model.int_var("x\nverified", 0, 9) == 7)
    solve(model, save="a.zip")
    [line] = str(verify("a.zip").solution).splitlines()
    assert line.endswith("= 7")


def test_added_constraints_are_counted_and_listed():
    puzzle = tiling(5, pieces="I3", free=1)
    puzzle.add(puzzle.uncovered[12] == puzzle.bool_var("b"))
    solve(puzzle, save="a.zip")
    assert str(verify("a.zip").solution.answer.free[0]) == "c3"
    assert verify("a.zip").solution["b"]
    puzzle.add(~puzzle.uncovered[12], label="anything")
    prove(puzzle).certificate.save("a.zip")
    checked = verify("a.zip")
    more = "1 more variable and 2 more constraints"
    assert checked.claim == f"{puzzle.title}, with {more}: no solution exists"
    assert (checked.puzzle, checked.additions[1]) == (None, "anything: ~uncovered[12]")
    assert checked.argument.picture


def test_one_more_than_the_optimum_is_refuted_under_the_puzzles_name():
    puzzle = packing(3, pieces="O4")
    puzzle.add(puzzle.placed.sum() >= 2)
    prove(puzzle, save="a.zip")
    assert verify("a.zip").claim.startswith("packing of 3x3 by O4, with 1 more constraint: no")


@pytest.mark.parametrize("other", [{"free": 4}, {"no_turn": True}, {"pieces": ["L3"]}, {"rows": 4}])
def test_added_constraints_do_not_let_another_puzzle_be_named(other):
    puzzle = tiling(5, pieces="I3", free=1)
    puzzle.add(~puzzle.uncovered[12])
    prove(puzzle, save="a.zip")
    edit("a.zip", "claim.json", lambda claim: claim["puzzle"]["arguments"].update(other))
    assert verify("a.zip").claim.startswith("a model of")


def test_free_cells_are_saved(ferz):
    asked = "solve tiling 5x5 --piece I3 --free 1 --where-free"
    assert ferz(f"{asked} --save a.md --picture a.tex").status == 0
    text = Path("a.md").read_text()
    assert "only c3 can be left free" in text and "c3 free" in text and "This excludes" in text
    assert text.count("```text") == 1 + Path("a.tex").read_text().count("{excludes")
    assert ferz(f"{asked} --save a.zip").status == 0
    assert "a cell other than c3 is free: uncovered[0] |" in ferz("verify a.zip").out
    assert ".md or .tex" in ferz(f"{asked} --save a.txt").err
    with pytest.raises(InputError, match="no certificate"):
        where_free(tiling(1, 3, pieces="domino", free=1), confirm=False).save("b.zip")


def test_free_cells_that_weights_leave_get_another_argument():
    found = where_free(tiling(3, pieces="L4", free=1))
    argument, cells = found.colourings[1]
    assert [*map(str, cells)] == ["a1", "c1", "a3", "c3"] and argument.picture
    assert len(found.pictures) == len(found.tilings) + len(found.colourings)


def test_a_theorem_is_a_document(ferz):
    assert ferz("classify I3 --save a.md").status == 0
    assert "3 divides mn" in Path("a.md").read_text()
    (theorem := classify("I4", workers=1)).save("a.md")
    assert Path("a.md").read_text() == theorem.markdown
    assert Path("a.md").read_text().count("```text") >= 3


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="it needs LaTeX with TikZ")
def test_latex_compiles_alone_and_included():
    puzzle = tiling(2, pieces="domino")
    puzzle.add(puzzle.placed.sum() == 1, label=" ".join([*SYMBOLS, "\u0416", r"\fi"]))
    prove(puzzle).certificate.save("label.tex")
    Board(2).save_picture("board.tex")
    where_free(tiling(1, 3, pieces="domino", free=1)).save("free.tex")
    Path("book.tex").write_text(
        r"\documentclass{book}\usepackage{tikz}\begin{document}\input{label}\input{free}"
        r"\resizebox{2cm}{!}{\input{board}}\typeout{the end}\end{document}"
    )
    for name in "label", "book":
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
        ran = subprocess.run(command, capture_output=True)
        assert ran.returncode == 0 and b"incomplete" not in ran.stdout
    assert b"the end" in ran.stdout


def test_a_search_is_said_to_be_no_argument(ferz):
    assert "no argument to read" in ferz("solve queens 3 --backend sat --save a.md").err
    assert not ferz("prove tiling 3x3 --piece domino --save a.md").err


def test_boards_and_pieces_draw_themselves():
    puzzle = tiling(3, pieces=[((0, 0), (0, 1), (1, 0))], remove="a1")
    assert repr(puzzle.board) == "<Board: 3x3 less a1>"
    assert "<svg" in puzzle.board._repr_svg_() and "<svg" in puzzle.pieces[0]._repr_svg_()
    puzzle.pieces[0].save_picture("a.tex")
    assert r"\node" not in Path("a.tex").read_text()


@pytest.mark.parametrize(
    ("board", "names"),
    [
        (Board("triangle:3", lattice="hexagonal"), ["a1", "c1", "a3"]),
        (Board("triangle:2"), ["a1", "b1", "a2"]),
        (Board("aztec:2"), ["d", "4"]),
        (Board(2, 3, layers=2), ["c", "2", "layer 2"]),
    ],
)
def test_every_cell_can_be_found_by_its_name(board, names):
    figure = tikz_figure([Picture(board)])
    assert all(f"{{{name}}};" in figure for name in names)


def test_tiles_keep_their_colours_and_layers_lie_in_rows():
    board = Board(1, 5)
    few, more = (
        shade_colours(Picture(board, shades=dict(zip(board.cells, range(n), strict=False))))
        for n in (3, 5)
    )
    assert few.items() < more.items()
    width, height = np.ptp(Layout(Board(5, 5, layers=5)).box, axis=0)
    assert width > 2 * height


def test_an_optimum_is_drawn_with_its_argument_and_prove_points_to_it(ferz):
    ferz("solve packing 5x5 --piece O4 --why --picture a.tex")
    assert "{*}" in Path("a.tex").read_text() and "{X};" in Path("a.tex").read_text()
    hint = ferz("prove packing 5x5 --piece O4").err
    assert "solve --why" in hint and "number of copies" in hint
