"""The recount's loops.

A *record* is a row of int64: the words of a state, then its count modulo the prime. A *field* is
some bits of one word, given by its place and its mask. Each rule that is open has one:

- a mark has a bit, which is set once one of its choices is made;
- a sum has its total so far, less a base. Its two highest values say that it is met or broken;
- a node has FRESH, PASSED if it has both its edges, or else the name of its path's other end;
- a cycle has a bit, which is set once a path has been closed.
"""

from typing import NamedTuple

from ferz.core.kernels import inner, uint64
from ferz.core.ragged import Ints

FRESH, PASSED, FIRST_NAME = 0, 1, 2
# What a sum may be, as bits of a set.
OPEN, MET, BROKEN = 1, 2, 4
# In place of an amount.
EXEMPT = -(2**63)


class Step(NamedTuple):
    """A *move* is a choice for each variable of the step."""

    # The value of one field says which moves are worth trying: `starts[v]:starts[v + 1]`, where `v`
    # is at most FIRST_NAME.
    lead_place: int
    lead_mask: int
    starts: Ints
    # (moves, words): the bits that a move needs clear, and those that it sets.
    clear: Ints
    marks: Ints
    # (words,): after the move `state & judged` must be `passing`, and only `kept` stays.
    judged: Ints
    passing: Ints
    kept: Ints
    # (sums, 8): the place, the mask, the highest open value, what a sum is if below 0 or above
    # that, what it must not be, and the first and the end of its `allowed` values, if it has any.
    sums: Ints
    allowed: Ints
    # (moves, sums)
    amounts: Ints
    # (edges, 3): two names, and the place of the cycle's bit, or -1 if it is too soon to close.
    edges: Ints
    edge_starts: Ints
    # The place of each name's field, and the mask of them all.
    places: Ints
    name_mask: int
    # The places of the nodes that must have an edge by now, since only one is still to come.
    begun: Ints
    # (moves,): what each multiplies a count by, modulo the prime. With no weights it is empty.
    weights: Ints
    prime: int


@inner
def _get(state: Ints, place: int, mask: int) -> int:
    value: int = state[uint64(place >> 6)] >> (place & 63) & mask
    return value


@inner
def _set(state: Ints, place: int, mask: int, value: int) -> None:
    word, shift = uint64(place >> 6), place & 63
    state[word] = state[word] & ~(mask << shift) | value << shift


@inner
def _is_among(value: int, ordered: Ints, first: int, end: int) -> bool:
    while end - first > 1:
        middle = (first + end) // 2
        first, end = (middle, end) if ordered[middle] <= value else (first, middle)
    found: bool = ordered[first] == value
    return found


@inner
def _add_amounts(step: Step, move: int, state: Ints) -> bool:
    for at in range(len(step.sums)):
        place, mask, highest, below, above, fatal, first, end = step.sums[at]
        value, amount, outcome = _get(state, place, mask), step.amounts[move, at], OPEN
        if value == mask - 1 or amount == EXEMPT:
            outcome = MET
        elif value == mask:
            outcome = BROKEN
        elif (value := value + amount) < 0:
            outcome = below
        elif value > highest:
            outcome = above
        elif first < end and not _is_among(value, step.allowed, first, end):
            outcome = BROKEN
        if outcome & fatal:
            return False
        _set(state, place, mask, value if outcome == OPEN else mask - (outcome == MET))
    return True


@inner
def _add_edges(step: Step, move: int, state: Ints) -> bool:
    places, mask = step.places, step.name_mask
    for edge in range(uint64(step.edge_starts[move]), uint64(step.edge_starts[move + 1])):
        one, other, closed = step.edges[edge, 0], step.edges[edge, 1], step.edges[edge, 2]
        here, there = places[uint64(one)], places[uint64(other)]
        end, other_end = _get(state, here, mask), _get(state, there, mask)
        if end == PASSED or other_end == PASSED:
            return False
        _set(state, here, mask, PASSED)
        _set(state, there, mask, PASSED)
        if end == other:
            if closed < 0 or _get(state, closed, 1):
                return False
            _set(state, closed, 1, 1)
        else:
            end, other_end = end or one, other_end or other
            _set(state, places[uint64(end)], mask, other_end)
            _set(state, places[uint64(other_end)], mask, end)
    fresh = False
    for place in step.begun:
        fresh |= _get(state, place, mask) == FRESH
    return not fresh


@inner
def _times(count: int, weight: int, prime: int) -> int:
    """By doubling, so that nothing passes 63 bits."""
    total = 0
    while weight:
        total += count * (weight & 1)
        total -= prime * (total >= prime)
        count, weight = 2 * count, weight >> 1
        count -= prime * (count >= prime)
    return total


@inner
def _make_move(step: Step, move: int, parent: Ints, child: Ints) -> bool:
    words, wrong = uint64(len(step.kept)), 0
    for word in range(words):
        wrong |= parent[word] & step.clear[move, word]
        child[word] = parent[word] | step.marks[move, word]
    if wrong or not (_add_edges(step, move, child) and _add_amounts(step, move, child)):
        return False
    for word in range(words):
        wrong |= child[word] & step.judged[word] ^ step.passing[word]
        child[word] &= step.kept[word]
    child[words] = parent[words]
    if len(step.weights) and not wrong:
        child[words] = _times(parent[words], step.weights[move], step.prime)
    return wrong == 0


@inner
def expand(step: Step, parents: Ints, children: Ints, sifted: Ints) -> tuple[int, int]:
    """Write the children of as many parents as there is room for. Returns how many of each."""
    made = 0
    for at in range(len(parents)):
        parent = parents[at]
        lead = uint64(min(_get(parent, step.lead_place, step.lead_mask), FIRST_NAME))
        first, end, word = step.starts[lead], step.starts[lead + 1], parent[0]
        if made + end - first > len(children):
            return at, made
        # The first word rules most moves out, and sifting by it takes no branch.
        left = uint64(0)
        for move in range(uint64(first), uint64(end)):
            sifted[left] = move
            left += uint64(word & step.clear[move, 0] == 0)
        for each in range(left):
            made += _make_move(step, uint64(sifted[each]), parent, children[uint64(made)])
    return len(parents), made


@inner
def _digest(record: Ints) -> int:
    digest = uint64(0)
    for word in range(len(record) - 1):
        digest = (digest + uint64(record[word])) * uint64(0xFF51AFD7ED558CCD)
        digest = (digest ^ digest >> uint64(29)) * uint64(0xC4CEB9FE1A85EC53)
    spread: int = digest ^ digest >> uint64(31)
    return spread


@inner
def choose_bins(records: Ints, count: int, bins: Ints) -> None:
    """Equal states get the same one of `count` bins."""
    for at in range(len(records)):
        bins[at] = (_digest(records[at]) >> uint64(40)) * uint64(count) >> uint64(24)


@inner
def merge(records: Ints, slots: Ints, prime: int) -> int:
    """Move each distinct state to the front with the sum of its counts. Returns how many.

    `slots` is zeros, a power of two of them, and more than there are records.
    """
    words, mask, size = uint64(records.shape[1] - 1), uint64(len(slots) - 1), 0
    for at in range(len(records)):
        record = records[at]
        slot = _digest(record) & mask
        while slots[slot]:
            other, differs = records[uint64(slots[slot] - 1)], 0
            for word in range(words):
                differs |= other[word] ^ record[word]
            if not differs:
                total = other[words] + record[words]
                other[words] = total - prime if total >= prime else total
                break
            slot = slot + uint64(1) & mask
        else:
            for word in range(words + uint64(1)):
                records[uint64(size), word] = record[word]
            slots[slot] = size = size + 1
    return size
