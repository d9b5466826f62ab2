"""Block as few cells of a region as leave room for none of the pieces."""

from collections.abc import Sequence
from operator import add, sub
from typing import Unpack

import numpy as np

from ferz.boards.board import Board
from ferz.boards.cells import Cell, as_cells
from ferz.boards.picture import Picture
from ferz.boards.polyforms import Shape
from ferz.constraints import any as any_of
from ferz.core.limits import whole_number
from ferz.core.ragged import Ints, owners_of
from ferz.language.functions import groups
from ferz.models.laying import Laying, LayingKeywords
from ferz.models.puzzle import Move, Parameter, Read, chosen
from ferz.models.vocabulary import Kind, Vocabulary

BLOCKED, NUMBER = "each place for a piece has a blocked cell", "the number of cells"


class Blocking(Laying):
    """Block the fewest cells, or exactly `count`, so that there is room for none of the pieces.

    `blocked[number]` says whether a cell is blocked. An answer is those cells. The board and the
    pieces are given as for `ferz.models.tiling`.

    >>> ferz.solve(ferz.models.blocking(4, pieces="I3")).objective
    5
    """

    name = "blocking"
    parameters = (
        *Laying.parameters,
        Parameter("count", "--count", "Exactly K cells, not the fewest.", int, "K"),
    )
    counts_copies = False
    to_be_counted = "give it a count (--count K)"

    def __init__(
        self,
        rows: int | str | Board,
        columns: int | None = None,
        layers: int | None = None,
        *,
        count: int | None = None,
        **keywords: Unpack[LayingKeywords],
    ) -> None:
        super().__init__(rows, columns, layers, **keywords)
        self.count = None if count is None else whole_number(count, "the number of cells", 0)
        self.arguments["count"] = self.count
        self.title = self.title.replace(" by ", " against ", 1)
        self.title += f", with {count} cells" * (count is not None)
        self.blocked = blocked = self.bool_var("blocked", shape=len(self.board))
        self.decisions, tiles = [blocked], self.placements

        under = groups(blocked[tiles.items], by=owners_of(tiles.starts), count=len(tiles))
        self.add(any_of(under), label=BLOCKED)
        if count is None:
            self.minimize(blocked.sum())
        else:
            self.add(blocked.sum() == count, label=NUMBER)
        self._end_rules()

    def moved(self, cells: Ints) -> Move:
        return Move(self.blocked[cells], self.blocked)

    def vocabulary(self) -> Vocabulary:
        kind = Kind.on_each_cell("blocked", np.arange(len(self.board)), "blocked cell")
        return Vocabulary([kind], {BLOCKED: "or a piece would fit there", NUMBER: ""})

    def decode(self, read: Read) -> list[tuple[Cell, ...]]:
        return chosen(read(self.blocked), lambda at: [self.board.cells[n] for n in at.tolist()])

    def parse(self, text: str) -> list[Cell]:
        return as_cells(text)

    def broken_rule(self, answer: Sequence[Cell]) -> str | None:
        vacant = self.board.cell_set.difference(answer)
        if len(vacant) + len(answer) != len(self.board):
            return "a cell is not on the board, or comes twice"
        if self.count not in (None, len(answer)):
            return f"{len(answer)} cells are blocked, not {self.count}"
        for piece, shapes in self.shapes.items():
            for shape, first in ((shape, cell) for shape in shapes for cell in vacant):
                if self._fits(shape, first, vacant):
                    return f"there is room for {piece.name} at {first}"
        return None

    def _fits(self, shape: Shape, first: Cell, vacant: frozenset[Cell]) -> bool:
        """With the shape's first cell on that one, or on a glued board any of its cells."""
        board, shift = self.board, tuple(map(sub, first, shape[0]))
        if not board.surface.is_glued:
            aligned = shift[1] % board.lattice.period[1] == 0
            return aligned and all(tuple(map(add, cell, shift)) in vacant for cell in shape)
        # Across a twist it matters which of the cells is taken to lie unturned.
        return any(
            len(vacant.intersection(end[0] for end in ends if end)) == len(shape)
            for up, right in shape
            for ends in [[board.step(first, (r - up, c - right)) for r, c in shape]]
        )

    def notation(self, answer: Sequence[Cell]) -> str:
        return " ".join(map(str, answer)) or "no cell"

    def picture(self, answer: Sequence[Cell]) -> Picture:
        shades = dict.fromkeys(self.board.cells, 0) | dict.fromkeys(answer, 1)
        return Picture(self.board, dict.fromkeys(answer, "X"), shades=shades)
