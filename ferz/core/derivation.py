"""A derivation: an argument in exact integers that there is no solution, or no better one.

Its facts are rows that are at most zero, or zero. They are numbered in this order: the tied linear
facts of the statement, that the cost is less than that of `best`, and one for each lemma. Every
column is a whole number within bounds, which only ever narrow:

1. In each of `rounds` rounds, every fact forces bounds on its columns.
2. Case 0 then goes through its sums. Each forces bounds in the same way, or cannot be at most zero
   within them. That is a contradiction, and ends the case. If a sum can only just be zero, each
   inequality in it is an equation from there on.
3. A case with no contradiction splits into two later cases, which start from its bounds.
"""

from msgspec import Struct

from ferz.core.ragged import Ints


class Sum(Struct, frozen=True, array_like=True, omit_defaults=True):
    """Some facts, each times a weight. Only an equation's may be negative.

    With a modulus, all are equations and the sum is a contradiction: each column that is not yet
    fixed has a multiple of it as its coefficient, and the rest add up to no multiple.
    """

    facts: Ints
    weights: Ints
    modulus: int = 0


class Rounded(Struct, frozen=True, tag="rounded", forbid_unknown_fields=True):
    """A sum of earlier facts, divided, with its coefficients rounded down and its constant up.

    Columns are measured up from their stated lower bounds.
    """

    total: Sum
    divisor: int


class Subtour(Struct, frozen=True, tag="subtour", forbid_unknown_fields=True, omit_defaults=True):
    """The required cycle on this atom does not close within these nodes.

    If it may leave nodes out, that holds where it visits the first of them, and one `outside`.
    """

    atom: int
    nodes: Ints
    outside: int | None = None


class Total(Struct, frozen=True, tag="total", forbid_unknown_fields=True):
    """A new column, to split on, is the sum of these distinct ones."""

    columns: Ints


Lemma = Rounded | Subtour | Total


class Split(Struct, frozen=True, array_like=True):
    """The column is at most the value in case `low`, and more in case `low + 1`."""

    column: int
    value: int
    low: int


class Case(Struct, array_like=True):
    sums: list[Sum]
    split: Split | None = None


class Derivation(Struct, frozen=True, forbid_unknown_fields=True, eq=False):
    best: Ints | None
    lemmas: list[Lemma]
    rounds: int
    cases: list[Case]
