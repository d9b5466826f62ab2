"""The least and the greatest of one row or more, and the absolute value of one."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ferz.constraints.cases import Case, Draw
from ferz.constraints.comparisons import unordered_keys
from ferz.core.linear_relaxation import NamedRows, Relaxation
from ferz.core.operations import Block, Op, Operation
from ferz.core.ragged import Ints, Ragged, fold, interleave, owners_of, places_of
from ferz.core.rows import Rows
from ferz.core.validate import has_rows
from ferz.language.arrays import Groups
from ferz.language.expression import Axis, Expression, Operand
from ferz.language.functions import array, node, scalars_or_groups
from ferz.lowering.builder import FormBuilder


def minimum(*values: Operand | Groups, axis: Axis = None) -> Expression:
    """The least value. Of several arrays it is taken element by element.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 9, shape=3)
    >>> m.add(x == [1, 5, 9])
    >>> solution = ferz.solve(m).solution
    >>> solution[ferz.minimum(x)], solution[ferz.minimum(x, 4)]
    (1, array([1, 4, 4]))
    """
    return _extreme(Op.MIN, values, axis)


def maximum(*values: Operand | Groups, axis: Axis = None) -> Expression:
    """The greatest value. Of several arrays it is taken element by element, as in `maximum(x, 0)`.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 9, shape=3)
    >>> m.add(x.sum() == 6, ferz.maximum(x) == 2)
    >>> ferz.solve(m).solution[x]
    array([2, 2, 2])
    """
    return _extreme(Op.MAX, values, axis)


def _extreme(op: Op, values: tuple[Any, ...], axis: Axis) -> Expression:
    found = values if axis is None and len(values) > 1 else scalars_or_groups(op, values, axis)
    extreme: Expression = found.extreme(op) if isinstance(found, Groups) else node(op, found)
    return extreme


def _beyond(block: Block, results: Ints) -> tuple[Rows, Ints]:
    """How far each operand is past its node's result, and the starts of each node's rows."""
    values, starts = block.rows, block.starts
    if block.op == Op.ABS:
        values = Rows.stacked([values, -values]).take(interleave(starts, starts))
        starts = 2 * starts
    beyond = values - Rows.of_refs(results[owners_of(starts)])
    return -beyond if block.op == Op.MIN else beyond, starts


def _ties(relaxation: Relaxation, block: Block) -> Iterator[NamedRows]:
    beyond, starts = _beyond(block, 2 * block.atoms)
    atoms, parts = block.atoms[owners_of(starts)], places_of(starts)
    reached = Ragged(relaxation.booleans(len(beyond)), starts)
    yield NamedRows("past", atoms, parts, beyond, False)
    yield NamedRows("one", block.atoms, 0, Rows.of_sums(reached).shifted(-1), True)
    yield relaxation.case(atoms, parts, reached.items, -beyond)._replace(rule="reaches")


def _define(form: FormBuilder, block: Block) -> Ints:
    """The result is past no operand, and reaches one."""
    results = form.results(block)
    block = block.over(form.views(block.rows)) if block.op == Op.ABS else block
    beyond, starts = _beyond(block, results)
    form.hold(Op.LE, beyond)
    form.clauses(Ragged(form.comparison(Op.LE, -beyond, converse=False), starts))
    return results


def _register(op: Op, how: np.ufunc, build: Callable[..., Expression], plain: Any) -> None:
    def random_case(draw: Draw) -> Case:
        either = draw.random.choice([build, lambda each: build(array(each))])
        return either, plain, draw.integers(1, 3)

    Operation(
        name=op,
        is_valid=lambda block, boolean: (block.sizes > 0).all(),
        evaluate=lambda block, values: fold(how, values, block.starts),
        bounds=lambda block, lo, hi: (fold(how, lo, block.starts), fold(how, hi, block.starts)),
        define=_define,
        ties=_ties,
        keys=unordered_keys,
        random_case=random_case,
    ).register()


_register(Op.MIN, np.minimum, minimum, min)
_register(Op.MAX, np.maximum, maximum, max)
Operation(
    name=Op.ABS,
    is_valid=has_rows(1),
    evaluate=lambda block, values: np.abs(values),
    bounds=lambda block, lo, hi: (np.maximum(np.maximum(lo, -hi), 0), np.maximum(-lo, hi)),
    define=_define,
    ties=_ties,
    random_case=lambda draw: (*[lambda terms: abs(sum(terms))] * 2, draw.integers(1, 3)),
).register()
