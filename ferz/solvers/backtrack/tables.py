"""A cover as the bit sets that the kernels read."""

import numpy as np

from ferz.core.cubes import Cube
from ferz.core.ragged import Ints, Mask, Ragged, fold, ints, owners_of
from ferz.solvers.backtrack.cover import Cover
from ferz.solvers.backtrack.kernels import Tables, fill, separate


def words_for(bits: int) -> int:
    return (bits + 63) // 64


def packed(marks: Mask) -> Ints:
    words = np.zeros(8 * words_for(len(marks)), np.uint8)
    words[: (len(marks) + 7) // 8] = np.packbits(marks, bitorder="little")
    return words.view("<i8")


def _bit_sets(lists: Ragged, size: int) -> Ints:
    bits = np.zeros((len(lists), words_for(size)), np.int64)
    fill(lists.items, lists.starts, bits)
    return bits


def bytes_needed(cover: Cover, walkers: int) -> int:
    items, sums, words = len(cover.items), len(cover.sides), words_for(cover.options)
    tables = (cover.options + items) * words + cover.options * (words_for(items) + 2 * sums)
    return 8 * (tables + walkers * (items + 2) * (words + words_for(items) + sums))


def tables_of(cover: Cover) -> Tables:
    options, items, words = cover.options, cover.items, words_for(cover.options)
    compatible = np.full((options, words), -1)
    separate(cover.groups.items, cover.groups.starts, compatible, np.zeros(words, np.int64))
    covered = np.zeros((words_for(len(items)), options), np.int64)
    owners = owners_of(items.starts)
    np.bitwise_or.at(covered, (owners >> 6, items.items), 1 << (owners & 63))
    ends = [fold(how, items.items >> 6, items.starts) for how in (np.minimum, np.maximum)]
    amounts = np.zeros((len(cover.sides), options), np.int64)
    signs, sums = np.zeros((len(amounts), 3, words), np.int64), []
    for own, bits, side in zip(amounts, signs, cover.sides, strict=True):
        own[: len(side.amounts)] = side.amounts
        bits[:] = [*map(packed, (own > 0, own < 0, np.isin(np.arange(options), side.exemptions)))]
        steps = (
            own[own > 0].min(initial=own.max(initial=1)),
            own.max(initial=1),
            -own.min(initial=-1),
        )
        sums.append((side.least, side.most, side.unequal, *steps))
    spans = np.column_stack([ends[0], ends[1] + 1])
    members = _bit_sets(items, options)
    return Tables(compatible, covered, members, spans, amounts, signs, ints(sums).reshape(-1, 6))


def possible(cover: Cover, cube: Cube) -> Mask:
    """The options that are alive at the start."""
    alive = np.ones(cover.options, bool)
    alive[np.concatenate(cover.banned)] = False
    for column, value, equal in cube:
        own = (cover.atoms == column + 1).nonzero()[0]
        alive[own[(cover.values[own] == value) != equal]] = False
        if (
            cover.option_of(ints([column + 1]), ints([0]))[0] < 0 == cover.lo[column + 1]
            and (value == 0) != equal
        ):
            # It may not be false, and has no option for that: so its rivals in an item go.
            alive[np.setdiff1d(rivals(cover, own[0]), own)] = False
    return alive


def rivals(cover: Cover, option: int) -> Ints:
    """The options of the first item that it is in."""
    item = np.searchsorted(cover.items.starts, (cover.items.items == option).argmax(), "right") - 1
    return cover.items.take(ints([item])).items


def root_of(cover: Cover, alive: Mask) -> Ints:
    totals = np.zeros(len(cover.sides), np.int64)
    return np.concatenate([packed(alive), packed(np.ones(len(cover.items), bool)), totals])
