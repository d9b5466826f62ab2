"""Cells and their chess names."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from ferz.core.errors import InputError
from ferz.core.limits import whole_number


class Cell(NamedTuple):
    """Row and column count from 0 at a1, the bottom left."""

    row: int
    column: int

    @lru_cache(4096)  # noqa: B019
    def __repr__(self) -> str:
        return "outer" if self == OUTER else f"{file_name(self.column)}{self.row + 1}"


# The cell that a sphere has beyond the edges of the board.
OUTER = Cell(-1, -1)


def file_name(column: int) -> str:
    """a to z, then aa, ab and so on."""
    more, last = divmod(column, 26)
    return (file_name(more - 1) if more else "") + chr(ord("a") + last)


def as_cell(cell: Any) -> Cell:
    """A name such as "c3", or a (row, column) pair."""
    if isinstance(cell, tuple | list) and len(cell) == 2:
        return Cell(*(whole_number(each, f"a coordinate of the cell {cell}", 0) for each in cell))
    match = re.fullmatch(r"([a-z]{1,9})([1-9][0-9]{0,9})", str(cell).strip().lower())
    if not match:
        raise InputError(f"{cell!r} is not a cell; write a file and a rank, such as c3")
    column = 0
    for letter in match[1]:
        column = 26 * column + ord(letter) - ord("a") + 1
    return Cell(int(match[2]) - 1, column - 1)


def as_cells(cells: str | Iterable[Any]) -> list[Cell]:
    """Cells, or texts that each name some with commas or spaces between."""
    if isinstance(cells, str):
        return [as_cell(name) for name in re.findall(r"[^\s,;]+", cells)]
    if isinstance(cells, Cell):
        return [cells]
    if not isinstance(cells, Iterable):
        raise InputError(f'expected cells such as "a1,h8", not {cells!r}')
    parts = (as_cells(each) if isinstance(each, str) else [as_cell(each)] for each in cells)
    return [cell for part in parts for cell in part]
