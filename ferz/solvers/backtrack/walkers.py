"""A search, shared out among threads. It runs in short rounds, between which no thread is left."""

from collections import deque
from concurrent.futures import wait
from dataclasses import dataclass
from functools import partial
from time import monotonic

import numpy as np

from ferz.core.ragged import Ints
from ferz.processes.threads import in_thread
from ferz.solvers.backtrack.cover import Cover
from ferz.solvers.backtrack.kernels import DEAD, FEW, Tables, search
from ferz.solvers.backtrack.orbits import Start
from ferz.solvers.backtrack.tables import root_of

# In seconds: a call of the kernel, and a round. The first round is one call, on one thread.
CALL, ROUND = 0.001, 0.04


def seconds_a_node(tables: Tables) -> float:
    """A rough guess. With it, forecasts for queens and pentominoes are within a small factor."""
    return float(2e-8 + 6e-9 * tables.compatible.shape[1] * (1 + len(tables.sums)))


@dataclass(slots=True, eq=False)
class Walker:
    start: Start
    marked: Ints
    nodes: Ints
    trail: Ints
    depth: int = 0

    def split(self, tables: Tables) -> "Walker | None":
        """Hand the options that are left at the shallowest depth to a new walker."""
        words = tables.compatible.shape[1]
        for depth, item in enumerate(self.trail[: self.depth, 0].tolist()):
            if item != DEAD and (self.nodes[depth, :words] & tables.members[item]).any():
                other = Walker(
                    self.start, self.marked, np.empty_like(self.nodes), self.trail.copy(), depth
                )
                other.nodes[depth], other.trail[:depth, 0] = self.nodes[depth], DEAD
                self.trail[depth, 0] = DEAD
                return other
        return None


class Walkers:
    def __init__(self, cover: Cover, tables: Tables, starts: list[Start], threads: int) -> None:
        self._cover, self._tables, self._threads, self.starts = cover, tables, threads, starts
        self._unbegun, self._paused = deque(starts), deque[Walker]()
        self._budget, self._rounds = 1 + int(CALL / seconds_a_node(tables)), 0
        self._tallies = {each: np.zeros(len(each.orbit) + 1, object) for each in starts}
        # About how many nodes have been visited.
        self.visited = 0
        # The options of the first solution.
        self.first: Ints | None = None

    @property
    def finished(self) -> bool:
        return not (self._unbegun or self._paused)

    @property
    def count(self) -> int:
        return sum(start.count(tally) for start, tally in self._tallies.items())

    def round(self, room: int) -> list[tuple[Start, Ints]]:
        """Each thread gives the paths of up to `room` solutions. With 0, they are only counted."""
        until, self._rounds = monotonic() + (ROUND if self._rounds else CALL), self._rounds + 1
        serve = partial(self._serve, until, room)
        others = [in_thread(serve) for _ in range(self._threads - 1) if self._rounds > 1]
        try:
            results = serve()
        finally:
            wait(others)
        results += [each for other in others for each in other.result()]
        for start, tally, _ in results:
            self._tallies[start] += tally
        self.visited += self._budget * len(results)
        return [(start, paths) for start, _, paths in results if room and len(paths)]

    def _serve(self, until: float, room: int) -> list[tuple[Start, Ints, Ints]]:
        results, alive, listing = [], np.empty(FEW + 64, np.int64), room > 0
        while monotonic() < until and (room or not listing) and (walker := self._next()):
            tally = np.zeros(len(walker.start.orbit) + 1, np.int64)
            paths = np.zeros((room or int(self.first is None), len(walker.trail)), np.int64)
            walker.depth, written = search(
                self._tables,
                walker.nodes,
                walker.trail,
                walker.depth,
                self._budget,
                walker.marked,
                tally,
                paths,
                alive,
            )
            results.append((walker.start, tally, paths[:written]))
            if written:
                self.first, room = paths[0], room - written * listing
            if walker.depth >= 0:
                lacking = len(self._paused) + len(self._unbegun) < 2 * (self._threads - 1)
                if lacking and (other := walker.split(self._tables)):
                    self._paused.append(other)
                self._paused.append(walker)
        return results

    def _next(self) -> Walker | None:
        for queue in (self._paused, self._unbegun):
            try:
                taken = queue.pop()
            except IndexError:
                continue
            return taken if isinstance(taken, Walker) else self._begin(taken)
        return None

    def _begin(self, start: Start) -> Walker:
        """Item 0 is that of the constant, so a search can start by branching on it."""
        root, depth = root_of(self._cover, start.alive), self._cover.depth
        nodes, marked = (
            np.empty((depth + 1, len(root)), np.int64),
            np.zeros(len(start.alive), np.int64),
        )
        nodes[0], marked[start.orbit] = root, 1
        return Walker(start, marked, nodes, np.zeros((depth, 2), np.int64))
