import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

import ferz
from ferz.boards.board import SIDE_STEPS
from ferz.boards.picture import Picture
from ferz.models import covering, knight, pawns, pieces, queens, tiling
from ferz.render.files import save_pictures
from ferz.render.images import tones
from ferz.render.layout import Layout
from ferz.render.palette import TILES

SURFACES = ["flat", "cylinder", "torus", "cone", "klein"]


def is_svg(text):
    return ElementTree.fromstring(text).tag.endswith("svg")


@pytest.mark.parametrize("surface", SURFACES)
def test_every_puzzle_draws_itself(surface):
    for puzzle in (
        knight(6, surface=surface),
        pawns(4, surface=surface),
        pieces(4, piece="1,2", count=3, surface=surface),
        tiling(5, pieces="L3", free=1, surface=surface),
    ):
        assert is_svg(ferz.solve(puzzle).solution._repr_svg_())


@pytest.mark.parametrize("surface", SURFACES)
def test_neighbouring_tiles_differ_in_colour(surface):
    picture = ferz.solve(tiling(12, pieces="L3,domino", surface=surface)).solution.picture
    tone, tiles = tones(picture), [picture.tiles[cell] for cell in picture.board.cells]
    assert max(tone.values()) < len(TILES)
    for one, other in picture.board.pairs(SIDE_STEPS):
        assert tiles[one] == tiles[other] or tone[tiles[one]] != tone[tiles[other]]


def test_sheets_and_certificates(tmp_path):
    sheet = ferz.Sheet(ferz.solutions(queens(8), up_to_symmetry=True))
    assert sum("class of 4" in each.caption for each in sheet.pictures) == 1
    sheet.save_picture(tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert is_svg(ferz.prove(tiling(10, pieces="T4")).certificate._repr_svg_())
    with pytest.raises(ferz.InputError, match="from 1 to"):
        ferz.Sheet(ferz.solutions(queens(9)))


@pytest.mark.parametrize(
    ("region", "lattice", "area"),
    [
        ("aztec:2", None, 12),
        ("hexagon:1,2,3", None, 22 * 0.8487),
        ("triangle:3", "hexagonal", 6 * 0.866),
    ],
)
def test_cells_fit_together(region, lattice, area):
    layout = Layout(ferz.Board(region, lattice=lattice))
    x, y = layout.corners.T
    assert (x * np.roll(y, -1, 0) - y * np.roll(x, -1, 0)).sum() / 2 == pytest.approx(area, 1e-3)
    inner = layout.sides(layout.beside >= 0).round(6).tolist()
    assert inner and sorted(inner) == sorted(each[::-1] for each in inner)


def test_tikz_and_pdf(tmp_path):
    soma = ferz.solve(tiling(3, 3, 3, pieces="soma")).solution
    soma.save_picture(tmp_path / "a.pdf")
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    cover = ferz.solve(covering("triangle:3", pieces="I3")).solution.picture
    save_pictures([soma.picture, replace(cover, caption=r"50% \\input{x}")], tmp_path / "a.tex")
    text = (tmp_path / "a.tex").read_text()
    assert r"\documentclass[tikz]{standalone}" in text and "{layer 3};" in text
    assert r"50\% \textbackslash{}" in text and text.count("cycle") > 27 + 9
    with pytest.raises(ferz.TooLargeError, match="save it as"):
        save_pictures([Picture(ferz.Board(100))], tmp_path / "b.tex")
    assert not (tmp_path / "b.tex").exists()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="it needs LaTeX with TikZ")
def test_tikz_compiles(tmp_path):
    ferz.solve(queens(4)).solution.save_picture(tmp_path / "a.tex")
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "a.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


def test_a_plain_solution_has_no_image():
    model = ferz.Model()
    model.bool_var("b")
    assert ferz.solve(model).solution._repr_svg_() is None
