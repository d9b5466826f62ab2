"""Place like chess pieces so that no two attack each other, or so that they dominate the board."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ferz.boards.board import Board
from ferz.boards.cells import Cell, as_cells
from ferz.boards.chessmen import CHESSMEN, as_chessman
from ferz.boards.picture import Picture
from ferz.constraints import any as any_of, at_most_one
from ferz.core.errors import InputError
from ferz.core.limits import whole_number
from ferz.core.ragged import Ints, Ragged, owners_of
from ferz.language.functions import groups
from ferz.models.puzzle import (
    PLACE,
    REMOVE,
    SURFACE,
    Move,
    Parameter,
    Puzzle,
    Read,
    chosen,
    only_piece,
    placed_text,
)
from ferz.models.vocabulary import Kind, Vocabulary

APART, GUARDED = "no two attack each other", "each cell is occupied or attacked"
NUMBER = "the number of pieces"
SQUARE = ((0, 0), (0, 1), (1, 0), (1, 1))


class Pieces(Puzzle):
    """Place copies of a chess piece, or of a leaper such as `(1, 3)`, so that none attacks another.

    With `dominate`, every cell must instead be occupied or attacked, and `independent` asks for
    both. With neither `count` nor `any_number`, it asks for the most pieces, or the fewest that
    dominate. Some already stand on the cells in `place`.

    `occupied[number]` says whether a piece stands on a cell. An answer is those cells.

    >>> ferz.solve(ferz.models.pieces(4, piece="king")).objective
    4
    >>> ferz.count(ferz.models.pieces(3, piece="rook", count=2)).count
    18
    """

    name = "pieces"
    takes_outer_cells = True
    parameters = (
        Parameter(
            "piece",
            "--piece",
            "A chess piece, or a leaper such as 1,3.",
            list,
            "NAME",
            tuple(CHESSMEN),
        ),
        Parameter("count", "--count", "Exactly K pieces, not the most or fewest.", int, "K"),
        Parameter("any_number", "--any-number", "Any number of pieces, or none.", bool),
        Parameter("dominate", "--dominate", "Each cell is occupied or attacked.", bool),
        Parameter("independent", "--independent", "Dominating pieces may not attack.", bool),
        PLACE,
        REMOVE,
        SURFACE,
    )
    to_be_counted = "give it a count (--count K) or any number (--any-number)"

    def __init__(
        self,
        rows: int | Board,
        columns: int | None = None,
        *,
        piece: Any = None,
        count: int | None = None,
        any_number: bool = False,
        dominate: bool = False,
        independent: bool = False,
        place: str | Iterable[Any] = (),
        remove: str | Iterable[Any] = (),
        surface: str | None = None,
    ) -> None:
        super().__init__(Board.of(rows, columns, remove, surface))
        if any_number and count is not None:
            raise InputError("a count of pieces and any number of them contradict each other")
        board, self.piece = self.board, as_chessman(piece)
        self.count = None if count is None else whole_number(count, "the number of pieces", 0)
        self.dominate, self.independent = bool(dominate), bool(independent) or not dominate
        self.stations, fixed = (
            self.piece.stations(board),
            sorted({*map(board.station, as_cells(place))}),
        )
        self.placed = [self.stations[at] for at in fixed]
        self.arguments |= {
            "piece": self.piece.name,
            "count": self.count,
            "place": [each if each in board else str(each) for each in self.placed],
        }
        self.arguments |= {"any_number": bool(any_number), "dominate": self.dominate}
        self.arguments |= {"independent": self.independent}
        self.title = self._title(bool(any_number))
        self._attacks: dict[Cell, frozenset[Cell]] = {}
        self.occupied = occupied = self.bool_var("occupied", shape=len(self.stations))
        self.decisions = [occupied]

        if self.independent:
            self.add(map(self._one_on_each, self._cliques()), label=APART)
        if self.dominate:
            own = np.arange(len(self.stations))
            source, target = np.concatenate([self.piece.moves(board), np.c_[own, own]]).T
            self.add(
                any_of(groups(occupied[source], by=target, count=len(own))),
                label=GUARDED,
                at=None if board.surface.outer else board.places,
            )
        if self.placed:
            self.add(occupied[fixed], label="the placed pieces")
        if count is not None:
            self.add(occupied.sum() == self.count, label=NUMBER)
        elif not any_number:
            (self.minimize if dominate else self.maximize)(occupied.sum())
        self._end_rules()

    def in_any_number(self) -> "Pieces":
        """The puzzle without its objective. Constraints that were added to it are kept."""
        free = self.without_objective()
        free.title = self._title(self.count is None)
        free.arguments = self.arguments | {"any_number": self.count is None}
        return free

    def _cliques(self) -> list[Ragged]:
        """For kings each 2x2 square is stated too, which bounds their number at a glance."""
        squares = [self.board.placements(SQUARE)] if self.piece.name == "king" else []
        return [self.piece.lines(self.board), *map(Ragged.of_matrix, squares)]

    def _one_on_each(self, lines: Ragged) -> Any:
        return at_most_one(groups(self.occupied[lines.items], by=owners_of(lines.starts)))

    def _title(self, any_number: bool) -> str:
        best = "the fewest" if self.dominate else "the most"
        number = "any number of" if any_number else best if self.count is None else self.count
        rules = ["non-attacking"] * self.independent + ["dominating"] * self.dominate
        kind = f"{' '.join(rules)} {self.piece.name}{'s' * (self.count != 1)}"
        return f"{number} {kind} on {self.board}{placed_text(self.placed)}"

    @classmethod
    def keywords_from_text(cls, parameters: Mapping[str, Any]) -> dict[str, Any]:
        return {**parameters, "piece": only_piece(cls.name, parameters.get("piece", ()))}

    def moved(self, cells: Ints) -> Move:
        return Move(self.occupied[cells], self.occupied)

    def vocabulary(self) -> Vocabulary | None:
        if self.board.surface.outer:
            return None
        kind = Kind.on_each_cell("occupied", np.arange(len(self.board)), self.piece.name, "guard")
        rules = {APART: "as two would attack each other", GUARDED: "", NUMBER: ""}
        guarding = f"Say that a {self.piece.name} guards its own cell and those that it attacks."
        return Vocabulary([kind], rules, definition=guarding * self.dominate)

    def decode(self, read: Read) -> list[tuple[Cell, ...]]:
        return chosen(read(self.occupied), lambda at: [self.stations[each] for each in at.tolist()])

    def parse(self, text: str) -> list[Cell]:
        return as_cells(text)

    def broken_rule(self, answer: Sequence[Cell]) -> str | None:
        seen: set[Cell] = set()
        attacked: set[Cell] = set()
        for cell in answer:
            if cell not in self.board and cell not in self.board.surface.outer:
                return f"{cell} is not on the board"
            if cell in seen:
                return f"two pieces stand on {cell}"
            if cell not in self._attacks:
                self._attacks[cell] = self.piece.attacks(self.board, cell)
            if self.independent and cell in attacked:
                return f"{min(self._attacks[cell] & seen)} and {cell} attack each other"
            seen.add(cell)
            attacked |= self._attacks[cell]
        if self.count not in (None, len(answer)):
            return f"there are {len(answer)} pieces, not {self.count}"
        if missing := set(self.placed) - seen:
            return f"no piece stands on {min(missing)}"
        if self.dominate and (free := set(self.stations) - seen - attacked):
            return f"{min(free)} is neither occupied nor attacked"
        return None

    def notation(self, answer: Sequence[Cell]) -> str:
        return " ".join(map(str, answer)) or "no piece"

    def picture(self, answer: Sequence[Cell]) -> Picture:
        marks = {cell: self.piece.mark for cell in answer if cell in self.board}
        outer = [str(cell) for cell in answer if cell not in marks]
        caption = f"and beyond the edges: {', '.join(outer)}" * bool(outer)
        return Picture(self.board, marks, caption=caption, chessmen=True)
