"""What makes a block well formed. Evaluation and lowering rely on this, and files must earn it."""

from collections.abc import Callable, Sequence

import numpy as np

from ferz.core.declarations import Declaration
from ferz.core.operations import Block
from ferz.core.ragged import Ints, Mask, sizes_of
from ferz.core.rows import Rows


def has_rows(count: int) -> Callable[[Block, Mask], bool]:
    """The `is_valid` of an operation that takes so many rows, of any kind."""
    return lambda block, boolean: bool((block.sizes == count).all())


def has_two_halves(block: Block, boolean: Mask) -> bool:
    """The `is_valid` of an operation on two lists of one length."""
    return not (block.sizes % 2).any()


def are_literal_sums(rows: Rows, boolean: Mask, terms: int | None = None) -> bool:
    """Whether each row is a plain sum of literals, and of that many."""
    plain = (rows.coefs == 1).all() and not rows.constants.any() and boolean[rows.refs >> 1].all()
    return bool(plain and (terms is None or (rows.sizes == terms).all()))


def are_starts(starts: Ints, total: int) -> bool:
    ends = len(starts) > 0 and starts[0] == 0 and starts[-1] == total
    return bool(ends and (sizes_of(starts) >= 0).all())


class Validator:
    """Admits blocks in order, each of which may read the atoms before it."""

    def __init__(self, declarations: Sequence[Declaration], nodes: int) -> None:
        self.atoms = 1 + sum(each.size for each in declarations)
        self._boolean = np.ones(self.atoms + nodes, bool)
        for each in declarations:
            self._boolean[each.first : each.first + each.size] = each.boolean

    def are_literals(self, refs: Ints) -> bool:
        return bool((refs < 2 * self.atoms).all() and self._boolean[refs >> 1].all())

    def are_rows(self, rows: Rows) -> bool:
        return (
            len(rows.starts) == len(rows) + 1
            and len(rows.refs) == len(rows.coefs)
            and are_starts(rows.starts, len(rows.refs))
            and bool((rows.refs < 2 * self.atoms).all())
            and self.are_literals(rows.refs[rows.refs & 1 == 1])
        )

    def admit(self, block: Block) -> bool:
        if not (
            len(block)
            and self.are_rows(block.rows)
            and are_starts(block.starts, len(block.rows))
            and (block.spellings is None or len(block.spellings) == len(block))
            and block.operation.is_valid(block, self._boolean)
        ):
            return False
        self._boolean[block.atoms] = not block.operation.bounds
        self.atoms += len(block)
        return True
