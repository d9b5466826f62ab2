"""Tasks that share a resource. A node's rows are the starts, durations, demands and capacity.

If the tasks are optional, a literal for each comes before the capacity.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from ferz.constraints.arithmetic import product_of
from ferz.constraints.cases import Case, Draw
from ferz.core.evaluate import by_column
from ferz.core.limits import MAX_VARIABLES, check_size
from ferz.core.normal_form import Compound
from ferz.core.notation import Notation, Text, call
from ferz.core.operations import Block, Op, Operation
from ferz.core.ragged import Ints, Mask, Ragged, ints, ranges, totals
from ferz.core.rows import TRUE, Rows, in_range
from ferz.core.validate import are_literal_sums
from ferz.language.arrays import as_booleans, broadcast
from ferz.language.expression import Condition, Conditions, Operand
from ferz.language.functions import in_sequence, sequence
from ferz.lowering.builder import FormBuilder

NAME, OPTIONAL = "cumulative", "optional_cumulative"


def cumulative(
    starts: Operand,
    durations: Operand,
    demands: Operand,
    capacity: Operand,
    present: Conditions | None = None,
) -> Condition:
    """The running tasks never demand more than the capacity.

    A task runs from its start up to, not including, its start plus its duration. A negative
    duration, demand or capacity makes this false. A task that is not `present` is passed over.

    >>> m = ferz.Model()
    >>> starts = m.int_var("starts", 0, 2, shape=2)
    >>> m.add(ferz.cumulative(starts, durations=[3, 2], demands=[1, 4], capacity=4))
    >>> ferz.solve(m).solution[starts]
    array([2, 0])
    """
    optional = [] if present is None else [as_booleans(present)]
    tasks = broadcast(sequence(starts, NAME), durations, demands, *optional)
    limits = broadcast(capacity, np.zeros(tasks[0].shape[:-1], int))[0]
    return in_sequence(*tasks, limits[..., None]).constraint(OPTIONAL if optional else NAME)


def no_overlap(starts: Operand, durations: Operand, present: Conditions | None = None) -> Condition:
    """No two tasks run at once. One that has no duration, or is not `present`, is in nobody's way.

    >>> m = ferz.Model()
    >>> starts = m.int_var("starts", 0, 3, shape=2)
    >>> m.add(ferz.no_overlap(starts, durations=[3, 2]))
    >>> sorted(each[starts].tolist() for each in ferz.solutions(m))
    [[0, 3], [2, 0], [3, 0], [3, 1]]
    """
    return cumulative(sequence(starts, "no_overlap"), durations, 1, 1, present)


def _presence(block: Block) -> Ragged:
    """The positions of the rows that say whether each task of a node is present."""
    counts = block.sizes // 4 * (block.op == OPTIONAL)
    return ranges(block.starts[1:] - 1 - counts, counts)


def _is_valid(block: Block, boolean: Mask) -> bool:
    fits = (block.sizes % (3 + (block.op == OPTIONAL)) == 1).all()
    return bool(fits and are_literal_sums(block.rows.take(_presence(block).items), boolean, 1))


def _holds(block: Block, values: Ints) -> Ints:
    parts, capacity = np.split(ints(values[:-1]), 3 + (block.op == OPTIONAL)), values[-1]
    starts, durations, demands = (each * parts[3] for each in parts[:3]) if parts[3:] else parts
    in_range(np.abs(demands).sum(axis=0, dtype=float), "the total demand")
    # Ends come first, so that a stable sort puts them before the starts at the same time.
    order = np.vstack([starts + durations, starts]).argsort(axis=0, kind="stable")
    loads = np.take_along_axis(np.vstack([-demands, demands]), order, axis=0).cumsum(axis=0)
    negative = (np.vstack([durations, demands, capacity]) < 0).any(axis=0)
    return np.asarray(~negative & (loads <= capacity).all(axis=0))


@dataclass(frozen=True, slots=True, eq=False)
class Schedule(Compound):
    """At no time do the demands of the tasks then running exceed the one-row `capacity`.

    Each row is one variable plus an offset, and only starts and ends can be negative. A task is
    `present` exactly when it is `chosen` and its duration is above zero, and else never runs.
    """

    name = "schedule"

    starts: Rows
    durations: Rows
    ends: Rows
    demands: Rows
    capacity: Rows
    present: Ints
    chosen: Ints

    def is_exclusive(self, lo: Ints, hi: Ints) -> bool:
        """Whether this says just that no two tasks overlap."""
        (least, most), (low, high) = self.demands.bounds(lo, hi), self.capacity.bounds(lo, hi)
        return bool((most <= low).all() and (2 * least > high).all())

    def decompose(self, form: FormBuilder) -> None:
        (least, most), (first, last) = form.bounds(self.amounts), form.bounds(self.starts)
        horizon = int(last.max()) - int(first.min()) + 1
        few = horizon <= form.recipe.times_each * len(first) and (least == most).all()
        if few and not self.is_exclusive(form.lo, form.hi):
            form.hold(Op.LE, _loads(form, self, *np.split(least[:-1], 2)).shifted(-least[-1]))
        else:
            form.clauses(_clauses(form, self, converse=False))

    @property
    def amounts(self) -> Rows:
        return Rows.stacked([self.durations, self.demands, self.capacity])


def _loads(form: FormBuilder, schedule: Schedule, durations: Ints, demands: Ints) -> Rows:
    """The load at each time at which a task may start, which is where it peaks."""
    first, last = form.bounds(starts := schedule.starts)
    sizes = (np.minimum(last + durations, last.max() + 1) - first) * (durations > 0) * (demands > 0)
    check_size(sizes.sum(), MAX_VARIABLES, "times of tasks")
    task, times = np.arange(len(first)).repeat(sizes), ranges(first, sizes).items
    variables, own = starts.refs[task] >> 1, times - starts.constants[task]
    begun, over = (form.indicators(Op.LE, variables, each) for each in (own, own - durations[task]))
    at = Ragged.grouped(
        np.arange(len(task)), times - first.min(), int(last.max() - first.min()) + 1
    )
    running = form.both(begun, over ^ 1, schedule.chosen[task])
    return Rows(at.starts, running[at.items], demands[task[at.items]], np.zeros(len(at), np.int64))


def not_negative(form: FormBuilder, amounts: Rows, sound: Ints) -> Rows:
    """Some views, with 0 in place of each that is negative, as its literal in `sound` tells."""
    lo, hi = form.bounds(amounts)
    if (lo >= 0).all():
        return amounts
    clipped = Rows.of_refs(2 * form.integers(lo.clip(min=0), hi.clip(min=0)))
    form.imply_comparison(sound, Op.EQ, clipped - amounts)
    form.imply_comparison(sound ^ 1, Op.EQ, clipped)
    return clipped


def _schedules(form: FormBuilder, block: Block) -> Iterator[tuple[Schedule, Ints]]:
    """Each node's schedule with negative amounts as zero, and literals for none that matters."""
    nodes, presence = np.arange(len(block)), _presence(block)
    others = np.delete(np.arange(len(block.rows)), presence.items)
    plain = Block(
        NAME, block.atoms, block.starts - presence.starts, block.rows.take(others), block.data
    )
    for some in nodes[None] if form.recipe.schedules_together else nodes[:, None]:
        firsts, counts = plain.starts[some], plain.sizes[some] // 3
        tasks, rest = ranges(firsts, counts), ranges(firsts + counts, 2 * counts + 1)
        chosen = np.full(len(tasks.items), TRUE)
        if block.op == OPTIONAL:
            chosen = block.rows.take(presence.take(some).items).refs
        starts, amounts = (form.views(plain.rows.take(each.items)) for each in (tasks, rest))
        sound = form.comparison(Op.LE, -amounts)
        totalled = totals(form.bounds(amounts)[1].astype(float), rest.starts)
        in_range(totalled, "the total demand and duration")
        amounts = not_negative(form, amounts, sound)
        durations = amounts.take(ranges(rest.starts[:-1], counts).items)
        ends = form.views(starts + durations)
        present = form.both(form.comparison(Op.LE, durations) ^ 1, chosen)
        for own, at in zip(*map(_positions, (tasks, rest)), strict=True):
            start, duration, end = (each.take(own) for each in (starts, durations, ends))
            demands, capacity = amounts.take(at[len(own) : -1]), amounts.take(at[-1:])
            schedule = Schedule(start, duration, end, demands, capacity, present[own], chosen[own])
            if block.op == OPTIONAL:
                sound[at[:-1]] = form.both(sound[at[:-1]] ^ 1, np.tile(chosen[own], 2)) ^ 1
            yield schedule, sound[at]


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
        running = Rows.of_refs(form.both(begun, over ^ 1, schedule.chosen[other]))
        amounts = demands.take(other)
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


def _show(notation: Notation, node: Block) -> Text:
    rows, count = node.rows, len(node.rows) // (3 + (node.op == OPTIONAL))
    tasks = notation.sequences(rows.take(np.arange(len(rows) - 1)), 3 + (node.op == OPTIONAL))
    starts, durations, demands, present, *_ = *tasks, None
    amounts = rows.take(np.append(np.arange(2 * count, 3 * count), len(rows) - 1))
    if not len(amounts.refs) and (amounts.constants == 1).all():
        return call("no_overlap", starts, durations, present=present)
    return call(
        NAME, starts, durations, demands, notation.row(rows, len(rows) - 1), present=present
    )


def amounts_of(draw: Draw, count: int) -> list[Any]:
    """For random cases: most are constants that are not negative."""
    operands = draw.simple.integers(count)
    return [abs(draw.number()) if draw.random.random() < 0.6 else each for each in operands]


def _random_case(optional: bool, draw: Draw) -> Case:
    def holds(
        starts: Any, durations: Any, demands: Any, capacity: int, present: Any = (1, 1, 1)
    ) -> bool:
        tasks = list(compress(zip(starts, durations, demands, strict=True), present))
        loads = [sum(need for at, size, need in tasks if at <= now < at + size) for now in starts]
        least = min([capacity, *(min(size, need) for _, size, need in tasks)])
        return bool(least >= 0 and max(loads, default=0) <= capacity)

    count = len(starts := draw.integers(0, 3))
    durations, present = amounts_of(draw, count), [draw.simple.booleans(count)] if optional else []
    if draw.random.random() < 0.4:
        return (
            no_overlap,
            lambda a, b, *c: holds(a, b, [1] * count, 1, *c),
            starts,
            durations,
            *present,
        )
    return (
        cumulative,
        holds,
        starts,
        durations,
        amounts_of(draw, count),
        *amounts_of(draw, 1),
        *present,
    )


for _name in (NAME, OPTIONAL):
    Operation(
        name=_name,
        is_valid=_is_valid,
        evaluate=by_column(_holds),
        require=_require,
        define=_define,
        show=_show,
        random_case=partial(_random_case, _name == OPTIONAL),
    ).register()
