"""The number of distinct values among the rows. The data holds the excepted value, if any."""

from functools import partial

import numpy as np

from ferz.constraints.all_different import excepted_data, show_with_exception
from ferz.constraints.cases import Case, Draw
from ferz.constraints.comparisons import unordered_keys
from ferz.core.evaluate import by_column
from ferz.core.operations import Block, Op, Operation
from ferz.core.ragged import Ints, Ragged, by_size, fold, pairs_within
from ferz.core.rows import Rows
from ferz.language.arrays import Groups
from ferz.language.expression import Axis, Expression, Operand, Whole
from ferz.language.functions import grouped
from ferz.lowering.builder import FormBuilder

NAME = "n_values"


def n_values(
    *values: Operand | Groups, axis: Axis = None, except_value: Whole | None = None
) -> Expression:
    """How many distinct values there are, besides `except_value`.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 9, shape=4)
    >>> m.add(x == [7, 0, 7, 2])
    >>> solution = ferz.solve(m).solution
    >>> solution[ferz.n_values(x)], solution[ferz.n_values(x, except_value=0)]
    (3, 2)
    """
    count: Expression = grouped(NAME, values, axis).nodes(NAME, excepted_data(except_value))
    return count


def _count(block: Block, values: Ints) -> Ints:
    ordered = np.sort(values, axis=0)
    is_new = ~np.isin(ordered, block.data)
    is_new[1:] &= ordered[1:] != ordered[:-1]
    return np.asarray(is_new.sum(axis=0))


def _bounds(block: Block, lo: Ints, hi: Ints) -> tuple[Ints, Ints]:
    spans = fold(np.maximum, hi, block.starts) - fold(np.minimum, lo, block.starts)
    return block.sizes.clip(max=1 - block.data.size), np.minimum(block.sizes, spans + 1)


def _define(form: FormBuilder, block: Block) -> Ints:
    results, operands = form.results(block), form.views(block.rows)
    lo, hi = form.bounds(operands)
    for nodes, at in by_size(block.starts):
        if not at.size:
            continue
        own, least, most = operands.take(at.ravel()), lo[at].min(), hi[at].max()
        if most - least <= form.recipe.values_each * at.shape[1]:
            takes = form.equals(own, np.setdiff1d(np.arange(least, most + 1), block.data))
            by_value = takes.reshape(*at.shape, takes.shape[1]).transpose(0, 2, 1)
            counted = form.any_of(Ragged.of_matrix(by_value.reshape(-1, at.shape[1])))
        else:
            counted = _are_first(form, own, Ragged.of_matrix(at).starts, block.data.ravel())
        counts = Rows.of_sums(
            Ragged.of_matrix(counted.reshape(len(nodes), len(counted) // len(nodes)))
        )
        form.hold(Op.EQ, counts - Rows.of_refs(results[nodes]))
    return results


def _are_first(form: FormBuilder, operands: Rows, starts: Ints, excepted: Ints) -> Ints:
    """Whether each operand is the first in its list to take its value, which is not excepted."""
    earlier, later = pairs_within(starts)
    repeats = form.comparison(Op.EQ, operands.take(earlier.items) - operands.take(later))
    reasons = Ragged.grouped(repeats, later, len(operands))
    for literals in form.equals(operands, excepted).T:
        reasons = reasons.prefixed(literals)
    return form.any_of(reasons) ^ 1


def _random_case(draw: Draw) -> Case:
    operands, spread = draw.integers(0, 3), draw.random.choice([1, 40])
    excepted = draw.random.choice([None, None, *(spread * each for each in draw.near(operands))])
    count = partial(n_values, except_value=excepted)
    return (
        lambda values: count([spread * each for each in values]),
        lambda values: len({spread * each for each in values} - {excepted}),
        operands,
    )


Operation(
    name=NAME,
    is_valid=lambda block, boolean: block.data.size <= 1,
    evaluate=by_column(_count, np.int64),
    bounds=_bounds,
    define=_define,
    keys=unordered_keys,
    show=show_with_exception,
    random_case=_random_case,
).register()
