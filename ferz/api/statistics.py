"""What the sweep's layers give cheaply: counts by value, and uniform samples."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Unpack

import numpy as np

from ferz.api.calls import Solutions
from ferz.api.enquiry import Enquiry
from ferz.api.scope import Over, Scope
from ferz.api.solution import Solution
from ferz.api.sweeping import Sweep
from ferz.core.errors import (
    InputError,
    TimeLimitError,
    TooLargeError,
    VerificationError,
)
from ferz.core.limits import whole_number
from ferz.core.notation import in_decimal
from ferz.language.expression import Expression
from ferz.language.model import Model
from ferz.search.options import Options, SweepKeywords
from ferz.search.policy import tuning
from ferz.search.situation import Goal
from ferz.solvers import sweep
from ferz.solvers.engines import SWEEP
from ferz.solvers.rejection import by_rejection
from ferz.verification.evidence import PROVED, Evidence
from ferz.verification.ledger import Question, checked


class Distribution(dict[int, int]):
    """The number of solutions for each value that occurs, in rising order of value."""

    evidence = Evidence.UNCONFIRMED
    backend = SWEEP.name

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{value}: {in_decimal(n)}" for value, n in self.items()) + "}"


class Sample(list[Solution]):
    """Some solutions, with the number that they were drawn from, if that was needed."""

    total: int | None = None
    evidence = Evidence.WITNESS


def _options(keywords: Mapping[str, Any]) -> Options:
    options = Options.of(keywords)
    for name in keywords:
        other_engine = name == "backend" and options.engine not in (None, SWEEP)
        if name not in SweepKeywords.__annotations__ or other_engine:
            raise InputError(
                f"this call runs on the sweep, and does not take {name}={keywords[name]!r}"
            )
    return options


def distribution(
    model: Model,
    expression: Expression | str,
    over: Over = None,
    **keywords: Unpack[SweepKeywords],
) -> Distribution:
    """Count the solutions by an expression's value, if it has one.

    The answer is a dict in rising order of value, with `evidence`. It runs on the sweep, and takes
    the options `time_limit`, `memory_limit`, `workers`, `confirm` and `progress`.

    >>> m = ferz.Model()
    >>> b = m.bool_var("b", shape=4)
    >>> ferz.distribution(m, b.sum())
    {0: 1, 1: 4, 2: 6, 3: 4, 4: 1}
    """
    options, scope = _options(keywords), Scope.of(model, True, over)
    if not np.isin(scope.view.reader.plan(expression).columns, scope.columns).all():
        raise InputError(f"{expression!r} depends on variables that are not counted")
    value: Any = model[expression] if isinstance(expression, str) else expression
    if getattr(value, "ndim", 0):
        raise InputError(f"a distribution is of a single expression, not {expression!r}; sum it")
    aimed = scope.model.copy()
    aimed.minimize(value)
    own = (swept := Sweep(aimed, scope.columns, options)).run(sweep.distribution)
    counts = Distribution({cost: count * swept.factor for cost, count in own.items()})
    if options.confirm and sum(counts.values()) <= tuning.FEW_SOLUTIONS:
        scope.model.add(0 * value == 0)
        seconds = max(0, swept.deadline.within(tuning.budget_for(swept.seconds)).remaining)
        listing = Options(time_limit=seconds, workers=options.workers, lists_only=True)
        with suppress(TimeLimitError, TooLargeError):
            found = Solutions(Enquiry(scope.model, Goal.ALL, over, listing), None)
            if Counter(int(each[value]) for each in found) != counts:
                raise VerificationError("the sweep and a listing disagree on the distribution")
            evidence = found.close().evidence
            counts.evidence = evidence if evidence in PROVED else Evidence.AGREEMENT
    if options.confirm and counts.evidence not in PROVED:
        counts.evidence = min(counts.evidence, swept.recount(own), key=lambda each: each.weakness)
    return counts


def sample(
    model: Model, k: int, over: Over = None, *, seed: int = 0, **keywords: Unpack[SweepKeywords]
) -> Sample:
    """A list of `k` independent, uniformly drawn solutions. One seed always gives the same.

    It has `evidence`, and the `total` that they were drawn from if that was needed. The options are
    those of `ferz.distribution`.

    >>> drawn = ferz.sample(ferz.models.queens(4), 20, seed=1)
    >>> len(drawn), sorted({each.notation for each in drawn})
    (20, ['2413', '3142'])
    """
    options, scope = _options(keywords), Scope.of(model, True, over)
    k, seed = whole_number(k, "the number of samples", 0), whole_number(seed, "seed", 0)
    swept, found, drawn = Sweep(scope.model, scope.columns, options), Sample(), None
    if len(scope.columns) == swept.statement.declared and swept.is_unsuited():
        drawn = by_rejection(swept.statement, k, seed, swept.deadline)
    if drawn is None:
        drawn, total = swept.run(partial(sweep.sample, k=k, seed=seed))
        if len(drawn) < k:
            raise InputError("the sweep found no solution to draw; ferz.prove can say why")
        for column, size in swept.free.items():
            drawn[:, column] += np.random.default_rng([seed, column]).integers(size, size=k)
        found.total = total * swept.factor
        found.evidence = swept.recount({0: total}) if options.confirm else Evidence.UNCONFIRMED
    question = Question(swept.statement, scope.columns, scope.rules)
    found += (Solution(scope.view, values) for values in checked(question, drawn))
    return found
