"""How a node was typed, where that can be done in several ways: one number, or 0 if not known.

Only printing reads it. The text is worked out from the node's rows, so that any number gives one
that means the same.

A comparison's number holds its form in the low 3 bits, then whether the terms of its left side come
last in the row, then how many those are, and from bit 32 on that side's constant.
"""

from typing import NamedTuple

# Of a comparison. An equation or an inequation is PLAIN, or else COUNTING like `at_most_one`.
PLAIN, LESS, AT_LEAST, GREATER, COUNTING = range(1, 6)
# Of an `or`, and of an `xor` between Booleans.
IMPLIES, UNEQUAL, EQUAL = 1, 1, 2

LEFT_LAST, TERM, UNIT = 1 << 3, 1 << 4, 1 << 32
# A larger constant is printed on the right.
MOST_CONSTANT = 1 << 27


class Sides(NamedTuple):
    form: int
    left_last: bool
    left_terms: int
    left_constant: int

    @staticmethod
    def of(spelling: int) -> "Sides":
        constant, rest = divmod(spelling, UNIT)
        return Sides(rest % LEFT_LAST, bool(rest & LEFT_LAST), rest // TERM, constant)
