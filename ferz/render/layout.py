"""Where a board's cells lie on a page, in units of a square's side."""

import math
from functools import cached_property

import numpy as np

from ferz.boards.board import Board
from ferz.boards.lattices import CUBIC, HEXAGONAL, TRIANGULAR
from ferz.core.ragged import Floats, Ints, ints

LEANING = np.array([[0.5, math.sqrt(0.75)], [1, 0]])
# What a row and a column add to (x, y). The layers of a box are seen from above and the right.
BASES = {TRIANGULAR: 1.4 * LEANING / 3, HEXAGONAL: LEANING, CUBIC: np.array([[0.45, 0.62], [1, 0]])}
# A layer's height, the gaps beside it and between rows of layers, and the room for its title.
THICKNESS, BESIDE, BETWEEN, HEADING = 0.5, 1.8, 2.2, 0.8


def in_a_row(number: int) -> int:
    """How many of so many things lie side by side, in a grid that is about square."""
    return number if number < 4 else math.ceil(math.sqrt(number))


class Layout:
    def __init__(self, board: Board) -> None:
        self.board, self._basis = board, BASES.get(board.lattice, np.eye(2)[::-1])
        # Within a layer, and anticlockwise.
        self._steps = ints([[step for step in own if any(step[:2])] for own in board.lattice.sides])
        self.centres = self.centres_of(board.places)

    def centres_of(self, places: Ints) -> Floats:
        board = self.board
        centres: Floats = (board.lattice.centres(places)[:, :2] + 0.5) @ self._basis
        if board.lattice is CUBIC:
            down, along = np.divmod(places[:, 2], in_a_row(board.sides[2]))
            pitch = board.rows * self._basis[0, 1] + THICKNESS + BETWEEN
            centres += np.column_stack([along * (board.columns + BESIDE), -down * pitch])
        return centres

    @cached_property
    def corners(self) -> Floats:
        """Of each cell. Side `i` runs from corner `i` to the next."""
        lattice, kinds = self.board.lattice, []
        # A box's layers are squares before they are slanted.
        upright = np.eye(2)[::-1] if lattice is CUBIC else self._basis
        for kind, steps in enumerate(self._steps):
            cell = ints([[0, kind, 0][: lattice.dimensions]])
            middles = (lattice.centres(cell + steps) - lattice.centres(cell))[:, :2] @ upright / 2
            own = middles + math.tan(math.pi / len(steps)) * middles[:, ::-1] * (1, -1)
            kinds.append(own @ np.linalg.inv(upright) @ self._basis)
        corners: Floats = np.array(kinds)[self.board.places[:, 1] % len(kinds)]
        return self.centres[:, None] + corners

    @cached_property
    def beside(self) -> Ints:
        """The number of the cell beyond each side of each, or -1."""
        places = self.board.places
        beyond = places[:, None] + self._steps[places[:, 1] % len(self._steps)]
        numbers: Ints = np.pad(self.board.numbers, 1, constant_values=-1)[*(beyond + 1).T].T
        return numbers

    def sides(self, chosen: np.ndarray) -> Floats:
        """The two ends of the sides that a mask like `beside` marks."""
        cell, side = chosen.nonzero()
        ends = np.column_stack([side, (side + 1) % chosen.shape[1]])
        return self.corners[cell[:, None], ends]

    @cached_property
    def box(self) -> Floats:
        """The least and the greatest (x, y). On a surface with seams, holes count."""
        board = self.board
        if board.surface.is_glued or not len(board):
            return np.array([(0.0, 0.0), (board.columns, board.rows)])
        points = self.corners.reshape(-1, 2)
        room = np.array([(0, -THICKNESS), (0, HEADING)]) * (board.lattice is CUBIC)
        box: Floats = np.array([points.min(axis=0), points.max(axis=0)]) + room
        return box
