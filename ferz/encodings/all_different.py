"""Encodings of "these operands all differ"."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ferz.core.operations import Op
from ferz.core.ragged import Ints, Ragged, ints, owners_of, ranges
from ferz.core.rows import Rows
from ferz.encodings.comparisons import Comparisons
from ferz.encodings.integers import Integers
from ferz.encodings.registry import Propagation, encoding
from ferz.encodings.sink import NO, YES, Sink, check_literals

FORWARD = Propagation.FORWARD


@dataclass(frozen=True, eq=False)
class Operands:
    """What an `all_different` encoding gets: variables plus offsets.

    What is said of them is written with the other encodings in force.

    >>> @ferz.encoding("all_different", "clashes")
    ... def clashes(sink, operands):
    ...     one, other = np.triu_indices(len(operands), 1)
    ...     sink.add(-operands.takes[one], -operands.takes[other])
    ...
    >>> m = ferz.Model()
    >>> m.add(ferz.all_different(m.int_var("x", 0, 2, shape=3)))
    >>> ferz.count(m, encodings={"all_different": "clashes"}).count
    6
    """

    _sink: Sink
    _integers: Integers
    _comparisons: Comparisons
    _variables: Ints
    _offsets: Ints

    def __len__(self) -> int:
        return len(self._variables)

    @cached_property
    def takes(self) -> Ints:
        """The literal for each operand having each value that any can have, one row an operand."""
        lo, sizes = self._integers.lo[self._variables], self._integers.spans[self._variables] + 1
        self._sink.expect(7 * sizes.sum(dtype=float))
        own = ranges(lo, sizes)
        operand = owners_of(own.starts)
        values, rank = np.unique(own.items + self._offsets[operand], return_inverse=True)
        self._sink.expect(float(len(self)) * len(values))
        takes = np.full((len(self), len(values)), NO)
        takes[operand, rank] = self._comparisons.equals(self._variables[operand], own.items)
        return takes

    def at_most_one(self, literals: Ints) -> None:
        """Of some literals, or of each row of a matrix, at most one is true.

        >>> @ferz.encoding("all_different", "once-each")
        ... def once_each(sink, operands):
        ...     operands.at_most_one(operands.takes.T)
        ...
        >>> m = ferz.Model()
        >>> m.add(ferz.all_different(m.int_var("x", 0, 2, shape=3)))
        >>> ferz.count(m, encodings={"all_different": "once-each"}).count
        6
        """
        if self._sink.author:
            check_literals(self._sink, [literals])
        lists = Ragged.of_matrix(np.atleast_2d(ints(literals)))
        self._comparisons.count(lists.keep(lists.items != NO), 1, exactly=False)

    def differ(self, one: Ints, other: Ints) -> None:
        """The operands at these places differ. The two broadcast.

        >>> @ferz.encoding("all_different", "unequal")
        ... def unequal(sink, operands):
        ...     operands.differ(*np.triu_indices(len(operands), 1))
        ...
        >>> m = ferz.Model()
        >>> m.add(ferz.all_different(m.int_var("x", 0, 2, shape=3)))
        >>> ferz.count(m, encodings={"all_different": "unequal"}).count
        6
        """
        values, lo = Rows.of_refs(2 * self._variables).shifted(self._offsets), self._integers.lo
        one, other = (each.ravel() for each in np.broadcast_arrays(one, other))
        rows = (values.take(one) - values.take(other)).merged(lo, lo + self._integers.spans)
        if ((rows.sizes == 0) & (rows.constants == 0)).any():
            self._sink.add()
        rows = rows.where(rows.sizes > 0)
        self._comparisons.linear(np.full(len(rows), YES), Op.NE, rows)


@encoding("all_different", "pairwise", source="Walsh, CP 2000", propagation=FORWARD)
def pairwise(sink: Sink, operands: Operands) -> None:
    sink.expect(3.0 * len(operands) ** 2)
    operands.differ(*np.triu_indices(len(operands), 1))


@encoding(
    "all_different", "by-value", source="Gent and Nightingale, ModRef 2004", propagation=FORWARD
)
def by_value(sink: Sink, operands: Operands) -> None:
    operands.at_most_one(operands.takes.T)


@encoding("all_different", "permutation", source="Kautz et al., IJCAI 2001", propagation=FORWARD)
def permutation(sink: Sink, operands: Operands) -> None:
    """By value, and if there is no value to spare then each is taken."""
    by_value.write(sink, operands)
    if operands.takes.shape[1] <= len(operands):
        sink.add(*operands.takes)
