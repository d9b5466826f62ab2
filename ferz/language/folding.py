"""Constant folding: what depends on no variable is worked out at once, and never reaches a tape."""

import numpy as np

from ferz.core.errors import InputError
from ferz.core.evaluate import row_values, undefined_nodes
from ferz.core.operations import Block
from ferz.core.ragged import Ints
from ferz.core.rows import Rows, in_range


def constant_rows(rows: Rows) -> Ints:
    """The values of rows that depend on no variable."""
    one = np.ones(1, np.int64)
    in_range(rows.magnitudes(one, one), "a constant")
    return row_values(rows, one[:, None])[:, 0]


def constant_nodes(block: Block) -> Ints:
    """The values of nodes that depend on no variable."""
    values = constant_rows(block.rows)[:, None]
    if block.operation.bounds:
        block.operation.bounds(block, values[:, 0], values[:, 0])
    if undefined_nodes(block, values, np.zeros(values.shape, bool)).any():
        raise InputError(
            "a constant is divided by zero, raised to a negative power, or an index out of range"
        )
    return block.operation.evaluate(block, values)[:, 0]
