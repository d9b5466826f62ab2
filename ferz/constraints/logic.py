"""And, or and exclusive or. A node has one row, the sum of its input literals."""

import builtins
import operator
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ferz.constraints.cases import Case, Draw, as_arrays_too
from ferz.core.linear_relaxation import NamedRows, Relaxation
from ferz.core.notation import Binding, Notation, Text, few
from ferz.core.operations import Block, Op, Operation, RowKey
from ferz.core.ragged import Ints, Mask, Ragged, owners_of, places_of
from ferz.core.rows import Rows
from ferz.core.spelling import EQUAL, IMPLIES
from ferz.core.validate import are_literal_sums, has_rows
from ferz.language.arrays import Groups, as_array
from ferz.language.expression import Axis, Condition, Conditions
from ferz.language.functions import scalars_or_groups
from ferz.language.scalars import Bool, Chain, total
from ferz.lowering.builder import OPEN, FormBuilder


def any(*conditions: Conditions | Groups, axis: Axis = None) -> Condition:
    """At least one of the conditions holds.

    >>> m = ferz.Model()
    >>> x, y = m.int_var("x", 0, 2), m.int_var("y", 0, 2)
    >>> m.add(ferz.any(x == 0, y == 0))
    >>> ferz.count(m).count
    5
    """
    return _gate("any", Op.OR, conditions, axis)


def all(*conditions: Conditions | Groups, axis: Axis = None) -> Condition:
    """Every one of the conditions holds.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 2, shape=2)
    >>> m.add(~ferz.all(x > 0))
    >>> ferz.count(m).count
    5
    """
    return _gate("all", Op.AND, conditions, axis)


def _gate(name: str, op: Op, conditions: tuple[Any, ...], axis: Axis) -> Condition:
    found = scalars_or_groups(name, conditions, axis, Bool)
    if isinstance(found, Groups):
        return found.gate(op)
    if (inputs := total(found)).tape is None:
        return as_array(found).along(None).gate(op)
    return Chain(inputs.tape, inputs.depth + 1, op, inputs.terms, inputs.length)


def _imply(form: FormBuilder, block: Block, guards: Ints, negated: int) -> None:
    if block.op == Op.XOR:
        pairs = block.rows.refs.reshape(-1, 2) ^ [0, negated]
        form.imply_any(guards, Ragged.of_matrix(pairs))
        form.imply_any(guards, Ragged.of_matrix(pairs ^ 1))
    else:
        imply = form.imply_all if (block.op == Op.AND) != negated else form.imply_any
        imply(guards, block.rows.terms.holding(block.rows.refs ^ negated))


def _facts(relaxation: Relaxation, block: Block) -> Iterator[NamedRows]:
    true, false = relaxation.forced[2 * block.atoms], relaxation.forced[2 * block.atoms + 1]
    atoms, rows = block.atoms, block.rows
    if block.op == Op.OR and true.any():
        yield NamedRows("clause", atoms[true], 0, (-rows.where(true)).shifted(1), False)
    if block.op == Op.AND and false.any():
        yield NamedRows("clause", atoms[false], 1, rows.shifted(1 - rows.sizes).where(false), False)


def _ties(relaxation: Relaxation, block: Block) -> Iterator[NamedRows]:
    """Each gate's clauses. One that is forced has its fact, or its inputs are forced in turn."""
    if block.op == Op.XOR:
        columns = np.column_stack([block.rows.refs.reshape(-1, 2), 2 * block.atoms])
        for part, signs in enumerate([(0, 0, 1), (0, 1, 0), (1, 0, 0), (1, 1, 1)]):
            yield _clauses(block.atoms, part, Ragged.of_matrix(columns ^ signs))
        return
    block = block.where(
        ~(relaxation.forced[2 * block.atoms] | relaxation.forced[2 * block.atoms + 1])
    )
    if len(block):
        # An AND is the negation of an OR of negations.
        gates, owners = 2 * block.atoms + (block.op == Op.AND), owners_of(block.rows.starts)
        inputs = block.rows.terms.holding(block.rows.refs ^ (block.op == Op.AND))
        yield _clauses(block.atoms, 0, inputs.prefixed(gates ^ 1))
        pairs = Ragged.of_matrix(np.column_stack([gates[owners], inputs.items ^ 1]))
        yield _clauses(block.atoms[owners], 1 + places_of(inputs.starts), pairs)


def _clauses(atoms: Ints, parts: Ints | int, literals: Ragged) -> NamedRows:
    return NamedRows("gate", atoms, parts, (-Rows.of_sums(literals)).shifted(1), False)


def _keys(block: Block, nodes: list[list[RowKey]]) -> Iterator[Hashable]:
    """The sum of the inputs does not tell how many there are."""
    return zip(map(tuple, nodes), block.rows.sizes.tolist(), strict=True)


def _show(sign: str, notation: Notation, node: Block) -> Text:
    def joined(refs: Ints, sign: str, binding: Binding = Binding.GATE) -> Text:
        if len(refs) < 2:
            return notation.ref(refs[0]) if len(refs) else Text(str(node.op == Op.AND))
        return Text(few((notation.ref(each).within(Binding.SUM) for each in refs), sign), binding)

    refs = node.rows.refs
    if node.op == Op.XOR and node.spelling:
        return joined(refs, " == " if node.spelling == EQUAL else " != ", Binding.COMPARISON)
    if node.op == Op.OR and node.spelling == IMPLIES and len(refs) > 1:
        premise = notation.ref(refs[0] ^ 1).within(Binding.WHOLE)
        return Text(f"{premise}.implies({joined(refs[1:], sign)})")
    if len(refs) >= notation.sliced and (whole := notation.slice(refs)):
        return Text(f"{whole[0]}.{'all' if node.op == Op.AND else 'any'}()")
    return joined(refs, sign)


def _and_case(draw: Draw) -> Case:
    if draw.random.random() < 0.5:
        return all, builtins.all, draw.booleans(0, 4)
    return as_arrays_too(draw, operator.and_), lambda a, b: a and b, *draw.booleans(2)


def _or_case(draw: Draw) -> Case:
    if draw.random.random() < 0.4:
        return any, builtins.any, draw.booleans(0, 4)
    build, holds = draw.random.choice([(operator.or_, max), (Condition.implies, operator.le)])
    return as_arrays_too(draw, build), holds, *draw.booleans(2)


def _xor_case(draw: Draw) -> Case:
    build = draw.random.choice([operator.xor, operator.ne, operator.eq])
    holds = operator.eq if build is operator.eq else operator.ne
    return as_arrays_too(draw, build), holds, *draw.booleans(2)


def _register(
    op: Op, sign: str, evaluate: Callable[[Block, Ints], Ints], case: Callable[[Draw], Case]
) -> None:
    def is_valid(block: Block, boolean: Mask) -> bool:
        inputs = 2 if op is Op.XOR else None
        return has_rows(1)(block, boolean) and are_literal_sums(block.rows, boolean, inputs)

    Operation(
        name=op,
        is_valid=is_valid,
        evaluate=evaluate,
        define=lambda form, block: np.full(len(block), OPEN),
        imply=_imply,
        facts=_facts,
        ties=_ties,
        keys=_keys if op is Op.AND else None,
        show=partial(_show, sign),
        random_case=case,
    ).register()


_register(Op.AND, " & ", lambda block, values: values == block.rows.sizes[:, None], _and_case)
_register(Op.OR, " | ", lambda block, values: values > 0, _or_case)
_register(Op.XOR, " ^ ", lambda block, values: values == 1, _xor_case)
