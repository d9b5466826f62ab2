"""Values that first occur in order. The data is a column of them."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from ferz.constraints.cases import Case, Draw
from ferz.constraints.conjunctions import Part, Reading, conjunction
from ferz.core.errors import InputError
from ferz.core.evaluate import by_column
from ferz.core.limits import check_listed
from ferz.core.notation import Notation, Text, call, few
from ferz.core.operations import Block, Op, Operation
from ferz.core.ragged import Ints, by_size
from ferz.core.rows import Rows
from ferz.language.expression import Condition, Numbers, Operand
from ferz.language.functions import sequence, whole_numbers

NAME = "value_precede"


def value_precede(operands: Operand, values: Numbers) -> Condition:
    """Each of the values occurs only after the one before it has.

    That breaks the symmetry among values that can be exchanged, such as colours.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 2, shape=3)
    >>> m.add(ferz.value_precede(x, range(3)))
    >>> sorted(each[x].tolist() for each in ferz.solutions(m))
    [[0, 0, 0], [0, 0, 1], [0, 1, 0], [0, 1, 1], [0, 1, 2]]
    """
    check_listed(values, "values in order")
    listed = whole_numbers(values, f"the values of {NAME}()")
    if listed.ndim != 1 or len(np.unique(listed)) < len(listed):
        raise InputError(f"{NAME}() takes a list of distinct values, not {values!r}")
    return sequence(operands, NAME).along(-1).constraint(NAME, listed[:, None])


def _holds(block: Block, values: Ints) -> Ints:
    holds = np.ones(values.shape[1], bool)
    for first, second in pairwise(block.data[:, 0]):
        holds &= ((values != second) | np.logical_or.accumulate(values == first)).all(axis=0)
    return holds


def _parts(reading: Reading, block: Block) -> Iterator[Part]:
    for nodes, at in by_size(block.starts):
        if at.size and len(block.data) > 1:
            takes = reading.takes(block.rows.take(at.ravel()), block.data[:, 0])
            takes = takes.reshape(*at.shape, -1).transpose(0, 2, 1)
            seen = reading.earlier(takes[:, :-1].reshape(-1, at.shape[1]))
            yield Part(Op.LE, nodes, Rows.of_refs(takes[:, 1:].ravel()) - seen)


def _show(notation: Notation, node: Block) -> Text:
    return call(NAME, notation.sequence(node.rows), f"[{few(node.data[:, 0])}]")


def _random_case(draw: Draw) -> Case:
    operands = draw.integers(0, 4)
    order = list(dict.fromkeys(draw.near(operands)))

    def holds(values: list[int]) -> bool:
        met = [each for each in dict.fromkeys(values) if each in order]
        return met == order[: len(met)]

    return partial(value_precede, values=order), holds, operands


Operation(
    name=NAME,
    is_valid=lambda block, boolean: (
        len(np.unique(block.data)) == len(block.data) == block.data.size
    ),
    evaluate=by_column(_holds),
    **conjunction(_parts),
    show=_show,
    random_case=_random_case,
).register()
