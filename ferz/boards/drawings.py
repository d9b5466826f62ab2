"""Boards and pieces from text drawings, as people type them or export them from a spreadsheet."""

import csv
import os
import re
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from ferz.boards.board import Board
from ferz.boards.lattices import CUBIC, HEXAGONAL, SQUARE, TRIANGULAR, Lattice, Point, as_lattice
from ferz.boards.pieces import Piece, as_piece
from ferz.boards.polyforms import normalised
from ferz.core.errors import InputError
from ferz.core.limits import MAX_CELLS, check_size

CELLS, GAPS, DELIMITERS = "#XxOo1*", ".0-_", ",;\t"
# Among triangles, these two marks are kept for those that say which way they point.
UP, DOWN = "x", "o"
UPS, DOWNS = "^Aa\u0394\u039b\u25b2\u25b3", "Vv\u2207\u25bc\u25bd"
POINTING = str.maketrans(f"xo{UPS}{DOWNS}", "XO" + UP * len(UPS) + DOWN * len(DOWNS))
FOREIGN = re.compile(rf"[^\s{re.escape(CELLS + GAPS + DELIMITERS)}\"]")
# A whole line, or what follows a row: `//`, `%`, or `#` with a word or a number.
COMMENT = re.compile(r"\s*(//|%|[#;] +(\d|[^\s#]{0,9}[^\W\d_xXoO]))")
REMARK = re.compile(r"\s(//|%|# +[^\W\d_xXoO]\w)")
SIZE = re.compile(r"\s*[1-9]\d* ?[xX] ?[1-9]\d*[\s,;]*$")
MAX_CHARACTERS = 10 * MAX_CELLS
# The fewest rows that may be a drawing of their own. One row is a usual piece, but no board.
FEWEST_ROWS = {"piece": 1, "board": 2}

SIDE_BY_SIDE = "are these layers side by side? Put each below the one before"

# Its number in the file, and its text.
Line = tuple[int, str]


def read_board(path: str | os.PathLike[str], lattice: Any = "square") -> Board:
    r"""The cells drawn in a file, as in docs/puzzles.md. The bottom left of their box is a1.

    >>> from pathlib import Path
    >>> _ = Path("region.txt").write_text("##.\n###\n")
    >>> print(ferz.read_board("region.txt"))
    2x3 less c2
    """
    return Board.holding(_read(path, "board", lattice := as_lattice(lattice)), lattice)


def read_piece(
    path: str | os.PathLike[str], copies: int | None = None, lattice: Any = "square"
) -> Piece:
    r"""The shape drawn in a file. With `copies`, a puzzle uses exactly so many of it.

    >>> from pathlib import Path
    >>> _ = Path("hook.txt").write_text("#.\n##\n")
    >>> ferz.count(ferz.models.tiling(2, 3, pieces=ferz.read_piece("hook.txt"))).count
    2
    """
    cells = _read(path, "piece", lattice := as_lattice(lattice))
    return as_piece({"cells": cells, "copies": copies}, lattice)


def _read(path: str | os.PathLike[str], kind: str, lattice: Lattice) -> set[Point]:
    try:
        with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    check_size(len(text), MAX_CHARACTERS, f"characters or more of {path}")
    # Comments may hold marks too, so the exact count comes later.
    check_size(sum(map(text.count, CELLS)), 2 * MAX_CELLS, f"cell marks in {path}")
    check_size(text.count("\n"), 2 * MAX_CELLS, f"lines of {path}")
    try:
        return drawn_cells(text, kind, lattice)
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None


def drawn_cells(text: str, kind: str = "board", lattice: Lattice = SQUARE) -> set[Point]:
    """The coordinates of each cell, counted from the bottom left."""
    if "\0" in text:
        raise InputError("this is not UTF-8 text; save it as that")
    lines = _drawing_lines(text, lattice)
    lines = _without_dividers(lines) if lattice is CUBIC else lines
    delimiter = next(
        (d for d in DELIMITERS if any(d in line.strip(DELIMITERS + " ") for _, line in lines)), None
    )
    rows = _delimited(lines, delimiter, lattice is CUBIC) if delimiter else _spaced(lines, lattice)
    if lattice is not CUBIC:
        _check_single(lines, kind)
    check_size(sum(map("".join(row for _, row in rows).count, CELLS)), MAX_CELLS, "cells")
    if not (cells := _layered(rows) if lattice is CUBIC else _planar(rows, lattice)):
        raise InputError(
            f"no cell is drawn; mark each with #, and each gap with a dot{_hint(text)}"
        )
    return set(normalised(cells, lattice))


def _planar(rows: list[Line], lattice: Lattice) -> list[Point]:
    """Where the columns lean, a cell stands in the text at its row plus its place along that."""
    marks = [
        (number, -r, c, mark)
        for r, (number, row) in enumerate(rows)
        for c, mark in enumerate(row)
        if mark in CELLS
    ]
    if lattice is SQUARE or not marks:
        return [(r, c) for _, r, c, _ in marks]
    if lattice is TRIANGULAR:
        sure = [(n, c - r + (mark == DOWN)) for n, r, c, mark in marks if mark in UP + DOWN]
        fault = "triangles must point up and down in turn, along each row and each column of text"
    else:
        sure = [(n, c - r) for n, r, c, _ in marks]
        fault = "put a space between hexagons, and each row halfway between those of the next"
    if not sure:
        raise InputError("mark a triangle that points up with ^, and one that points down with v")
    start = sure[0][1]
    if wrong := [number for number, at in sure if (at - start) % 2]:
        raise InputError(f"line {wrong[0]}: {fault}")
    return [(r, (c - r - start) * lattice.period[1] // 2) for _, r, c, _ in marks]


def _without_dividers(lines: list[Line]) -> list[Line]:
    """Dashes or a number on a line of their own part layers, unless they may be a row."""
    dividers = re.compile(r"\s*([-_]+|\*+|\d{1,2})[\s,;]*")
    rows = [re.sub(r'[\s,;"]', "", line) for _, line in lines if not dividers.fullmatch(line)]
    used, width = set("".join(rows)), max(map(len, rows), default=0)
    if not used & set(CELLS):
        return lines
    own, kept = used & set("-_*") | (set("01") if used & set("01") else set()), []
    for number, line in lines:
        marks = line.strip(DELIMITERS + " ")
        is_gaps = len(marks) == width and set(marks) <= set(GAPS)
        if not dividers.fullmatch(line) or set(marks) & own or is_gaps:
            kept.append((number, line))
        elif "*" in marks:
            raise InputError(f"line {number}: are these cells? Part layers by an empty line")
    return kept


def _hint(text: str) -> str:
    return "; for triangles, name the lattice" * bool(re.search(r"\^|\bv\b|AV|VA", text))


def _layered(rows: list[Line]) -> list[Point]:
    """Layers come from the bottom up, and stand further apart in the file than their rows do."""
    gaps = [after[0] - before[0] for before, after in pairwise(rows)]
    usual = min(gaps) if len({*gaps}) > 1 else 1
    cuts = [0, *(at for at, gap in enumerate(gaps, 1) if gap > usual), len(rows)]
    layers = [rows[first:end] for first, end in pairwise(cuts)]
    if odd := [each for each in layers if len(each) != len(layers[0])]:
        raise InputError(
            f"line {odd[0][0][0]}: this layer is not as high as the first; "
            "draw a row of gaps as dots"
        )
    if len(layers) == 1 and (empty := [n for n, row in rows[1:-1] if not set(row) & set(CELLS)]):
        raise InputError(f"line {empty[0]}: does a layer begin here? Part layers by an empty line")
    columns = {c for _, row in rows for c, mark in enumerate(row) if mark != " "}
    if columns and len(columns) <= max(columns) - min(columns):
        raise InputError(SIDE_BY_SIDE)
    return [(*cell, at) for at, own in enumerate(layers) for cell in _planar(own, SQUARE)]


def _drawing_lines(text: str, lattice: Lattice) -> list[Line]:
    """Without empty lines and comments, or titles above and below, or of layers."""
    lines: list[Line] = []
    words: Line | None = None
    for number, line in enumerate(re.sub(r"[^\S\t\n]", " ", text).rstrip("\x1a").split("\n"), 1):
        if not line.strip() or COMMENT.match(line):
            continue
        if remark := REMARK.search(line):
            line = line[: remark.start()]
        marks = line.translate(POINTING) if lattice is TRIANGULAR else line
        foreign = FOREIGN.findall(marks) or SIZE.match(line)
        # Two letters in turn are some other marks for triangles.
        lettered = lattice is TRIANGULAR and len({*line.lower()} - {" "}) <= 2
        if foreign and (lettered or not _is_title(line)):
            fault = f"{foreign[0]!r} is neither a cell (#) nor a gap (.)"
            raise InputError(f"line {number}: {fault}{_hint(line) * (lattice is SQUARE)}")
        if foreign:
            words = (number, line) if any(set(each) & set(CELLS) for _, each in lines) else None
        elif words and set(marks) & set(CELLS) and lattice is not CUBIC:
            raise InputError(f"line {words[0]}: {words[1].strip()[:40]!r} interrupts the drawing")
        else:
            lines.append((number, marks))
    return lines


def _check_single(lines: list[Line], kind: str) -> None:
    """Rows that stand apart may be one drawing or several."""
    rows = [(number, line) for number, line in lines if set(line) & set(CELLS + GAPS)]
    runs = (
        [row for _, row in run] for _, run in groupby(enumerate(rows), lambda at: at[1][0] - at[0])
    )
    drawn = (
        [n for n, line in run if set(line) & set(CELLS)]
        for run in runs
        if len(run) >= FEWEST_ROWS[kind]
    )
    starts = [numbers[0] for numbers in drawn if numbers]
    if len(starts) > 1:
        raise InputError(
            f"line {starts[1]}: does another {kind} begin here, or does the same one go on? "
            f"For several, give each a file of its own; for one, delete the empty lines and "
            "comments between its rows, and draw a row of gaps as dots; for layers, name the "
            "lattice cubic"
        )


def _is_title(line: str) -> bool:
    """Whether a line is mostly words. If it is mostly marks, it is a row with a mistake in it."""
    parts = re.findall(rf"[^\s{DELIMITERS}\"]+", line)
    if SIZE.match(line) or re.fullmatch(r"\W*[^\W\d_xXoO]\w\w+\W*", line):
        return True
    # A word that begins or ends as a row does, or a row with words after it.
    if any(re.search(r"^[#*]|[#*]$", part) and len(part) > 1 for part in parts):
        return False
    if len(parts) == 1:
        return 2 * len(FOREIGN.findall(line)) >= len(parts[0])
    if len(parts[0]) > 2 and not FOREIGN.search(parts[0]) and not SIZE.match(parts[0]):
        return False
    words = 2 * sum(bool(FOREIGN.search(part)) for part in parts)
    delimited = any(each in line.strip(DELIMITERS + " ") for each in DELIMITERS)
    return words > len(parts) or (words == len(parts) and not delimited)


def _delimited(lines: list[Line], delimiter: str, layered: bool) -> list[Line]:
    rows = []
    for number, line in lines:
        try:
            fields = [
                each.strip()
                for each in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            ]
        except csv.Error as error:
            raise InputError(f"line {number}: {error}") from None
        fields = [re.sub(r"^([01])[.,]0+$", r"\1", each) for each in fields]
        for field in fields:
            if len(field) > 1 or field in set(DELIMITERS + '"'):
                raise InputError(
                    f"line {number}: expected one mark in each field, not {field[:40]!r}"
                )
        rows.append("".join(field or " " for field in fields))
    drawn = [at for at, row in enumerate(rows) if row.strip()]
    # Where gaps are left empty, an empty row inside may be a row of gaps. One alone parts layers,
    # unless titles do.
    titled = any(after[0] > before[0] + 1 for before, after in pairwise(lines))
    if not set("".join(rows)) & set(GAPS):
        for above, below in pairwise(drawn):
            if below > above + 1 + (layered and not titled):
                raise InputError(
                    f"line {lines[above + 1][0]}: an empty row; delete it, or fill it with dots"
                )
    return [(lines[at][0], rows[at]) for at in drawn]


def _spaced(lines: list[Line], lattice: Lattice) -> list[Line]:
    lines = [
        (n, text) for n, line in lines if (text := line.replace('"', "").rstrip(DELIMITERS + " "))
    ]
    for number, line in lines:
        if set(line.strip()) & set(DELIMITERS):
            raise InputError(f"line {number}: it has a delimiter that the other lines lack")
    rows = [line.expandtabs() for _, line in lines]
    spaces = {len(each) for row in rows for each in re.findall(r"(?<=\S) *(?=\S)", row)}
    if lattice is HEXAGONAL and min(spaces, default=0) > 1:
        raise InputError("put just one space between hexagons, and draw each gap as a dot")
    if lattice is CUBIC and len(spaces) > 1 and set("".join(rows)) & set(GAPS):
        raise InputError(SIDE_BY_SIDE)
    rows = rows if lattice is HEXAGONAL else _closed_up(lines)
    return [(number, row) for (number, _), row in zip(lines, rows, strict=True)]


def _closed_up(lines: list[Line]) -> list[str]:
    """A space is a gap, unless spaces stand between all the marks."""
    rows = [line.expandtabs() for _, line in lines]
    dotted = set("".join(rows)) & set(GAPS)
    apart = [number for number, line in lines if " " in line.strip()]
    if not any(re.search(r"\S\S", row) for row in rows):
        places = [[mark.start() for mark in re.finditer(r"\S", row)] for row in rows]
        strides = {after - before for row in places for before, after in pairwise(row)}
        regular = len(strides) == len({row[0] for row in places}) == 1
        if apart and (dotted or regular):
            return ["".join(row.split()) for row in rows]
        if apart and len({at % 2 for row in places for at in row}) == 1:
            return [row[places[0][0] % 2 :: 2] for row in rows]
    elif dotted and apart:
        raise InputError(
            f"line {apart[0]}: is a space a gap here? Put one between all marks, or none"
        )
    return rows
