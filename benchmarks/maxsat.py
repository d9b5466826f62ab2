"""Soft constraints with default settings, against PySAT's RC2 by hand and against CP-SAT alone.

RC2 has `adapt`, `exhaust` and `minz` on, and is stratified if the weights differ. It confirms
nothing. `backend="cpsat"` has confirmation off. A run is cut off at 5 s.
"""

from functools import partial

import numpy as np
from pysat.examples.rc2 import RC2, RC2Stratified
from pysat.formula import WCNF

import ferz
from benchmarks.measure import Row, limited, shown
from benchmarks.survey import warm

LIMIT = 5
# Variables; then the number and the length of the hard clauses, and of the soft ones.
RANDOM = {
    "Max-2-SAT": (160, 0, 2, 350, 2),
    "Max-3-SAT": (70, 0, 3, 350, 3),
    "wishes on a 3-SAT formula": (1500, 4500, 3, 190, 1),
    "a wish for every variable": (90, 320, 3, 90, 1),
}


def random(variables, *shapes):
    draw = np.random.default_rng(variables)

    def clauses(count, length):
        picks = [draw.choice(variables, length, replace=False) + 1 for _ in range(count)]
        return np.reshape(picks, (count, length)).astype(int) * draw.choice(
            [-1, 1], (count, length)
        )

    return variables, clauses(*shapes[:2]), clauses(*shapes[2:])


def cover(variables, sets, size):
    _, hard, _ = random(variables, sets, size, 0, 1)
    return variables, np.abs(hard), -np.arange(1, variables + 1)[:, None]


def with_ferz(variables, hard, soft, weights, **options):
    m = ferz.Model()
    x = m.bool_var("x", shape=variables)
    required, wished = ((x[np.abs(each) - 1] ^ (each < 0)).any(axis=1) for each in (hard, soft))
    m.add(required)
    m.prefer(wished, weight=weights)
    result = ferz.solve(m, **options)
    return result.objective, f"{result.backend}, {result.evidence}"


def with_rc2(variables, hard, soft, weights):
    formula, kind = WCNF(), RC2Stratified if weights.max() > 1 else RC2
    formula.extend(hard.tolist())
    formula.extend(soft.tolist(), weights=weights.tolist())
    with kind(formula, solver="g3", adapt=True, exhaust=True, minz=True) as solver:
        solver.compute()
        return solver.cost, ""


def rows():
    warm()
    instances = {name: random(*each) for name, each in RANDOM.items()}
    instances |= {"vertex cover": cover(160, 320, 2), "set cover": cover(210, 105, 5)}
    for name, instance in instances.items():
        for heaviest in (1, 20):
            given = (
                *instance,
                np.random.default_rng(0).integers(heaviest, size=len(instance[2])) + 1,
            )
            alone = partial(with_ferz, backend="cpsat", confirm=False)
            runs = [limited(partial(each, *given), LIMIT) for each in (with_ferz, with_rc2, alone)]
            assert len({answer[0] for _, answer in runs if answer}) <= 1, name
            ours, rc2, cpsat = ("over " * (time >= LIMIT) + shown(time) for time, _ in runs)
            how = runs[0][1][1] if runs[0][1] else "cut off"
            yield Row(f"{name}, weights to {heaviest}", ours, f"RC2 {rc2}; CP-SAT {cpsat}", how)
