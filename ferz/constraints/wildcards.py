"""Tables whose tuples may hold `ANY`. A node has a row for each column of the table.

The data has the tuples, and beside each a 1 for every place that is not `ANY`.
"""

from enum import Enum
from functools import partial
from typing import Any

import numpy as np

from ferz.constraints.cases import Case, Draw
from ferz.core.evaluate import by_column
from ferz.core.limits import MAX_VARIABLES, PIECE, check_size
from ferz.core.notation import Notation, Text, call, few
from ferz.core.operations import Block, Op, Operation
from ferz.core.ragged import Ints, Mask, Ragged
from ferz.core.rows import TRUE
from ferz.language.arrays import Array
from ferz.language.expression import Condition
from ferz.language.functions import sequence, whole_numbers
from ferz.lowering.builder import FormBuilder

ALLOWED, FORBIDDEN = "wildcard_table", "wildcard_forbidden"


class Wildcard(Enum):
    """In a tuple of `ferz.table`, `ferz.ANY` stands for every value."""

    ANY = "any"

    def __repr__(self) -> str:
        return self.name


ANY = Wildcard.ANY


def wildcard_table(values: Array, tuples: Any, allowed: bool) -> Condition:
    """The tuples are a matrix of objects, with a column for each value."""
    fixed = np.array([each is not ANY for each in tuples.flat], bool).reshape(tuples.shape)
    numbers = whole_numbers(np.where(fixed, tuples, 0), "the tuples of a table")
    data = np.hstack([numbers, fixed])
    return values.along(-1).constraint(ALLOWED if allowed else FORBIDDEN, data)


def _read(block: Block) -> tuple[Ints, Mask]:
    tuples, fixed = np.hsplit(block.data, 2)
    return tuples, fixed != 0


def _holds(block: Block, values: Ints) -> Ints:
    matched, step = np.zeros(values.shape[1], bool), 1 + PIECE // (1 + values.size)
    for first in range(0, len(block.data), step):
        tuples, fixed = (each[first : first + step, :, None] for each in _read(block))
        matched |= ((tuples == values) | ~fixed).all(axis=1).any(axis=0)
    return np.asarray(matched == (block.op == ALLOWED))


def _matches(form: FormBuilder, block: Block) -> Ints:
    """By node, tuple and column, the literal for the value being as the tuple has it."""
    check_size(len(block) * block.data.size, 10 * MAX_VARIABLES, "table entries")
    (tuples, fixed), views = _read(block), form.views(block.rows)
    literals = np.full((len(block), *tuples.shape), TRUE)
    variables, offsets = (
        each.reshape(len(block), 1, -1) for each in (views.refs >> 1, views.constants)
    )
    variables, wanted, fixed = np.broadcast_arrays(variables, tuples - offsets, fixed)
    literals[fixed] = form.indicators(Op.EQ, variables[fixed], wanted[fixed])
    return literals


def _define(form: FormBuilder, block: Block) -> Ints:
    matches = _matches(form, block)
    matched = form.all_of(Ragged.of_matrix(matches.reshape(-1, matches.shape[2])))
    return form.any_of(Ragged.of_matrix(matched.reshape(matches.shape[:2]))) ^ (
        block.op == FORBIDDEN
    )


def _require(form: FormBuilder, block: Block) -> None:
    matches = _matches(form, block)
    lists = Ragged.of_matrix(matches.reshape(-1, matches.shape[2]))
    if block.op == FORBIDDEN:
        form.clauses(lists.holding(lists.items ^ 1))
    else:
        form.clauses(Ragged.of_matrix(form.all_of(lists).reshape(matches.shape[:2])))


def _show(notation: Notation, node: Block) -> Text:
    tuples = (
        tuple(int(value) if given else ANY for value, given in zip(*each, strict=True))
        for each in zip(*_read(node), strict=True)
    )
    listed = "forbidden=" * (node.op == FORBIDDEN) + f"[{few(tuples)}]"
    return call("table", notation.sequence(node.rows), listed)


def _random_case(allowed: bool, draw: Draw) -> Case:
    operands = draw.integers(1, 3)
    tuples = [
        [ANY if draw.random.random() < 0.3 else each for each in draw.near(operands)]
        for _ in range(draw.random.choice([1, 3, 6]))
    ]

    def holds(values: list[int]) -> bool:
        fitting = (all(a in (ANY, b) for a, b in zip(each, values, strict=True)) for each in tuples)
        return any(fitting) == allowed

    matrix = np.array(tuples, object)
    return (
        lambda values: wildcard_table(sequence(values, "table"), matrix, allowed),
        holds,
        operands,
    )


for _name in (ALLOWED, FORBIDDEN):
    Operation(
        name=_name,
        is_valid=lambda block, boolean: (2 * block.sizes == block.data.shape[1]).all(),
        evaluate=by_column(_holds),
        require=_require,
        define=_define,
        show=_show,
        random_case=partial(_random_case, _name == ALLOWED),
    ).register()
