"""Encodings of "these terms add up to at most k".

Saved proofs hold their formula as text, so even the order of these clauses must not change.
"""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from ferz.core.ragged import Ints, Ragged, ints, ranges, starts_of
from ferz.encodings.registry import Propagation, encoding
from ferz.encodings.sink import NO, YES, Sink

# A totalizer's rising values, from zero, each with a literal that its being reached makes true.
Node = tuple[Ints, Ints]


class Term(NamedTuple):
    """A number in unary: zero, or the greatest of the rising `values` whose literal is true.

    Each literal implies the ones before it.
    """

    values: Sequence[int]
    literals: Sequence[int]


class Group(Term):
    """Zero, or the value whose literal is true. Other clauses see to it that at most one is.

    The values are positive and in order, and may repeat. Only an encoding with `groups` gets these,
    among its plain terms.

    >>> group = ferz.encodings.Group(values=[2, 2, 5], literals=[7, 8, 9])
    >>> [literal for value, literal in zip(group.values, group.literals) if value > 4]
    [9]
    """


def flattened(terms: list[Term]) -> tuple[Ragged, Ints]:
    """The values of each term, and all their literals."""
    values, literals = [term.values for term in terms], [term.literals for term in terms]
    flat = (np.fromiter(chain.from_iterable(each), np.int64) for each in (values, literals))
    return Ragged(next(flat), starts_of(ints(list(map(len, values))))), next(flat)


def ranked(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys, rising, and where each key stands among them. None is negative."""
    if not len(keys) or (greatest := keys.max()) > 8 * len(keys) + 1000:
        return np.unique(keys, return_inverse=True)
    # A table is quicker than sorting.
    places, present = ints(keys), np.zeros(greatest + 1, bool)
    present[places] = True
    return present.nonzero()[0].astype(keys.dtype), (present.cumsum() - 1)[places]


def joined(sink: Sink, halves: tuple[Node, Node], safe: int, bound: int) -> Node:
    """Forbid that two nodes pass the bound. Their sum keeps only the values above `safe`."""
    (left, if_left), (right, if_right) = halves
    too_much = right.searchsorted(bound - left, "right")
    if (reachable := too_much < len(right)).any():
        sink.add(-if_left[reachable], -if_right[too_much[reachable]])
    least = right.searchsorted(max(safe, 0) - left, "right")
    counts = (too_much - least).clip(min=0)
    sink.expect(3 * counts.sum(dtype=float))
    j = ranges(least, counts).items
    values, position = ranked(left.repeat(counts) + right[j])
    reached = sink.fresh(len(values)).astype(np.int32)
    sink.define((-if_left).repeat(counts), (-if_right)[j], reached[position])
    sink.define(-reached[1:], reached[:-1])
    return node_of(values, reached)


def node_of(values: Ints, literals: Ints) -> Node:
    return np.concatenate([[0], values]), np.concatenate([[YES], literals], dtype=np.int32)


@encoding(
    "linear",
    "generalized-totalizer",
    source="Joshi, Martins and Manquinho, CP 2015",
    propagation=Propagation.FULL,
)
def generalized_totalizer(sink: Sink, terms: list[Term], bound: int) -> None:
    """A balanced tree of unary sums.

    A node keeps only the values that matter: those at most `bound`, and too large to be safe
    whatever the terms outside the node come to. So the root keeps none.
    """
    before = [0, *accumulate(term.values[-1] for term in terms)]
    exact = np.int64 if before[-1] < 2**62 else object

    def node(first: int, last: int) -> Node:
        safe = bound - before[-1] + before[last] - before[first]
        if last - first > 1:
            middle = (first + last) // 2
            return joined(sink, (node(first, middle), node(middle, last)), safe, bound)
        values, literals = np.array(terms[first].values, exact), np.array(terms[first].literals)
        if values[-1] > bound:
            sink.add(-literals[values > bound][:1])
        kept = (values > safe) & (values <= bound)
        return node_of(values[kept], literals[kept])

    node(0, len(terms))


def totalizer_size(tops: Sequence[int], spans: Sequence[int], bound: int) -> int:
    """About how many clauses `generalized_totalizer` writes, if its tree pairs off neighbours.

    Each term has a greatest value in `tops`, and a number of values above 0 in `spans`.
    """
    window = min(bound, sum(tops) - bound) + 1
    # Floats are exact as far as any budget goes, and beyond it they do not wrap.
    sizes, most = np.minimum(np.fromiter(spans, float), float(window)) + 1, np.fromiter(tops, float)
    clauses = float(sum(spans))
    while len(sizes) > 2:
        even = len(sizes) // 2 * 2
        pairs, both = sizes[:even:2] * sizes[1:even:2], most[:even:2] + most[1:even:2]
        clauses += pairs.sum()
        merged = np.minimum(np.minimum(pairs, both + 1), window + 1.0)
        sizes, most = np.concatenate([merged, sizes[even:]]), np.concatenate([both, most[even:]])
    return int(clauses)


def _spells(sink: Sink, terms: list[Term], bound: int) -> None:
    for place, bit in enumerate(_binary_sum(sink, terms)):
        sink.add(bit if bound >> place & 1 else -bit)


@encoding("linear", "adder", source="Warners, IPL 1998", reads_bits=True, write_equation=_spells)
def adder(sink: Sink, terms: list[Term], bound: int) -> None:
    """Add the weights in binary with full adders, and compare the total with the bound."""
    for clause in at_most_in_binary(_binary_sum(sink, terms), bound):
        sink.add(*clause)


def _binary_sum(sink: Sink, terms: list[Term]) -> list[int]:
    """The bits of the sum, lowest first. Each column is added up three bits at a time."""
    values, literals = flattened(terms)
    steps = np.diff(values.items, prepend=0)
    steps[values.starts[:-1]] = values.items[values.starts[:-1]]
    total: list[int] = []
    carries: list[Ints] = []
    for place in range(sum(term.values[-1] for term in terms).bit_length()):
        column = literals[steps >> min(place, 63) & 1 == 1]
        bits = np.concatenate([column, *carries], dtype=np.int32)
        carries.clear()
        while len(bits) > 1:
            adders = max(1, len(bits) // 3)
            odd, most = sink.fresh(2 * adders).astype(np.int32).reshape(2, -1)
            if len(bits) == 2:
                _half_adder(sink, *bits, *odd, *most)
            else:
                _full_adders(sink, bits[: 3 * adders].reshape(3, 1, -1), odd, most)
            bits = np.concatenate([bits[3 * adders :], odd])
            carries.append(most)
        total.append(int(bits[0]) if len(bits) else NO)
    return total


def _half_adder(sink: Sink, a: int, b: int, odd: int, both: int) -> None:
    sink.matrix(np.array([[-a, -b, both], [a, b, -both]]))
    sink.matrix(np.array([[-a, b, odd], [-b, a, odd], [-a, -b, -odd], [a, b, -odd]]))
    sink.matrix(np.array([[b, -both], [a, -both]]))


def _full_adders(sink: Sink, inputs: Ints, odd: Ints, most: Ints) -> None:
    """Each clause comes with its mirror image, and the first two with each input in the lead."""
    sign = np.array([[1], [-1]], np.int32)
    x, odd, most = sign * inputs, sign * odd, sign * most
    y, z = x.take([1, 2, 0], axis=0), x.take([2, 0, 1], axis=0)
    sink.define(-x, -y, most)
    sink.define(-x, y, z, odd)
    sink.define(*-x, odd)


def at_most_in_binary(bits: Sequence[int], bound: int) -> list[list[int]]:
    """Clauses saying that the bits, lowest first, spell at most `bound`."""
    ones = [(place, bit) for place, bit in enumerate(bits) if bound >> place & 1]
    return [
        [-bit, *(-one for higher, one in ones if higher > place)]
        for place, bit in enumerate(bits)
        if not bound >> place & 1
    ]
