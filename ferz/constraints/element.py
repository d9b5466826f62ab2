"""Indexing by an expression, which is a node's first row.

An `element` node chooses among its other rows, and a `lookup` from the column that is its data.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, overload

import numpy as np

from ferz.constraints.arithmetic import choice_bounds
from ferz.constraints.cases import Case, Draw
from ferz.core.linear_relaxation import NamedRows, Relaxation
from ferz.core.normal_form import Table
from ferz.core.notation import Notation, Text, call
from ferz.core.operations import Block, Op, Operation
from ferz.core.ragged import Ints, Mask, by_size, owners_of
from ferz.core.rows import Rows
from ferz.language.arrays import as_array
from ferz.language.expression import Condition, Conditions, Expression, Operand
from ferz.language.functions import array
from ferz.lowering.builder import FormBuilder, constants

Index = Operand | slice | tuple[Operand | slice, ...]


@overload
def element(values: Conditions, index: Index) -> Condition: ...
@overload
def element(values: Operand, index: Index) -> Expression: ...
def element(values: Any, index: Any) -> Any:
    """`values[index]`, where the values may be constants and the index an expression.

    An expression counts from 0 and never from the end. Otherwise the rules are numpy's.

    >>> m = ferz.Model()
    >>> i = m.int_var("i", 0, 2)
    >>> m.add(ferz.element([5, 3, 8], i) > 6)
    >>> ferz.solve(m).solution[i]
    2
    """
    return as_array(values).element(index)


def _indices(block: Block, values: Ints) -> tuple[Ints, Mask]:
    """Each index, or 0 in place of one that is out of range, and where it was."""
    indices = values[block.starts[:-1]]
    lengths = len(block.data) if block.op == Op.LOOKUP else block.sizes[:, None] - 1
    outside = (indices < 0) | (indices.astype(np.int64) >= lengths)
    return np.where(outside, 0, indices), outside


def _evaluate_element(block: Block, values: Ints) -> Ints:
    return np.take_along_axis(values, block.starts[:-1, None] + 1 + _indices(block, values)[0], 0)


def _index(form: FormBuilder, block: Block, lengths: Ints | int) -> tuple[Rows, Ints]:
    """Each index as a view, with 0 in place of one out of range, and whether it is in range."""
    index = form.views(block.operand(0))
    inside = form.both(
        form.comparison(Op.LE, -index), form.comparison(Op.LE, index.shifted(1 - lengths))
    )
    return form.views(form.choose(inside, index, constants(0, len(block)))), inside


def _define_element(form: FormBuilder, block: Block) -> tuple[Ints, Ints]:
    results = form.results(block)
    index, inside = _index(form, block, block.sizes - 1)
    for nodes, positions in by_size(block.starts):
        options = positions[:, 1:]
        guards = form.equals(index.take(nodes), np.arange(options.shape[1]))
        result = Rows.of_refs(results[nodes].repeat(options.shape[1]))
        form.imply_comparison(guards.ravel(), Op.EQ, block.rows.take(options.ravel()) - result)
    return results, inside


def _define_lookup(form: FormBuilder, block: Block) -> tuple[Ints, Ints]:
    results, (index, inside) = form.results(block), _index(form, block, len(block.data))
    variables = np.column_stack([index.refs >> 1, results >> 1])
    offsets = np.column_stack([index.constants, np.zeros_like(results)])
    form.add(Table(variables, offsets, np.column_stack([np.arange(len(block.data)), block.data])))
    return results, inside


def _ties(relaxation: Relaxation, block: Block) -> Iterator[NamedRows]:
    """Where the index is a variable, by the columns for its values."""
    indices = Block(block.op, block.atoms, np.arange(len(block) + 1), block.operand(0), block.data)
    relaxation.give_columns(indices)
    indices, literals, values = relaxation.by_value(indices)
    block = relaxation.only(block, block.where(np.isin(block.atoms, indices.atoms)))
    nodes, atoms = owners_of(literals.starts), block.atoms
    lengths = len(block.data) if block.op == Op.LOOKUP else block.sizes[nodes] - 1
    inside = (values >= 0) & (values < lengths)
    if not inside.all():
        yield NamedRows("one", atoms, 0, Rows.of_sums(literals.keep(inside)).shifted(-1), True)
    literals, values, nodes = literals.keep(inside), values[inside], nodes[inside]
    if block.op == Op.LOOKUP:
        entries = Rows(literals.starts, literals.items, block.data[values, 0], 0 * atoms)
        yield NamedRows("entry", atoms, 0, entries - Rows.of_refs(2 * atoms), True)
        return
    gaps = block.rows.take(block.starts[nodes] + 1 + values) - Rows.of_refs(2 * atoms[nodes])
    yield relaxation.case(atoms[nodes], 2 * values, literals.items, gaps)
    yield relaxation.case(atoms[nodes], 2 * values + 1, literals.items, -gaps)


def _show(notation: Notation, node: Block) -> Text:
    index, options = notation.row(node.rows), node.rows.take(np.arange(1, len(node.rows)))
    listing = notation.sequence(
        Rows.of_constants(node.data[:, 0]) if node.op == Op.LOOKUP else options
    )
    return call("element", listing, index) if listing[0] == "[" else Text(f"{listing}[{index}]")


def _random_case(constant: bool, draw: Draw) -> Case:
    shape = draw.random.choice([(1,), (3,), (2, 2)])
    places = list(np.ndindex(shape))
    return (
        lambda options, index: array(options).reshape(shape)[tuple(index)],
        lambda options, index: dict(zip(places, options, strict=True))[tuple(index)],
        [draw.number() for _ in places] if constant else draw.variables(len(places)),
        draw.simple.variables(len(shape)),
    )


Operation(
    name=Op.ELEMENT,
    is_valid=lambda block, boolean: (block.sizes > 1).all(),
    evaluate=_evaluate_element,
    undefined=lambda block, values: _indices(block, values)[1],
    bounds=choice_bounds,
    define=_define_element,
    ties=_ties,
    show=_show,
    random_case=partial(_random_case, False),
).register()
Operation(
    name=Op.LOOKUP,
    is_valid=lambda block, boolean: (
        len(block.data) == block.data.size > 0 and (block.sizes == 1).all()
    ),
    evaluate=lambda block, values: block.data[_indices(block, values)[0], 0],
    undefined=lambda block, values: _indices(block, values)[1],
    bounds=lambda block, lo, hi: (
        np.full(len(block), block.data.min()),
        np.full(len(block), block.data.max()),
    ),
    define=_define_lookup,
    ties=_ties,
    show=_show,
    random_case=partial(_random_case, True),
).register()
