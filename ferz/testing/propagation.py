"""Unit propagation on a constraint's CNF, held against what the constraint forces.

A trial sets some of the literals that spell the variables. It may so leave a variable several
values, which is where a weak encoding shows.
"""

from contextlib import closing

import numpy as np

from ferz.core.ragged import Ints, Mask, fold, ints, owners_of
from ferz.encodings.cnf import Cnf
from ferz.encodings.codes import Code
from ferz.encodings.registry import Propagation
from ferz.encodings.sink import YES
from ferz.render.prose.grammar import both
from ferz.solvers.sat_instance import SatInstance
from ferz.solvers.sat_solvers import sat_solver
from ferz.testing.cases import Case
from ferz.testing.unit_propagation import propagated

# Trials that set just the literals that raise the sum, from allowed and from forbidden points.
TIGHT, OVER = 80, 16
# With those that set literals at random, they fill two words of 64 bits.
TRIALS = 128


def _truth_table(cnf: Cnf, case: Case) -> Mask:
    """Whether each CNF variable of the case's own is true at each value of the one it spells."""
    columns, values = range(case.points.shape[1]), range(case.lo, case.hi + 1)
    if cnf.mapping.coded:
        # All have one code. What its spellings leave open is as in some assignment that meets it.
        code = cnf.mapping.coded[0].code
        return np.tile(
            np.array([_word(code, v - case.lo) for v in values]).T > 0, (len(columns), 1)
        )
    spelled = [[each for at in columns for each in cnf.mapping.literals(at, v)] for v in values]
    return np.array(spelled, int).T > 0


def _word(code: Code, step: int) -> list[int]:
    with closing(SatInstance(sat_solver("minisat22"), code.size, with_proof=False)) as solver:
        for matrix in code.clauses:
            solver.load(matrix)
        spelling = code.spelling(ints(1), ints(step))
        while (word := solver.solve(10_000, spelling[spelling != YES].tolist())) is None:
            pass
    assert isinstance(word, list), "the battery has found that no value is lost"
    return word


def _supported(case: Case, domains: Mask) -> Mask:
    """The values that some solution within the domains has. The axes: variable, trial, value."""
    if case.inequality is None:
        steps = case.points[case.allowed].T - case.lo
        within = np.take_along_axis(domains, steps[:, None], axis=2).all(axis=0)
        return np.asarray(within @ (steps[..., None] == np.arange(domains.shape[2])))
    coefs, bound = case.inequality
    costs = coefs[:, None, None] * np.arange(case.lo, case.hi + 1)
    least = np.where(domains, costs, costs.max()).min(axis=2, keepdims=True)
    return np.asarray(domains & (least.sum(axis=0) - least + costs <= bound))


def weakness(cnf: Cnf, case: Case, claim: Propagation, given: list[int]) -> str | None:
    """How propagation falls short of the claim, if it does, with the `given` literals true."""
    if not (case.inequality or case.whole) or claim is Propagation.NONE:
        return None
    if not len(table := _truth_table(cnf, case)):
        return None
    values = np.arange(case.lo, case.hi + 1)
    own = cnf.mapping.variables.take(np.arange(case.points.shape[1]))
    owners = owners_of(own.starts)
    truth, shown = _trials(case, table, owners, claim)

    fits = (table[:, None] == truth[..., None]) | ~shown[..., None]
    domains = fold(np.logical_and, fits, own.starts)
    left = _supported(case, domains)

    true = np.zeros((2 * cnf.variables + 1, TRIALS), bool)
    true[given], true[own.items], true[-own.items] = True, shown & truth, shown & ~truth
    true = propagated(cnf.clauses.matrices, true)
    going = ~(true[1:] & true[:0:-1]).any(axis=0)

    def start(trial: int) -> str:
        alike: dict[str, list[str]] = {}
        for at in np.flatnonzero(~domains[:, trial].all(axis=1)).tolist():
            alike.setdefault(_among(values, domains[at, trial]), []).append(f"x[{at}]")
        parts = [f"{both(names, len(domains))} {state}" for state, names in alike.items()]
        return f"does not propagate: with {', and '.join(parts) or 'nothing set'}"

    for trial in np.flatnonzero(going & ~left.any(axis=(0, 2))).tolist():
        return f"{start(trial)}, no solution is left, but no conflict is found"
    for sign in (1, -1) if claim is not Propagation.CONFLICTS else ():
        forced = ~(left[owners] & (table != (sign > 0))[:, None]).any(axis=2)
        for at, trial in np.argwhere(going & forced & ~true[sign * own.items]).tolist():
            state = _among(values, left[owners[at], trial])
            return f"{start(trial)}, x[{owners[at]}] should become {state}"
    return None


def _among(values: Ints, kept: Mask) -> str:
    own = values[kept].tolist()
    if len(own) != 1:
        return f"limited to {own}"
    return ("false", "true")[own[0]] if values.tolist() == [0, 1] else f"equal to {own[0]}"


def _trials(case: Case, table: Mask, owners: Ints, claim: Propagation) -> tuple[Mask, Mask]:
    """For each CNF variable and trial: its value at some point, and whether it is set to that."""
    random = np.random.default_rng(0)
    order = random.permutation(len(case.points))
    allowed = case.allowed[order]
    rows = [np.resize(order[allowed], TIGHT), np.resize(order[~allowed], OVER)]
    rows.append(np.resize(order, TRIALS - TIGHT - OVER))
    steps = case.points[np.concatenate(rows)].T - case.lo
    truth = np.take_along_axis(table, steps[owners], axis=1)
    shown = random.random(truth.shape) < random.random(TRIALS)
    if claim is Propagation.FORWARD:
        shown |= owners[:, None] != random.integers(len(steps), size=TRIALS)
    elif case.inequality:
        cheapest = np.where(case.inequality[0] < 0, case.hi - case.lo, 0)[:, None]
        costly = truth != np.take_along_axis(table, cheapest[owners], axis=1)
        shown[:, : TIGHT + OVER] = costly[:, : TIGHT + OVER]
    return truth, shown
