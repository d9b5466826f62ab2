"""Comparisons, whose one row is compared with zero, and the counting that they express."""

import operator
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np

from ferz.constraints.cases import Case, Draw, as_arrays_too
from ferz.core.linear_relaxation import NamedRows, Relaxation
from ferz.core.notation import Notation, Text, call
from ferz.core.operations import Block, Op, Operation, RowKey
from ferz.core.ragged import Ints, Ragged
from ferz.core.rows import FALSE, Rows
from ferz.core.spelling import COUNTING, Sides
from ferz.core.validate import has_rows
from ferz.language.arrays import Groups, as_booleans
from ferz.language.expression import Axis, Condition, Conditions
from ferz.language.functions import scalars_or_groups
from ferz.language.scalars import Bool, total
from ferz.lowering.builder import FormBuilder


def exactly_one(*conditions: Conditions | Groups, axis: Axis = None) -> Condition:
    """Exactly one of the conditions holds. One that is given twice counts twice.

    >>> m = ferz.Model()
    >>> rooks = m.bool_var("rooks", shape=(3, 3))
    >>> m.add(ferz.exactly_one(rooks, axis=0), ferz.exactly_one(rooks, axis=1))
    >>> ferz.count(m).count
    6
    """
    return _against_one("exactly_one", Op.EQ, conditions, axis)


def at_most_one(*conditions: Conditions | Groups, axis: Axis = None) -> Condition:
    """No two of the conditions hold. One that is given twice counts twice.

    >>> m = ferz.Model()
    >>> m.add(ferz.at_most_one(m.bool_var("b", shape=3)))
    >>> ferz.count(m).count
    4
    """
    return _against_one("at_most_one", Op.LE, conditions, axis)


def _against_one(name: str, op: Op, conditions: tuple[Any, ...], axis: Axis) -> Condition:
    found = scalars_or_groups(name, conditions, axis, Bool)
    if isinstance(found, Groups):
        as_booleans(found.members)
    count = found.sum() if isinstance(found, Groups) else total(found)
    return (count - 1).against_zero(op, count, COUNTING)


def _imply(form: FormBuilder, block: Block, guards: Ints, negated: int) -> None:
    (form.imply_negation if negated else form.imply_comparison)(guards, Op(block.op), block.rows)


def _facts(relaxation: Relaxation, block: Block) -> Iterator[NamedRows]:
    op, atoms, rows = block.op, block.atoms, block.rows
    true = relaxation.forced[2 * atoms]
    # A comparison can also be false by having no value, which says nothing of its row.
    false = relaxation.forced[2 * atoms + 1] & (not relaxation.partial)
    if op != Op.NE and true.any():
        yield NamedRows("linear", atoms[true], 0, rows.where(true), op == Op.EQ)
    if op == Op.LE and false.any():
        yield NamedRows("linear", atoms[false], 1, (-rows.where(false)).shifted(1), False)
    if op == Op.NE and false.any():
        yield NamedRows("linear", atoms[false], 1, rows.where(false), True)
    if op != Op.LE and relaxation.value_columns:
        block, literals = relaxation.taking(block)
        own = Rows.of_refs(2 * block.atoms + (op == Op.NE))
        takes = Rows.of_refs(literals).keep(literals != FALSE)
        yield NamedRows("is", block.atoms, 0, takes - own, True)


def _ties(relaxation: Relaxation, block: Block) -> Iterator[NamedRows]:
    true, false = relaxation.forced[2 * block.atoms], relaxation.forced[2 * block.atoms + 1]
    stated = (true & (block.op != Op.NE)) | (false & (block.op != Op.EQ) & (not relaxation.partial))
    if stated.all():
        return
    block = block.where(~stated)
    if block.op == Op.LE:
        yield relaxation.case(block.atoms, 0, 2 * block.atoms, block.rows)
        yield relaxation.case(block.atoms, 1, 2 * block.atoms + 1, (-block.rows).shifted(1))
        return
    if not len(block := _not_by_value(relaxation, block)):
        return
    atoms, rows = block.atoms, block.rows
    below, above = relaxation.booleans(2 * len(block)).reshape(2, -1)
    sides = np.column_stack([below, above, 2 * atoms + (block.op == Op.NE)])
    yield NamedRows("one", atoms, 0, Rows.of_sums(Ragged.of_matrix(sides)).shifted(-1), True)
    yield relaxation.case(atoms, 0, above ^ 1, rows + Rows.of_refs(below))
    yield relaxation.case(atoms, 1, below ^ 1, Rows.of_refs(above) - rows)


def _not_by_value(relaxation: Relaxation, block: Block) -> Block:
    """Let the column for x taking v stand for `x == v`, and return the other nodes."""
    single = block.where(block.rows.sizes == 1)
    variables, lo, hi = single.rows.refs >> 1, relaxation.lo, relaxation.hi
    worth = np.bincount(variables)[variables] * relaxation.recipe.values_each_test
    relaxation.give_columns(single.where((hi - lo)[variables] < worth))
    single, literals = relaxation.taking(single)
    relaxation.images[single.atoms] = literals ^ (block.op == Op.NE)
    return block.where(relaxation.images[block.atoms] == 2 * block.atoms)


def negated_key(row: RowKey, shift: int = 0) -> RowKey:
    """The key of `shift - row`."""
    return tuple((atom, -coef) for atom, coef in row[0]), shift - row[1]


def unordered_keys(block: Block, nodes: list[list[RowKey]]) -> Iterator[Hashable]:
    """The `keys` of an operation to which the order of its rows is nothing."""
    data = block.data.shape, block.data.tobytes()
    return ((data, *sorted(rows)) for rows in nodes)


def _unsigned_keys(block: Block, nodes: list[list[RowKey]]) -> Iterator[Hashable]:
    return (min(row, negated_key(row)) for (row,) in nodes)


def as_relation(notation: Notation, node: Block) -> Text:
    """A comparison as it was typed, but never by the name of a function."""
    sign = {Op.LE: "<=", Op.EQ: "==", Op.NE: "!="}[Op(node.op)]
    if not node.spelling:
        return notation.relation(node.rows, sign)
    return notation.comparison(node.rows, sign, Sides.of(node.spelling))


def _show(notation: Notation, node: Block) -> Text:
    row, name = node.rows, {Op.LE: "at_most_one", Op.EQ: "exactly_one"}.get(Op(node.op))
    is_count = Sides.of(node.spelling).form == COUNTING and (row.coefs == 1).all()
    if name and is_count and row.constants[0] == -1:
        return call(name, notation.operands(Rows.of_refs(row.refs)))
    return as_relation(notation, node)


def _register(op: Op, *spellings: Callable[[Any, Any], Any], counting: Any = None) -> None:
    def random_case(draw: Draw) -> Case:
        if counting and draw.random.random() < 0.5:
            return counting, lambda truths: spellings[0](sum(truths), 1), draw.booleans(0, 4)
        compare = draw.random.choice(spellings)
        return as_arrays_too(draw, compare), compare, *draw.integers(2)

    Operation(
        name=op,
        is_valid=has_rows(1),
        evaluate=lambda block, values: spellings[0](values, 0),
        define=lambda form, block: form.known_literals(op, block.rows),
        imply=_imply,
        facts=_facts,
        ties=_ties,
        keys=None if op is Op.LE else _unsigned_keys,
        show=_show,
        random_case=random_case,
    ).register()


_register(Op.LE, operator.le, operator.lt, operator.ge, operator.gt, counting=at_most_one)
_register(Op.EQ, operator.eq, counting=exactly_one)
_register(Op.NE, operator.ne)
