"""Allowed and forbidden tuples. The data lists them, and a node has a row for each column."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ferz.constraints.cases import Case, Draw
from ferz.constraints.wildcards import ANY, Wildcard, wildcard_table
from ferz.core.errors import InputError
from ferz.core.evaluate import by_column
from ferz.core.limits import MAX_VARIABLES, check_size
from ferz.core.linear_relaxation import NamedRows, Relaxation
from ferz.core.normal_form import Table
from ferz.core.notation import Binding, Notation, Text, call, few
from ferz.core.operations import Block, Op, Operation
from ferz.core.ragged import Ints, Ragged, ints
from ferz.core.rows import FALSE, Rows
from ferz.language.arrays import broadcast, stack
from ferz.language.expression import Condition, Numbers, Operand
from ferz.language.functions import sequence, whole_numbers
from ferz.lowering.builder import FormBuilder

ALLOWED, FORBIDDEN = Op.TABLE, "forbidden"
Tuples = Numbers | Iterable[Iterable[Numbers | Wildcard]]


def table(
    values: Operand, allowed: Tuples | None = None, *, forbidden: Tuples | None = None
) -> Condition:
    """The values are an `allowed` tuple, or no `forbidden` one.

    In a tuple, `ferz.ANY` stands for every value.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 2, shape=2)
    >>> m.add(ferz.table(x, [(0, 1), (2, ferz.ANY)]))
    >>> sorted(each[x].tolist() for each in ferz.solutions(m))
    [[0, 1], [2, 0], [2, 1], [2, 2]]
    """
    if (allowed is None) == (forbidden is None):
        raise InputError("table() takes either the allowed tuples or the forbidden ones")
    array = sequence(values, "table")
    if not array.shape[-1]:
        raise InputError("table() needs at least one value")
    op, listed = (FORBIDDEN, forbidden) if allowed is None else (ALLOWED, allowed)
    tuples = _matrix(listed, array.shape[-1])
    if tuples.dtype == object and any(each is ANY for each in tuples.flat):
        return wildcard_table(array, tuples, op == ALLOWED)
    return array.along(-1).constraint(op, _distinct(whole_numbers(tuples, "the tuples of a table")))


def allowed_pairs(first: Operand, second: Operand, pairs: Tuples) -> Condition:
    """`(first, second)` is a listed pair. Arrays broadcast.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 2, shape=3)
    >>> m.add(ferz.allowed_pairs(x[:-1], x[1:], [(2, 0), (0, 1)]))
    >>> ferz.solve(m).solution[x]
    array([2, 0, 1])
    """
    return table(stack(broadcast(first, second), axis=-1), pairs)


def _matrix(listed: Any, width: int) -> Ints:
    if not np.iterable(listed):
        raise InputError(f"a table is a list of tuples, not {listed!r}")
    listed = listed if isinstance(listed, np.ndarray) else list(listed)
    try:
        tuples = np.array(listed)
    except ValueError:
        raise InputError(f"every tuple of the table must have {width} values") from None
    if len(tuples) and tuples.shape[1:] != (width,):
        raise InputError(
            f"the table must list tuples of {width} values, not be of shape {tuples.shape}"
        )
    # numpy turns some integers that are past its range into floats.
    tuples = np.array(listed, object) if tuples.dtype == float else tuples
    return tuples.reshape(len(tuples), width)


def _distinct(tuples: Ints) -> Ints:
    tuples = tuples[np.lexsort(tuples.T[::-1])]
    return np.vstack([tuples[:1], tuples[1:][(tuples[1:] != tuples[:-1]).any(axis=1)]])


def _in_table(block: Block, values: Ints) -> Ints:
    # Column by column, the tuples so far are replaced by their ranks, so that each fits one number.
    listed, keys = len(block.data), np.zeros(len(block.data) + values.shape[1], np.int64)
    for column in np.hstack([block.data.T, values]):
        ranks = np.unique(column, return_inverse=True)[1]
        keys = np.unique(keys * len(keys) + ranks, return_inverse=True)[1]
    return np.isin(keys[listed:], keys[:listed])


def _matches(form: FormBuilder, block: Block) -> Ragged:
    """For each node and tuple, the literals that are all true when the values are that tuple."""
    check_size(len(block) * block.data.size, 5 * MAX_VARIABLES, "table entries")
    columns = []
    for position, column in enumerate(block.data.T):
        distinct, rank = np.unique(column, return_inverse=True)
        columns.append(form.equals(form.views(block.operand(position)), distinct)[:, rank].ravel())
    return Ragged.of_matrix(np.column_stack(columns))


def _require(form: FormBuilder, block: Block) -> None:
    if block.op == FORBIDDEN:
        matches = _matches(form, block)
        form.clauses(matches.holding(matches.items ^ 1))
    elif not len(block.data):
        form.require(ints([FALSE]))
    else:
        values, shape = form.views(block.rows), (len(block), block.data.shape[1])
        variables, offsets = values.refs.reshape(shape) >> 1, values.constants.reshape(shape)
        form.add(Table(variables, offsets, block.data))


def _define(form: FormBuilder, block: Block) -> Ints:
    matched = form.all_of(_matches(form, block)).reshape(len(block), len(block.data))
    return form.any_of(Ragged.of_matrix(matched)) ^ (block.op == FORBIDDEN)


def _facts(relaxation: Relaxation, block: Block) -> Iterator[NamedRows]:
    if relaxation.value_columns and block.data.shape[1] == 1:
        block, literals, values = relaxation.by_value(relaxation.required(block))
        takers = Rows.of_sums(literals.keep(np.isin(values, block.data)))
        yield NamedRows("listed", block.atoms, 0, takers.shifted(-1), True)


def _show(notation: Notation, node: Block) -> Text:
    if node.op == ALLOWED and len(node.rows) == 1:
        return Text(
            f"{notation.row(node.rows).within(Binding.WHOLE)}.isin([{few(node.data[:, 0])}])"
        )
    tuples = few(tuple(each.tolist()) for each in node.data)
    return call(
        "table", notation.sequence(node.rows), "forbidden=" * (node.op == FORBIDDEN) + f"[{tuples}]"
    )


def _register(name: str, allowed: bool) -> None:
    def random_case(draw: Draw) -> Case:
        operands = draw.integers(1, 3)
        tuples = [draw.near(operands) for _ in range(draw.random.choice([0, 3, 12, 40]))]
        build = partial(table, allowed=tuples) if allowed else partial(table, forbidden=tuples)
        return build, lambda values: (tuple(values) in tuples) == allowed, operands

    Operation(
        name=name,
        is_valid=lambda block, boolean: (block.sizes == block.data.shape[1]).all(),
        evaluate=by_column(lambda block, values: _in_table(block, values) == allowed),
        require=_require,
        define=_define,
        facts=_facts if allowed else None,
        show=_show,
        random_case=random_case,
    ).register()


_register(ALLOWED, True)
_register(FORBIDDEN, False)
