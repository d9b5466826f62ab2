"""How often some values occur.

A node's rows are the operands, and then a bound for each row of the data. That holds a value, and
whether its count is EXACTLY, at LEAST or at MOST the bound.
"""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np

from ferz.constraints.cases import Case, Draw
from ferz.constraints.conjunctions import Part, Reading, conjunction
from ferz.core.errors import InputError
from ferz.core.evaluate import by_column
from ferz.core.limits import whole_number
from ferz.core.notation import Notation, Text, call, few
from ferz.core.operations import Block, Op, Operation, RowKey
from ferz.core.ragged import Ints, Mask, Ragged, by_size, interleave
from ferz.core.rows import Rows
from ferz.language.arrays import Groups, broadcast, combined
from ferz.language.expression import Axis, Condition, Operand
from ferz.language.functions import concatenate, grouped, whole_numbers

NAME = "global_cardinality"
EXACTLY, LEAST, MOST = 0, -1, 1


def global_cardinality(
    values: Operand | Groups, counts: Mapping[int, Operand], *, axis: Axis = None
) -> Condition:
    """Each value that `counts` lists occurs so often.

    A count is a number or an expression, or a tuple of the least and the most. Values that are not
    listed are free. With `axis` or groups, a count may be an array with an element for each group.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 3, shape=4)
    >>> m.add(ferz.global_cardinality(x, dict(enumerate(x))))  # x[i] says how often i occurs
    >>> sorted(each[x].tolist() for each in ferz.solutions(m))
    [[1, 2, 1, 0], [2, 0, 2, 0]]
    """
    if not isinstance(counts, Mapping):
        raise InputError(
            f"{NAME}() takes a dict of counts by value, such as dict(enumerate(counts))"
        )
    groups, data, bounds = grouped(NAME, (values,), axis), [], []
    for value, count in counts.items():
        if isinstance(count, tuple) and len(count) != 2:
            raise InputError(f"the count of {value!r} must be one, or (least, most), not {count!r}")
        sides = (
            zip((LEAST, MOST), count, strict=True)
            if isinstance(count, tuple)
            else [(EXACTLY, count)]
        )
        for side, bound in sides:
            data.append((whole_number(value, "a counted value"), side))
            bounds.append(broadcast(bound, np.zeros(groups.shape, int))[0])
            if bounds[-1].shape != groups.shape:
                raise InputError(
                    f"the count of {value!r} has the shape {bounds[-1].shape}, not "
                    f"{groups.shape}; write a range as the tuple (least, most)"
                )
    ends = np.arange(len(groups) + 1) * len(bounds)
    listed: Any = combined(bounds, lambda cells: np.stack(cells, -1)) if bounds else []
    members: Any = concatenate([groups.members, listed], axis=None)[interleave(groups.starts, ends)]
    joined = Groups(members, groups.starts + ends, groups.shape)
    return joined.constraint(NAME, whole_numbers(data, "the counted values").reshape(-1, 2))


def _is_valid(block: Block, boolean: Mask) -> bool:
    """A LEAST comes just before the MOST of its value."""
    if block.data.shape[1] != 2 or (block.sizes < len(block.data)).any():
        return False
    (values, sides), least = block.data.T, (block.data[:, 1] == LEAST).nonzero()[0]
    paired = np.array_equal(least + 1, (sides == MOST).nonzero()[0])
    return bool(
        paired and (np.abs(sides) <= 1).all() and (values[least] == values[least + 1]).all()
    )


def _holds(block: Block, values: Ints) -> Ints:
    operands, bounds = np.split(values, [len(values) - len(block.data)])
    holds = np.ones(values.shape[1], bool)
    for (value, side), bound in zip(block.data, bounds, strict=True):
        excess = (operands == value).sum(axis=0) - bound
        holds &= side * excess <= 0 if side else excess == 0
    return holds


def _parts(reading: Reading, block: Block) -> Iterator[Part]:
    (values, which), sides = np.unique(block.data[:, 0], return_inverse=True), block.data[:, 1]
    for nodes, at in by_size(block.starts):
        operands, bounds = np.hsplit(at, [at.shape[1] - len(sides)])
        takes = reading.takes(block.rows.take(operands.ravel()), values)
        takes = takes.reshape(*operands.shape, len(values)).transpose(0, 2, 1)
        for side in np.unique(sides).tolist():
            own = bounds[:, sides == side].ravel()
            takers = takes[:, which[sides == side]].reshape(len(own), operands.shape[1])
            excess = Rows.of_sums(Ragged.of_matrix(takers)) - block.rows.take(own)
            yield Part(Op.LE if side else Op.EQ, nodes, -excess if side == LEAST else excess)


def _keys(block: Block, nodes: list[list[RowKey]]) -> Iterator[Hashable]:
    for rows in nodes:
        operands = len(rows) - len(block.data)
        yield block.data.tobytes(), *sorted(rows[:operands]), *rows[operands:]


def _show(notation: Notation, node: Block) -> Text:
    first = len(node.rows) - len(node.data)

    def count(at: int, value: int, side: int) -> str:
        bound = notation.row(node.rows, at)
        return (
            f"{value}: ({bound}, {notation.row(node.rows, at + 1)})"
            if side
            else f"{value}: {bound}"
        )

    counts = (
        count(at, *each) for at, each in enumerate(node.data.tolist(), first) if each[1] != MOST
    )
    return call(NAME, notation.sequence(node.rows.take(np.arange(first))), f"{{{few(counts)}}}")


def _random_case(draw: Draw) -> Case:
    operands = draw.integers(0, 3)
    exact, ranged, *_ = dict.fromkeys([*draw.near(operands), *draw.near(operands), 0, 1])
    least = draw.random.randint(0, 2)

    def build(values: Any, count: Any, most: Any) -> Any:
        return global_cardinality(values, {exact: count, ranged: (least, most)})

    def holds(values: list[int], count: int, most: int) -> bool:
        return values.count(exact) == count and least <= values.count(ranged) <= most

    bounds = (draw.random.choice([*draw.simple.integers(1), number]) for number in (0, 2))
    return build, holds, operands, *bounds


Operation(
    name=NAME,
    is_valid=_is_valid,
    evaluate=by_column(_holds),
    **conjunction(_parts),
    keys=_keys,
    show=_show,
    random_case=_random_case,
).register()
