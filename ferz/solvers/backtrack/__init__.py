"""The backtracking engine: exact cover by depth-first search on bit sets, on all cores.

It always branches on the item with the fewest options left.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from time import monotonic

import numpy as np

from ferz.core.claim import Claim, Itinerary
from ferz.core.errors import MemoryLimitError
from ferz.core.normal_form import NormalForm
from ferz.core.ragged import Ints, Mask, ints
from ferz.core.solution_set import SolutionSet
from ferz.solvers.backtrack.cover import Cover
from ferz.solvers.backtrack.itinerary import itinerary_of
from ferz.solvers.backtrack.kernels import FEW, Tables, probe
from ferz.solvers.backtrack.orbits import starts_by_orbit
from ferz.solvers.backtrack.tables import bytes_needed, possible, root_of, tables_of
from ferz.solvers.backtrack.walkers import Walkers, seconds_a_node
from ferz.solvers.protocol import Finds, Forecast, Progress, Report, Task

# The nodes that a forecast looks at, and the values in a batch of solutions, at first and at most.
PROBED, FIRST_BATCH, BATCH = 1500, 1 << 14, 1 << 21
# A count tells of its progress after so many seconds.
QUIET = 0.5


@dataclass(frozen=True, slots=True, eq=False)
class Prepared:
    cover: Cover
    tables: Tables


def prepare(task: Task) -> Prepared:
    if "cover" not in task.cache:
        cover = Cover(task.form, task.over, task.deadline)
        if task.memory_limit and bytes_needed(cover, 3 * task.workers) > task.memory_limit:
            raise MemoryLimitError("backtracking needs more than its memory limit")
        task.cache["cover"] = Prepared(cover, tables_of(cover))
    prepared: Prepared = task.cache["cover"]
    return prepared


def _walkers(task: Task) -> Walkers:
    cover, tables = (ready := prepare(task)).cover, ready.tables
    starts = starts_by_orbit(cover, possible(cover, task.cube), None if task.cube else task.group)
    return Walkers(cover, tables, starts, task.workers)


def _solutions(task: Task, paths: Ints) -> Ints:
    cover = prepare(task).cover
    columns, values = np.zeros(cover.options, np.int64), np.zeros(cover.options, np.int64)
    shown = (cover.atoms <= cover.declared).nonzero()[0]
    columns[shown], values[shown] = cover.atoms[shown], cover.values[shown]
    # Column 0 takes the options of the constant and of the helpers.
    narrowest = np.min_scalar_type(-1 - np.abs(values).max())
    # The checks read a variable at a time.
    by_column = np.zeros((cover.declared + 1, len(paths)), narrowest)
    places = (columns * len(paths)).take(paths) + np.arange(len(paths))[:, None]
    by_column.ravel()[places] = values.astype(narrowest).take(paths)
    return by_column[1:].T


def search(task: Task, report: Report) -> Finds:
    known = SolutionSet(task.form.lo, task.form.hi, task.over)
    if task.known is not None:
        known.add(task.known)
    sifting = len(known) or not len(task.over)
    for solutions in _batches(task):
        task.deadline.check()
        yield solutions[known.add(solutions)] if sifting else solutions
        if len(known) and not len(task.over):
            break
    return Claim()


def _batches(task: Task) -> Iterator[Ints]:
    """Each solution that the search finds stands for some images, and each thread gives some."""
    walkers, size = _walkers(task), FIRST_BATCH
    each = len(task.form.lo) * task.workers * (len(task.group.elements) if task.group else 1)
    while not walkers.finished:
        paths = [start.images(paths) for start, paths in walkers.round(1 + size // each)]
        yield _solutions(task, np.concatenate(paths) if paths else ints([[0]])[:0])
        size = min(BATCH, 2 * size)


def plan(task: Task) -> Forecast:
    return _forecast(ready := prepare(task), possible(ready.cover, ()))


def _forecast(ready: Prepared, alive: Mask) -> Forecast:
    nodes, draws = (
        np.tile(root_of(ready.cover, alive), (3, 1)),
        np.random.default_rng(0).random(PROBED),
    )
    size, solutions = probe(ready.tables, nodes, draws, np.empty(FEW + 64, np.int64))
    return Forecast(size, size * seconds_a_node(ready.tables), solutions)


def count(task: Task, report: Report, progress: Progress, warn: bool) -> int:
    """A count that ran out of time goes on from where it was, unless it has since got a group."""
    key = "walkers", task.group is not None
    walkers = task.cache[key] = task.cache.get(key) or _walkers(task)
    size, begun = 0.0, monotonic()
    while not walkers.finished and (len(task.over) or walkers.first is None):
        task.deadline.check()
        walkers.round(0)
        if monotonic() - begun > QUIET:
            size = size or sum(_forecast(prepare(task), each.alive).size for each in walkers.starts)
            progress(min(0.99, walkers.visited / size))
    if walkers.first is not None:
        report.witness = _solutions(task, walkers.first[None])
    return walkers.count if len(task.over) else int(walkers.first is not None)


def itinerary(task: Task) -> Itinerary:
    return itinerary_of(task.form, (ready := prepare(task)).cover, ready.tables, task.group)


def warm_up() -> None:
    one = ints([1])
    plan(task := Task(NormalForm(one, one, 0, (), (), {}, None), ints([])))
    count(task, Report(), lambda done: None, warn=False)
