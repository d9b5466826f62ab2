"""Lay as many pieces on a region as fit, so that none overlap."""

from itertools import chain
from typing import Unpack

from ferz.boards.board import Board
from ferz.constraints import at_most_one
from ferz.models.laying import LayingKeywords, Placing, Tiles
from ferz.models.vocabulary import Vocabulary

APART = "no cell is covered twice"


class Packing(Placing):
    """Lay the most tiles that do not overlap.

    If every piece has its number of copies, nothing is left to maximise. The board, the pieces, the
    variables and an answer are as for `ferz.models.tiling`.

    >>> ferz.solve(ferz.models.packing(5, pieces="O4")).objective
    4
    """

    name = "packing"

    def __init__(
        self,
        rows: int | str | Board,
        columns: int | None = None,
        layers: int | None = None,
        **keywords: Unpack[LayingKeywords],
    ) -> None:
        super().__init__(rows, columns, layers, **keywords)
        self.add(at_most_one(self._place()), label=APART, at=self.board.places)
        self._keep_to_the_copies()
        if any(piece.copies is None for piece in self.pieces):
            self.maximize(self.placed.sum())
        self._end_rules()

    def vocabulary(self) -> Vocabulary:
        return self._vocabulary(APART)

    def broken_rule(self, answer: Tiles) -> str | None:
        if sorted(chain(*answer.tiles, answer.free)) != self.board.cells:
            return "two tiles overlap, or the tiles and the free cells do not make up the board"
        return self._misfit(answer.tiles)
