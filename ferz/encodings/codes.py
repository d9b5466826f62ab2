"""Integer encodings that are stated as a code: for each value, the literals that spell it.

A code is written once for each number of values, on variables counted from 1. Each integer then
gets a block of variables of that size, and the code's literals are `placed` there.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from ferz.core.errors import InputError, VerificationError
from ferz.core.limits import PIECE, check_size
from ferz.core.ragged import Ints, Mask, alike, ints
from ferz.encodings.registry import BUILT_IN, Encoding, author_of
from ferz.encodings.sink import NO, YES, Sink, check_literals


class Digit(NamedTuple):
    """One place of a number in some radix. An integer encoding may return a list, lowest first.

    `spellings` has, for each value from 0, literals that are all true just when the digit has that
    value. `at_least` may have those for its being at least 1, 2, and so on. Sums then read these.

    >>> @ferz.encoding("integer", "bits")
    ... def bits(sink, size):
    ...     own = sink.fresh((size - 1).bit_length())
    ...     return [ferz.encodings.Digit([[-bit], [bit]], at_least=[bit]) for bit in own]
    ...
    >>> m = ferz.Model()
    >>> m.add(m.int_var("x", 0, 5, shape=2).sum() == 7)
    >>> ferz.count(m, encodings={"integer": "bits"}).count
    4
    """

    spellings: Sequence[Sequence[int]] | Ints
    at_least: Sequence[int] | Ints = ()


class Place(NamedTuple):
    """A digit with its weight. Short spellings are filled up with YES."""

    weight: int
    spellings: Ints
    at_least: Ints

    def reflected(self) -> "Place":
        """Counting down from its top."""
        return Place(self.weight, self.spellings[::-1], -self.at_least[::-1])


def placed(literals: Ints, first: Ints | int) -> Ints:
    """A code's literals in the block that begins at `first`. The two broadcast."""
    variables = np.abs(literals)
    return np.where(variables == YES, literals, np.sign(literals) * (variables - 1 + first))


@dataclass(frozen=True, slots=True, eq=False)
class Code:
    name: str
    span: int
    size: int
    places: list[Place]
    clauses: list[Ints]

    def spelling(self, firsts: Ints, steps: Ints) -> Ints:
        """Along a new last axis. A value out of range is spelled with NO."""
        digits = [
            each.spellings[steps // each.weight % len(each.spellings)] for each in self.places
        ]
        inside = np.where((steps >= 0) & (steps <= self.span), YES, NO)[..., None]
        literals = placed(np.concatenate(digits or [inside], axis=-1), firsts[..., None])
        return np.where(inside == YES, literals, NO)

    def bounded(self, sign: int, bound: int) -> Iterator[Ints]:
        """Matrices of clauses that say `sign * value <= bound`, which some value meets."""
        if sign > 0:
            return _at_most(self.places, bound)
        top = sum(each.weight * (len(each.spellings) - 1) for each in self.places)
        return _at_most([each.reflected() for each in self.places], top + bound)

    def values(self, firsts: Ints, truth: Mask) -> Ints:
        """For each block and case, where `truth[v]` is CNF variable `v`, one column a case."""
        values = np.zeros((len(firsts), truth.shape[1]), np.int64)
        for weight, spellings, _ in self.places:
            step = 1 + 16 * PIECE // (spellings.size * truth.shape[1] + 1)
            for first in range(0, len(firsts), step):
                literals = placed(spellings, firsts[first : first + step, None, None])[..., None]
                constant = np.abs(literals) == YES
                true = truth[np.where(constant, 0, np.abs(literals))[..., 0]] | constant
                spelled = (true ^ (literals < 0)).all(axis=2)
                if (spelled.sum(axis=1) != 1).any():
                    raise VerificationError(
                        f"the integer encoding {self.name!r} lets a variable with "
                        f"{self.span + 1:,} values spell none of them, or several"
                    )
                values[first : first + step] += weight * spelled.argmax(axis=1)
        return values


def _at_most(places: list[Place], bound: int) -> Iterator[Ints]:
    """No digit is above the bound's while the higher ones have reached theirs."""
    reached = ints([])
    for weight, spellings, at_least in reversed(places):
        digit, bound = divmod(bound, weight)
        if digit >= len(spellings):
            return
        above = at_least[digit : digit + 1, None] if len(at_least) else spellings[digit + 1 :]
        yield -np.hstack([np.tile(reached, (len(above), 1)), above])
        if digit:
            reached = np.append(reached, at_least[digit - 1] if len(at_least) else spellings[digit])


def _written(encoding: Encoding, span: int, outer: Sink) -> Code:
    if span < 2:
        single = Place(1, ints([[-1], [1]]), ints([1]))
        return Code(encoding.name, span, span, [single] * span, [])
    way_out = f'choose an integer encoding other than {encoding.name!r}, such as "log"'
    check_size(span + 1, encoding.max_values, "values of one integer", way_out)
    sink = Sink(deadline=outer.deadline, recipe=outer.recipe)
    made = encoding.write(sink, span + 1)
    if (encoding.origin or encoding) not in BUILT_IN:
        sink.author = author_of(encoding.family, encoding.name)
    try:
        places = _places(made, span, sink)
    except InputError:
        raise
    except (TypeError, ValueError, IndexError):
        raise InputError(
            f"for {span + 1:,} values, the integer encoding {encoding.name!r} must return a list "
            "of its own literals for each value, or digits whose radices multiply to enough"
        ) from None
    for clauses in _at_most(places, span):
        sink.matrix(clauses)
    return Code(encoding.name, span, sink.variables, places, sink.clauses())


def _places(made: Sequence[Digit] | Sequence[Sequence[int]], span: int, sink: Sink) -> list[Place]:
    places, weight = [], 1
    digits = [each for each in made if isinstance(each, Digit)] or [Digit(made)]  # type: ignore[arg-type]
    for spellings, at_least in digits:
        matrix = np.full((len(spellings), max(map(len, spellings))), YES)
        if sink.author:
            check_literals(sink, chain(*spellings, at_least), nested=False)
        for row, literals in zip(matrix, spellings, strict=True):
            row[: len(literals)] = literals
        if len(matrix) < 2 or len(at_least) not in (0, len(matrix) - 1):
            raise ValueError
        places.append(Place(weight, matrix, ints(at_least)))
        weight *= len(matrix)
    if weight <= span or places[-1].weight >= 2**63:
        raise ValueError
    return places


class Codes:
    """The blocks of the variables that have one, by encoding."""

    def __init__(self, sink: Sink, spans: Ints, singles: Ints) -> None:
        """A variable with two values has its literal in `singles`, by the time it is asked for."""
        self._sink, self._spans, self._singles = sink, spans, singles
        self._codes: dict[tuple[Encoding, int], Code] = {}
        # The first variable of each block, or 0.
        self.firsts: dict[Encoding, Ints] = {}

    def code(self, kind: Encoding, span: int) -> Code:
        if (kind, span) not in self._codes:
            self._codes[kind, span] = _written(kind, span, self._sink)
        return self._codes[kind, span]

    def by_code(self, kind: Encoding, variables: Ints) -> Iterator[tuple[Code, Ints]]:
        """Each code of some variables, with their positions."""
        for same in alike(self._spans[variables]):
            yield self.code(kind, int(self._spans[variables[same[0]]])), same

    def view(self, kind: Encoding, variables: Ints) -> tuple[Ints, Ints]:
        """The first literal and the size of each variable's block, which is made if need be."""
        if kind not in self.firsts:
            self.firsts[kind] = np.zeros(len(self._spans), np.int64)
        firsts, sink, flat = self.firsts[kind], self._sink, variables.ravel()
        sizes = np.zeros(len(flat), np.int64)
        for code, same in self.by_code(kind, flat):
            sizes[same] = code.size
            if code.span > 1 and len(new := np.unique(flat[same][firsts[flat[same]] == 0])):
                sink.expect(float(len(new)) * sum(each.size for each in code.clauses))
                firsts[new] = sink.fresh(len(new) * code.size)[:: code.size]
                for matrix in code.clauses:
                    copies = placed(matrix, firsts[new, None, None])
                    sink.matrix(copies.reshape(len(new) * len(matrix), matrix.shape[1]))
        firsts = np.where(self._spans[variables] > 1, firsts[variables], self._singles[variables])
        return firsts, sizes.reshape(variables.shape)

    def spelling(self, kind: Encoding, variables: Ints, steps: Ints) -> Ints:
        """As `Integers.spelling`."""
        firsts, variables, steps = np.broadcast_arrays(
            self.view(kind, variables)[0], variables, steps
        )
        parts = [
            (same, code.spelling(firsts.ravel()[same], steps.ravel()[same]))
            for code, same in self.by_code(kind, variables.ravel())
        ]
        literals = np.full((max([1, *(each.shape[1] for _, each in parts)]), steps.size), YES)
        for same, each in parts:
            literals[: each.shape[1], same] = each.T
        return literals.reshape(len(literals), *steps.shape)
