"""Sums whose allowed values have a gap, of which CP-SAT's presolve loses solutions at any size."""

import os
from itertools import product
from random import Random

import numpy as np
import pytest

import ferz
from ferz.lowering import lower
from ferz.solvers import cpsat
from ferz.solvers.protocol import Report, Task

MODELS = int(os.environ.get("FERZ_RANDOM_MODELS", "80"))


def slack(m, total, value):
    """The gap is in a variable of its own, with no `!=` in sight."""
    above, by = m.bool_var(f"above{len(m.variables)}"), m.int_var(f"by{len(m.variables)}", 0, 2**27)
    return total - value == (2**27 + 2) * above - by - 1


def on_its_own(m, total, value):
    m.add((name := m.int_var(f"total{len(m.variables)}", -(2**28), 2**28)) == total)
    return (name < value) | (name > value)


# Each says that a sum is not a value.
WAYS = {
    "unequal": lambda m, total, value: total != value,
    "table": lambda m, total, value: ~total.isin([value]),
    "all_different": lambda m, total, value: ferz.all_different(total, value),
    "distance": lambda m, total, value: abs(total - value) >= 1,
    "either side": lambda m, total, value: (total < value) | (total > value),
    "slack": slack,
    "named": on_its_own,
}


def optimum_and_answer(way, rows, costs, named):
    m = ferz.Model()
    on, b = m.bool_var("on"), m.bool_var("b", shape=len(costs))
    for at, (guarded, weights, value) in enumerate(rows):
        terms = b * np.abs(weights)
        if named:
            parts = ferz.array([m.int_var(f"u{at}.{i}", 0, abs(w)) for i, w in enumerate(weights)])
            m.add(parts == terms)
            terms = parts
        differs = WAYS[way](m, terms @ np.sign(weights), value)
        m.add(on.implies(differs) if guarded else differs)
    m.minimize(b @ costs)
    allowed = (
        each
        for each in product([0, 1], repeat=len(costs))
        if all(guarded or np.dot(weights, each) != value for guarded, weights, value in rows)
    )
    best = min((np.dot(costs, each) for each in allowed), default=None)
    return best, ferz.solve(m, backend="cpsat", confirm=False, workers=1).objective


def random_case(random):
    sizes = [random.randint(2, random.choice([10, 100, 10**4, 2**24])) for _ in range(2)]
    base = random.choices([*sizes, 2 * sizes[0]], k=random.randint(3, 5))
    rows = []
    for _ in range(random.randint(1, 3)):
        weights = [each * random.choice([1, 1, -1, -1, 0]) for each in base]
        value = sum(each * random.randint(0, 1) for each in weights) + random.choice([0, 0, 0, 1])
        rows.append((random.random() < 0.4, weights, value))
    return rows, [each * random.choice([1, 1, -1, 0]) for each in base], random.random() < 0.5


@pytest.mark.parametrize("way", WAYS)
def test_optima_against_brute_force(way):
    known = [
        ([(False, [9, 8, -8, -8], 1)], [0, 1, 1, -1], True),
        (
            [
                (True, [7, 0, 7, 8, -7], 14),
                (False, [7, -7, 0, -8, -7], -7),
                (False, [7, -7, 7, 8, 0], 7),
            ],
            [0, 0, 0, 8, 0],
            False,
        ),
    ]
    for case in [*known, *(random_case(Random(seed)) for seed in range(MODELS // 2))]:
        best, found = optimum_and_answer(way, *case)
        assert found == best, case


def test_gaps_that_presolve_puts_into_a_sum():
    m = ferz.Model()
    x, y, b = m.int_var("x", 0, 6), m.int_var("y", 0, 2), m.bool_var("b")
    z, c = m.int_var("z", 0, 3), m.bool_var("c")
    m.add(c + x != 6, c + x != 2, c <= b)
    m.minimize(-54 * x + 9 * y + 54 * b + 54 * z + 54 * c)
    assert ferz.solve(m, confirm=False, workers=1).objective == -270
    m = ferz.Model()
    a, b, c, s = m.bool_var("a"), m.int_var("b", 0, 3), m.bool_var("c"), m.int_var("s", -5000, 5000)
    m.add(s == 91 * a + 91 * b - 3 * c, (s < 91) | (s > 91))
    m.minimize(91 * b + 3 * c)
    assert ferz.solve(m, confirm=False, workers=1).objective == 0


def test_a_hasty_run_that_finds_nothing_is_not_believed(monkeypatch):
    honest = cpsat._run

    def forgetful(fit, model, task, report, mode):
        if mode is not cpsat.Mode.HASTY:
            yield from honest(fit, model, task, report, mode)

    monkeypatch.setattr(cpsat, "_run", forgetful)
    task = Task(lower(ferz.models.queens(5).statement()), np.arange(0), impatient=True)
    assert sum(map(len, cpsat.search(task, Report()))) == 1
