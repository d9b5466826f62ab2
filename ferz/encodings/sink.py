"""Where encodings get new variables and put their clauses.

Literals are DIMACS integers, or the constants YES and NO, which never reach the formula. Clauses
are held as int32 matrices, one clause a row.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ferz.core.deadline import NEVER, Deadline
from ferz.core.errors import InputError
from ferz.core.limits import MAX_CNF_LITERALS, check_size
from ferz.core.ragged import Ints, Ragged, by_size
from ferz.core.recipe import DEFAULT, Recipe

YES = 2**31 - 1
NO = -YES
WHOLE = frozenset({int, *(np.dtype(code).type for code in np.typecodes["AllInteger"])})


def _common_shape(literals: tuple[Any, ...]) -> tuple[int, ...]:
    """`np.broadcast` is the quicker, and takes up to 64 arrays."""
    if len(literals) <= 64:
        return np.broadcast(*literals).shape
    return np.broadcast_shapes(*map(np.shape, literals))


class Sink:
    """What an encoding writes to. Literals are DIMACS integers, so `-x` negates one.

    >>> @ferz.encoding("amo", "by-rows")
    ... def by_rows(sink, literals):
    ...     for at, one in enumerate(literals):
    ...         sink.add(-one, -literals[:at])
    ...
    >>> m = ferz.Model()
    >>> m.add(ferz.at_most_one(m.bool_var("b", shape=3)))
    >>> sorted(ferz.encode(m, {"amo": "by-rows"}).clauses)
    [[-3, -2], [-3, -1], [-2, -1]]
    """

    def __init__(
        self,
        variables: int = 0,
        guard: int = YES,
        deadline: Deadline = NEVER,
        recipe: Recipe = DEFAULT,
        most: float = math.inf,
    ) -> None:
        """`most` is a limit on the literals, besides the usual one."""
        self._most = most
        self.variables, self.deadline, self.recipe = variables, deadline, recipe
        self.guard = guard
        # Set while a user's encoding writes, whose literals are then checked.
        self.author = ""
        self._unless = () if guard == YES else (-guard,)
        self._literals = self._unplaced = 0
        self._matrices: list[Ints] = []
        self._singles: defaultdict[int, list[tuple[int, ...]]] = defaultdict(list)

    def fresh(self, count: int) -> Ints:
        """An array of new variables.

        >>> ferz.encodings.sink.Sink(variables=4).fresh(3)
        array([5, 6, 7])
        """
        if self.author and count < 0:
            raise InputError(f"{self.author} asked for {count} new variables")
        self.expect(count)
        self.variables += int(count)
        return np.arange(self.variables - count + 1, self.variables + 1)

    def new(self) -> int:
        """One new variable.

        >>> ferz.encodings.sink.Sink(variables=4).new()
        5
        """
        self.variables += 1
        return self.variables

    def expect(self, literals: float, way_out: str = "choose more compact encodings") -> None:
        """Refuse now if that many more literals would make the formula too large."""
        self.deadline.check()
        check_size(
            self._literals + self._unplaced + self.variables + literals,
            int(min(MAX_CNF_LITERALS, self._most)),
            "CNF literals",
            f'{way_out}, or backend="cpsat"',
        )

    def add(self, *literals: Any) -> None:
        """Add a clause, under the constraint's condition if it has one.

        Arrays of literals broadcast, and add one clause an element.

        >>> sink = ferz.encodings.sink.Sink(variables=4, guard=4)  # the condition is variable 4
        >>> sink.add(-1, np.array([2, 3]))
        >>> np.vstack(sink.clauses()).tolist()
        [[-4, -1, 2], [-4, -1, 3]]
        """
        if literals and isinstance(literals[0], list | tuple):
            gave = f"{self.author} gave a list; " * bool(self.author)
            raise InputError(
                f"{gave}a clause's literals are separate arguments: write sink.add(*clause)"
            )
        self.define(*self._unless, *literals)

    def define(self, *literals: Any) -> None:
        """Like `add`, for clauses that only give new variables their meaning.

        Every value of the inputs must be able to satisfy them. They stay in force when the
        constraint is conditional and its condition is false, which lets a solver propagate more.

        >>> sink = ferz.encodings.sink.Sink(variables=4, guard=4)
        >>> sink.define(-1, -2, sink.new())
        >>> np.vstack(sink.clauses()).tolist()
        [[-1, -2, 5]]
        """
        is_single = not any(isinstance(each, np.ndarray) for each in literals)
        if self.author:
            check_literals(self, literals, nested=not is_single)
        if is_single:
            self._singles[len(literals)].append(literals)
            self._unplaced += len(literals) + 1
            if self._unplaced > self.recipe.piece:
                self.clauses()
            return
        shape = _common_shape(literals)
        self.expect(math.prod(shape) * len(literals))
        matrix = np.empty((*shape, len(literals)), np.int32)
        for column, each in enumerate(literals):
            matrix[..., column] = each
        self._simplified(matrix.reshape(-1, len(literals)))

    def matrix(self, clauses: Ints) -> None:
        """Add each row as a clause, whatever the condition."""
        if self.author:
            check_literals(self, [clauses])
        self._simplified(clauses)

    def _simplified(self, clauses: Ints) -> None:
        if not clauses.size or (clauses.max() < YES and clauses.min() > NO):
            self._keep(clauses)
            return
        # Whole arrays are searched, since a reduction along short rows is slow.
        count, width = clauses.shape
        sizes = np.full(count, width, np.int32)
        np.subtract.at(sizes, (clauses.ravel() == NO).nonzero()[0] // width, np.int32(1))
        least = int(sizes.min())
        sizes[(clauses.ravel() == YES).nonzero()[0] // width] = -1
        for size in range(least, int(sizes.max()) + 1):
            rows = clauses.compress(sizes == size, axis=0)
            self._keep(rows if size == width else rows[rows != NO].reshape(len(rows), size))

    def _keep(self, clauses: Ints) -> None:
        if len(clauses):
            self.expect(clauses.size)
            self._literals += clauses.size
            self._matrices.append(clauses.astype(np.int32, copy=False))

    def ragged(self, clauses: Ragged) -> None:
        for _, positions in by_size(clauses.starts):
            self.matrix(clauses.items[positions])

    def clauses(self) -> list[Ints]:
        self._unplaced = 0
        for width, singles in self._singles.items():
            self._simplified(np.array(singles, np.int32).reshape(len(singles), width))
        self._singles.clear()
        return self._matrices


def check_literals(sink: Sink, literals: Iterable[Any], nested: bool = True) -> None:
    """Each must be of a variable that exists: any other number would index memory."""
    top = sink.variables
    for each in literals:
        if type(each) in WHOLE:
            if (each and -top <= each <= top) or each in (YES, NO):
                continue
            why = "0 is no variable" if each == 0 else "no such variable has been made"
        elif isinstance(each, np.ndarray):
            if each.dtype.kind in "iu":
                each = each[(each == 0) | (each > top) | (each < -top)]
            check_literals(sink, each.ravel().tolist(), nested=False)
            continue
        elif nested and isinstance(each, list | tuple | range):
            check_literals(sink, each)
            continue
        else:
            why = "it is not an integer"
        shown = repr(each.item() if isinstance(each, np.generic) else each)
        raise InputError(
            f"{sink.author} gave the literal {shown:.60}, but {why}: use the literals that it is "
            "given, those from sink.new() or sink.fresh(n), and their negations"
        )


def written_by(
    author: str, write: Callable[..., Any], sink: Sink, /, *arguments: Any, **parameters: Any
) -> Any:
    """Run a user's encoding, which may call on another."""
    outer, sink.author = sink.author, author
    try:
        return write(sink, *arguments, **parameters)
    finally:
        sink.author = outer
