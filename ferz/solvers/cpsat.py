"""The CP-SAT engine.

It uses the compiled layer under `cp_model`, which spares importing pandas.
"""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from enum import Enum, auto
from time import perf_counter
from typing import Any

import numpy as np
from ortools.sat.python import cp_model_helper as native

from ferz.core.claim import Claim
from ferz.core.errors import InputError, SolverError, TimeLimitError, TooLargeError
from ferz.core.normal_form import AllDifferent, Linear, Nodes, NormalForm, Table
from ferz.core.operations import Block, Op
from ferz.core.ragged import Ints, Ragged, ints
from ferz.core.rows import Rows
from ferz.core.solution_set import SolutionSet
from ferz.lowering.builder import FormBuilder
from ferz.processes.threads import usable_cores
from ferz.solvers import cpsat_parameters
from ferz.solvers.cpsat_model import CpSatModel
from ferz.solvers.cpsat_range import Fitted, fitted
from ferz.solvers.cpsat_runs import Response, start
from ferz.solvers.protocol import Finds, Report, Task, waits

# How long to wait for CP-SAT to stop.
GRACE = 0.3
# The seconds for an opening run.
MOMENT = 0.4
# What a brief task may use of CP-SAT's own measure of work, which is the same in every run.
BRIEF_WORK = 0.5
# A cost with more values than this is bisected.
WIDE_COST = 4096
# From about this size, a step of its presolve that cannot be stopped may take a second.
LARGE = 100_000


class Mode(Enum):
    # At any size, presolve's dominance rule loses solutions of a sum whose allowed values have a
    # gap, and presolve makes such sums itself. So a hasty run, which has it, can only find one.
    HASTY = auto()
    SURE = auto()
    # As sure, but on one worker and for a moment.
    OPENING = auto()
    LISTING = auto()


def prepare(task: Task) -> None:
    if "cpsat" not in task.cache:
        fit = fitted(task.form, task.deadline)
        cpsat_parameters.check(task.parameters, bool(len(task.over)), fit.parameters)
        task.cache["cpsat"] = fit, CpSatModel(fit.form, bool(len(task.over)), task.deadline)


def search(task: Task, report: Report) -> Finds:
    started = perf_counter()
    prepare(task)
    fit, model = task.cache["cpsat"]
    if len(task.over) or fit.form.objective or task.hint:
        model = model.copy(task.deadline)
    if task.hint:
        _hint(model, task.hint.columns + 1, task.hint.values - fit.shifts[task.hint.columns])
    if task.cube:
        columns, values, equal = ints(task.cube).T
        with _adding(model, task) as form:
            taken = form.indicators(Op.EQ, columns + 1, values - fit.shifts[columns])
            form.require(taken ^ (equal == 0))
    report.stats.update(encode_seconds=perf_counter() - started, conflicts=0, decisions=0)
    if fit.form.objective:
        return (yield from _optimise(fit, model, task, report))
    seen, found = SolutionSet(task.form.lo, task.form.hi, task.over), []

    def news(batch: Ints) -> Ints:
        found.append((new := batch[seen.add(batch)])[:, task.over])
        return new

    if task.known is not None:
        news(task.known)
    if not seen and not task.cube:
        # Enumeration has one worker and no LP, and can take forever to see that there is nothing.
        racing = task.impatient and not len(task.over)
        for mode in (Mode.HASTY, Mode.SURE) if racing else (Mode.SURE,):
            with closing(_run(fit, model, task, report, mode)) as batches:
                yield from map(news, batches)
            if seen:
                break
        else:
            return Claim()
    if not len(task.over):
        return Claim()

    # CP-SAT cannot project. When it keeps repeating itself, start again without what is known.
    while True:
        patience = 100 + 4 * len(seen)
        with closing(_run(fit, model, task, report, Mode.LISTING)) as batches:
            for batch in batches:
                new = news(batch)
                patience += 5 * len(new) - len(batch)
                yield new
                if patience < 0:
                    break
            else:
                return Claim()
        with _adding(model, task) as form:
            known = np.concatenate(found) - fit.shifts[task.over]
            form.clauses(Ragged.of_matrix(form.indicators(Op.EQ, task.over + 1, known) ^ 1))
        found.clear()


def _optimise(fit: Fitted, model: CpSatModel, task: Task, report: Report) -> Finds:
    """Most optima need just one worker. If this one does not, all start afresh from its best."""
    assert fit.form.objective

    def at_most(bound: int) -> None:
        with _adding(model, task) as form:
            form.hold(Op.LE, Rows.of_refs(ints([2 * cost])).shifted(-bound))

    cost, offset = fit.form.objective
    if task.below is not None:
        at_most(task.below - 1 - offset)
    first = Mode.OPENING if task.workers > 1 and not (task.parameters or task.log) else Mode.SURE
    response = yield from _run(fit, model, task, report, first)
    if response.status == native.FEASIBLE:
        at_most(response.solution[cost])
        _hint(model, np.arange(len(response.solution)), ints(response.solution))
    if response.status in (native.FEASIBLE, native.UNKNOWN):
        yield from _run(fit, model, task, report, Mode.SURE)
    return Claim()


def _hint(model: CpSatModel, variables: Ints, values: Ints) -> None:
    model.proto.clear_solution_hint()
    model.proto.solution_hint.vars.extend(variables.tolist())
    model.proto.solution_hint.values.extend(values.tolist())


@contextmanager
def _adding(model: CpSatModel, task: Task) -> Iterator[FormBuilder]:
    yield (builder := FormBuilder(model.lo, model.hi, task.deadline))
    model.add(builder.finished(0, None))


def _parameters(fit: Fitted, task: Task, mode: Mode) -> Any:
    parameters = _tuned(fit, task, mode)
    parameters.log_search_progress, parameters.log_to_stdout = task.log, False
    if task.parameters:
        # Ours for the workers go together, and CP-SAT refuses some mixtures with others.
        if any("worker" in name or "subsolver" in name for name in task.parameters):
            parameters.subsolvers.clear()
            parameters.num_full_subsolvers = 0
            parameters.num_workers *= (
                "num_search_workers" not in task.parameters or mode is Mode.LISTING
            )
        cpsat_parameters.apply(task.parameters, parameters)
    return parameters


def _tuned(fit: Fitted, task: Task, mode: Mode) -> Any:
    parameters = native.SatParameters()
    # Its own handler swallows Ctrl-C during a solve, and leaves it fatal afterwards.
    parameters.catch_sigint_signal = False
    parameters.random_seed = task.seed % 2**31
    for name, value in fit.parameters.items():
        setattr(parameters, name, value)
    # Gaps are measured in floats, which cannot tell large costs apart.
    parameters.absolute_gap_limit = 0
    parameters.keep_all_feasible_solutions_in_presolve = mode is not Mode.HASTY
    if mode is Mode.LISTING:
        # With more workers it repeats and loses solutions.
        parameters.num_workers = 1
        parameters.enumerate_all_solutions = True
        parameters.linearization_level = 0
        return parameters
    parameters.num_workers = 1 if mode is Mode.OPENING else task.workers
    if mode is Mode.OPENING or (mode is Mode.SURE and not task.form.objective):
        # While it keeps every solution, further rounds of presolve find little and cost as much.
        # But a search for an optimum that outlasts its opening can hang on that little.
        parameters.max_presolve_iterations = 1
    if mode is Mode.OPENING:
        parameters.max_time_in_seconds = MOMENT
    if task.brief:
        parameters.max_deterministic_time = BRIEF_WORK
    if (cost := fit.form.objective) and fit.form.hi[cost[0]] - fit.form.lo[cost[0]] > WIDE_COST:
        # Or else it may improve by 1 each time.
        parameters.binary_search_num_conflicts = 100
    if parameters.num_workers == 1 and task.form.objective and not _has_long_sums(fit.form):
        # Schedules, colourings and the like, on which a linear programme is time lost.
        parameters.linearization_level = parameters.cp_model_probing_level = 0
        parameters.symmetry_level = 0
        return parameters
    # With few workers its defaults leave Boolean constraints out of the LP, and then a mutilated
    # board is refuted by search alone.
    if task.impatient and not task.form.objective:
        # The certificate finder is there for that, and a full LP slows the search for a solution.
        return parameters
    if parameters.num_workers == 1:
        parameters.linearization_level = 2
    elif parameters.num_workers < 8:
        # An optimum needs a thread for neighbourhood search, or its cost can stall at twice the
        # best. Where two cores are all there are, a third thread oversteps no limit.
        spared = bool(task.form.objective)
        if spared and task.workers == usable_cores() == 2:
            parameters.num_workers += 1
        parameters.num_full_subsolvers = full = min(2, parameters.num_workers - spared)
        parameters.subsolvers.extend(["max_lp", "no_lp"][:full])
    return parameters


def _has_long_sums(form: NormalForm) -> bool:
    """CP-SAT bounds the sum of values that all differ."""
    return any(
        isinstance(each, AllDifferent) or (isinstance(each, Linear) and each.rows.sizes.max() > 3)
        for each in form.constraints
    )


def _size(fit: Fitted, model: CpSatModel) -> int:
    """Roughly what presolve has to work on, once it has given values their own Booleans."""
    size, values = len(model.lo) + len(model.proto.constraints), fit.form.hi - fit.form.lo + 1
    for each in fit.form.constraints:
        match each:
            case AllDifferent(lists):
                size += np.minimum(values[lists.items], lists.sizes.max()).sum()
            case Table(variables, _, allowed):
                size += len(variables) * len(allowed)
            case Linear(_, _, rows) | Nodes(Block(rows=rows)):
                size += len(rows.refs)
    return size


def _run(
    fit: Fitted, model: CpSatModel, task: Task, report: Report, mode: Mode
) -> Generator[Ints, None, Response]:
    """Batches of solutions, and then CP-SAT's response. Only an opening run may end unfinished."""
    run = start(model.proto, _parameters(fit, task, mode), task.anytime, _size(fit, model) > LARGE)
    patience = waits(task.poll)
    try:
        taken: list[list[int] | None] = []
        while not taken or taken[-1] is not None:
            task.deadline.check()
            taken = run.drain(next(patience))
            if run.bound is not None and fit.form.objective:
                report.least_cost = run.bound + fit.form.objective[1]
            batch = [each[1 : task.form.declared + 1] for each in taken if each is not None]
            if batch or not taken:
                yield ints(batch).reshape(len(batch), task.form.declared) + fit.shifts
    finally:
        # When time runs out its bound is wanted, but not when a rival has answered.
        beaten = task.impatient and mode is not Mode.LISTING and task.deadline.remaining > 0
        beaten &= not task.log
        run.stop(task.poll if beaten else GRACE)
        if run.response is not None:
            report.stats["conflicts"] += run.response.conflicts
            report.stats["decisions"] += run.response.decisions
            if fit.form.objective and run.response.status in (native.FEASIBLE, native.OPTIMAL):
                report.least_cost = run.response.bound + fit.form.objective[1]
    if run.response is None:
        raise SolverError("CP-SAT ended without an answer, perhaps for lack of memory")
    status = run.response.status
    if status == native.MODEL_INVALID:
        reason = run.response.reason.splitlines()[0]
        if task.parameters:
            raise InputError(f"CP-SAT refused the parameters or the model: {reason}")
        raise TooLargeError(f'CP-SAT refused the model ({reason}); use backend="sat"')
    if status in (native.UNKNOWN, native.FEASIBLE) and task.parameters:
        raise TimeLimitError("a limit among CP-SAT's parameters was reached")
    if status == native.UNKNOWN and task.brief:
        raise TooLargeError("CP-SAT has no quick answer")
    if status not in (native.OPTIMAL, native.INFEASIBLE) and mode is not Mode.OPENING:
        raise SolverError(f"CP-SAT stopped without an answer, with status {status}")
    return run.response
