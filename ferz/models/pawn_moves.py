"""A pawn stands on every cell. All are taken off, and put back one to a cell."""

from collections.abc import Mapping
from itertools import filterfalse

import numpy as np

from ferz.boards.board import SIDE_STEPS, Board
from ferz.boards.cells import Cell
from ferz.boards.chessmen import as_chessman
from ferz.boards.picture import Picture
from ferz.constraints import all_different, allowed_pairs, exactly_one
from ferz.core.errors import InputError
from ferz.core.limits import MAX_TERMS, check_size
from ferz.core.ragged import Ints, Ragged
from ferz.language.functions import groups
from ferz.models.places import check_places
from ferz.models.puzzle import SURFACE, Move, Parameter, Puzzle, Read, carried, chosen
from ferz.models.vocabulary import Kind, Vocabulary

LEAVES, ARRIVES = "each pawn moves once", "each cell gets one pawn"
ARROWS = {(0, 0): "o", (0, 1): ">", (0, -1): "<", (1, 0): "^", (-1, 0): "v"}
WAZIR = as_chessman((0, 1))


class Pawns(Puzzle):
    """A pawn stands on every cell, and all are put back one to a cell.

    By default each must end next to its old cell: `moves[i]` takes it along `steps[i]`. With
    `keep_neighbours`, former neighbours must be neighbours again and the pawns in the two left
    corners stay: `to[number]` is the number of a pawn's new cell. `free_corners` lets those two
    move, and `must_move` rules out moving nobody. An answer maps old cells to new.

    >>> ferz.count(ferz.models.pawns(2, 3)).count
    9
    >>> print(ferz.prove(ferz.models.pawns(3)).status)
    infeasible
    """

    name = "pawns"
    parameters = (
        Parameter("keep_neighbours", "--keep-neighbours", "Neighbours stay neighbours.", bool),
        Parameter("free_corners", "--free-corners", "The left corners' pawns may move too.", bool),
        Parameter("must_move", "--must-move", "At least one pawn changes cell.", bool),
        SURFACE,
    )

    def __init__(
        self,
        rows: int,
        columns: int | None = None,
        *,
        keep_neighbours: bool = False,
        free_corners: bool = False,
        must_move: bool = False,
        surface: str | None = None,
    ) -> None:
        super().__init__(Board.of(rows, columns, (), surface))
        if (free_corners or must_move) and not keep_neighbours:
            raise InputError("free corners and must-move apply only when neighbours are kept")
        board = self.board
        if board.removed or board.name:
            raise InputError("the pawns need a board with no cell cut out")
        self.keep_neighbours, self.must_move = bool(keep_neighbours), bool(must_move)
        self.arguments |= {
            "keep_neighbours": self.keep_neighbours,
            "free_corners": bool(free_corners),
            "must_move": self.must_move,
        }
        self.fixed = [] if free_corners else [Cell(0, 0), Cell(board.rows - 1, 0)]
        self._neighbours: dict[Cell, frozenset[Cell]] = {}
        # The moves that have passed the rule check before.
        self._fair: set[tuple[Cell, Cell]] = set()
        sides = board.pairs(SIDE_STEPS)
        steps = np.concatenate([sides, sides[:, ::-1]])
        self.steps: Ints = steps[np.lexsort(steps.T[::-1])]
        if keep_neighbours:
            self._neighbours_stay_neighbours()
        else:
            self._each_moves_next_door()
        self._end_rules()

    def _each_moves_next_door(self) -> None:
        self.title = f"pawns of {self.board}, each to a neighbouring cell"
        self.moves = moves = self.bool_var("moves", shape=len(self.steps))
        self.decisions = [moves]
        cells, (old, new) = self.board.places, self.steps.T

        self.add(exactly_one(groups(moves, by=old, count=len(cells))), label=LEAVES, at=cells)
        self.add(exactly_one(groups(moves, by=new, count=len(cells))), label=ARRIVES, at=cells)

    def _neighbours_stay_neighbours(self) -> None:
        self.title = f"pawns of {self.board}, neighbours kept"
        self.title += ("" if self.fixed else ", corners free") + ", one moved" * self.must_move
        check_size(len(self.steps) ** 2, MAX_TERMS, "allowed pairs")
        cells = np.arange(len(self.board))
        self.to = to = self.int_var("to", 0, len(cells) - 1, shape=len(cells))
        self.decisions = [to]
        one, other = self.board.pairs(SIDE_STEPS).T
        corners = [self.board.number(cell) for cell in self.fixed]

        self.add(all_different(to), label=ARRIVES)
        self.add(allowed_pairs(to[one], to[other], self.steps), label="neighbours stay neighbours")
        self.add(to[corners] == corners, label="the left corners stay")
        if self.must_move:
            self.add((to != cells).any(), label="some pawn moves")

    def moved(self, cells: Ints) -> Move | None:
        if self.keep_neighbours:
            return Move(self.to[cells], self.to, dict(enumerate(cells.tolist())))
        # A list is a set to `positions_of`, so the new cells get numbers of their own.
        before, after = (
            Ragged.of_matrix(np.add(own, (0, len(cells))))
            for own in (self.steps, cells[self.steps])
        )
        return carried(self.moves, before.positions_of(after))

    def check_model(self) -> None:
        shapes = ([(0, 0), step] for step in SIDE_STEPS)
        check_places(self.board, shapes, Ragged.of_matrix(self.steps))

    def vocabulary(self) -> Vocabulary | None:
        if self.keep_neighbours:
            return None
        steps = Ragged.of_matrix(self.steps)
        kind = Kind("moves", np.arange(len(steps)), steps, "move", "move", "touch")
        touching = "Say that a move touches its two cells, so that every cell is touched twice."
        return Vocabulary([kind], {LEAVES: "", ARRIVES: ""}, "pawn", definition=touching)

    def decode(self, read: Read) -> list[dict[Cell, Cell]]:
        cells = self.board.cells
        if self.keep_neighbours:
            return [
                dict(zip(cells, map(cells.__getitem__, each), strict=True))
                for each in read(self.to).tolist()
            ]
        taken = chosen(
            read(self.moves), lambda at: [(cells[a], cells[b]) for a, b in self.steps[at].tolist()]
        )
        return list(map(dict, taken))

    def _beside(self, cell: Cell) -> frozenset[Cell]:
        if cell not in self._neighbours:
            self._neighbours[cell] = WAZIR.attacks(self.board, cell)
        return self._neighbours[cell]

    def _touch(self, one: Cell, other: Cell) -> bool:
        if abs(one.row - other.row) + abs(one.column - other.column) == 1:
            return True
        return other in self._beside(one)

    def broken_rule(self, answer: Mapping[Cell, Cell]) -> str | None:
        if not answer.keys() == set(answer.values()) == self.board.cell_set:
            return "the pawns are not put back one to a cell"
        if not self.keep_neighbours:
            for old, new in filterfalse(self._fair.__contains__, answer.items()):
                if not self._touch(old, new):
                    return f"the pawn from {old} is not next to its old cell"
                self._fair.add((old, new))
            return None
        for old, new in answer.items():
            for beside in self._beside(old):
                if not self._touch(new, answer[beside]):
                    return f"the pawns from {old} and {beside} are no longer neighbours"
        if any(answer[corner] != corner for corner in self.fixed):
            return "a pawn has left its corner"
        if self.must_move and all(old == new for old, new in answer.items()):
            return "no pawn has moved"
        return None

    def notation(self, answer: Mapping[Cell, Cell]) -> str:
        moves = [f"{old}-{new}" for old, new in answer.items() if old != new]
        return " ".join(moves) or "no pawn moves"

    def picture(self, answer: Mapping[Cell, Cell]) -> Picture:
        marks = {
            old: ARROWS.get((new.row - old.row, new.column - old.column), str(new))
            for old, new in answer.items()
        }
        arrows = [(old, new) for old, new in answer.items() if marks[old] in "<>^v"]
        return Picture(self.board, marks, arrows=arrows)
