"""Tasks that share a resource. A node's rows are the starts, durations, demands and capacity."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ferz.constraints.arithmetic import product_of
from ferz.constraints.cases import Case, Draw
from ferz.core.evaluate import by_column
from ferz.core.limits import MAX_VARIABLES, check_size
from ferz.core.normal_form import Compound
from ferz.core.operations import Block, Op, Operation
from ferz.core.ragged import Ints, Ragged, ranges, totals
from ferz.core.rows import Rows, in_range
from ferz.language.arrays import broadcast
from ferz.language.expression import Condition, Operand
from ferz.language.functions import in_sequence, sequence
from ferz.lowering.builder import FormBuilder

NAME = "cumulative"


def cumulative(
    starts: Operand, durations: Operand, demands: Operand, capacity: Operand
) -> Condition:
    """The running tasks never demand more than the capacity: `cumulative(x, [3, 2], [1, 4], 4)`.

    A task runs from its start up to, not including, its start plus its duration. A negative
    duration, demand or capacity makes this false.
    """
    tasks = broadcast(sequence(starts, NAME), durations, demands)
    limits = broadcast(capacity, np.zeros(tasks[0].shape[:-1], int))[0]
    return in_sequence(*tasks, limits[..., None]).constraint(NAME)


def no_overlap(starts: Operand, durations: Operand) -> Condition:
    """No two tasks run at once: `no_overlap(x, [3, 2])`. One of no duration is in nobody's way."""
    return cumulative(sequence(starts, "no_overlap"), durations, 1, 1)


def _holds(block: Block, values: Ints) -> Ints:
    (starts, durations, demands), capacity = np.split(values[:-1].astype(np.int64), 3), values[-1]
    in_range(np.abs(demands).sum(axis=0, dtype=float), "the total demand")
    # Ends come first, so that a stable sort puts them before the starts at the same time.
    order = np.vstack([starts + durations, starts]).argsort(axis=0, kind="stable")
    loads = np.take_along_axis(np.vstack([-demands, demands]), order, axis=0).cumsum(axis=0)
    negative = (values[len(starts) :] < 0).any(axis=0)
    return np.asarray(~negative & (loads <= capacity).all(axis=0))


@dataclass(frozen=True, slots=True, eq=False)
class Schedule(Compound):
    """At no time do the demands of the tasks then running exceed the one-row `capacity`.

    Each row is one variable plus an offset, and only starts and ends can be negative. A task is
    `present` exactly when its duration is above zero.
    """

    name = "schedule"

    starts: Rows
    durations: Rows
    ends: Rows
    demands: Rows
    capacity: Rows
    present: Ints

    def is_exclusive(self, lo: Ints, hi: Ints) -> bool:
        """Whether this says just that no two tasks overlap."""
        (least, most), (low, high) = self.demands.bounds(lo, hi), self.capacity.bounds(lo, hi)
        return bool((most <= low).all() and (2 * least > high).all())

    def decompose(self, form: FormBuilder) -> None:
        (least, most), (first, last) = form.bounds(self.amounts), form.bounds(self.starts)
        horizon = int(last.max()) - int(first.min()) + 1
        few = horizon <= form.recipe.times_each * len(first) and (least == most).all()
        if few and not self.is_exclusive(form.lo, form.hi):
            form.hold(
                Op.LE, _loads(form, self.starts, *np.split(least[:-1], 2)).shifted(-least[-1])
            )
        else:
            form.clauses(_clauses(form, self, converse=False))

    @property
    def amounts(self) -> Rows:
        return Rows.stacked([self.durations, self.demands, self.capacity])


def _loads(form: FormBuilder, starts: Rows, durations: Ints, demands: Ints) -> Rows:
    """The load at each time at which a task may start, which is where it peaks."""
    first, last = form.bounds(starts)
    sizes = (np.minimum(last + durations, last.max() + 1) - first) * (durations > 0) * (demands > 0)
    check_size(sizes.sum(), MAX_VARIABLES, "times of tasks")
    task, times = np.arange(len(first)).repeat(sizes), ranges(first, sizes).items
    variables, own = starts.refs[task] >> 1, times - starts.constants[task]
    begun, over = (form.indicators(Op.LE, variables, each) for each in (own, own - durations[task]))
    at = Ragged.grouped(
        np.arange(len(task)), times - first.min(), int(last.max() - first.min()) + 1
    )
    running = form.both(begun, over ^ 1)
    return Rows(at.starts, running[at.items], demands[task[at.items]], np.zeros(len(at), np.int64))


def _schedules(form: FormBuilder, block: Block) -> Iterator[tuple[Schedule, Ints]]:
    """Each node's schedule with negative amounts as zero, and literals for there being none."""
    nodes = np.arange(len(block))
    for chosen in nodes[None] if form.recipe.schedules_together else nodes[:, None]:
        firsts, counts = block.starts[chosen], block.sizes[chosen] // 3
        tasks, rest = ranges(firsts, counts), ranges(firsts + counts, 2 * counts + 1)
        starts, amounts = (form.views(block.rows.take(each.items)) for each in (tasks, rest))
        sound = form.comparison(Op.LE, -amounts)
        lo, hi = form.bounds(amounts)
        in_range(totals(hi.astype(float), rest.starts), "the total demand and duration")
        if (lo < 0).any():
            clipped = Rows.of_refs(2 * form.integers(lo.clip(min=0), hi.clip(min=0)))
            form.imply_comparison(sound, Op.EQ, clipped - amounts)
            form.imply_comparison(sound ^ 1, Op.EQ, clipped)
            amounts = clipped
        durations = amounts.take(ranges(rest.starts[:-1], counts).items)
        ends, present = form.views(starts + durations), form.comparison(Op.LE, durations) ^ 1
        for own, others in zip(*map(_positions, (tasks, rest)), strict=True):
            start, duration, end = (each.take(own) for each in (starts, durations, ends))
            demands, capacity = amounts.take(others[len(own) : -1]), amounts.take(others[-1:])
            yield Schedule(start, duration, end, demands, capacity, present[own]), sound[others]


def _positions(lists: Ragged) -> list[Ints]:
    return np.split(np.arange(len(lists.items)), lists.starts[1:-1])


def _require(form: FormBuilder, block: Block) -> None:
    for schedule, sound in _schedules(form, block):
        form.require(sound)
        if len(schedule.starts):
            form.add(schedule)


def _define(form: FormBuilder, block: Block) -> Ints:
    conditions = [
        [*sound, *form.any_of(_clauses(form, schedule, converse=True))]
        for schedule, sound in _schedules(form, block)
    ]
    return form.all_of(Ragged.of_lists(conditions))


def _clauses(form: FormBuilder, schedule: Schedule, converse: bool) -> Ragged:
    """Clauses that hold just when the schedule does. The load peaks where some task starts."""
    starts, ends, demands = schedule.starts, schedule.ends, schedule.demands
    count, present = len(starts), schedule.present
    check_size(count**2, MAX_VARIABLES, "comparisons between tasks")
    if count < 2 or not schedule.is_exclusive(form.lo, form.hi):
        task, other = np.nonzero(~np.eye(count, dtype=bool))
        begun = form.comparison(Op.LE, starts.take(other) - starts.take(task))
        over = form.comparison(Op.LE, ends.take(other) - starts.take(task))
        running, amounts = Rows.of_refs(form.both(begun, over ^ 1)), demands.take(other)
        lo, hi = form.bounds(amounts)
        fixed = (lo == hi).all()
        shares = running.scaled(lo) if fixed else Rows.of_refs(product_of(form, running, amounts))
        loads = shares.summed(np.arange(count + 1) * (count - 1)) + demands
        excesses = loads - schedule.capacity.take(np.zeros(count, int))
        fits = form.comparison(Op.LE, excesses, converse)
        return Ragged.of_matrix(np.column_stack([present ^ 1, fits]))
    one, other = np.triu_indices(count, 1)
    before = form.comparison(Op.LE, ends.take(one) - starts.take(other), converse)
    after = form.comparison(Op.LE, ends.take(other) - starts.take(one), converse)
    return Ragged.of_matrix(np.column_stack([present[one] ^ 1, present[other] ^ 1, before, after]))


def _random_case(draw: Draw) -> Case:
    def amounts(count: int) -> list[Any]:
        operands = draw.simple.integers(count)
        return [abs(draw.number()) if draw.random.random() < 0.6 else each for each in operands]

    def holds(starts: Any, durations: Any, demands: Any = (1, 1, 1), capacity: int = 1) -> bool:
        tasks = list(zip(starts, durations, demands, strict=False))
        loads = [sum(need for at, size, need in tasks if at <= now < at + size) for now in starts]
        return min(0, *durations, *demands, capacity) == 0 and max(loads, default=0) <= capacity

    starts = draw.integers(0, 3)
    if draw.random.random() < 0.4:
        return no_overlap, holds, starts, amounts(len(starts))
    return cumulative, holds, starts, amounts(len(starts)), amounts(len(starts)), *amounts(1)


Operation(
    name=NAME,
    is_valid=lambda block, boolean: (block.sizes % 3 == 1).all(),
    evaluate=by_column(_holds),
    require=_require,
    define=_define,
    random_case=_random_case,
).register()
