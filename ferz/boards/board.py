"""A region of a lattice, perhaps with cells cut out or edges glued together."""

import math
from collections.abc import Collection, Iterable, Iterator
from copy import copy
from functools import cached_property
from itertools import product
from operator import lt
from typing import Any

import numpy as np

from ferz.boards.cells import HORIZON, Cell, as_cell, as_cells, cell_at
from ferz.boards.drawable import Drawable
from ferz.boards.lattices import (
    CUBIC,
    HEXAGONAL,
    SQUARE,
    TRIANGULAR,
    Lattice,
    Motion,
    Point,
    as_lattice,
)
from ferz.boards.regions import as_region, box
from ferz.boards.surfaces import FLAT, as_surface, turned
from ferz.core.errors import InputError, unknown_name
from ferz.core.limits import MAX_CELLS, check_size, whole_number
from ferz.core.ragged import Ints, Mask, ints

Steps = Iterable[Point]
# One of each pair of opposite moves.
SIDE_STEPS = ((0, 1), (1, 0))


class Board(Drawable):
    """The cells that a puzzle is played on: a size, or a region such as `"hexagon:2,3,4"`.

    One number makes a square, and `layers` a box. `remove` cuts cells out, `surface` glues edges,
    as `"torus"` does, and `lattice` gives the shape of the cells. Cells are named as in chess, or
    as (row, column) from 0 at a1, and are numbered row by row. See docs/puzzles.md.

    >>> board = ferz.Board(2, 3, remove="a1")
    >>> print(board, "has", len(board), "cells:", *board.cells)
    2x3 less a1 has 5 cells: b1 c1 a2 b2 c2
    >>> board.places.tolist()
    [[0, 1], [0, 2], [1, 0], [1, 1], [1, 2]]
    >>> len(ferz.Board("aztec:2")), len(ferz.Board(3, 4, layers=5))
    (12, 60)
    """

    def __init__(
        self,
        rows: int | str,
        columns: int | None = None,
        remove: str | Iterable[Any] = (),
        drawn: bool = False,
        surface: Any = "flat",
        *,
        layers: int | None = None,
        lattice: Any = None,
    ) -> None:
        lattice = None if lattice is None else as_lattice(lattice)
        if isinstance(rows, str) and (columns, layers) == (None, None):
            region = as_region(rows, lattice)
        else:
            sides: list[Any] = [rows, rows if columns is None else columns, layers]
            region = box(tuple(sides[: 2 + (layers is not None)]), lattice)
        named = zip(region.sides, ("rows", "columns", "layers"), strict=False)
        self.sides = tuple(whole_number(side, f"the number of {name}", 1) for side, name in named)
        check_size(math.prod(self.sides), MAX_CELLS, "cells")
        self.rows, self.columns = self.sides[:2]
        # A region that does not fill its box has a name.
        self.lattice, self.name = region.lattice, region.name
        # Whether it was read from a drawing, and so should be shown.
        self.drawn = drawn
        self.removed: frozenset[Cell] = frozenset()
        self._number(region.mask())
        self._change(remove, surface)

    def _number(self, present: Mask) -> None:
        # Cells are numbered row by row from a1. Where there is none, the number is -1.
        self.numbers = np.where(present, present.cumsum().reshape(present.shape) - 1, -1)
        self._size = int(present.sum())

    def _change(self, remove: str | Iterable[Any], surface: Any) -> None:
        self.surface = as_surface(surface)
        if self.surface != FLAT and (self.lattice is not SQUARE or self.name):
            raise InputError(f"only a rectangle of squares can be a {self.surface} board")
        if self.surface.has_apex and self.rows != self.columns:
            raise InputError(f"a cone needs a square board, not {self.rows}x{self.columns}")
        if cells := self.cells_named(remove):
            present = self.numbers >= 0
            present[tuple(ints(cells).T)] = False
            self.removed = self.removed.union(cells)
            self._number(present)

    @staticmethod
    def of(
        rows: "int | str | Board",
        columns: int | None,
        remove: str | Iterable[Any],
        surface: Any = None,
        layers: int | None = None,
        lattice: Any = None,
    ) -> "Board":
        """A board from its size or name, or from another board, with more cells cut out."""
        if not isinstance(rows, Board):
            surface = FLAT if surface is None else surface
            return Board(rows, columns, remove, surface=surface, layers=layers, lattice=lattice)
        if (columns, layers) != (None, None):
            raise InputError("a drawn board takes no number of columns")
        if lattice is not None and as_lattice(lattice) is not rows.lattice:
            raise InputError(f"the board is on the {rows.lattice} lattice, not the {lattice}")
        board = copy(rows)
        for cached in ("places", "cells", "cell_set"):
            vars(board).pop(cached, None)
        board._change(remove, rows.surface if surface is None else surface)
        return board

    @staticmethod
    def holding(cells: Collection[Point], lattice: Lattice) -> "Board":
        """The board of just some cells, which are as near to the origin as they can be."""
        sides = [max(each) + 1 for each in zip(*cells, strict=True)]
        check_size(math.prod(sides), MAX_CELLS, "cells")
        removed = {*np.ndindex(*sides)}.difference(cells)
        return Board("x".join(map(str, sides)), None, removed, drawn=True, lattice=lattice)

    @property
    def arguments(self) -> dict[str, Any]:
        """Plain data from which a puzzle builds it again."""
        sides = zip(("rows", "columns", "layers"), self.sides, strict=False)
        arguments: dict[str, Any] = {"rows": self.name} if self.name else dict(sides)
        if self.lattice not in (SQUARE, CUBIC):
            arguments["lattice"] = self.lattice.name
        if self.removed:
            arguments["remove"] = sorted(self.removed)
        if self.surface != FLAT:
            arguments["surface"] = self.surface.name
        return arguments

    def motions(self, every: bool) -> Iterator[Motion]:
        """Those that keep the surface: `every` one, or just enough to make them all."""
        yield from (own := self.surface.motions or self.lattice.motions)
        up, right = self.surface.shifts(self.rows, self.columns)
        least = [*product(up[1:2], [0]), *product([0], right[1:2])]
        for shift in filter(any, product(up, right) if every else least):
            yield Motion(0, False, shift)
            yield from (each._replace(shift=shift) for each in own if every)

    def transformed(self, motion: Motion) -> Ints | None:
        """Where each cell goes, and then each outer one. None unless the board lies on itself."""
        surface, places = self.surface, self.places
        kept = (Motion(0, False), *(surface.motions or self.lattice.motions))
        if not len(self) or Motion(*motion[:2]) not in kept:
            return None
        # These cells must lie on themselves before any seam is crossed.
        frame = self._corners() if surface.is_glued else places
        image = self.lattice.moved(frame, motion)
        offset = frame.min(axis=0) - image.min(axis=0)
        if (offset % self.lattice.period).any() or (
            image.max(axis=0) + offset != frame.max(axis=0)
        ).any():
            return None
        points = (self.lattice.moved(places, motion) if surface.is_glued else image) + offset
        if surface.is_glued:
            points = np.column_stack(surface.fold(*(points + motion.shift).T, *self.sides)[:2])
        numbers: Ints = self.numbers[tuple(points.T)]
        if numbers.min() < 0:
            return None
        return np.append(numbers, len(self) + self._horizon(motion)) if surface.outer else numbers

    def _corners(self) -> Ints:
        """Of the box round the cells, which goes all the way along an axis with a seam."""
        surface = self.surface
        spans = (
            (0, side - 1) if wraps or surface.has_apex or surface.twists else (at.min(), at.max())
            for wraps, side, at in zip(surface.wraps, self.sides, self.places.T, strict=True)
        )
        return ints([*product(*spans)])

    def _horizon(self, motion: Motion) -> Ints:
        """The place among the outer cells to which each of them goes."""
        if len(self.surface.outer) == 1:
            return ints([0])
        steps = self.lattice.moved(ints([*HORIZON]), motion).tolist()
        return ints([[*HORIZON].index(max((r, c), (-r, -c))) for r, c in steps])

    def symmetry(self, name: str) -> Ints:
        """Where each cell goes under a motion with a name, such as half-turn."""
        motion = self.lattice.named.get(name)
        if motion is None:
            raise unknown_name("symmetry", name, self.lattice.named)
        if (cells := self.transformed(motion)) is None:
            named = self.lattice.named.items()
            own = [each for each, motion in named if self.transformed(motion) is not None]
            raise InputError(f"{self} has no {name} symmetry; it has {', '.join(own) or 'none'}")
        return cells

    def covers(self, row: Any, column: Any) -> Any:
        """Whether points lie within the edges. It takes numbers or arrays."""
        return (row >= 0) & (row < self.rows) & (column >= 0) & (column < self.columns)

    def step(self, cell: Cell, step: tuple[int, int]) -> tuple[Cell, tuple[int, int]] | None:
        """Where a step leads, perhaps to a cell that is cut out, and its direction on arriving."""
        row, column, turns = self.surface.fold(
            cell[0] + step[0], cell[1] + step[1], self.rows, self.columns
        )
        return (Cell(row, column), turned(step, turns)) if self.covers(row, column) else None

    def __len__(self) -> int:
        return self._size

    def __contains__(self, cell: Point) -> bool:
        within = len(cell) == len(self.sides) and min(cell) >= 0 and all(map(lt, cell, self.sides))
        return within and bool(self.numbers[cell] >= 0)

    def __repr__(self) -> str:
        return f"<Board: {self}>"

    def __str__(self) -> str:
        size = self.name or "x".join(map(str, self.sides))
        size += f" {self.surface}" * (self.surface != FLAT)
        if self.lattice is HEXAGONAL or (self.lattice is TRIANGULAR and not self.name):
            size += f" {self.lattice}"
        if len(self.removed) > 4:
            return f"{size} less {len(self.removed)} cells"
        return f"{size} less {', '.join(map(str, sorted(self.removed)))}" if self.removed else size

    @cached_property
    def places(self) -> Ints:
        """The coordinates of each cell, in the order of their numbers."""
        places = np.argwhere(self.numbers >= 0)
        places.flags.writeable = False
        return places

    @cached_property
    def cells(self) -> list[Cell]:
        """The cells in the order of their numbers."""
        return list(map(cell_at if self.lattice is CUBIC else Cell._make, self.places.tolist()))

    @cached_property
    def cell_set(self) -> frozenset[Cell]:
        return frozenset(self.cells)

    def cell(self, name: Any) -> Cell:
        """The cell with a name or coordinates. One that is not on the board raises `InputError`.

        >>> cell = ferz.Board(8).cell("c2")
        >>> print(cell, cell.row, cell.column)
        c2 1 2
        """
        cell = as_cell(name)
        if cell not in self:
            raise InputError(f"{cell} is not on the board, which is {self} ({self._span(cell)})")
        return cell

    def _span(self, stray: Cell) -> str:
        """Where the board's cells are. A named region's ranks each have their own ends."""
        if not self.name:
            return f"{cell_at([0] * len(self.sides))} to {cell_at([n - 1 for n in self.sides])}"
        if len(stray) != len(self.sides):
            return "it has no layers"
        rank = [each for each in self.cells if each.row == stray.row]
        return f"that rank is {rank[0]} to {rank[-1]}" if rank else f"{self.rows} ranks"

    def cells_named(self, names: str | Iterable[Any]) -> list[Cell]:
        return sorted(set(map(self.cell, as_cells(names))))

    def number(self, name: Any) -> int:
        """The place of a cell in `cells`, which indexes a puzzle's variables.

        >>> ferz.Board(8).number("c2")
        10
        """
        return int(self.numbers[self.cell(name)])

    def station(self, name: Any) -> int:
        """Like `number`, where outer cells follow the board's."""
        outer, cell = self.surface.outer, as_cell(name)
        return len(self) + outer.index(cell) if cell in outer else self.number(cell)

    def placements(self, shape: Steps) -> Ints:
        """Each way to shift a shape onto the board, as a row of cell numbers.

        >>> ferz.Board(2, 3).placements([(0, 0), (0, 1), (1, 0)]).tolist()
        [[0, 1, 3], [1, 2, 4]]
        """
        if self.surface.is_glued:
            return self._glued_placements(list(shape))
        offsets, period = ints(list(shape)), self.lattice.period
        offsets -= offsets.min(axis=0) // period * period
        room = (self.sides - offsets.max(axis=0)).clip(min=0)
        ends = zip(offsets.tolist(), (offsets + room).tolist(), strict=True)
        shifted = [self.numbers[*map(slice, first, end, period)].ravel() for first, end in ends]
        covered = np.column_stack(shifted)
        placements: Ints = covered[(covered >= 0).all(axis=1)]
        return placements

    def _glued_placements(self, shape: list[Point]) -> Ints:
        """Each set of cells once, and none on which the shape would overlap itself."""
        found = []
        for turns in self.surface.bends:
            offsets = np.array([turned(each, turns) for each in shape])
            points = self.places[:, None] + offsets - offsets[0]
            rows, columns, _ = self.surface.fold(
                points[..., 0], points[..., 1], self.rows, self.columns
            )
            inside = self.covers(rows, columns).all(axis=1)
            found.append(np.sort(self.numbers[rows[inside], columns[inside]], axis=1))
        covered = np.concatenate(found)
        return np.unique(covered[(np.diff(covered, prepend=-1) > 0).all(axis=1)], axis=0)

    def pairs(self, steps: Steps) -> Ints:
        """The numbers of each two cells that are one of the steps apart, in rising order.

        >>> ferz.Board(2).pairs([(0, 1), (1, 0)]).tolist()
        [[0, 1], [0, 2], [1, 3], [2, 3]]
        """
        pairs = np.concatenate([self.placements([(0,) * len(step), step]) for step in steps])
        return (
            np.unique(pairs, axis=0) if self.surface.is_glued else pairs[np.lexsort(pairs.T[::-1])]
        )

    def graph(self, steps: Steps) -> Any:
        """The networkx graph on cell numbers, whose edges are `pairs(steps)` in that order.

        >>> list(ferz.Board(2).graph([(0, 1), (1, 0)]).edges)
        [(0, 1), (0, 2), (1, 3), (2, 3)]
        """
        import networkx as nx

        graph = nx.empty_graph(len(self))
        graph.add_edges_from(zip(*self.pairs(steps).T.tolist(), strict=True))
        return graph
