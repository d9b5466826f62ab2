"""Depth-first search on bit sets.

A *node* is a row of int64: a bit for each option that is still *alive*, a bit for each item that is
still open, and the total of each sum. A search holds a node for each depth, and a *trail* with the
item that it branches on there and the option that it took. A tried option is no longer alive.
"""

from typing import NamedTuple

from ferz.core.kernels import inner, int64, trailing_zeros, uint64
from ferz.core.ragged import Floats, Ints

# In place of an item to branch on.
DEAD, SOLVED = -1, -2
# In place of a total.
EXEMPT = -(2**63)
# With no more options alive than this, they are counted one by one, and otherwise item by item.
FEW = 64


class Tables(NamedTuple):
    # (options, words): the options that stay alive once this one is chosen.
    compatible: Ints
    # (item words, options): the items that an option is in.
    covered: Ints
    # (items, words), and (items, 2): the words that hold an item's options.
    members: Ints
    spans: Ints
    # (sums, options)
    amounts: Ints
    # (sums, 3, words): the options that raise a sum, that lower it, and that exempt it.
    signs: Ints
    # (sums, 6): its bounds, whether they are the one value to avoid, the least and the most that an
    # option raises it by, and the most that one lowers it by.
    sums: Ints


@inner
def fill(items: Ints, starts: Ints, bits: Ints) -> None:
    """Set the bit of each member of each list."""
    for at in range(len(starts) - 1):
        for option in items[starts[at] : starts[at + 1]]:
            bits[at, option >> 6] |= 1 << (option & 63)


@inner
def separate(items: Ints, starts: Ints, compatible: Ints, bits: Ints) -> None:
    """Take the options of each group out of one another's rows. `bits` is a row of zeros."""
    for at in range(len(starts) - 1):
        group, first, end = items[starts[at] : starts[at + 1]], len(bits), 0
        for option in group:
            bits[option >> 6] |= 1 << (option & 63)
            first, end = min(first, option >> 6), max(end, (option >> 6) + 1)
        for option in group:
            for word in range(uint64(first), uint64(end)):
                compatible[option, word] &= ~bits[word]
        for option in group:
            bits[option >> 6] = 0


@inner
def _ones(word: int) -> int:
    """The compiler knows this for one instruction."""
    bits = uint64(word)
    bits -= bits >> uint64(1) & uint64(0x5555555555555555)
    bits = (bits & uint64(0x3333333333333333)) + (bits >> uint64(2) & uint64(0x3333333333333333))
    bits = bits + (bits >> uint64(4)) & uint64(0x0F0F0F0F0F0F0F0F)
    count: int = bits * uint64(0x0101010101010101) >> uint64(56)
    return count


@inner
def _alive_among(node: Ints, bits: Ints, first: int, end: int) -> int:
    count = uint64(0)
    for word in range(uint64(first), uint64(end)):
        count += _ones(node[word] & bits[word])
    alive: int = int64(count)
    return alive


@inner
def _sums_can_hold(tables: Tables, parent: Ints, option: int, node: Ints) -> bool:
    """Add the option's amounts. A sum that has no room left kills the options that raise it."""
    words, first = tables.compatible.shape[1], len(node) - len(tables.sums)
    for at in range(len(tables.sums)):
        signs, total = tables.signs[at], parent[first + at]
        least, most, unequal, least_rise, most_rise, most_fall = tables.sums[at]
        if total == EXEMPT or signs[2, option >> 6] >> (option & 63) & 1:
            node[first + at] = EXEMPT
            continue
        node[first + at] = total = total + tables.amounts[at, option]
        if _alive_among(node, signs[2], 0, words):
            continue
        raising = _alive_among(node, signs[0], 0, words)
        lowering = _alive_among(node, signs[1], 0, words)
        # A product could overflow, and a quotient cannot.
        too_low = (least - total - 1) // most_rise >= raising
        too_high = (total - most - 1) // most_fall >= lowering
        if unequal:
            if not raising and not lowering and total == least:
                return False
        elif too_low or too_high:
            return False
        elif not lowering and total + least_rise > most:
            for word in range(words):
                node[word] &= ~signs[0, word]
    return True


@inner
def _fewest_by_item(tables: Tables, node: Ints) -> int:
    words, best, fewest = tables.compatible.shape[1], SOLVED, 1 << 62
    for word in range(len(tables.covered)):
        left = node[words + word]
        while left and fewest > 1:
            item, left = 64 * word + trailing_zeros(left), left & left - 1
            count = _alive_among(
                node, tables.members[item], tables.spans[item, 0], tables.spans[item, 1]
            )
            if count < fewest:
                best, fewest = item, count
    return best if fewest else DEAD


@inner
def _scarcest(tables: Tables, node: Ints, alive: Ints) -> int:
    """The open item with the fewest options. Where few are alive, 64 items are tallied at once."""
    words, count, best, fewest = tables.compatible.shape[1], 0, SOLVED, 4
    for word in range(words):
        left = node[word]
        while left:
            alive[uint64(count)], left = 64 * word + trailing_zeros(left), left & left - 1
            count += 1
        if count > FEW:
            return _fewest_by_item(tables, node)
    for word in range(len(tables.covered)):
        items = node[uint64(words + word)]
        if not items:
            continue
        once = twice = thrice = more = 0
        for at in range(count):
            covered = tables.covered[word, uint64(alive[at])]
            more |= thrice & covered
            thrice |= twice & covered
            twice |= once & covered
            once |= covered
        if items & ~once:
            return DEAD
        number, scarce = 3, items & ~more
        number, scarce = (2, items & ~thrice) if items & ~thrice else (number, scarce)
        number, scarce = (1, items & ~twice) if items & ~twice else (number, scarce)
        if scarce and number < fewest:
            best, fewest = 64 * word + trailing_zeros(scarce), number
    return best if fewest < 4 else _fewest_by_item(tables, node)


@inner
def _choose(tables: Tables, parent: Ints, option: int, node: Ints, alive: Ints) -> int:
    """Make the node that has the option chosen, and return what to branch on there."""
    words = uint64(tables.compatible.shape[1])
    for word in range(words):
        node[word] = parent[word] & tables.compatible[uint64(option), word]
    for word in range(uint64(len(tables.covered))):
        node[words + word] = parent[words + word] & ~tables.covered[word, uint64(option)]
    return _scarcest(tables, node, alive) if _sums_can_hold(tables, parent, option, node) else DEAD


@inner
def _take_next(tables: Tables, node: Ints, item: int) -> int:
    """The item's first option that is alive, which then is so no longer, or else DEAD."""
    if item >= 0:
        at = uint64(item)
        for word in range(uint64(tables.spans[at, 0]), uint64(tables.spans[at, 1])):
            left = node[word] & tables.members[at, word]
            if left:
                node[word] ^= left & -left
                option: int = 64 * int64(word) + trailing_zeros(left)
                return option
    return DEAD


@inner
def search(
    tables: Tables,
    nodes: Ints,
    trail: Ints,
    depth: int,
    budget: int,
    marked: Ints,
    tally: Ints,
    paths: Ints,
    alive: Ints,
) -> tuple[int, int]:
    """Go on from a depth for so many nodes. Returns the depth, -1 at the end, and how many paths.

    Solutions are tallied by how many marked options they have. If `paths` has rows, each gets the
    options of a solution, and the search pauses when none is left.
    """
    written = 0
    while depth >= 0 and budget and (written < len(paths) or not len(paths)):
        here = uint64(depth)
        option = trail[here, 1] = _take_next(tables, nodes[here], trail[here, 0])
        if option == DEAD:
            depth -= 1
            continue
        item, budget = (
            _choose(tables, nodes[here], option, nodes[uint64(depth + 1)], alive),
            budget - 1,
        )
        if item >= 0:
            depth += 1
            trail[uint64(depth), 0] = item
        elif item == SOLVED:
            marks = 0
            for at in range(depth + 1):
                marks += marked[uint64(trail[at, 1])]
                if len(paths):
                    paths[written, at] = trail[at, 1]
            tally[marks] += 1
            written += len(paths) > 0
    return depth, written


@inner
def probe(tables: Tables, nodes: Ints, draws: Floats, alive: Ints) -> tuple[float, float]:
    """Knuth's estimates of the nodes and the solutions, from random descents with these draws."""
    used, descents, size, solutions = 0, 0, 0.0, 0.0
    while used < len(draws):
        item, weight, depth, descents = int64(0), 1.0, 1, descents + 1
        for word in range(nodes.shape[1]):
            nodes[1, word] = nodes[0, word]
        while item >= 0:
            node, span = nodes[1 + (depth + 1) % 2], tables.spans[item]
            count = _alive_among(node, tables.members[item], span[0], span[1])
            option, used = int64(DEAD), used + 1
            for _ in range(1 + int(draws[used % len(draws)] * count)):
                option = _take_next(tables, node, item)
            weight = min(weight * count, 1e200)
            item = _choose(tables, node, option, nodes[1 + depth % 2], alive) if count else DEAD
            size, depth = size + weight, depth + 1
        solutions += weight * (item == SOLVED)
    return size / descents, solutions / descents
