"""Items in bins. A node's rows are the bin of each item, and then the capacities.

The data is a column: whether each bin has a capacity of its own, and then the items' sizes.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from ferz.constraints.cases import Case, Draw
from ferz.constraints.conjunctions import Part, Reading, conjunction
from ferz.core.errors import InputError
from ferz.core.evaluate import by_column
from ferz.core.limits import MAX_MAGNITUDE, MAX_TERMS, check_size
from ferz.core.notation import Notation, Text, call, few
from ferz.core.operations import Block, Op, Operation
from ferz.core.ragged import Ints, Mask, Ragged, by_size, ints
from ferz.core.rows import Rows, in_range
from ferz.language.arrays import as_array, broadcast
from ferz.language.expression import Condition, Numbers, Operand
from ferz.language.functions import in_sequence, sequence, whole_numbers

NAME = "bin_packing"


def bin_packing(bins: Operand, sizes: Numbers, capacity: Operand) -> Condition:
    """Item `i` is in bin `bins[i]`, and no bin holds more than the capacity.

    With a list of capacities, those are the only bins, numbered from 0.

    >>> m = ferz.Model()
    >>> bins = m.int_var("bins", 0, 1, shape=3)
    >>> m.add(ferz.bin_packing(bins, sizes=[4, 3, 3], capacity=[6, 4]))
    >>> ferz.solve(m).solution[bins]
    array([1, 0, 0])
    """
    placed, weights = sequence(bins, NAME), whole_numbers(sizes, "the sizes of items")
    if weights.shape not in ((), placed.shape[-1:]) or (weights < 0).any():
        raise InputError(f"{NAME}() needs {placed.shape[-1]} sizes, none negative, not {sizes!r}")
    weights, limits = np.broadcast_to(weights, placed.shape[-1:]), as_array(capacity)
    in_range(weights.sum(dtype=float, keepdims=True), "the total size")
    if limits.ndim > 1:
        raise InputError(f"{NAME}() takes one capacity or a list, not the shape {limits.shape}")
    data = np.append(limits.ndim, weights)[:, None]
    limits = broadcast(limits.ravel(), np.zeros((*placed.shape[:-1], 1), int))[0]
    return in_sequence(placed, limits).constraint(NAME, data)


def _is_valid(block: Block, boolean: Mask) -> bool:
    if block.data.shape[1] != 1 or block.data[:1].tolist() not in ([[0]], [[1]]):
        return False
    sizes, limits = block.data[1:], block.sizes - len(block.data) + 1
    fits = limits >= 0 if block.data[0, 0] else limits == 1
    return bool(fits.all() and (sizes >= 0).all() and sizes.sum(dtype=float) < MAX_MAGNITUDE)


def _holds(block: Block, values: Ints) -> Ints:
    """The items go in bin by bin, and each must still fit."""
    bins, limits = np.split(ints(values), [len(block.data) - 1])
    order = bins.argsort(axis=0)
    bins, sizes = np.take_along_axis(bins, order, axis=0), block.data[1:, 0][order]
    opens, before = bins != np.roll(bins, 1, axis=0), sizes.cumsum(axis=0) - sizes
    loads = before + sizes - np.maximum.accumulate(before * opens, axis=0)
    room = limits
    if block.data[0, 0]:
        padded = np.vstack([limits, np.full(values.shape[1], -1)])
        room = np.take_along_axis(padded, bins.clip(-1, len(limits)), axis=0)
    return np.asarray((loads <= room).all(axis=0) & (limits >= 0).all(axis=0))


def _parts(reading: Reading, block: Block) -> Iterator[Part]:
    sizes = block.data[1:, 0]
    for nodes, at in by_size(block.starts):
        items, limits = np.hsplit(at, [len(sizes)])
        bins, count = block.rows.take(items.ravel()), limits.shape[1]
        lo, hi = reading.bounds(bins)
        if block.data[0, 0]:
            yield Part(Op.LE, nodes, -bins)
            yield Part(Op.LE, nodes, bins.shifted(1 - count))
            holds = reading.takes(bins, np.arange(count))
        elif not len(sizes):
            holds = np.zeros((0, 1), np.int64)
        elif hi.max() - lo.min() <= reading.recipe.values_each * len(sizes):
            holds = reading.takes(bins, np.arange(lo.min(), hi.max() + 1))
        else:
            # The bins are too many to go through, so each item stands for the one that it is in.
            check_size(items.size * len(sizes), MAX_TERMS, "comparisons between items")
            one, other = np.broadcast_arrays(items[:, :, None], items[:, None])
            gaps = block.rows.take(one.ravel()) - block.rows.take(other.ravel())
            holds = reading.are_zero(gaps).reshape(items.size, -1)
        by_bin = holds.reshape(*items.shape, holds.shape[1]).transpose(0, 2, 1)
        limits = np.broadcast_to(limits, by_bin.shape[:2]).ravel()
        contents = Ragged.of_matrix(by_bin.reshape(len(limits), len(sizes)))
        loads = Rows(contents.starts, contents.items, np.tile(sizes, len(limits)), 0 * limits)
        yield Part(Op.LE, nodes, loads - block.rows.take(limits))


def _show(notation: Notation, node: Block) -> Text:
    bins, limits = map(node.rows.take, np.split(np.arange(len(node.rows)), [len(node.data) - 1]))
    capacity = notation.sequence(limits) if node.data[0, 0] else notation.row(limits)
    return call(NAME, notation.sequence(bins), f"[{few(node.data[1:, 0])}]", capacity)


def _random_case(draw: Draw) -> Case:
    bins, spread = draw.integers(0, 3), draw.random.choice([1, 1, 40])
    sizes = [draw.random.randint(0, 3) for _ in bins]
    limits = [draw.random.choice([*draw.simple.integers(1), 3, 4]) for _ in range(3)]

    def build(placed: Any, capacity: Any) -> Any:
        return bin_packing([spread * each for each in placed], sizes, capacity)

    def holds(placed: list[int], capacity: Any) -> bool:
        loads = Counter[int]()
        for at, size in zip(placed, sizes, strict=True):
            loads[spread * at] += size
        if not isinstance(capacity, list):
            return bool(max([0, *loads.values()]) <= capacity)
        fits = all(loads[at] <= limit for at, limit in enumerate(capacity))
        return fits and set(loads) <= set(range(len(capacity)))

    return build, holds, bins, draw.random.choice([limits[0], limits[: draw.random.randint(0, 3)]])


Operation(
    name=NAME,
    is_valid=_is_valid,
    evaluate=by_column(_holds),
    **conjunction(_parts),
    show=_show,
    random_case=_random_case,
).register()
