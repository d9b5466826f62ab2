"""Lists of lists held as two flat arrays.

List `i` is `items[starts[i]:starts[i + 1]]`. The free functions work on `starts` alone, so that
several item arrays can share it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ferz.core.limits import MAX_VARIABLES, PIECE, check_size

Floats = NDArray[np.float64]
Ints = NDArray[Any]
Mask = NDArray[np.bool_]


def ints(values: Any) -> Ints:
    return np.asarray(values, dtype=np.int64)


def sizes_of(starts: Ints) -> Ints:
    sizes: Ints = starts[1:] - starts[:-1]
    return sizes


def starts_of(sizes: Ints) -> Ints:
    starts = np.zeros(len(sizes) + 1, np.int64)
    sizes.cumsum(out=starts[1:])
    return starts


def owners_of(starts: Ints) -> Ints:
    """For each item, the list that it is in."""
    return np.arange(len(starts) - 1).repeat(sizes_of(starts))


def places_of(starts: Ints) -> Ints:
    """For each item, how many come before it in its list."""
    places: Ints = np.arange(starts[-1]) - starts[:-1].repeat(sizes_of(starts))
    return places


def ranges(firsts: Ints, sizes: Ints) -> "Ragged":
    """List `i` counts `sizes[i]` steps up from `firsts[i]`."""
    starts = starts_of(sizes)
    return Ragged(np.arange(starts[-1]) + (firsts - starts[:-1]).repeat(sizes), starts)


def select(starts: Ints, chosen: Ints) -> "Ragged":
    """The positions of the items of the chosen lists."""
    firsts = starts[chosen]
    return ranges(firsts, starts[chosen + 1] - firsts)


def fold(how: np.ufunc, values: NDArray[Any], starts: Ints, empty: int = 0) -> NDArray[Any]:
    """Reduce each list along the first axis. Masks are summed as integers."""
    dtype = np.dtype(np.int64) if values.dtype == bool and how is np.add else values.dtype
    filled = starts[:-1] < starts[1:]
    folded: NDArray[Any]
    if values.ndim > 1 and values.size > 2048 * len(filled):
        # `reduceat` goes element by element, and `reduce` row by row, which is ten times as fast.
        folded = np.full((len(filled), *values.shape[1:]), empty, dtype)
        for at in filled.nonzero()[0].tolist():
            how.reduce(values[starts[at] : starts[at + 1]], dtype=dtype, out=folded[at])
    elif filled.all() and values.shape[1:] == (1,):
        folded = how.reduceat(values[:, 0], starts[:-1], dtype=dtype)[:, None]
    elif filled.all():
        folded = how.reduceat(values, starts[:-1], dtype=dtype)
    else:
        folded = np.full((len(filled), *values.shape[1:]), empty, dtype)
        folded[filled] = how.reduceat(values, starts[:-1][filled], dtype=dtype)
    return folded


def totals(values: NDArray[Any], starts: Ints) -> NDArray[Any]:
    return fold(np.add, values, starts)


def interleave(left: Ints, right: Ints) -> Ints:
    """The order that turns all left items, then all right items, into the lists joined pairwise."""
    order = np.empty(left[-1] + right[-1], np.int64)
    from_left, from_right = np.arange(left[-1]), np.arange(right[-1])
    order[from_left + right[:-1].repeat(sizes_of(left))] = from_left
    order[from_right + left[1:].repeat(sizes_of(right))] = from_right + left[-1]
    return order


def pairs_within(starts: Ints) -> tuple["Ragged", Ints]:
    """The positions of every two items of one list: the earlier, by list, and the later."""
    sizes = sizes_of(starts)
    counts = sizes * (sizes - 1) // 2
    check_size(counts.sum(), MAX_VARIABLES, "pairwise comparisons")
    each = np.arange(starts[-1])
    followers = starts[1:].repeat(sizes) - each - 1
    return Ragged(each.repeat(followers), starts_of(counts)), ranges(each + 1, followers).items


def pieces(starts: Ints, size: int = PIECE) -> Iterator[Ints]:
    """Runs of consecutive lists that hold about `size` items and lists between them."""
    count = len(starts) - 1
    cuts = [0, count] if count else []
    if starts[-1] + count > size:
        weight = starts + np.arange(count + 1)
        inner = np.searchsorted(weight, np.arange(size, weight[-1], size))
        cuts = sorted({*cuts, *inner.tolist()})
    return (np.arange(first, last) for first, last in pairwise(cuts))


def alike(keys: Ints) -> Iterator[Ints]:
    """The positions of each distinct key. A key is a number, or a row of a matrix."""
    if not len(keys):
        return
    if (keys == keys[0]).all():
        yield np.arange(len(keys))
        return
    if keys.ndim == 1:
        order = keys.argsort(kind="stable")
    else:
        order = np.lexsort(keys[:, (keys != keys[0]).any(axis=0)].T)
    ordered = keys[order].reshape(len(keys), -1)
    cuts = np.flatnonzero((ordered[1:] != ordered[:-1]).any(axis=1)) + 1
    for first, last in pairwise([0, *cuts.tolist(), len(keys)]):
        yield order[first:last]


def by_size(starts: Ints) -> Iterator[tuple[Ints, Ints]]:
    """The lists of each size, with the positions of their items as a matrix."""
    sizes = sizes_of(starts)
    for lists in alike(sizes):
        yield lists, starts[lists, None] + np.arange(sizes[lists[0]])


@dataclass(frozen=True, slots=True, eq=False)
class Ragged:
    items: Ints
    starts: Ints

    @staticmethod
    def of_matrix(matrix: Ints) -> "Ragged":
        return Ragged(matrix.ravel(), np.arange(len(matrix) + 1) * matrix.shape[1])

    @staticmethod
    def of_lists(lists: Sequence[Sequence[int]]) -> "Ragged":
        sizes = ints([len(each) for each in lists])
        return Ragged(ints([item for each in lists for item in each]), starts_of(sizes))

    @staticmethod
    def stacked(parts: Sequence["Ragged"]) -> "Ragged":
        sizes = np.concatenate([ints([]), *(each.sizes for each in parts)])
        return Ragged(np.concatenate([ints([]), *(each.items for each in parts)]), starts_of(sizes))

    @staticmethod
    def grouped(items: Ints, keys: Ints, count: int) -> "Ragged":
        """List `k` holds the items whose key is `k`, in their given order."""
        sizes = np.bincount(keys, minlength=count)
        return Ragged(items[keys.argsort(kind="stable")], starts_of(sizes))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, at: int | slice) -> Any:
        """As for a list of lists."""
        if isinstance(at, slice):
            return self.take(np.arange(len(self))[at]).tolist()
        at = range(len(self))[at]
        return self.items[self.starts[at] : self.starts[at + 1]].tolist()

    def __iter__(self) -> Iterator[list[int]]:
        return iter(self.tolist())

    @property
    def sizes(self) -> Ints:
        return sizes_of(self.starts)

    def holding(self, items: Ints) -> "Ragged":
        """Lists of the same sizes with other items."""
        return Ragged(items, self.starts)

    def take(self, chosen: Ints) -> "Ragged":
        positions = select(self.starts, chosen)
        return positions.holding(self.items[positions.items])

    def keep(self, kept: Mask) -> "Ragged":
        """The same lists with only the items that `kept` marks."""
        return Ragged(self.items[kept], starts_of(kept)[self.starts])

    def prefixed(self, heads: Ints) -> "Ragged":
        """Each list with one more item in front."""
        single = np.arange(len(heads) + 1)
        items = np.concatenate([heads, self.items])
        return Ragged(items[interleave(single, self.starts)], single + self.starts)

    def positions_of(self, others: "Ragged") -> Ints:
        """For each of some other lists, one of these with the same items in any order, or -1."""
        found = np.full(len(others), -1)
        own = {each.shape[1]: (lists, each) for lists, each in by_size(self.starts)}
        for lists, positions in by_size(others.starts):
            if positions.shape[1] in own:
                mine, places = own[positions.shape[1]]
                rows = np.sort(np.vstack([self.items[places], others.items[positions]]), axis=1)
                # The sort is stable, so like rows begin with one of ours if they have any.
                order = np.lexsort(rows.T)
                begins = np.append(True, (rows[order[1:]] != rows[order[:-1]]).any(axis=1))
                first = np.empty_like(order)
                first[order] = order[begins][begins.cumsum() - 1]
                found[lists] = np.append(mine, -1).take(first[len(mine) :], mode="clip")
        return found

    def tolist(self) -> list[list[int]]:
        items = self.items.tolist()
        return [items[first:last] for first, last in pairwise(self.starts.tolist())]
