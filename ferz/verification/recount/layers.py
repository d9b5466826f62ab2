"""Taking the first state through all the steps, on several threads."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

from ferz.core.ragged import Ints
from ferz.processes.heap import trim
from ferz.processes.threads import in_thread
from ferz.verification.recount.kernels import Step, choose_bins, expand, merge

T = TypeVar("T")

# In words: the children made at once, with merging and without, and a bin that fits a cache.
BATCH, SMALL_BATCH, BIN = 1 << 19, 1 << 15, 1 << 16
MOST_BINS = 256
# A depth-first walk is shared out before its children could take this many words.
BREADTH = 1 << 20
# Children wait unmerged until they take this share of the memory.
UNMERGED = 0.2
# The heap is trimmed each time that this share has been freed.
TRIMMED = 0.05
# No call of a kernel tries more moves than this, so that the clock is read often.
MOST_TRIES = 1 << 23


@dataclass(frozen=True, slots=True)
class Limits:
    # Raises when the work is to stop. Any thread may call it.
    check: Callable[[], None]
    threads: int
    # In bytes.
    memory: int


class Walk:
    def __init__(self, steps: list[Step], words: int, prime: int, limits: Limits) -> None:
        self._steps, self._prime, self._limits = steps, prime, limits
        self._first = np.array([[0] * words + [1]], np.int64)
        self._failed, self._lock = False, threading.Lock()
        # In bytes: the records that are held, those that wait to be merged, and those freed.
        self._held = self._waiting = self._freed = 0

    def merging(self) -> Ints:
        """The last records. Each step is made for all states at once, and like ones are merged."""
        layer = [self._first]
        for step in self._steps:
            count = min(MOST_BINS, 1 + 2 * sum(each.size for each in layer) // BIN)
            bins: list[list[Ints]] = [[] for _ in range(count)]
            while layer:
                self._waiting = 0
                self._each(partial(self._scatter, step, bins), self._until_full(layer), count)
                self._each(self._gather, iter(bins), count)
            layer = [each for parts in bins for each in parts]
        return np.concatenate([self._first[:0], *layer])

    def depth_first(self) -> Ints:
        """The same in little memory, where few states are alike and merging would not pay."""
        records, done = self._first, 0
        for step in self._steps:
            if not 0 < records.size * len(step.marks) < BREADTH:
                break
            records, done = np.concatenate([*self._children(step, records, BATCH)]), done + 1
        ends = [self._first[:0]]
        parts = 1 + 8 * self._limits.threads * (len(records) > 0 and done < len(self._steps))
        shares = (records[at::parts].copy() for at in range(parts))
        self._each(lambda share: ends.append(self._finish(done, share)), shares, parts)
        return np.concatenate(ends)

    def _finish(self, done: int, records: Ints) -> Ints:
        ends, pending = records[:0], [iter([records])]
        while pending:
            batch, depth = next(pending[-1], None), done + len(pending) - 1
            if batch is None:
                pending.pop()
            elif depth < len(self._steps):
                pending.append(self._children(self._steps[depth], batch, SMALL_BATCH))
                self._charge(0, len(pending) * self._limits.threads * 8 * SMALL_BATCH)
            else:
                ends = self._merged(np.concatenate([ends, batch]))
        return ends

    def _children(self, step: Step, parents: Ints, words: int) -> Iterator[Ints]:
        moves, width = len(step.marks), parents.shape[1]
        most = 1 + MOST_TRIES // (1 + moves * (width + len(step.sums)))
        while len(parents):
            self._limits.check()
            room = np.empty((moves + min(words // width, moves * len(parents)), width), np.int64)
            taken, made = expand(step, parents[:most], room, np.empty(moves, np.int64))
            parents = parents[taken:]
            yield room[:made]

    def _until_full(self, layer: list[Ints]) -> Iterator[Ints]:
        while layer and self._waiting <= UNMERGED * self._limits.memory:
            yield layer.pop()

    def _scatter(self, step: Step, bins: list[list[Ints]], parents: Ints) -> None:
        for children in self._children(step, parents, BATCH):
            self._charge(children.nbytes)
            chosen = np.empty(len(children), np.uint8)
            choose_bins(children, len(bins), chosen)
            order = chosen.argsort(kind="stable")
            cuts = [0, *np.bincount(chosen, minlength=len(bins)).cumsum().tolist()]
            children = children.take(order, axis=0)
            for parts, (first, end) in zip(bins, pairwise(cuts), strict=True):
                parts.append(children[first:end].copy())
        self._charge(-parents.nbytes)

    def _gather(self, parts: list[Ints]) -> None:
        self._limits.check()
        records = np.concatenate([self._first[:0], *parts])
        parts.clear()
        parts.append(merged := self._merged(records))
        self._charge(-records.nbytes)
        self._charge(merged.nbytes)

    def _merged(self, records: Ints) -> Ints:
        slots = np.zeros(2 << len(records).bit_length(), np.uint32)
        return records[: merge(records, slots, self._prime)].copy()

    def _charge(self, more: int, besides: int = 0) -> None:
        with self._lock:
            self._held, self._waiting = self._held + more, self._waiting + max(0, more)
            self._freed -= min(0, more)
            if self._freed > TRIMMED * self._limits.memory:
                self._freed = 0
                trim()
        if self._held + besides > self._limits.memory:
            raise MemoryError

    def _each(self, work: Callable[[T], object], items: Iterator[T], most_threads: int) -> None:
        def serve() -> None:
            try:
                while not self._failed:
                    with self._lock:
                        item = next(items, None)
                    if item is None:
                        return
                    work(item)
            except BaseException:
                self._failed = True
                raise

        others = [in_thread(serve) for _ in range(min(self._limits.threads, most_threads) - 1)]
        try:
            serve()
        finally:
            wait(others)
        for other in others:
            other.result()
