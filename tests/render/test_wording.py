"""Each sentence of an argument must be true as it is written, and read as English."""

import re

import numpy as np
import pytest

from ferz import solve
from ferz.cli.main import run
from ferz.models import blocking, covering, packing, tiling
from ferz.render.prose.exclusions import free_cell_argument
from ferz.render.prose.grammar import counted
from ferz.render.prose.pieces import nouns
from ferz.solvers.arguments import burden
from tests.render.test_arguments import added, argued, by_mark, tiles, words


def test_an_optimum_is_told_by_branchings_one_sum_in_its_lowest_terms():
    argument = argued(packing(8, pieces="X5")).argument
    assert len(argument.passages) == 1 and max(argument.weights.values()) < 10


def test_the_steps_after_a_tight_count_are_about_such_tiles(monkeypatch):
    # So that marks and cases rank before weights.
    monkeypatch.setattr(burden, "DIGIT", 2.0)
    first, last = argued(puzzle := packing(8, pieces="X5")).argument.passages
    assert first.sentences[-1].startswith("So every X5 covers exactly 2 marked cells")
    marks, text = last.pictures[0].marks, " ".join(last.sentences)
    marked = {cell for cell, mark in marks.items() if "X" in mark}
    assert marked == by_mark(first.pictures[0])["X"]
    such = [{*map(str, each)} for each in tiles(puzzle) if len(each & marked) == 2]
    ways, cell = re.search(r"Among such X5s, there are (\d) ways to cover (\w+)", text).groups()
    assert sum(cell in each for each in such) == int(ways)
    dead = re.search(r"among such X5s, there is no room for one that covers (\w+)", text)[1]
    taken = {str(cell) for cell, mark in marks.items() if mark[0].isdigit()}
    assert all(each & taken for each in such if dead in each)


def test_two_tight_counts_are_both_drawn_again():
    *counts, last = argued(covering(4, 6, pieces="W5")).argument.passages
    assert [each.marks for each in last.pictures[1:]] == [each.pictures[0].marks for each in counts]
    assert all("among the w5s not ruled out" in each.lower() for each in last.sentences)


@pytest.mark.parametrize(
    "build",
    [
        lambda: packing(4, 6, pieces=["S4", "U5"]),
        lambda: tiling(7, pieces="X5", free=4),
        lambda: added(tiling(2, 3, pieces="I3"), lambda p: ~p.placed[0]),
        lambda: added(tiling(3, 4, pieces="T4"), lambda p: p.placed[:3] == 0, "mine"),
    ],
)
def test_no_room_is_said_plainly_only_where_there_is_none(build):
    certificate = argued(puzzle := build())
    assert "mong " in words(certificate)
    for passage in certificate.argument.passages:
        if re.match("(Now t|T)here is no room", passage.sentences[-1]):
            marked = by_mark(passage.pictures[0])
            [dead], taken = marked.pop("?"), set().union(*marked.values())
            assert not puzzle.arguments.get("free")
            assert all(each & taken for each in tiles(puzzle) if dead in each)


@pytest.mark.parametrize("label", [None, "mine", "{} is covered"])
@pytest.mark.parametrize("ban", [lambda x: x == 0, lambda x: ~x])
def test_constraints_that_only_rule_things_out_come_first(ban, label):
    puzzle, cells = tiling(8, pieces="I3", free=1), ["c3", "c6", "f3", "f6"]
    for cell in cells:
        puzzle.add(
            ban(puzzle.uncovered[puzzle.board.number(cell)]), label=label and label.format(cell)
        )
    bans, colouring = argued(puzzle).argument.passages
    assert sorted(re.findall(r"a free cell on (\w+)", " ".join(bans.sentences))) == cells
    assert "wherever it can still go" in colouring.sentences[2]
    assert "[" not in " ".join(bans.sentences + colouring.sentences)


def test_generated_names_are_put_into_english():
    names = ["T4", "2x3", "hexagon:1,2,3", "hexomino:3", "5-cell piece", *["6-cell piece"] * 2]
    assert [counted(2, each) for each in nouns(names)] == [
        "2 T4s",
        "2 copies of the 2x3 brick",
        "2 copies of the hexagon of size 1 by 2 by 3",
        "2 copies of hexomino 3",
        "2 copies of the 5-cell piece",
        "2 copies of 6-cell piece A",
        "2 copies of 6-cell piece B",
    ]
    assert counted(2, "T4, copy of the 2x3 brick or domino") == (
        "2 T4s, copies of the 2x3 brick or dominoes"
    )
    certificate = argued(tiling(5, 5, 5, pieces="1x2x2", free=1))
    assert "124 without the free cell, so there are 31 copies of the 1x2x2" in words(certificate)
    assert "by 1x2x2," in certificate.claim


def test_a_drawn_piece_is_drawn_once(tmp_path, capsys):
    (hook := tmp_path / "hook.txt").write_text("###\n#.#\n#..\n")
    run(["prove", "tiling", "7x7", "--piece", str(hook), "--save", str(tmp_path / "a.zip")])
    run(["verify", str(tmp_path / "a.zip")])
    text = capsys.readouterr().out
    assert text.count("3 # # #") == text.count("A copy of the piece covers 6 cells") == 2


@pytest.mark.parametrize(
    ("piece", "free", "cover", "weigh", "excluded"),
    [
        ("L4", 1, "exactly 0", "exactly 1", 24),
        ("L4", 5, "exactly 0", "at least -3", 0),
        ("T4", 1, "at most 24", "at least -23", 0),
    ],
)
def test_the_weight_of_a_free_cell_is_exact_where_it_is_so(piece, free, cover, weigh, excluded):
    weights = (-1) ** np.arange(49)
    argument, cells = free_cell_argument(tiling(7, pieces=piece, free=free), weights)
    assert f"cover {cover} in all" in argument.sentences[-1]
    assert argument.sentences[-1].endswith(f"weigh {weigh}.") and cells.sum() == excluded


def test_only_a_later_colouring_excludes_more_cells(capsys):
    run(["solve", "tiling", "5x5", "--piece", "I3", "--free", "1", "--where-free"])
    first, *later = re.findall(r"This excludes \d+ (\w+)", capsys.readouterr().out)
    assert first == "cells" and {*later} <= {"more"}


def test_no_piece_is_said_to_fit_on_a_part_of_its_place():
    def says_so(puzzle):
        return "would fit there" in " ".join(str(solve(puzzle).certificate).split())

    assert says_so(blocking(4, pieces="domino"))
    puzzle = blocking(3, 3, pieces="L3")
    puzzle.add(puzzle.blocked[[1, 6]] == 0, label="mine")
    assert not says_so(puzzle)
