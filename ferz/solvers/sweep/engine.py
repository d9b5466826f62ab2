"""The sweep as an engine. It takes a search whole, never in cubes."""

import logging

import numpy as np

from ferz.core.claim import Claim, Itinerary
from ferz.core.deadline import Deadline
from ferz.solvers import sweep
from ferz.solvers.protocol import Finds, Forecast, Progress, Report, Task

# Listing keeps every layer, at this many bytes for each word of a state.
RANKING_BYTES = 32
# In states.
HUGE = 1 << 24


def planned(task: Task) -> sweep.Plan:
    if "plan" not in task.cache:
        over = task.over if len(task.over) else np.arange(task.form.declared)
        task.cache["plan"] = sweep.plan(task.form, over, task.deadline)
    found: sweep.Plan = task.cache["plan"]
    return found


def compile_for(task: Task | None, deadline: Deadline) -> None:
    if task:
        sweep.compile_for(planned(task), sweep.Resources(deadline, weights=task.weights))
    else:
        sweep.warm_up(deadline)


def resources(task: Task, report: Report, progress: Progress, warn: bool) -> sweep.Resources:
    def advise(trouble: str) -> None:
        if warn:
            message = "ferz: %s; --memory-limit (memory_limit=) raises it"
            logging.getLogger("ferz").warning(message, trouble)

    def adopt(better: sweep.Plan) -> None:
        task.cache["plan"] = better

    task.cache["used"] = report.stats
    return sweep.Resources(
        task.deadline,
        task.workers,
        task.memory_limit,
        progress,
        advise,
        report.stats,
        adopt,
        task.weights,
    )


def search(task: Task, report: Report) -> Finds:
    for batch in sweep.listing(planned(task), resources(task, report, lambda done: None, False)):
        if not len(task.over):
            yield batch[:1]
            break
        yield batch
    return Claim()


def plan(task: Task) -> Forecast:
    return Forecast(float(planned(task).states.sum()))


def count(task: Task, report: Report, progress: Progress, warn: bool) -> int:
    total, used = sweep.count(planned(task), resources(task, report, progress, warn)), report.stats
    layers = RANKING_BYTES * used["states"] * used["state_words"]
    report.listing_bytes = layers + 2 * used["peak_bytes"]
    return total if len(task.over) else min(total, 1)


def estimate(task: Task) -> float:
    total = sweep.estimate(planned(task), sweep.Resources(task.deadline, task.workers))
    return total if len(task.over) else min(total, 1)


def itinerary(task: Task) -> Itinerary:
    """Every two steps change places, which changes every other layer and about doubles it.

    Where a layer is huge already they stay as they are. A sweep from the far end would be as
    narrow, but can have ten times the states or worse.
    """
    steps, guesses = planned(task).order.steps.copy(), planned(task).states
    sizes = guesses * task.cache["used"]["peak_states"] / guesses.max()
    for at in range(0, len(steps) - 1, 2):
        if sizes[at : at + 2].max() < HUGE:
            steps[at], steps[at + 1] = steps[at + 1], steps[at]
    return Itinerary(steps, merging=True)
