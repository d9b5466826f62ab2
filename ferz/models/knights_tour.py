"""Lead a knight, or another leaper, through every cell once, and back unless the tour is open."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ferz.boards.board import Board
from ferz.boards.cells import Cell, as_cells
from ferz.boards.chessmen import CHESSMEN, as_chessman
from ferz.boards.paths import typed_path
from ferz.boards.picture import Picture
from ferz.constraints import hamiltonian_cycle, hamiltonian_path
from ferz.core.cycles import cycles_of
from ferz.core.errors import InputError, unknown_name
from ferz.core.ragged import Ints, Ragged
from ferz.language.functions import groups
from ferz.models.places import check_places
from ferz.models.puzzle import (
    REMOVE,
    SURFACE,
    SYMMETRIC,
    Move,
    Parameter,
    Puzzle,
    Read,
    carried,
    only_piece,
)
from ferz.models.tour_methods import METHODS, Method
from ferz.models.vocabulary import Kind, Vocabulary

TOUR = "one tour"
KNIGHT = CHESSMEN["knight"]


class Knight(Puzzle):
    """A tour of every cell by a knight, or by another `piece`: a king, a wazir or any leaper.

    It is closed unless it is `open` or has an `end`. A closed tour passes through every cell, so
    there `start` only sets where the answer begins. `method` is Ignatiev's `"frame"` or
    `"quadrants"`, and `symmetric` a motion that must keep the tour, such as `"half-turn"`.

    `moves[i]` says whether the tour joins the two cells numbered in `edges[i]`. An answer is the
    cells in the order visited, and a tour counts once whichever way it is run.

    >>> ferz.count(ferz.models.knight(3, 4, open=True)).count
    8
    >>> print(*ferz.solve(ferz.models.knight(3, 4, start="a1", end="a2")).solution.answer)
    a1 c2 a3 b1 d2 b3 c1 d3 b2 d1 c3 a2
    """

    name = "knight"
    parameters = (
        Parameter("piece", "--piece", "king, wazir, or a leaper such as 1,4.", list, "NAME"),
        Parameter("start", "--start", "The cell numbered 1.", str, "CELL"),
        Parameter("end", "--end", "The last cell of an open tour.", str, "CELL"),
        Parameter("open", "--open", "The tour need not return.", bool),
        Parameter(
            "method", "--method", "Ignatiev's frame or quadrants.", str, "NAME", tuple(METHODS)
        ),
        SYMMETRIC,
        REMOVE,
        SURFACE,
    )

    def __init__(
        self,
        rows: int | str | Board,
        columns: int | None = None,
        *,
        piece: Any = "knight",
        start: Any = None,
        end: Any = None,
        open: bool = False,
        method: str | None = None,
        symmetric: str | Iterable[str] = (),
        remove: str | Iterable[Any] = (),
        surface: str | None = None,
    ) -> None:
        super().__init__(Board.of(rows, columns, remove, surface))
        board, self.open = self.board, bool(open) or end is not None
        self.start, self.end = (None if cell is None else board.cell(cell) for cell in (start, end))
        if self.start is not None and self.start == self.end and len(board) > 1:
            raise InputError(
                f"a tour cannot start and end on {self.end}; a closed one takes no end"
            )
        self.arguments |= {"start": self.start, "end": self.end, "open": self.open}
        self.piece = man = as_chessman(piece)
        if man.slides:
            raise InputError(f"a tour is for a king or a leaper, and a {man.name} slides")
        self.arguments |= {} if man is KNIGHT else {"piece": man.name}
        self.title = f"{'open' if self.open else 'closed'} {man.name}'s tour of {board}"
        self.edges, graph = board.pairs(man.steps_one_way), board.graph(man.steps_one_way)
        self.moves = moves = self.bool_var("moves", shape=len(self.edges))
        self.decisions = [moves]

        if self.open:
            ends = (None if cell is None else board.number(cell) for cell in (self.start, self.end))
            self.title += f" from {self.start}" * (start is not None)
            self.title += f" to {self.end}" * (end is not None)
            self.add(hamiltonian_path(graph, moves, *ends), label=TOUR)
        else:
            self.add(hamiltonian_cycle(graph, moves), label=TOUR, at=board.places)
        self.method = None if method is None else self._follow(method)
        self._keep_symmetric(symmetric, moves, self._images)
        self._end_rules()

    @classmethod
    def keywords_from_text(cls, parameters: Mapping[str, Any]) -> dict[str, Any]:
        return {**parameters, "piece": only_piece("a tour", parameters.get("piece", ["knight"]))}

    def _follow(self, name: str) -> Method:
        if not isinstance(name, str) or name not in METHODS:
            raise unknown_name("method", name, METHODS)
        if self.open or str(self.board) != "8x8" or self.piece.steps != KNIGHT.steps:
            raise InputError(
                f"the {name} method is for closed knight's tours of the plain 8x8 board"
            )
        method, cells = METHODS[name](), self.board.cells
        self.arguments["method"] = name
        self.title += f" by the {name} method"
        allowed = np.array([method.allows(cells[one], cells[other]) for one, other in self.edges])
        parts = np.array([method.part_of[cell] for cell in cells])[self.edges]
        between = allowed & (parts[:, 0] != parts[:, 1])

        self.add(~self.moves[~allowed], label="the method's moves")
        crossings = groups(self.moves[between, None], by=parts[between]).sum()
        self.add(crossings == 2, label="each part is entered once")
        return method

    def _images(self, cells: Ints) -> Ints:
        return Ragged.of_matrix(self.edges).positions_of(Ragged.of_matrix(cells[self.edges]))

    def moved(self, cells: Ints) -> Move | None:
        return carried(self.moves, self._images(cells))

    def decode(self, read: Read) -> list[tuple[Cell, ...]]:
        return [self._tour(self.edges[chosen]) for chosen in read(self.moves)]

    def _tour(self, edges: Ints) -> tuple[Cell, ...]:
        """An open tour is read as a closed one through one more node."""
        cells, (tails, heads) = self.board.cells, edges.T.tolist()
        start = self.board.number(self.start) if self.start else 0
        if self.open:
            start, degrees = len(cells), np.bincount(edges.ravel(), minlength=len(cells))
            loose = np.arange(len(cells)).repeat((2 - degrees).clip(0)).tolist()
            tails, heads = tails + loose, heads + [start] * len(loose)
        cycles = cycles_of(len(cells) + self.open, tails, heads)
        cycle = next(each for each in cycles if start in each)
        at = cycle.index(start)
        tour = tuple(cells[number] for number in cycle[at + self.open :] + cycle[:at])
        backwards = self.open and tour and (tour[-1] == self.start or tour[0] == self.end)
        return tour[::-1] if backwards else tour

    def parse(self, text: str) -> list[Cell]:
        path = typed_path(text, self.board)
        return path[:-1] if not self.open and len(path) > 1 and path[0] == path[-1] else path

    def _is_move(self, here: Cell, there: Cell) -> bool:
        if (here[0] - there[0], here[1] - there[1]) in self.piece.steps:
            return True
        return self.board.surface.is_glued and there in self.piece.attacks(self.board, here)

    def _misstep(self, path: Sequence[Cell]) -> str | None:
        """The first fault along a path, which need not cover the board."""
        seen, cells = set(), self.board.cell_set
        for at, cell in enumerate(path):
            if cell not in cells:
                return f"{cell} is not on the board"
            if at and not self._is_move(path[at - 1], cell):
                return f"{path[at - 1]} to {cell} is not a {self.piece.name}'s move"
            if cell in seen:
                return f"{cell} comes twice, and a tour visits every cell once"
            seen.add(cell)
        return None

    def broken_rule(self, answer: Sequence[Cell]) -> str | None:
        if fault := self._misstep(answer):
            return fault
        if len(answer) < len(self.board):
            missed = min(self.board.cell_set - set(answer))
            return f"the tour must visit every cell, and misses {missed}"
        for cell, required in ((answer[0], self.start), (answer[-1], self.end)):
            if required not in (None, cell):
                return f"the tour has {cell} in place of {required} at one end"
        if not self.open and not self._is_move(answer[-1], answer[0]):
            move = f"{answer[-1]} to {answer[0]} is not a {self.piece.name}'s move"
            return f"{move}, so the tour is not closed"
        if not self.open and len(answer) < 3:
            return "a closed tour may not go back along the move that it came by"
        moves = pairwise(answer if self.open else [*answer, answer[0]])
        return (self.method and self.method.broken_rule(answer)) or self._asymmetry(moves)

    def bertrand(self, path: str | Iterable[Any]) -> list[tuple[Cell, ...]]:
        """The other paths over the same cells that Bertrand's rule gives.

        Where the last cell is a move from an earlier one, all that follows that one is reversed.

        >>> for path in ferz.models.knight(8).bertrand("a1 b3 d4 c2 e3 f5"):
        ...     print(*path)
        ...
        a1 b3 d4 f5 e3 c2
        """
        cells = tuple(typed_path(path, self.board) if isinstance(path, str) else as_cells(path))
        if fault := self._misstep(cells):
            raise InputError(f"Bertrand's rule needs a path, but {fault}")
        pivots = (at for at, cell in enumerate(cells[:-2]) if self._is_move(cell, cells[-1]))
        return [cells[: at + 1] + cells[:at:-1] for at in pivots]

    def check_model(self) -> None:
        shapes = ([(0, 0), step] for step in self.piece.steps_one_way)
        check_places(self.board, shapes, Ragged.of_matrix(self.edges))

    def vocabulary(self) -> Vocabulary:
        edges = Ragged.of_matrix(self.edges)
        moves = Kind("moves", np.arange(len(edges)), edges, "move", "move", "touch")
        touching = "a move touches its two cells" + ", and an end of the tour its one" * self.open
        return Vocabulary(
            [moves],
            {TOUR: ""},
            self.piece.name,
            self.open,
            definition=f"Say that {touching}, so that every cell is touched twice.",
        )

    def notation(self, answer: Sequence[Cell]) -> str:
        return " ".join(map(str, answer))

    def picture(self, answer: Sequence[Cell]) -> Picture:
        path = answer if self.open else [*answer, answer[0]]
        return Picture(
            self.board,
            {cell: str(step) for step, cell in enumerate(answer, 1)},
            path=path,
            steps=self.piece.steps,
        )
