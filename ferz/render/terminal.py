"""A picture as plain text, with a1 at the bottom left. Colour is never needed to read it."""

from collections.abc import Mapping, Sequence
from itertools import islice, zip_longest

import numpy as np

from ferz.boards.cells import Cell, file_name
from ferz.boards.lattices import CUBIC, SQUARE
from ferz.boards.picture import Picture
from ferz.render.palette import shade_colours
from ferz.render.slanted import slanted

# Indexed by the lines that meet at a corner: 1 up, 2 down, 4 left, 8 right.
CORNERS = " ╵╷│╴┘┐┤╶└┌├─┴┬┼"


# A larger board is shown in part where it only illustrates an argument.
WINDOW, STRIP, LAYERS = 32, 24, 4
WIDTH, GAP = 80, 4


def draw(picture: Picture, colour: bool = False) -> str:
    if picture.board.lattice is CUBIC:
        return side_by_side(picture.layers())
    return _drawn(picture, colour, range(picture.board.rows), range(picture.board.columns))


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in [header, *rows])


def side_by_side(pictures: Sequence[Picture]) -> str:
    """With their captions, as many in a row as fit."""
    blocks = [[each.caption] * bool(each.caption) + draw(each).split("\n") for each in pictures]
    width = GAP + max((len(line) for block in blocks for line in block), default=0)
    across = max(1, (WIDTH + GAP) // width)
    rows = (
        zip_longest(*blocks[at : at + across], fillvalue="") for at in range(0, len(blocks), across)
    )
    return "\n\n".join(
        "\n".join("".join(each.ljust(width) for each in line).rstrip() for line in row)
        for row in rows
    )


def draw_part(picture: Picture, colour: bool = False) -> str:
    """The whole of a small board, or the part of a large one where its colours begin."""
    board = picture.board
    if picture.tiles is not None or max(board.sides) <= WINDOW * board.lattice.period[1]:
        return draw(picture, colour)
    if board.lattice is CUBIC:
        layers = (f"{each.caption}\n{draw_part(each)}" for each in picture.layers()[:LAYERS])
        return "\n\n".join(layers) + f"\n(part of the {board} box)"
    note = f"(part of the {board.name or f'{board.rows}x{board.columns}'} board)"
    if strips := _strips(picture):
        return "\n\n".join(_drawn(picture, colour, *each) for each in strips) + f"\n{note}"
    corner = min((cell for cell, shade in (picture.shades or {}).items() if shade), default=(0, 0))
    rows, columns = (
        range(size)[max(0, min(at - margin, size - WINDOW)) :][:WINDOW]
        for at, size, margin in zip(
            corner, (board.rows, board.columns), (2, WINDOW // 2), strict=True
        )
    )
    return f"{_drawn(picture, colour, rows, columns)}\n{note}"


def _strips(picture: Picture) -> list[tuple[range, range]]:
    """The rows and columns round all the marks, cut to the width of a line, if they are few."""
    cells = (cell for cell, mark in picture.marks.items() if mark != ".")
    marked = np.array([*islice(cells, WINDOW**2 + 1)])
    if not len(marked):
        return []
    ends = zip(marked.min(axis=0), marked.max(axis=0), picture.board.sides, strict=True)
    rows, columns = (range(max(0, low - 2), min(high + 3, side)) for low, high, side in ends)
    if len(rows) * len(columns) > WINDOW**2:
        return []
    return [(rows, columns[at : at + STRIP]) for at in range(0, len(columns), STRIP)]


def _drawn(picture: Picture, colour: bool, rows: range, columns: range) -> str:
    margin = len(str(rows[-1] + 1))
    if picture.board.lattice is not SQUARE:
        lines = slanted(picture, rows, columns)
        return "\n".join(f"{rank or '':>{margin}} {line}".rstrip() for rank, line in lines)
    files = [file_name(column) for column in columns]
    width = max(len(text) for text in [files[-1], *picture.marks.values()])
    if picture.tiles is None:
        paints = {shade: _paint(each) for shade, each in shade_colours(picture).items() if colour}
        lines = [(row + 1, _marks(picture, row, columns, width, paints)) for row in reversed(rows)]
    else:
        width += 2
        lines = _outlined(picture, width)
    justify = str.rjust if picture.tiles is None else str.center
    lines.append((0, "".join(" " + justify(name, width) for name in files)))
    gap = "" if picture.tiles is None else " "
    return "\n".join(f"{rank or '':>{margin}}{gap}{line}".rstrip() for rank, line in lines)


def _paint(background: str) -> str:
    """Black on the nearest of the 216 colours that terminals share."""
    red, green, blue = (max(0, round((level - 55) / 40)) for level in bytes.fromhex(background[1:]))
    return f"\x1b[30;48;5;{16 + 36 * red + 6 * green + blue}m"


def _marks(
    picture: Picture, row: int, columns: range, width: int, paints: Mapping[int, str]
) -> str:
    line, shades = "", picture.shades or {}
    for cell in (Cell(row, column) for column in columns):
        text = " " + picture.marks.get(cell, "." if cell in picture.board else "").rjust(width)
        line += f"{paints[shades[cell]]}{text}\x1b[0m" if paints and cell in shades else text
    return line


def _outlined(picture: Picture, width: int) -> list[tuple[int, str]]:
    """Lines run wherever two cells lie in different tiles. A cell cut out is filled with `#`."""
    board, lines = picture.board, []
    regions = picture.regions()[np.pad(board.numbers, 1, constant_values=-1)].tolist()
    for row in range(board.rows - 1, -2, -1):
        border = inside = ""
        for column in range(board.columns + 1):
            left, here = regions[row + 1][column : column + 2]
            corner, above = regions[row + 2][column : column + 2]
            meeting = (above != corner, here != left, left != corner, here != above)
            border += CORNERS[sum(line << at for at, line in enumerate(meeting))]
            border += ("─" if here != above else " ") * width
            cell = Cell(row, column)
            mark = "#" if cell in board.removed else picture.marks.get(cell, "")
            inside += ("│" if here != left else " ") + mark.center(width)
        lines += [(0, border), (row + 1, inside)]
    return lines[:-1]
