"""A path as people type it: its cells in order, or the board with each cell's place in it."""

import re

from ferz.boards.board import Board
from ferz.boards.cells import Cell, as_cells, file_name
from ferz.core.errors import InputError

# Between names or numbers: spaces, punctuation, dashes, arrows and the lines of a table.
WORD = re.compile(r"[^\W_]+")


def typed_path(text: str, board: Board) -> list[Cell]:
    words = WORD.findall(text)
    if not words:
        raise InputError("nothing was typed; give the cells in order, or the numbered board")
    if not any(map(str.isdecimal, words)):
        return as_cells(words)
    files = list(map(file_name, range(board.columns)))
    lines = [each for line in text.lower().splitlines() if (each := WORD.findall(line))]
    lines = [each for each in lines if each != files]
    for word in (word for line in lines for word in line):
        if not word.isdecimal() or len(word) > 9:
            raise InputError(
                f"{word[:40]!r} is no number of a step; give cells or numbers, not both"
            )
    numbers = [list(map(int, line)) for line in lines]
    # A board that ferz printed has its rank before each row.
    ranks = list(range(board.rows, 0, -1))
    if sum(map(len, numbers)) == len(board) + board.rows and [each[0] for each in numbers] == ranks:
        numbers = [each[1:] for each in numbers]
    steps = [number for line in numbers for number in line]
    if len(steps) != len(board):
        raise InputError(f"{len(steps)} numbers were typed, and the board has {len(board)} cells")
    first = min(1, *steps)
    if missing := set(range(first, first + len(steps))) - set(steps):
        raise InputError(f"no cell is numbered {min(missing)}")
    from_the_top = sorted(board.cells, key=lambda cell: -cell.row)
    return [cell for _, cell in sorted(zip(steps, from_the_top, strict=True))]
