"""A statement as equations modulo 2, if it is nothing else.

A *form* is a sum modulo 2, held in a Python integer: bit 0 is the constant, and each other bit a
variable. An equation is a form that must be 0.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise, product

import numpy as np

from ferz.core.deadline import Deadline
from ferz.core.operations import Block, Op
from ferz.core.ragged import Ints
from ferz.core.rows import Rows
from ferz.core.statement import Statement

COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    Op.LE: operator.le,
    Op.EQ: operator.eq,
    Op.NE: operator.ne,
}
# In bits, for the forms of all atoms.
MAX_SIZE = 1 << 33

# An atom that is no function of this kind has None.
Form = int | None


@dataclass(frozen=True, slots=True, eq=False)
class Rank:
    """Sums of equations with distinct highest bits, from which every equation follows.

    Each is a set of equations, as the bits of a number. One that comes to `1 == 0` is enough.
    """

    sums: list[int]


@dataclass(frozen=True, slots=True, eq=False)
class Equations:
    forms: list[int]
    # The literal that each one requires.
    literals: Ints
    # The column of each bit from 1 on. The first `counted` of them tell solutions apart.
    columns: Ints
    counted: int


def may_be_parity(statement: Statement) -> bool:
    used = {block.op for block in statement.blocks}
    others = used - {Op.XOR, Op.PARITY, Op.MOD}
    small = len(statement.lo) * statement.declared <= MAX_SIZE
    return small and others < used and others <= {Op.AND, Op.OR, *COMPARISONS}


def equations_of(statement: Statement, over: Ints, deadline: Deadline) -> Equations | None:
    lo, hi = statement.lo[1 : statement.declared + 1], statement.hi[1 : statement.declared + 1]
    binary = (lo == 0) & (hi == 1)
    if not may_be_parity(statement) or not (binary | (lo == hi))[over].all():
        return None
    counted = np.isin(np.arange(len(lo)), over)
    columns = np.append((binary & counted).nonzero()[0], (binary & ~counted).nonzero()[0])
    forms: list[Form] = [1, *[None] * (len(statement.lo) - 1)]
    for bit, column in enumerate(columns.tolist(), 1):
        forms[column + 1] = 1 << bit
    forced = statement.forced()
    for block in statement.blocks:
        deadline.check()
        for atom, form in zip(block.atoms.tolist(), _forms_of(block, forms), strict=True):
            forms[atom] = form
        if block.op in (Op.AND, Op.OR):
            # Such a gate says no more than that its inputs are forced too.
            forced[2 * block.atoms + (block.op == Op.OR)] = False
    literals = forced.nonzero()[0]
    values = [_value(literal, forms) for literal in literals.tolist()]
    equations = [each ^ 1 for each in values if each is not None]
    if len(equations) < len(values):
        return None
    return Equations(equations, literals, columns, int((binary & counted).sum()))


def _value(ref: int, forms: list[Form]) -> Form:
    form = forms[ref >> 1]
    return None if form is None else form ^ ref & 1


def _terms(rows: Rows, forms: list[Form]) -> list[tuple[list[Form], list[int], int]]:
    """For each row: the forms of its terms, their coefficients, and its constant."""
    values, coefs = [_value(ref, forms) for ref in rows.refs.tolist()], rows.coefs.tolist()
    spans = zip(pairwise(rows.starts.tolist()), rows.constants.tolist(), strict=True)
    return [(values[first:last], coefs[first:last], constant) for (first, last), constant in spans]


def _forms_of(block: Block, forms: list[Form]) -> list[Form]:
    rows = _terms(block.rows, forms)
    if block.op in (Op.XOR, Op.PARITY):
        return [_parity(*row) for row in rows]
    if block.op == Op.MOD:
        pairs = zip(rows[::2], rows[1::2], strict=True)
        return [_parity(*row) if divisor == ([], [], 2) else None for row, divisor in pairs]
    if block.op in COMPARISONS:
        return [_compared(COMPARISONS[block.op], *row) for row in rows]
    return [None] * len(block)


def _parity(values: list[Form], coefs: list[int], constant: int) -> Form:
    if None in values:
        return None
    odd = (value for value, coef in zip(values, coefs, strict=True) if value and coef % 2)
    return reduce(operator.xor, odd, constant % 2)


def _compared(
    holds: Callable[[int, int], bool], values: list[Form], coefs: list[int], constant: int
) -> Form:
    """Where a comparison of up to three terms has the truth table of a sum modulo 2, that sum."""
    if len(values) > 3:
        return None

    def truth(bits: tuple[int, ...]) -> int:
        return int(holds(constant + sum(map(operator.mul, coefs, bits)), 0))

    cases = [*product((0, 1), repeat=len(values))]
    base = truth(cases[0])
    slopes = [truth(cases[1 << at]) ^ base for at in reversed(range(len(values)))]
    fits = all(truth(bits) == (base + sum(map(operator.mul, slopes, bits))) % 2 for bits in cases)
    return _parity(values, slopes, base) if fits else None
