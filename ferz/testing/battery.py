"""Holds an encoding to its cases: whole solution sets if they are small, and samples if large."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from operator import getitem
from typing import Any

import numpy as np

from ferz.api.calls import solutions
from ferz.core.errors import TooLargeError, VerificationError, unknown_name
from ferz.core.limits import whole_number
from ferz.core.ragged import Ints, Mask
from ferz.encodings.cnf import Cnf, encode
from ferz.encodings.registry import FAMILIES, Encoding, named
from ferz.language.model import Model
from ferz.lowering import lower
from ferz.solvers.sat_instance import SatInstance
from ferz.solvers.sat_solvers import sat_solver
from ferz.testing.cases import Case, small_cases
from ferz.testing.global_cases import GLOBALS
from ferz.testing.propagation import weakness
from ferz.testing.samples import LARGEST, Series, large_cases

# A series of cases ends once its formula has more literals than this, so that an encoding that is
# exponential by nature is tested as far as it can be used.
ENOUGH_LITERALS = 200_000
# The other families are passed over where a global constraint has a condition.
SUMS = ("amo", "cardinality", "linear")


def check_encoding(name: str, family: str | None = None, *, up_to: int = LARGEST) -> None:
    """Raise `VerificationError`, with a counterexample, unless the encoding passes the battery.

    Without a family, every encoding of that name is checked. Small constraints are tried on every
    assignment, and larger ones on samples, up to a size of 70 or a lower `up_to`.

    >>> @ferz.encoding("amo", "neighbours")
    ... def neighbours(sink, literals):
    ...     sink.add(-literals[:-1], -literals[1:])  # too few pairs
    ...
    >>> ferz.testing.check_encoding("neighbours", up_to=8)
    Traceback (most recent call last):
    ferz.core.errors.VerificationError: the amo encoding 'neighbours' of ... allows too much: ...
    """
    up_to = whole_number(up_to, "up_to", 0)
    known = [each for key in FAMILIES if family in (None, key) for each in FAMILIES[key].values()]
    found = [each for each in known if each.name in (name, str(name).partition("(")[0])]
    if not found:
        raise unknown_name(f"{family or ''} encoding".strip(), name, (each.name for each in known))
    for encoding in (each if each.name == name else named(each.family, name) for each in found):
        small, large = GLOBALS.get(encoding.family, (small_cases, large_cases))
        for case in small(encoding):
            try:
                _check_small(encoding, case)
            except TooLargeError:
                # The cases keep within a cap on weights, but the high bits of an integer may not.
                if not (encoding.max_weight and encoding.reads_bits):
                    raise
        for series, sizes in large(encoding):
            _check_series(encoding, series, [size for size in sizes if size <= up_to])


def _model(case: Case) -> tuple[Model, Any]:
    model = Model()
    x = model.int_var("x", case.lo, case.hi, shape=case.points.shape[1])
    model.add(case.given(x))
    return model, case.constraint(x)


def _encoded(encoding: Encoding, model: Model) -> Cnf:
    return encode(lower(model.statement()), {encoding.family: encoding.name})


def _failure(encoding: Encoding, constraint: Any, problem: str) -> VerificationError:
    return VerificationError(
        f"the {encoding.family} encoding {encoding.name!r} of {constraint!r} {problem}"
    )


def _check_small(encoding: Encoding, case: Case) -> None:
    model, constraint = _model(case)
    model.add(constraint)
    _check_solutions(encoding, model, constraint, case)
    if problem := weakness(_encoded(encoding, model), case, encoding.propagation, []):
        raise _failure(encoding, constraint, problem)
    if encoding.family in (*SUMS, "integer") and 0 < case.points.shape[1] < 8:
        model, constraint = _model(case)
        # The condition is the first variable's being high, so that no solution is listed twice.
        model.add(implied := (model["x"][0] == case.hi).implies(constraint))
        allowed = case.allowed | (case.points[:, 0] != case.hi)
        _check_solutions(encoding, model, implied, case._replace(allowed=allowed))


def _check_solutions(encoding: Encoding, model: Model, constraint: Any, case: Case) -> None:
    listed = solutions(model, encodings={encoding.family: encoding.name}, confirm=False)
    try:
        found = {tuple(each["x"].tolist()) for each in listed}
    except VerificationError as error:
        cnf = _encoded(encoding, model)
        problem = not cnf.lazy and _misjudged(cnf, case, [([], case.points, case.allowed, "")])
        raise _failure(encoding, constraint, problem or f"allows too much: {error}") from None
    for lost in set(map(tuple, case.points[case.allowed].tolist())) ^ found:
        raise _failure(encoding, constraint, f"allows too little: it loses x = {list(lost)}")


def _check_series(encoding: Encoding, series: Series, sizes: list[int]) -> None:
    for size in sizes:
        try:
            literals = [_check_large(encoding, case) for case in series(size)]
        except TooLargeError:
            return
        if max(literals) > ENOUGH_LITERALS:
            return


def _check_large(encoding: Encoding, case: Case) -> int:
    """Returns the size of the formula, in literals."""
    model, constraint = _model(case)
    conditional = encoding.family in SUMS
    model.add(model.bool_var("condition").implies(constraint) if conditional else constraint)
    cnf = _encoded(encoding, model)
    condition = cnf.mapping.literals(case.points.shape[1], 1) if conditional else []
    # A lazy encoding leaves it to the search to forbid the rest.
    tried = case.allowed | (not cnf.lazy)
    trials = [(condition, case.points[tried], case.allowed[tried], "")]
    if conditional:
        broken = case.points[~case.allowed]
        broken = np.vstack([broken[:: 1 + len(broken) // 16], broken[-1:]])
        trials.append(
            ([-condition[0]], broken, np.ones(len(broken), bool), " while its condition is false")
        )
    if problem := _misjudged(cnf, case, trials) or weakness(
        cnf, case, encoding.propagation, condition
    ):
        raise _failure(encoding, constraint, problem)
    return cnf.clauses.literals


def _misjudged(cnf: Cnf, case: Case, trials: list[tuple[list[int], Ints, Mask, str]]) -> str | None:
    """A trial has literals to assume, points, which are allowed, and words for the assumption."""
    with closing(SatInstance(sat_solver("minisat22"), 0, with_proof=False)) as solver:
        for piece in cnf.clauses.pieces():
            solver.load(piece)
        for given, points, expected, when in trials:
            for point, allowed, literals in zip(
                points, expected, _spelled(cnf, case, points), strict=True
            ):
                while (outcome := solver.solve(10_000, given + literals)) is None:
                    pass
                if (outcome is not False) != allowed:
                    fault = "too little: it loses" if allowed else "too much: it takes"
                    return f"allows {fault} x = {point.tolist()}{when}"
    return None


def _spelled(cnf: Cnf, case: Case, points: Ints) -> Iterator[list[int]]:
    """The CNF literals that are true at each point."""
    values = range(case.lo, case.hi + 1)
    own = [[cnf.mapping.literals(at, each) for each in values] for at in range(points.shape[1])]
    for steps in (points - case.lo).tolist():
        yield list(chain.from_iterable(map(getitem, own, steps)))
