"""The values of rows and nodes, with a column for each solution.

A node with no value (a zero divisor, an index out of range) is given a stand-in within its bounds,
and is marked apart. That mark spreads through arithmetic, and makes the first Boolean node that it
reaches false.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ferz.core.operations import Block, Op
from ferz.core.ragged import Ints, Mask, by_size, fold, totals
from ferz.core.rows import Rows


def by_column(
    holds: Callable[[Block, Ints], Ints], dtype: type = bool
) -> Callable[[Block, Ints], Ints]:
    """A constraint's `evaluate`, from a test of a matrix with one node's operands a column."""

    def evaluate(block: Block, values: Ints) -> Ints:
        results: Ints = np.empty((len(block), values.shape[1]), dtype)
        for nodes, positions in by_size(block.starts):
            columns = values[positions.T].reshape(positions.shape[1], len(nodes) * values.shape[1])
            results[nodes] = holds(block, columns).reshape(len(nodes), values.shape[1])
        return results

    return evaluate


def undefined_rows(rows: Rows, atoms: Mask) -> Mask:
    return fold(np.logical_or, atoms[rows.refs >> 1], rows.starts)


def undefined_nodes(block: Block, values: Ints, rows: Mask) -> Mask:
    """Where each node has no value, or is false for that reason, given the same of its rows."""
    if block.op == Op.IF:
        return np.where(values[::3], rows[1::3], rows[2::3])
    nodes = fold(np.logical_or, rows, block.starts)
    if block.operation.undefined:
        nodes |= block.operation.undefined(block, values)
    return nodes


def row_values(rows: Rows, atoms: Ints) -> Ints:
    """The value of each row. The sums are made in the type of `atoms`, which must hold them."""
    return Sums(rows, atoms.dtype).of(atoms)


class Sums:
    """Rows made ready for `row_values`, which pays if that is wanted again and again."""

    def __init__(self, rows: Rows, dtype: np.dtype[Any]) -> None:
        def column(values: Ints, idle: int) -> Ints | None:
            return values.astype(dtype)[:, None] if (values != idle).any() else None

        self._atoms, self._starts = rows.refs >> 1, None if (rows.sizes == 1).all() else rows.starts
        self._negated, self._coefs = column(rows.refs & 1, 0), column(rows.coefs, 1)
        self._constants = column(rows.constants, 0)

    def of(self, atoms: Ints) -> Ints:
        terms = atoms.take(self._atoms, axis=0)
        if self._negated is not None:
            terms ^= self._negated
        if self._coefs is not None:
            terms *= self._coefs
        sums: Ints = terms if self._starts is None else totals(terms, self._starts)
        if self._constants is not None:
            sums += self._constants
        return sums
