"""No two rows are equal. The data holds the excepted value, if there is one."""

from collections.abc import Hashable, Iterable, Iterator
from functools import partial

import numpy as np

from ferz.constraints.cases import Case, Draw
from ferz.constraints.comparisons import negated_key, unordered_keys
from ferz.core.evaluate import by_column
from ferz.core.limits import whole_number
from ferz.core.linear_relaxation import NamedRows, Relaxation
from ferz.core.normal_form import AllDifferent
from ferz.core.notation import Notation, Text, call
from ferz.core.operations import NO_DATA, Block, Op, Operation, RowKey
from ferz.core.ragged import Ints, Ragged, by_size, owners_of, pairs_within
from ferz.core.rows import Rows
from ferz.language.arrays import Groups
from ferz.language.expression import Axis, Condition, Operand, Whole
from ferz.language.functions import grouped, node, scalars_or_groups, whole_numbers
from ferz.lowering.builder import FormBuilder

NAME = "all_different"


def all_different(
    *values: Operand | Groups, axis: Axis = None, except_value: Whole | None = None
) -> Condition:
    """No two values are equal, unless they are `except_value`.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 1, 3, shape=(3, 3))
    >>> m.add(ferz.all_different(x, axis=0), ferz.all_different(x, axis=1))
    >>> ferz.count(m).count  # the Latin squares of order 3
    12
    """
    if except_value is not None:
        return grouped(NAME, values, axis).constraint(NAME, excepted_data(except_value))
    found = scalars_or_groups(NAME, values, axis)
    nodes: Condition = node(NAME, found) if isinstance(found, list) else found.nodes(NAME)
    return nodes


def excepted_data(value: Whole | None) -> Ints:
    if value is None:
        return NO_DATA
    return whole_numbers([[whole_number(value, "the excepted value")]], "it")


def _holds(block: Block, values: Ints) -> Ints:
    ordered = np.sort(values, axis=0)
    clashes = ordered[1:] == ordered[:-1]
    if len(block.data):
        clashes &= ordered[1:] != block.data[0, 0]
    return np.asarray(~clashes.any(axis=0))


def _clashless(
    form: FormBuilder, block: Block, values: Rows, converse: bool
) -> tuple[Ints, Ragged]:
    """A clause for every two values of a node, and the starts of each node's clauses."""
    earlier, later = pairs_within(block.starts)
    apart = form.comparison(Op.NE, values.take(earlier.items) - values.take(later), converse)
    excepted = form.equals(values, block.data[:, 0])[later]
    return earlier.starts, Ragged.of_matrix(np.column_stack([apart, excepted]))


def _require(form: FormBuilder, block: Block) -> None:
    values = form.views(block.rows)
    if not len(block.data):
        form.add(AllDifferent(Ragged(values.refs >> 1, block.starts), values.constants))
        return
    lo, hi = form.bounds(values)
    for nodes, at in by_size(block.starts):
        if at.shape[1] < 2:
            continue
        least, most = lo[at].min(), hi[at].max()
        if most - least > form.recipe.values_each * at.shape[1]:
            form.clauses(_clashless(form, block.take(nodes), values.take(at.ravel()), False)[1])
            continue
        counted = np.setdiff1d(np.arange(least, most + 1), block.data)
        takers = form.equals(values.take(at.ravel()), counted).reshape(*at.shape, len(counted))
        by_value = takers.transpose(0, 2, 1).reshape(-1, at.shape[1])
        form.hold(Op.LE, Rows.of_sums(Ragged.of_matrix(by_value)).shifted(-1))


def _define(form: FormBuilder, block: Block) -> Ints:
    starts, clauses = _clashless(form, block, form.views(block.rows), True)
    return form.all_of(Ragged(form.any_of(clauses), starts))


def _facts(relaxation: Relaxation, block: Block) -> Iterator[NamedRows]:
    if not relaxation.value_columns:
        return
    block, literals, values = relaxation.by_value(relaxation.required(block))
    nodes = owners_of(block.starts).repeat(literals.sizes)
    distinct, ranks = np.unique(values, return_inverse=True)
    _, firsts, key = np.unique(nodes * len(distinct) + ranks, True, True)
    keys = np.column_stack([nodes[firsts], values[firsts]])
    takers = Rows.of_sums(Ragged.grouped(literals.items, key, len(keys))).shifted(-1)
    kept = ~np.isin(keys[:, 1], block.data)
    tight = (np.bincount(keys[:, 0], minlength=len(block)) == block.sizes) & (block.data.size == 0)
    nodes, values = keys[kept].T
    yield NamedRows("distinct", block.atoms[nodes], values, takers.where(kept), tight[nodes])


def _ties(relaxation: Relaxation, block: Block) -> Iterable[NamedRows]:
    """The facts say all, of the nodes that have any."""
    relaxation.only(block, relaxation.by_value(relaxation.required(block))[0])
    return ()


def _keys(block: Block, nodes: list[list[RowKey]]) -> Iterator[Hashable]:
    """Unless a value is excepted, all rows may be shifted or negated together."""

    def levelled(rows: list[RowKey]) -> tuple[RowKey, ...]:
        least = min((constant for _, constant in rows), default=0)
        return tuple(sorted((terms, constant - least) for terms, constant in rows))

    if block.data.size:
        return unordered_keys(block, nodes)
    return (min(levelled(rows), levelled([*map(negated_key, rows)])) for rows in nodes)


def show_with_exception(notation: Notation, node: Block) -> Text:
    excepted = node.data[0, 0] if node.data.size else None
    return call(node.op, notation.operands(node.rows), except_value=excepted)


def _random_case(draw: Draw) -> Case:
    operands = draw.integers(0, 3)
    excepted = draw.random.choice([None, None, *draw.near(operands)])

    def holds(values: list[int]) -> bool:
        return all(values.count(value) == 1 for value in values if value != excepted)

    return partial(all_different, except_value=excepted), holds, operands


Operation(
    name=NAME,
    is_valid=lambda block, boolean: block.data.size <= 1,
    evaluate=by_column(_holds),
    require=_require,
    define=_define,
    facts=_facts,
    ties=_ties,
    facts_by_value=True,
    keys=_keys,
    show=show_with_exception,
    random_case=_random_case,
).register()
