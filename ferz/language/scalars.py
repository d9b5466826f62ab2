"""Single expressions, kept cheap because people build them in loops.

Sums and chains of `&` or `|` grow in place: an expression owns the first `length` entries of a
list that it may share with longer ones. So Python's `sum` takes linear time, and nothing recurses.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ferz.core.limits import MAX_MAGNITUDE, overflow
from ferz.core.operations import OPERATIONS, Op
from ferz.core.ragged import ints
from ferz.core.rows import FALSE, TRUE, Rows
from ferz.core.spelling import EQUAL, LEFT_LAST, MOST_CONSTANT, TERM, UNEQUAL, UNIT
from ferz.language.expression import Condition, Expression, common, shared_tape
from ferz.language.tape import Tape, notation_of, write_node, write_wide_node

# These two shape the statement, and so checkpoints depend on them.
# Lists shorter than this are copied, so that a variable never keeps a long sum alive.
SHARED_FROM = 16
# Like terms are merged when two lists this long meet, or a recurrence would double them each time.
MERGED_FROM = 1024
WHOLE = (int, np.integer, np.bool_)


def _extended(entries: list[int], length: int, more: list[int]) -> list[int]:
    """A list that starts with `entries[:length] + more`. Another thread may add to it."""
    if length >= SHARED_FROM and length == len(entries):
        entries += more
        if len(entries) == length + len(more):
            return entries
    return entries[:length] + more


def _merged(terms: list[int]) -> list[int]:
    coefs = dict.fromkeys(terms[::2], 0)
    for ref, coef in zip(terms[::2], terms[1::2], strict=True):
        coefs[ref] += coef
    return [number for ref, coef in coefs.items() for number in (ref, _checked(coef))]


def _checked(number: int) -> int:
    if not -MAX_MAGNITUDE < number < MAX_MAGNITUDE:
        raise overflow("a constant or coefficient")
    return number


class Int(Expression):
    """A linear expression. `terms` alternates references and coefficients."""

    __slots__ = ("constant", "length", "terms")

    def __init__(
        self, tape: Tape | None, depth: int, terms: list[int], constant: int, length: int = 0
    ) -> None:
        """The `length` must be given if the list is shared."""
        self.tape = tape
        self.depth = depth
        self.terms = terms
        self.length = length or len(terms)
        self.constant = constant

    def rows(self) -> Rows:
        terms = ints(self.terms[: self.length])
        return Rows(ints([0, self.length // 2]), terms[::2], terms[1::2], ints([self.constant]))

    def __repr__(self) -> str:
        rows = self.rows()
        return str(notation_of(self.tape).row(rows))

    def __add__(self, other: Any) -> Any:
        if isinstance(other, Int):
            if other.length > self.length + SHARED_FROM:
                self, other = other, self
            tape = self.tape if self.tape is other.tape else shared_tape(self, other)
            terms = _extended(self.terms, self.length, other.terms[: other.length])
            length = self.length + other.length
            if other.length > MERGED_FROM and 2 * other.length > self.length:
                length = len(terms := _merged(terms[:length]))
            constant = self.constant + other.constant
            depth = self.depth if self.depth > other.depth else other.depth
            return Int(tape, depth, terms, constant and _checked(constant), length)
        if isinstance(other, WHOLE):
            terms, constant = _extended(self.terms, self.length, []), self.constant + int(other)
            return Int(self.tape, self.depth, terms, _checked(constant), self.length)
        return Expression._promote(self) + other

    __radd__ = __add__

    def __neg__(self) -> "Int":
        terms = self.terms[: self.length]
        for at in range(1, self.length, 2):
            terms[at] = -terms[at]
        return Int(self.tape, self.depth, terms, -self.constant)

    def __sub__(self, other: Any) -> Any:
        if isinstance(other, Int):
            return self + -other
        return self + -int(other) if isinstance(other, WHOLE) else Expression._promote(self) - other

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, WHOLE):
            factor, terms = int(other), self.terms[: self.length]
            for at in range(1, self.length, 2):
                terms[at] = _checked(terms[at] * factor)
            return Int(self.tape, self.depth, terms, _checked(self.constant * factor))
        if isinstance(other, Int) and self.tape and other.tape:
            return single_node(Op.MUL, [self, other])
        return Expression._promote(self) * other

    __rmul__ = __mul__

    def apply(self, op: Op, *operands: Any) -> Any:
        node = single_node(op, operands)
        return Expression._promote(self).apply(op, *operands) if node is None else node

    def against_zero(self, op: Op, left: Any, form: int) -> Any:
        """This is the difference of two sides, of which `left` was typed first."""
        tape, depth = self.tape, self.depth + 1
        if tape is None or not isinstance(left, Int):
            return Expression._promote(self).against_zero(op, left, form)
        spelling = form + left.length * (TERM // 2)
        if self.length > 2 * left.length + SHARED_FROM:
            spelling += LEFT_LAST
        if left.constant and abs(left.constant) < MOST_CONSTANT:
            spelling += left.constant * UNIT
        literal = write_node(tape, depth, op, self.terms[: self.length], self.constant, spelling)
        return Bool(tape, depth, literal)


class Bool(Int, Condition):
    """A literal."""

    __slots__ = ()

    def __init__(self, tape: Tape | None, depth: int, literal: int) -> None:
        self.tape = tape
        self.depth = depth
        self.terms = [literal, 1]
        self.length = 2
        self.constant = 0

    @property
    def literal(self) -> int:
        return self.terms[0]

    def __repr__(self) -> str:
        literal = self.literal
        return str(notation_of(self.tape).ref(literal))

    __hash__ = Expression.__hash__

    def __invert__(self) -> "Bool":
        return Bool(self.tape, self.depth, self.terms[0] ^ 1)

    def _inputs(self, op: Op) -> tuple[list[int], int, int]:
        """What this adds to a chain of `op`: a list of terms, its length, and the chain's depth."""
        return self.terms, 2, self.depth + 1

    def gate(self, op: Op, other: Any, spelling: int = 0) -> Any:
        if not isinstance(other, Bool) or not (tape := shared_tape(self, other)):
            return Expression._promote(self).gate(op, other, spelling)
        if op is Op.XOR:
            depth = max(self.depth, other.depth) + 1
            terms = [self.literal, 1, other.literal, 1]
            return Bool(tape, depth, write_node(tape, depth, op, terms, 0, spelling))
        ours, theirs = self._inputs(op), other._inputs(op)
        if theirs[1] > ours[1] + SHARED_FROM:
            ours, theirs = theirs, ours
        inputs = _extended(ours[0], ours[1], theirs[0][: theirs[1]])
        return Chain(tape, max(ours[2], theirs[2]), op, inputs, ours[1] + theirs[1], spelling)

    def __eq__(self, other: Any) -> Any:
        return (
            ~self.gate(Op.XOR, other, EQUAL) if isinstance(other, Bool) else super().__eq__(other)
        )

    def __ne__(self, other: Any) -> Any:
        return (
            self.gate(Op.XOR, other, UNEQUAL) if isinstance(other, Bool) else super().__ne__(other)
        )


class Chain(Bool):
    """A run of `&`, or of `|`. It becomes one node when something first reads its `terms`."""

    __slots__ = ("inputs", "op", "spelling", "used")

    tape: Tape

    def __init__(
        self, tape: Tape, depth: int, op: Op, inputs: list[int], used: int, spelling: int = 0
    ) -> None:
        self.tape = tape
        self.depth = depth
        self.length = 2
        self.constant = 0
        self.op = op
        self.inputs = inputs
        self.used = used
        self.spelling = spelling

    def __getattr__(self, name: str) -> list[int]:
        if name != "terms":
            raise AttributeError(f"a Boolean expression has no attribute {name!r}")
        inputs = self.inputs[: self.used]
        self.terms = [write_node(self.tape, self.depth, self.op, inputs, 0, self.spelling), 1]
        return self.terms

    def __reduce__(self) -> tuple[Any, ...]:
        # The default would read `terms`, and so write to a tape that may be pickled already.
        inputs = self.inputs[: self.used]
        return Chain, (self.tape, self.depth, self.op, inputs, self.used, self.spelling)

    def _inputs(self, op: Op) -> tuple[list[int], int, int]:
        return (self.inputs, self.used, self.depth) if op is self.op else super()._inputs(op)


def single_node(op: str, operands: Sequence[Any]) -> Any:
    """The node of an operation, or None unless the operands are scalars and not all constants."""
    scalars = [constant(each) if isinstance(each, WHOLE) else each for each in operands]
    if not all(isinstance(each, Int) for each in scalars):
        return None
    tape, depth = common(scalars)
    if tape is None:
        return None
    rows = [(each.terms[: each.length], each.constant) for each in scalars]
    ref = write_wide_node(tape, depth + 1, op, rows)
    return (
        Int(tape, depth + 1, [ref, 1], 0) if OPERATIONS[op].bounds else Bool(tape, depth + 1, ref)
    )


def total(scalars: list[Int]) -> Int:
    tape, depth = common(scalars)
    terms = [number for each in scalars for number in each.terms[: each.length]]
    return Int(tape, depth, terms, _checked(sum(each.constant for each in scalars)))


def constant(value: Any) -> Int:
    """A Python or numpy scalar as an expression that belongs to no model."""
    if isinstance(value, bool | np.bool_):
        return Bool(None, 0, TRUE if value else FALSE)
    return Int(None, 0, [], _checked(int(value)))
