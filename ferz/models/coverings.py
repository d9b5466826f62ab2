"""Cover a region with as few pieces as will do. They may overlap, but stay on it."""

from collections import defaultdict
from typing import Unpack

from ferz.boards.board import Board
from ferz.boards.cells import Cell, file_name
from ferz.boards.picture import Picture
from ferz.constraints import any as any_of
from ferz.models.laying import LayingKeywords, Placing, Tiles
from ferz.models.vocabulary import Vocabulary

COVERED = "each cell is covered"


class Covering(Placing):
    """Cover the board with the fewest tiles, which may overlap but not stick out.

    No two tiles lie on just the same cells. With all the copies given, nothing is minimised. The
    board, the pieces, the variables and an answer are as for `ferz.models.tiling`.

    >>> ferz.solve(ferz.models.covering(3, pieces="domino")).objective
    5
    """

    name = "covering"

    def __init__(
        self,
        rows: int | str | Board,
        columns: int | None = None,
        layers: int | None = None,
        **keywords: Unpack[LayingKeywords],
    ) -> None:
        super().__init__(rows, columns, layers, **keywords)
        self.add(any_of(self._place()), label=COVERED, at=self.board.places)
        self._keep_to_the_copies()
        if any(piece.copies is None for piece in self.pieces):
            self.minimize(self.placed.sum())
        self._end_rules()

    def vocabulary(self) -> Vocabulary:
        return self._vocabulary(COVERED)

    def broken_rule(self, answer: Tiles) -> str | None:
        if answer.free or set().union(*answer.tiles) != self.board.cell_set:
            return "the tiles do not cover the board, or one leaves it"
        if len({*map(frozenset, answer.tiles)}) < len(answer.tiles):
            return "two tiles lie on the same cells"
        return self._misfit(answer.tiles)

    def picture(self, answer: Tiles) -> Picture:
        letters: dict[Cell, list[str]] = defaultdict(list)
        for at, tile in enumerate(answer.tiles):
            for cell in tile:
                letters[cell].append(file_name(at).upper())
        marks = {cell: "+".join(own) for cell, own in letters.items()}
        return Picture(self.board, marks, overlapping=answer.tiles)
