"""All rows are equal."""

from collections.abc import Iterator

from ferz.constraints.comparisons import unordered_keys
from ferz.constraints.conjunctions import Part, Reading, conjunction, falls
from ferz.core.evaluate import by_column
from ferz.core.operations import Block, Op, Operation
from ferz.language.arrays import Groups
from ferz.language.expression import Axis, Condition, Operand
from ferz.language.functions import grouped

NAME = "all_equal"


def all_equal(*values: Operand | Groups, axis: Axis = None) -> Condition:
    """No two values differ.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 2, shape=2)
    >>> m.add(ferz.all_equal(x))
    >>> sorted(each[x].tolist() for each in ferz.solutions(m))
    [[0, 0], [1, 1], [2, 2]]
    """
    return grouped(NAME, values, axis).constraint(NAME)


def _parts(reading: Reading, block: Block) -> Iterator[Part]:
    return (Part(Op.EQ, nodes, rows) for nodes, rows in falls(block))


Operation(
    name=NAME,
    is_valid=lambda block, boolean: True,
    evaluate=by_column(lambda block, values: (values == values[:1]).all(axis=0)),
    **conjunction(_parts),
    keys=unordered_keys,
    random_case=lambda draw: (all_equal, lambda each: len(set(each)) < 2, draw.integers(0, 4)),
).register()
