"""The sweep engine: exact counts by dynamic programming along a frontier.

Variables are assigned a few at a time. Partial assignments that leave the open constraints in the
same state have the same futures, so only their number is kept.
"""

import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import TypeVar

import numpy as np

from ferz.core.deadline import NEVER, Deadline
from ferz.core.limits import whole_number
from ferz.core.normal_form import Clauses, NormalForm
from ferz.core.ragged import Ints, Ragged, ints
from ferz.processes.loading import once
from ferz.solvers.sweep.planning import Plan as Plan, plan as plan
from ferz.solvers.sweep.ranking import Ranking
from ferz.solvers.sweep.resources import Resources as Resources
from ferz.solvers.sweep.steering import steered, tallied, thinned

T = TypeVar("T")

BATCH = 1024


def count(plan: Plan, resources: Resources) -> int:
    return sum(distribution(plan, resources).values())


def distribution(plan: Plan, resources: Resources) -> dict[int, int]:
    """The number of solutions of each cost that occurs, cheapest first. No objective costs 0."""
    return steered(partial(_compiled, tallied), plan, resources)


def estimate(plan: Plan, resources: Resources) -> float:
    """Roughly the count, in little time and memory. It may be 0 where solutions are few."""
    return _compiled(thinned, plan, resources)


def sample(plan: Plan, resources: Resources, k: int, seed: int) -> tuple[Ints, int]:
    """`k` independent, exactly uniform solutions, one a row, if there are any, and the count."""
    k, draw = whole_number(k, "the number of samples", 0), random.Random(whole_number(seed, "seed"))
    ranking = steered(partial(_compiled, Ranking), plan, resources)
    solutions = ranking.memory.empty(k if ranking.total else 0, len(plan.lo))
    for first in range(0, len(solutions), BATCH):
        batch = solutions[first : first + BATCH]
        batch[:] = ranking.solutions([draw.randrange(ranking.total) for _ in batch])
    return solutions, ranking.total


def listing(plan: Plan, resources: Resources) -> Iterator[Ints]:
    """Every solution once, in batches. The whole sweep is made before the first."""
    ranking = steered(partial(_compiled, Ranking), plan, resources)
    for first in range(0, ranking.total, BATCH):
        yield ranking.solutions(range(first, min(first + BATCH, ranking.total)))


def compile_for(plan: Plan, resources: Resources, ranking: bool = False) -> None:
    """Just the kernels that this sweep will call."""
    once(resources.deadline, _rehearse, plan.program.words > 1, ranking, bool(resources.weights))


def warm_up(deadline: Deadline = NEVER) -> None:
    """Compile all that a count or a listing may call."""
    for wide, ranking in product((False, True), repeat=2):
        once(deadline, _rehearse, wide, ranking, not ranking)


def _compiled(job: Callable[[Plan, Resources], T], plan: Plan, resources: Resources) -> T:
    compile_for(plan, resources, job is Ranking)
    return job(plan, resources)


def _rehearse(wide: bool, ranking: bool, weighted: bool) -> None:
    # Every two Booleans share a clause, so a state has up to a quarter of size squared bits.
    size = 18 if wide else 2
    pairs = 2 + 2 * np.column_stack(np.triu_indices(size, 1))
    lo, hi = ints([1] + [0] * size), ints([1] * (size + 1))
    form = NormalForm(lo, hi, size, (Clauses(Ragged.of_matrix(pairs)),), (), {}, None)
    planned = plan(form, np.arange(size))
    if ranking:
        Ranking(planned, Resources()).solutions([0])
    else:
        tallied(planned, Resources(weights={0: (1, 2)} if weighted else {}))
