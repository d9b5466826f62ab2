"""What the sweep's layers give cheaply: counts by value, and uniform samples."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from time import monotonic
from typing import Any, Unpack

import numpy as np

from ferz.api.calls import Solutions
from ferz.api.enquiry import Enquiry
from ferz.api.scope import Over, Scope
from ferz.api.solution import Solution
from ferz.core.deadline import NEVER, Deadline
from ferz.core.errors import InputError, TimeLimitError, TooLargeError, VerificationError
from ferz.core.notation import in_decimal
from ferz.core.ragged import Ints
from ferz.core.statement import Statement
from ferz.language.expression import Expression
from ferz.language.model import Model
from ferz.lowering import lower
from ferz.processes.loading import seconds_loading
from ferz.render.progress import ProgressBar
from ferz.search import policy
from ferz.search.memory import memory_budget
from ferz.search.options import ConfirmedKeywords, Options, SweepKeywords
from ferz.search.situation import Goal
from ferz.solvers import sweep
from ferz.solvers.engines import SEARCHERS, SWEEP
from ferz.solvers.protocol import Report, Task
from ferz.solvers.sweep.engine import resources
from ferz.verification.evidence import PROVED, Evidence
from ferz.verification.ledger import Question, checked


class Distribution(dict[int, int]):
    """The number of solutions for each value that occurs, in rising order of value."""

    evidence = Evidence.UNCONFIRMED
    backend = SWEEP.name

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{value}: {in_decimal(n)}" for value, n in self.items()) + "}"


def _options(keywords: Mapping[str, Any], taken: type) -> Options:
    options = Options.of(keywords)
    for name in keywords:
        if name not in taken.__annotations__ or (name == "backend" and options.engine in SEARCHERS):
            raise InputError(
                f"this call runs on the sweep, and does not take {name}={keywords[name]!r}"
            )
    return options


@contextmanager
def _sweeping(
    statement: Statement, over: Ints, options: Options, deadline: Deadline
) -> Iterator[tuple[sweep.Plan, sweep.Resources]]:
    form, memory = lower(statement, deadline), memory_budget(options.memory_limit)
    task = Task(form, over, workers=options.cores, memory_limit=memory, deadline=deadline)
    with closing(ProgressBar(options.progress)) as bar:
        plan = sweep.plan(form, over, deadline)
        yield plan, resources(task, Report(), lambda done: bar.update(done, "sweeping"), warn=True)


def distribution(
    model: Model,
    expression: Expression | str,
    over: Over = None,
    **keywords: Unpack[ConfirmedKeywords],
) -> Distribution:
    """Count the solutions by an expression's value, if it has one: `distribution(m, b.sum())`."""
    options, scope = _options(keywords, ConfirmedKeywords), Scope.of(model, True, over)
    deadline, started = NEVER.within(options.time_limit), monotonic() - seconds_loading()
    if not np.isin(scope.view.reader.plan(expression).columns, scope.columns).all():
        raise InputError(f"{expression!r} depends on variables that are not counted")
    value: Any = model[expression] if isinstance(expression, str) else expression
    if getattr(value, "ndim", 0):
        raise InputError(f"a distribution is of a single expression, not {expression!r}; sum it")
    aimed = scope.model.copy()
    aimed.minimize(value)
    statement = aimed.statement(deadline)
    with _sweeping(statement, scope.columns, options, deadline) as ready:
        counts = Distribution(sweep.distribution(*ready))
    spent = monotonic() - seconds_loading() - started
    budget = None if options.confirm == "require" else policy.budget_for(spent)
    listing = policy.listing_seconds(sum(counts.values()), statement.declared)
    if options.confirm and (budget is None or listing <= budget):
        scope.model.add(0 * value == 0)
        seconds = max(0, deadline.within(budget).remaining)
        own = Options(
            time_limit=seconds, workers=options.workers, confirm=options.confirm, checks_sweep=True
        )
        with suppress(*() if budget is None else (TimeLimitError, TooLargeError)):
            found = Solutions(Enquiry(scope.model, Goal.ALL, over, own), None)
            if Counter(int(each[value]) for each in found) != counts:
                raise VerificationError("the sweep and a listing disagree on the distribution")
            evidence = found.close().evidence
            counts.evidence = evidence if evidence in PROVED else Evidence.AGREEMENT
    return counts


def sample(
    model: Model, k: int, over: Over = None, *, seed: int = 0, **keywords: Unpack[SweepKeywords]
) -> list[Solution]:
    """Independent, uniformly drawn solutions: `sample(m, 10)`. One seed always gives the same."""
    options, scope = _options(keywords, SweepKeywords), Scope.of(model, True, over)
    statement = scope.model.statement(deadline := NEVER.within(options.time_limit))
    with _sweeping(statement, scope.columns, options, deadline) as ready:
        drawn = sweep.sample(*ready, k, seed)
    if len(drawn) < k:
        raise InputError("the sweep found no solution to draw; ferz.prove can say why")
    question = Question(statement, scope.columns, scope.rules)
    return [Solution(scope.view, values) for values in checked(question, drawn)]
