"""Kernels that hash, merge and look up records.

A record is a row of int64: the words of a state, then a count in limbs of LIMB_BITS bits, the
lowest first. A *table* finds records by state. Its length is a power of two, it is never full, and
each slot holds the position of a record or EMPTY.
"""

from ferz.core.kernels import inner, uint64
from ferz.core.ragged import Ints
from ferz.solvers.sweep.successors import Width, words_of

LIMB_BITS = 62
LIMB_MASK = (1 << LIMB_BITS) - 1
EMPTY = -1
# Shards go by the top bits of a hash, and slots by the bottom ones.
SHARD_BITS = 12


@inner
def _hash(record: Ints, width: Width) -> int:
    mixed = uint64(0)
    for word in range(words_of(width)):
        mixed = (mixed ^ uint64(record[word])) * uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ mixed >> uint64(32)) * uint64(0xD6E8FEB86659FD93)
        mixed ^= mixed >> uint64(32)
    hashed: int = mixed
    return hashed


@inner
def _slot(table: Ints, records: Ints, wanted: Ints, width: Width) -> int:
    """The slot that has the wanted state, or else the empty one where it belongs."""
    mask = uint64(len(table) - 1)
    slot: int = _hash(wanted, width) & mask
    while table[slot] != EMPTY:
        differs = 0
        for word in range(words_of(width)):
            differs |= records[uint64(table[slot]), word] ^ wanted[word]
        if not differs:
            break
        slot = slot + uint64(1) & mask
    return slot


@inner
def _add(total: Ints, record: Ints, width: Width) -> None:
    carry = 0
    for limb in range(uint64(words_of(width)), uint64(len(total))):
        carry += total[limb] + record[limb]
        total[limb], carry = carry & LIMB_MASK, carry >> LIMB_BITS


@inner
def _copy(target: Ints, record: Ints) -> None:
    # A record has at least these two items, and most have no more.
    target[0], target[1] = record[0], record[1]
    for at in range(2, len(record)):
        target[at] = record[at]


@inner
def deal(records: Ints, shard_of: Ints, dealt: Ints, starts: Ints, width: Width) -> None:
    """Sort records by shard, so that shard `s` is `dealt[starts[s]:starts[s + 1]]`.

    `starts` has two more items than there are shards, and `shard_of` is room to work in.
    """
    for shard in range(len(starts)):
        starts[shard] = 0
    shards = uint64(len(starts) - 2)
    for at in range(len(records)):
        top = _hash(records[at], width) >> uint64(64 - SHARD_BITS)
        shard_of[at] = top * shards >> uint64(SHARD_BITS)
        starts[uint64(shard_of[at] + 2)] += 1
    for shard in range(2, len(starts)):
        starts[shard] += starts[shard - 1]
    for at in range(len(records)):
        shard = uint64(shard_of[at] + 1)
        _copy(dealt[uint64(starts[shard])], records[at])
        starts[shard] += 1


@inner
def merge(
    source: Ints, spans: Ints, merged: Ints, size: int, table: Ints, width: Width
) -> tuple[int, float]:
    """Add the records in some spans of `source` to the first `size` of `merged`, one for a state.

    Returns the new size, and the sum of the top limbs that were added.
    """
    weight = 0.0
    for span in range(len(spans)):
        for at in range(uint64(spans[span, 0]), uint64(spans[span, 1])):
            record = source[at]
            weight += record[uint64(len(record) - 1)]
            slot = _slot(table, merged, record, width)
            if table[slot] == EMPTY:
                table[slot] = size
                _copy(merged[uint64(size)], record)
                size += 1
            else:
                _add(merged[uint64(table[slot])], record, width)
    return size, weight


@inner
def gather(
    children: Ints, owners: Ints, table: Ints, records: Ints, totals: Ints, words: int
) -> None:
    """Add the count that each child has in `records`, if any, to that of its owner in `totals`."""
    for at in range(len(children)):
        found = table[_slot(table, records, children[at], words)]
        if found != EMPTY:
            _add(totals[owners[at]], records[found], words)


@inner
def descend(
    children: Ints, owners: Ints, table: Ints, records: Ints, ranks: Ints, taken: Ints, words: int
) -> None:
    """For each owner, find the child in whose count its rank falls, and its rank within that.

    The count of an owner's record in `ranks` is its rank, and `taken` comes as EMPTY.
    """
    for at in range(len(children)):
        owner, found = owners[at], table[_slot(table, records, children[at], words)]
        if found == EMPTY or taken[owner] != EMPTY:
            continue
        rank, count, borrow = ranks[owner], records[found], 0
        for limb in range(words, len(rank)):
            borrow = rank[limb] - count[limb] + borrow
            rank[limb], borrow = borrow & LIMB_MASK, borrow >> LIMB_BITS
        if borrow:
            _add(rank, count, words)
            taken[owner] = at


def count_of(limbs: list[int]) -> int:
    return sum(limb << LIMB_BITS * at for at, limb in enumerate(limbs))


def table_size(records: int) -> int:
    return 1 << (2 * records).bit_length()
