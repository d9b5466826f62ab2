"""Each row is at least the one before it. The data says by how much it must exceed that: 0 or 1."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ferz.constraints.cases import Case, Draw
from ferz.constraints.conjunctions import Part, Reading, conjunction, falls
from ferz.core.evaluate import by_column
from ferz.core.notation import Notation, Text, call
from ferz.core.operations import Block, Op, Operation
from ferz.core.ragged import Ints, ints
from ferz.language.expression import Condition, Operand
from ferz.language.functions import sequence

NAME = "increasing"


def increasing(values: Operand, strict: bool = False) -> Condition:
    """No value is below the one before it, nor equal to it if `strict`.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 1, 3, shape=2)
    >>> m.add(ferz.increasing(x, strict=True))
    >>> sorted(each[x].tolist() for each in ferz.solutions(m))
    [[1, 2], [1, 3], [2, 3]]
    """
    return sequence(values, NAME).along(-1).constraint(NAME, ints([[bool(strict)]]))


def _holds(block: Block, values: Ints) -> Ints:
    return np.asarray((np.diff(ints(values), axis=0) >= block.data[0, 0]).all(axis=0))


def _parts(reading: Reading, block: Block) -> Iterator[Part]:
    return (Part(Op.LE, nodes, rows.shifted(block.data[0, 0])) for nodes, rows in falls(block))


def _show(notation: Notation, node: Block) -> Text:
    return call(NAME, notation.sequence(node.rows), strict=bool(node.data[0, 0]) or None)


def _random_case(draw: Draw) -> Case:
    strict = draw.random.random() < 0.5

    def holds(values: list[int]) -> bool:
        return values == sorted(set(values) if strict else values)

    return partial(increasing, strict=strict), holds, draw.integers(0, 4)


Operation(
    name=NAME,
    is_valid=lambda block, boolean: block.data.tolist() in ([[0]], [[1]]),
    evaluate=by_column(_holds),
    **conjunction(_parts),
    show=_show,
    random_case=_random_case,
).register()
