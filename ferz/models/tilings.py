"""Cover a region with pieces, in any orientation unless that is limited, so that none overlap."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, Unpack

import numpy as np

from ferz.boards.board import Board
from ferz.boards.lattices import HEXAGONAL
from ferz.constraints import any as any_of
from ferz.core.errors import InputError
from ferz.core.limits import whole_number
from ferz.core.ragged import Ints, fold, owners_of, ranges
from ferz.language.functions import concatenate, groups
from ferz.models.laying import Laying, LayingKeywords, Placing, Tiles
from ferz.models.puzzle import SYMMETRIC, Move, Parameter, Read, chosen
from ferz.models.vocabulary import Kind, Sets, Vocabulary

COVERED, FREE = "each cell is covered once", "the number of free cells"
CUT = "every straight cut meets a tile"


class Tiling(Placing):
    """Cover each cell once. The board is a size, a region such as `"aztec:5"`, or a `ferz.Board`.

    - `pieces`: a name such as `"T4"` or `"pentominoes"`, a list of cells, or a list of pieces.
      Any number of each may be used, but `"T4:15"` or `{piece: 15}` means exactly 15
    - `no_flip`, `no_turn`: pieces may not be mirrored, or turned
    - `remove`, `surface`, `lattice`: as for `ferz.Board`
    - `free`: how many cells to leave uncovered. `uncovered[number]` says whether a cell is one
    - `fault_free`: every straight cut meets a tile
    - `symmetric`: only the tilings that a motion such as `"half-turn"` keeps

    `placed[i]` says whether a tile lies on the cells numbered in `placements[i]`. An answer has
    `tiles` and `free`. docs/coverings.md lists the regions and pieces.

    >>> ferz.count(ferz.models.tiling(4, pieces="domino")).count
    36
    >>> print(*ferz.solve(ferz.models.tiling(5, pieces="I3", free=1)).solution.answer.free)
    c3
    """

    name = "tiling"
    parameters = (
        *Laying.parameters,
        Parameter("free", "--free", "Leave exactly K cells uncovered.", int, "K"),
        Parameter("fault_free", "--fault-free", "Every straight cut meets a tile.", bool),
        SYMMETRIC,
    )

    def __init__(
        self,
        rows: int | str | Board,
        columns: int | None = None,
        layers: int | None = None,
        *,
        free: int = 0,
        fault_free: bool = False,
        symmetric: str | Iterable[str] = (),
        **keywords: Unpack[LayingKeywords],
    ) -> None:
        self.free = free = whole_number(free, "the number of free cells", 0)
        super().__init__(rows, columns, layers, **keywords)
        self.fault_free, board = bool(fault_free), self.board
        if fault_free and (board.lattice is HEXAGONAL or board.surface.is_glued):
            raise InputError(f"no straight cut divides {board}, so fault-free has no meaning there")
        self.arguments |= {"free": free} | ({"fault_free": True} if fault_free else {})
        self.title += f", {free} free" * (free > 0) + ", fault-free" * self.fault_free

        on_cell = self._place().sum()
        if free:
            self.uncovered = self.bool_var("uncovered", shape=len(self.board))
            self.decisions.append(self.uncovered)
            on_cell += self.uncovered
        self.add(on_cell == 1, label=COVERED, at=self.board.places)
        if free:
            self.add(self.uncovered.sum() == free, label=FREE)
        self._keep_to_the_copies()
        if fault_free:
            self.add(map(any_of, self._crossing()), label=CUT)
        self._keep_symmetric(symmetric, self.placed, self._images)
        self._end_rules()

    def _crossing(self) -> Iterator[Any]:
        """For each direction, the tiles across each cut that has cells on both sides."""
        board, tiles = self.board, self.placements
        for level in board.lattice.levels(board.places).T if len(board) else ():
            level = level - level.min()
            low, high = (
                fold(end, level[tiles.items], tiles.starts) for end in (np.minimum, np.maximum)
            )
            cuts = ranges(low, high - low)
            yield groups(self.placed[owners_of(cuts.starts)], by=cuts.items, count=int(level.max()))

    def _cut(self, number: int) -> str:
        """Where one of the cuts of `_crossing` runs."""
        board, at = self.board, number
        pairs = board.pairs(board.lattice.steps)
        for level in board.lattice.levels(board.places).T:
            for pair in pairs[(np.sort(level[pairs]) - level.min() == (at, at + 1)).all(axis=1)]:
                return f"between {board.cells[pair[0]]} and {board.cells[pair[1]]}"
            at -= np.ptp(level)
        return f"number {number + 1}"

    def moved(self, cells: Ints) -> Move | None:
        if not (tiles := super().moved(cells)) or not self.free:
            return tiles
        return Move(
            concatenate([tiles.variables, self.uncovered[cells]]),
            concatenate([tiles.images, self.uncovered]),
        )

    def vocabulary(self) -> Vocabulary:
        own, cells = self._vocabulary(COVERED, FREE, CUT), np.arange(len(self.board))
        free = [Kind.on_each_cell("uncovered", cells, "free cell", "take up")] * bool(self.free)
        return replace(own, kinds=[*own.kinds, *free], sets={CUT: Sets("cut", "cross", self._cut)})

    def decode(self, read: Read) -> list[Tiles]:
        tiles, cell = self._tiles(read), self.board.cells.__getitem__
        uncovered = read(self.uncovered) if self.free else np.zeros((len(tiles), 0), np.int64)
        return list(map(Tiles, tiles, chosen(uncovered, lambda at: [*map(cell, at.tolist())])))

    def broken_rule(self, answer: Tiles) -> str | None:
        covered = set(chain(*answer.tiles, answer.free))
        if len(covered) < sum(map(len, answer.tiles)) + len(answer.free):
            return "two tiles overlap, or one covers a free cell"
        if covered != self.board.cell_set:
            return "the tiles and the free cells do not make up the board"
        if len(answer.free) != self.free:
            return f"{len(answer.free)} cells are free, not {self.free}"
        if self.fault_free and self._has_fault(answer):
            return "a straight cut meets no tile"
        return self._misfit(answer.tiles) or self._asymmetry(answer.tiles)

    def _has_fault(self, answer: Tiles) -> bool:
        board = self.board
        for levels in board.lattice.levels(board.places).T.tolist():
            level = dict(zip(board.cells, levels, strict=True)).__getitem__
            spans = (range(min(map(level, tile)), max(map(level, tile))) for tile in answer.tiles)
            if levels and len({*chain(*spans)}) < max(levels) - min(levels):
                return True
        return False
