import json
import re
import runpy
from pathlib import Path

import pytest

import ferz
from tests import clocks

EXAMPLES = Path(__file__).parent.parent / "examples"
EXPECTED = {
    "custom_encoding": ["92 solutions (proof)", "nested"],
    # OEIS A003022, A006052 and A045652.
    "golomb_ruler": ["length 25: optimal"],
    "magic_square": ["8 squares"],
    "schur_numbers": ["S(1) = 1 ", "S(2) = 4 ", "S(3) = 13 "],
    "graph_colouring": ["4 colours: optimal"],
    # Machine 1 has 12 units of work.
    "job_shop": ["all done at 12: optimal"],
    "twelve_holes": ["infeasible (certificate)", "multiple of 3", "63: satisfiable"],
    "kings_routes": ["a1-h8 in 7 moves: 1 ", "a1-a8 in 7 moves: 127", "e1-e8 in 7 moves: 393"],
    "glued_boards": [
        "2 from a1: 32 cells",
        "2 from a1: 56 cells",
        "1 from a1: 14",
        "1 from a1: 63",
    ],
    "gallery": re.findall("^#.*", (EXAMPLES.parent / "docs/gallery.md").read_text(), re.M),
    "wheat": [f"{2**64 - 1:,} grains"],
    "mating_positions": ["queen, flat: 364", "rook, cylinder: 80", "queen, torus: 0 mates (proof)"],
    "sudoku": ["unique: True (proof)"],
}


def small_if_a_cone(*size, surface, board=ferz.Board):
    """The cone of 8x8 has 12,058 mates to list, and no known count to compare with."""
    return board(*((4, 4) if surface == "cone" else size), surface=surface)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_example(path, capsys, scratch_registry, no_pool, monkeypatch):
    if path.stem == "gallery":
        # On a busy machine a clausal proof of an optimum could come first.
        clocks.speed_up(monkeypatch, 0)
    if path.stem == "mating_positions":
        monkeypatch.setattr(ferz, "Board", small_if_a_cone)
    runpy.run_path(str(path), run_name="__main__")
    printed = capsys.readouterr().out
    assert all(text in printed for text in EXPECTED[path.stem]), printed


def test_the_notebook_prints_what_it_shows(capsys):
    names = {}
    for cell in json.loads((EXAMPLES / "chessboard.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
            shown = "".join(line for each in cell["outputs"] for line in each.get("text", []))
            assert cell["outputs"] and capsys.readouterr().out == shown
