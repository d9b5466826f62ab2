"""What every puzzle provides."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np

from ferz.boards.board import Board
from ferz.boards.cells import Cell
from ferz.boards.drawings import read_board
from ferz.boards.lattices import FOURFOLD, SIXFOLD, SQUARE, Motion
from ferz.boards.picture import Picture
from ferz.boards.surfaces import SURFACES
from ferz.core.deadline import NEVER, Deadline
from ferz.core.errors import InputError
from ferz.core.limits import check_size
from ferz.core.notation import SHOWN
from ferz.core.ragged import Ints, Mask
from ferz.core.symmetry import Symmetry
from ferz.language.model import Model
from ferz.language.symmetry import declared_symmetry
from ferz.models.vocabulary import Vocabulary

T = TypeVar("T")
# Gives the values of an expression in a batch of solutions, along a new first axis.
Read = Callable[[Any], Ints]


@dataclass(frozen=True, slots=True)
class Parameter:
    """A keyword of a puzzle, declared once for all that need to list or parse it."""

    keyword: str
    flag: str
    help: str
    # bool is a switch, and list a text that may be given several times.
    kind: type
    metavar: str | None = None
    # What the shell offers to complete it.
    choices: Collection[str] = ()


REMOVE = Parameter("remove", "--remove", "Cut cells out, such as a1,h8.", list, "CELLS")
PLACE = Parameter("place", "--place", "Some stand here already, such as a1,c4.", list, "CELLS")
SURFACE = Parameter("surface", "--surface", f"{', '.join(SURFACES)}.", str, "NAME", tuple(SURFACES))
SYMMETRIC = Parameter(
    "symmetric",
    "--symmetric",
    "Only those that a motion keeps, such as half-turn.",
    list,
    "MOTION",
    tuple(FOURFOLD | SIXFOLD),
)

# A glued board has up to 8 motions for each cell, and each motion moves every cell.
MAX_GLUED_CELLS = 400


class Move(NamedTuple):
    """What a turn or reflection does to the variables, as the arguments of `Model.symmetry`."""

    variables: Any
    images: Any
    values: Mapping[int, int] | None = None


def carried(variables: Any, images: Ints) -> Move | None:
    """Each variable goes to the one of that number. With -1 for any, there is no such move."""
    return None if (images < 0).any() else Move(variables[images], variables)


def chosen(booleans: Ints, describe: Callable[[Ints], list[T]]) -> list[tuple[T, ...]]:
    """For each solution, what its true Booleans stand for. Each is described once, by position."""
    used = np.flatnonzero(booleans.any(axis=0))
    solutions, places = booleans[:, used].nonzero()
    things = map(describe(used).__getitem__, places.tolist())
    return [
        tuple(islice(things, n)) for n in np.bincount(solutions, minlength=len(booleans)).tolist()
    ]


def only_piece(puzzle: str, given: Sequence[Any]) -> Any:
    """From a command line or a study, which may give a leaper as its two legs."""
    if len(given) != 1 and all(isinstance(each, str) for each in given):
        raise InputError(f"{puzzle} needs just one --piece, such as king or 1,3")
    return given[0] if len(given) == 1 else given


def placed_text(cells: Collection[Cell]) -> str:
    return f", with {' '.join(map(str, cells))} placed" if cells else ""


class Puzzle(Model, ABC):
    """A model of a puzzle, with its `board`, a `title` and named variables.

    It takes side constraints and goes to any call. Only its own variables are counted, and it
    proposes the turns and reflections of its board as symmetries. Sizes are rows by columns, and
    most puzzles take a `ferz.Board` instead. docs/puzzles.md describes the keywords they share.

    >>> puzzle = ferz.models.queens(5)
    >>> puzzle.add(puzzle.queens[0, 0])
    >>> puzzle.title, ferz.count(puzzle).count
    ('5 queens', 2)
    """

    name: ClassVar[str]
    parameters: ClassVar[tuple[Parameter, ...]] = ()

    # How to do without an objective that the puzzle sets itself.
    to_be_counted: ClassVar[str] = ""

    # Whether it takes boards that are not of squares, and those with outer cells.
    any_lattice: ClassVar[bool] = False
    takes_outer_cells: ClassVar[bool] = False

    title: str
    # Variables that a user adds later are not among these, so they are not counted.
    decisions: list[Any]

    def __init__(self, board: Board) -> None:
        super().__init__()
        if board.surface.outer and not self.takes_outer_cells:
            raise InputError(
                f"a {board.surface} board is for sliding pieces in the puzzle `pieces`"
            )
        if board.lattice is not SQUARE and not self.any_lattice:
            raise InputError(f"{self.name} needs a board of squares, which {board} is not")
        self.board = board
        # Plain data from which `from_arguments` builds the puzzle again.
        self.arguments = board.arguments
        # For each motion that answers must keep, by its name, where each cell goes.
        self._kept: dict[str, dict[Cell, Cell]] = {}
        self._end_rules()

    def _end_rules(self) -> None:
        """A constructor ends with this. What is added later is a user's, whatever its label."""
        self.own_constraints, self._own_aim = len(self._roots), self._aim

    def additions(self) -> list[str]:
        """What a user has added that the title does not say: labels, or else constraints."""
        statement, own = self.statement(), self.own_constraints
        added = (
            f'"{label}"' if (label := statement.label_of(at)) else statement.describe(at)
            for at in range(own, len(self._roots))
        )
        is_changed = self.has_objective and self.aim is not self._own_aim
        texts = islice((text for text, _ in groupby(added)), SHOWN + 1)
        return [*["another objective"] * is_changed, *texts]

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        build: Callable[..., Self] = cls
        return build(**arguments)

    @classmethod
    def from_text(cls, size: str, **parameters: Any) -> Self:
        """From a command line. A puzzle that can have holes takes a drawing in place of a size."""
        lattice = parameters.get("lattice")
        if REMOVE in cls.parameters and (Path(size).suffix or os.path.isfile(size)):
            board = read_board(size, lattice or SQUARE)
        else:
            board = Board(size, lattice=lattice)
        # Pieces are drawn on the board's lattice.
        own = {"lattice": board.lattice.name} if cls.any_lattice else {}
        return cls.from_arguments({"rows": board, **cls.keywords_from_text(parameters | own)})

    @classmethod
    def keywords_from_text(cls, parameters: Mapping[str, Any]) -> dict[str, Any]:
        return dict(parameters)

    def setting(self) -> list[Picture]:
        """Pictures of the board, if it has holes or was drawn, and of any drawn pieces."""
        return [Picture(self.board)] if self.board.removed or self.board.drawn else []

    @abstractmethod
    def moved(self, cells: Ints) -> Move | None:
        """What becomes of the variables when cell `i` goes to `cells[i]`, if that makes sense."""

    def _keep_symmetric(
        self, names: str | Iterable[str], variables: Any, images: Callable[[Ints], Ints]
    ) -> None:
        """`images` gives the variable that each goes to when the cells move, or -1 for none."""
        texts = [names] if isinstance(names, str) or not isinstance(names, Iterable) else names
        for name in (part for text in texts for part in str(text or "").split(",") if part.strip()):
            name = name.strip().lower().replace("_", "-")
            cells = self.board.symmetry(name)
            to = images(cells)
            moving = (to >= 0) & (to != np.arange(len(to)))
            self.add(variables[moving] == variables[to[moving]], ~variables[to < 0], label=name)
            own = self.board.cells
            self._kept[name] = dict(zip(own, map(own.__getitem__, cells.tolist()), strict=True))
        if self._kept:
            self.arguments["symmetric"] = [*self._kept]
            self.title += f", with {' and '.join(self._kept)} symmetry"

    def _asymmetry(self, parts: Iterable[Iterable[Cell]]) -> str | None:
        """For an answer that is made of sets of cells."""
        sets = {*map(frozenset, parts)} if self._kept else set()
        for name, image in self._kept.items():
            if sets != {frozenset(map(image.__getitem__, each)) for each in sets}:
                return f"it lacks {name} symmetry"
        return None

    def transform(self, motion: Motion) -> Symmetry | None:
        cells = self.board.transformed(motion)
        if cells is None or not (move := self.moved(cells)):
            return None
        name = f"the board's {self.board.lattice.describe(motion)}"
        return declared_symmetry(self.tape, self.declarations, *move, None, name, True)

    def symmetries(
        self, proposed: bool = True, every: bool = False, deadline: Deadline = NEVER
    ) -> list[Symmetry]:
        board = self.board
        if every and any(board.surface.wraps):
            check_size(board.rows * board.columns, MAX_GLUED_CELLS, "cells' worth of shifts")
        transforms = []
        for motion in board.motions(every) if proposed else ():
            deadline.check()
            transforms.append(self.transform(motion))
        return [*filter(None, transforms), *super().symmetries(proposed)]

    def vocabulary(self) -> Vocabulary | None:
        """The words in which an argument is told. Without any, it has the model's names."""
        return None

    def check_model(self) -> None:
        """Raise if the variables leave out something that the board allows.

        A certificate is about the model, and its argument will be told of the board.
        """
        return

    @abstractmethod
    def decode(self, read: Read) -> list[Any]:
        """The answer in each solution, in the puzzle's own terms."""

    def parse(self, text: str) -> Any:
        """An answer, right or wrong, as a person types it."""
        raise InputError(f"a typed answer to {self.name} cannot be checked")

    def check(self, text: str) -> str | None:
        """The first of the puzzle's own rules that a typed answer breaks, if any.

        >>> puzzle = ferz.models.queens(4)
        >>> puzzle.check("2413") is None
        True
        >>> puzzle.check("2431")
        'two queens share a diagonal: b4 and c3'
        """
        if not isinstance(text, str):
            raise InputError(f"check() takes a text, not {text!r}; broken_rule() takes an answer")
        return self.broken_rule(self.parse(text))

    @abstractmethod
    def broken_rule(self, answer: Any) -> str | None:
        """The first rule that an answer breaks, if any. This must not use the model.

        >>> ferz.models.queens(4).broken_rule((2, 4, 1, 1))
        'two queens share a rank: c1 and d1'
        """

    def plainly_right(self, read: Read) -> Mask | None:
        """Solutions that `broken_rule` need not see, where a whole batch is quicker to judge."""
        return None

    @abstractmethod
    def notation(self, answer: Any) -> str:
        """The answer on one line."""

    @abstractmethod
    def picture(self, answer: Any) -> Picture: ...
