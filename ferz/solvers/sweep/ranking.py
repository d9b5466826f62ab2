"""Solutions by number, which is all that sampling and listing need.

Going backwards through the kept layers, each state gets the number of ways to finish from it, and
those with none are dropped. Solutions are then ordered by their moves, and the one of any rank is
found in a single walk forwards. That order depends on the plan alone, not on the threads.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ferz.core.errors import MemoryLimitError
from ferz.core.ragged import Ints, ints, starts_of
from ferz.solvers.sweep.layers import Bench, Layer, size_of, width_of
from ferz.solvers.sweep.planning import Plan
from ferz.solvers.sweep.records import (
    EMPTY,
    LIMB_BITS,
    LIMB_MASK,
    count_of,
    descend,
    gather,
    merge,
    table_size,
)
from ferz.solvers.sweep.resources import Crew, Memory, Resources
from ferz.solvers.sweep.steering import watched
from ferz.solvers.sweep.steps import Step

# A table is cleared in pieces of this many slots, so that the clock is read often.
SLOTS_A_CALL = 1 << 24


class _Live(NamedTuple):
    """The states of a layer that lead to a solution, each with the number of ways."""

    table: Ints
    records: Ints


class Ranking:
    def __init__(self, plan: Plan, resources: Resources) -> None:
        self._plan, program = plan, plan.program
        self._words, self._crew = program.words, Crew(resources)
        self.memory = memory = Memory(resources)
        with self._crew as crew:
            kept = []
            for layer in watched(plan, resources, memory, crew, kept=True):
                kept.append(self._states(layer))
            last = [record for shard in layer for record in shard.tolist()]
            self.total = sum(count_of(record[program.words :]) for record in last)
            # No live state has more ways to finish than there are solutions.
            self._limbs = self.total.bit_length() // LIMB_BITS + 1
            self._benches = [Bench(memory) for _ in range(crew.size)]
            finished = [self._blank(shard) for shard in kept.pop()]
            for shard in finished:
                shard[:, program.words] = 1
            self._live = [self._indexed(finished)]
            for step in reversed(program.steps[1:] if self.total else []):
                self._live.append(self._indexed(self._back(step, kept.pop())))
        self._live.reverse()

    def solutions(self, ranks: Sequence[int]) -> Ints:
        """The solution of each rank, one a row."""
        plan, words = self._plan, self._words
        solutions = np.tile(plan.fixed, (len(ranks), 1))
        shifts = range(0, self._limbs * LIMB_BITS, LIMB_BITS)
        walkers = ints([[0] * words + [rank >> at & LIMB_MASK for at in shifts] for rank in ranks])
        stages = zip(plan.program.steps, plan.program.assignments, self._live, strict=True)
        for step, (variables, values), live in stages:
            moves = np.empty(len(walkers), np.int64)
            for part, children, origins in self._families(step, walkers, 0):
                owners, made = np.divmod(origins, len(step.cares))
                taken = np.full(len(walkers[part]), EMPTY)
                descend(children, owners, *live, walkers[part], taken, words)
                walkers[part, :words], moves[part] = children[taken], made[taken]
            atoms = ints(variables)
            shown = (atoms > 0) & (atoms <= len(plan.lo))
            columns = atoms[shown] - 1
            solutions[:, columns] = (values[:, shown] + plan.lo[columns])[moves]
        return solutions

    def _families(self, step: Step, parents: Ints, hand: int) -> Iterator[tuple[slice, Ints, Ints]]:
        """Runs of parents, each with their children's states and origins."""
        first, words = 0, self._words
        while first < len(parents):
            self._crew.check()
            taken, children, origins = self._benches[hand].children(step, parents[first:], words)
            yield slice(first, first + taken), children, origins
            first += taken

    def _states(self, layer: Layer) -> Layer:
        """The states alone, in one array: an allocator does not hand scattered shards back."""
        words, starts = self._words, starts_of(ints([len(shard) for shard in layer]))
        states = self.memory.empty(int(starts[-1]), words)
        parts = [states[first:last] for first, last in pairwise(starts)]
        for part, shard in zip(parts, layer, strict=True):
            self._crew.check()
            part[:] = shard[:, :words]
        return parts

    def _blank(self, shard: Ints) -> Ints:
        """The same states, each with a count of 0."""
        records = self.memory.empty(len(shard), self._words + self._limbs)
        records[:, : self._words], records[:, self._words :] = shard, 0
        return records

    def _back(self, step: Step, layer: Layer) -> Layer:
        words, later = self._words, self._live[-1]

        def weigh(hand: int, at: int) -> None:
            totals = self._blank(layer[at])
            for part, children, origins in self._families(step, totals, hand):
                gather(children, origins // len(step.cares), *later, totals[part], words)
            layer[at] = self.memory.copy(totals[totals[:, words:].any(axis=1)])

        self._crew.share(weigh, range(len(layer)), len(layer))
        return layer

    def _indexed(self, layer: Layer) -> _Live:
        count, width = size_of(layer), width_of(self._plan.program.steps[0])
        if count > np.iinfo(np.int32).max:
            raise MemoryLimitError(f"a layer of {count:,} states is too large to keep")
        records = self.memory.empty(count, self._words + self._limbs)
        table, size = self.memory.empty(table_size(count), dtype=np.int32), 0
        for first in range(0, len(table), SLOTS_A_CALL):
            self._crew.check()
            table[first : first + SLOTS_A_CALL] = EMPTY
        while layer:
            self._crew.check()
            shard = layer.pop()
            size, _ = merge(shard, ints([[0, len(shard)]]), records, size, table, width)
        return _Live(table, records)
