"""What is to be drawn on a board, whatever draws it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ferz.boards.board import Board
from ferz.boards.cells import Cell
from ferz.core.ragged import Ints, Mask


@dataclass(frozen=True, slots=True)
class Picture:
    board: Board
    marks: Mapping[Cell, str] = field(default_factory=dict)
    # Cells with one number make one tile. With none, the board is drawn without lines.
    tiles: Mapping[Cell, int] | None = None
    # Cells with one number share a colour; 0 has none.
    shades: Mapping[Cell, int] | None = None
    path: Sequence[Cell] = ()
    caption: str = ""
    # Whether the marks are the letters of chess pieces.
    chessmen: bool = False
    # Each from a cell to another. They say what the marks do, for an image to draw instead.
    arrows: Sequence[tuple[Cell, Cell]] = ()
    # Likewise, tiles that may lie on each other.
    overlapping: Sequence[Sequence[Cell]] = ()
    # Pairs of cells that a move joins, for an image to draw besides the marks.
    links: Sequence[Sequence[Cell]] = ()
    # The moves of the piece that takes the path.
    steps: Sequence[tuple[int, int]] = ()
    # Whether the board is just a piece, whose image needs neither marks nor the names of cells.
    is_piece: bool = False

    def regions(self) -> Ints:
        """For each cell in order its tile's number, and last -1 for what is off the board."""
        regions = (
            np.zeros(len(self.board), int)
            if self.tiles is None
            else -2 - np.arange(len(self.board))
        )
        for cell, tile in (self.tiles or {}).items():
            regions[self.board.numbers[cell]] = tile
        return np.append(regions, -1)

    def layers(self) -> list["Picture"]:
        """Those of a box, from the bottom up."""
        board = self.board

        def within(values: Any, layer: int) -> Any:
            return values and {Cell(*at[:2]): own for at, own in values.items() if at[2] == layer}

        return [
            Picture(
                Board(board.rows, board.columns, np.argwhere(board.numbers[..., at] < 0).tolist()),
                within(self.marks, at),
                within(self.tiles, at),
                within(self.shades, at),
                caption=f"layer {at + 1}",
            )
            for at in range(board.sides[2])
        ]


@dataclass(frozen=True, slots=True)
class SizeChart:
    """Which rectangles can be tiled. Tables are square, and start at one row and one column."""

    statement: str
    tileable: Mask
    # By the name of the reason. The first that holds a size gives its colour.
    excluded: Mapping[str, Mask]
    primes: Sequence[tuple[int, int]]
    # Under headings.
    pictures: Mapping[str, Sequence[Picture]]
