"""One checked solution."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import chain, repeat
from typing import Any

import numpy as np

from ferz.boards.lattices import Motion
from ferz.boards.picture import Picture
from ferz.core.errors import InputError, VerificationError
from ferz.core.limits import whole_number
from ferz.core.notation import printable, shortened
from ferz.core.ragged import Ints, Mask
from ferz.core.symmetry import Pairs
from ferz.formats.files import PathLike
from ferz.language.reader import Reader
from ferz.models.puzzle import Puzzle
from ferz.render.files import save_pictures, svg_of
from ferz.render.terminal import draw
from ferz.verification.witness import check_solutions

DECODED_TOGETHER = 64


class Signal(Enum):
    """A callback returns `ferz.STOP` to end the search."""

    STOP = "stop"


STOP = Signal.STOP


@dataclass(frozen=True, slots=True, eq=False)
class View:
    """What the solutions of one call share."""

    reader: Reader
    # The columns that may be read, or None for all.
    shown: Mask | None
    # Present if its answers can be decoded from those columns.
    puzzle: Puzzle | None

    def decode(self, solutions: Ints) -> list[Any]:
        if self.puzzle is None:
            raise InputError("only a whole solution of a puzzle has an answer; index this one")
        return self.puzzle.decode(lambda wanted: self.reader.plan(wanted).read(solutions))

    def solutions(self, rows: Ints, sizes: Ints | None) -> Iterator["Solution"]:
        """They are decoded some at a time, when the first of them is asked for its answer."""

        def some_from(first: int) -> Iterator[Solution]:
            some = rows[(span := slice(first, first + DECODED_TOGETHER))]
            own = repeat(None) if sizes is None else sizes[span].tolist()
            among = zip(repeat(_Answers(self, some)), range(len(some)))
            return map(Solution, repeat(self), some, own, among)

        return chain.from_iterable(map(some_from, range(0, len(rows), DECODED_TOGETHER)))


class _Answers:
    def __init__(self, view: View, rows: Ints) -> None:
        self._view, self._rows = view, rows

    @cached_property
    def decoded(self) -> list[Any]:
        return self._view.decode(self._rows)


class Solution:
    """One checked solution. Index it by a variable, an array, a name or any expression.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 9, shape=2)
    >>> m.add(x.sum() == 10, x[0] - x[1] == 4)
    >>> solution = ferz.solve(m).solution
    >>> solution[x], solution["x"], solution[x[0] * x[1]]
    (array([7, 3]), array([7, 3]), 21)

    That of a puzzle prints as a board. Up to symmetry, `class_size` says how many it stands for.

    >>> solution = ferz.solve(ferz.models.queens(4, place="a2")).solution
    >>> solution.puzzle.title, solution.answer, solution.notation
    ('4 queens, with a2 placed', (2, 4, 1, 3), '2413')
    >>> sorted(map(str, solution.picture.marks))
    ['a2', 'b4', 'c1', 'd3']
    """

    __slots__ = ("_among", "_view", "class_size", "values")

    def __init__(
        self,
        view: View,
        values: Ints,
        class_size: int | None = None,
        among: tuple[_Answers, int] | None = None,
    ) -> None:
        self._view, self.values, self._among = view, values, among
        # Up to symmetry: how many solutions this one stands for.
        self.class_size = class_size

    def __getitem__(self, wanted: Any) -> Any:
        if isinstance(wanted, int | np.integer) and not isinstance(wanted, bool):
            raise InputError(f"index a solution by a variable or its name, not by {wanted}")
        plan, shown = self._view.reader.plan(wanted), self._view.shown
        if shown is not None and not shown[plan.columns].all():
            raise InputError(f"this solution shows only the variables in over=, not {wanted!r}")
        value = plan.read(self.values[None])[0]
        return value if value.ndim else value.item()

    def __iter__(self) -> Iterator[str]:
        """The names of the variables that it shows."""
        return iter(self.to_dict())

    def to_dict(self) -> dict[str, Any]:
        """Each variable's value as nested lists. An element left out of `over` is None.

        >>> m = ferz.Model()
        >>> m.add(m.int_var("x", 0, 9, shape=2) == [3, 4], m.bool_var("b"))
        >>> ferz.solve(m).solution.to_dict()
        {'x': [3, 4], 'b': True}
        """
        values, shown = {}, self._view.shown
        for name in self._view.reader.variables:
            plan = self._view.reader.plan(name)
            value = plan.read(self.values[None])[0, ...]
            if shown is None or shown[plan.columns].all():
                values[name] = value.tolist()
            elif shown[plan.columns].any():
                values[name] = np.where(
                    shown[plan.columns].reshape(plan.shape), value, None
                ).tolist()  # type: ignore[call-overload]
        return values

    @property
    def puzzle(self) -> Puzzle | None:
        """The puzzle that this solves, if it shows enough to be decoded."""
        return self._view.puzzle

    @property
    def answer(self) -> Any:
        """The solution of a puzzle, in the puzzle's own terms."""
        if self._among is None:
            return self._view.decode(self.values[None])[0]
        answer = self._among[0].decoded[self._among[1]]
        return answer if isinstance(answer, tuple) else copy(answer)

    @property
    def notation(self) -> str:
        """The solution on one line."""
        if self.puzzle is not None:
            return self.puzzle.notation(self.answer)
        return " ".join(f"{name}={value}" for name, value in self.to_dict().items())

    def turned(self, quarters: int = 1) -> "Solution":
        """The solution of a puzzle after anticlockwise quarter turns of its board.

        Among triangles and hexagons each is a sixth of a turn.

        >>> puzzle = ferz.models.queens(5)
        >>> solution = min(ferz.solutions(puzzle), key=ferz.Solution.order)
        >>> solution.notation, solution.turned(2).notation
        ('13524', '24135')
        """
        order = self.puzzle.board.lattice.order if self.puzzle else 1
        return self._transformed(whole_number(quarters, "the number of turns") % order, False)

    def reflected(self) -> "Solution":
        """The solution of a puzzle with left and right exchanged.

        >>> solution = min(ferz.solutions(ferz.models.queens(4)), key=ferz.Solution.order)
        >>> solution.notation, solution.reflected().notation
        ('2413', '3142')
        """
        return self._transformed(0, True)

    def _transformed(self, turns: int, reflected: bool) -> "Solution":
        if self.puzzle is None or not (symmetry := self.puzzle.transform(Motion(turns, reflected))):
            raise InputError(
                "only a solution of a puzzle whose board and pieces allow it can be moved so"
            )
        statement = self.puzzle.statement()
        pairs = Pairs.of(statement, [symmetry])
        image = pairs.image(pairs.permutation(symmetry), self.values[None])
        try:
            check_solutions(statement, image)
        except VerificationError as error:
            raise InputError(f"once moved, {error}") from None
        return Solution(self._view, image[0], self.class_size)

    @property
    def picture(self) -> Picture:
        """The solution of a puzzle as plain data: its board, with marks, tiles or a path."""
        answer = self.answer
        assert self.puzzle is not None
        return self.puzzle.picture(answer)

    def save_picture(self, path: PathLike) -> None:
        """Draw the solution of a puzzle as SVG, PNG, PDF or TikZ, by the file's suffix.

        >>> from pathlib import Path
        >>> ferz.solve(ferz.models.queens(4)).solution.save_picture("queens.tex")
        >>> "tikzpicture" in Path("queens.tex").read_text()
        True
        """
        save_pictures([self.picture], path)

    def _repr_svg_(self) -> str | None:
        return svg_of([self.picture]) if self.puzzle else None

    def __str__(self) -> str:
        if self.puzzle is not None:
            picture = self.picture
            return f"{draw(picture)}\n{picture.caption}".rstrip("\n")
        return "\n".join(f"{printable(name)} = {value}" for name, value in self.to_dict().items())

    def __repr__(self) -> str:
        return f"<Solution {shortened(self.notation)}>"

    def order(self) -> Any:
        """A key that sorts a puzzle's solutions by their answers, and others by their values.

        >>> sorted(ferz.solutions(ferz.models.queens(4)), key=ferz.Solution.order)
        [<Solution 2413>, <Solution 3142>]
        """
        if self.puzzle is None:
            return self._key()
        return list(answer.items()) if isinstance(answer := self.answer, dict) else answer

    def _key(self) -> tuple[int, ...]:
        shown = self._view.shown
        return tuple((self.values if shown is None else self.values[shown]).tolist())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Solution):
            return NotImplemented
        same_variables = self._view.reader.declarations == other._view.reader.declarations
        return same_variables and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())


class Incumbent(Solution):
    """The best solution so far, with its `objective` and the `bound` that is not ruled out.

    >>> m, seen = ferz.Model(), []
    >>> m.maximize(m.int_var("x", 0, 9))
    >>> result = ferz.solve(m, on_solution=seen.append)
    >>> seen[-1].objective, seen[-1]["x"]
    (9, 9)
    """

    __slots__ = ("bound", "objective")

    def __init__(self, solution: Solution, objective: Any, bound: Any) -> None:
        super().__init__(solution._view, solution.values)
        self.objective, self.bound = objective, bound
