"""Holds a constraint's decomposition to its meaning, on every assignment and every engine."""

import math
from collections.abc import Callable
from contextlib import suppress
from itertools import product

import numpy as np

from ferz.api.calls import solutions
from ferz.core.errors import InputError, UnsupportedError, VerificationError
from ferz.core.limits import check_size
from ferz.core.notation import listed
from ferz.core.ragged import ints
from ferz.language.expression import Conditions
from ferz.language.model import Model
from ferz.solvers.engines import CPSAT, SAT, SWEEP

MOST_ASSIGNMENTS = 100_000


def check_constraint(build: Callable[[Model], Conditions]) -> None:
    """Raise `VerificationError`, with a counterexample, unless engines find just what is meant.

    `build` declares a few small variables in a model, and returns the constraint on them. That is
    then required, negated and implied, and each time all solutions are compared with brute force.

    >>> odd = ferz.constraint("odd", lambda x: x % 2 == 1, lambda x: x % 2 != 0)
    >>> ferz.testing.check_constraint(lambda m: odd(m.int_var("x", -2, 2))) is None
    True
    """
    model = Model()
    holds = model.conditions(build(model)).all()
    switch = model.bool_var(max(model, key=len, default="") + " is required")
    for use, stated in (
        ("required", holds),
        ("negated", ~holds),
        ("implied", switch.implies(holds)),
    ):
        used = model.copy()
        used.add(stated, [] if use == "implied" else switch)
        statement = used.statement()
        ends = zip(statement.lo[1:].tolist(), statement.hi[1:].tolist(), strict=True)
        domains = [range(lo, hi + 1) for lo, hi in [*ends][: statement.declared]]
        cases = math.prod(each.stop - each.start for each in domains) // 2
        check_size(cases, MOST_ASSIGNMENTS, "assignments", "declare fewer or smaller variables")
        points = ints(list(product(*domains)))
        meant = set(map(tuple, points[~statement.judge(points)[0].any(axis=0)].tolist()))
        if not meant and use != "implied":
            never = "never holds" if use == "required" else "always holds"
            raise InputError(f"{holds!r} {never} on these variables, so half of it goes untested")
        for engine in (SAT, CPSAT, SWEEP):
            with suppress(UnsupportedError):
                listing = solutions(used, backend=engine.name, confirm=False, workers=1)
                found = [tuple(np.asarray(each.values, int).tolist()) for each in listing]
                for lost in sorted(meant - set(found))[:1]:
                    values = listed(map("{} = {}".format, statement.names(), lost[:-1]))
                    raise VerificationError(
                        f"where {holds!r} is {use}, {engine.name} loses {values}"
                    )
