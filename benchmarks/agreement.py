"""How far HiGHS can be believed, by the magnitude of a model's sums.

Each size has 2,000 random models: knapsacks whose weights differ little, subset sums, fixed charges
with a large bound, and, for 17 in 20, two knapsacks in which all numbers differ little. ferz proves
each optimum. HiGHS is then asked for a solution at that cost, where saying "none" is wrong, and for
a better one, where it should agree. It gets 2 s.
"""

from collections import Counter

import numpy as np

import ferz
from benchmarks.measure import Row
from ferz.core.deadline import NEVER
from ferz.core.linear_relaxation import linear_facts
from ferz.solvers.engines import HIGHS
from ferz.solvers.protocol import Aim, Report

MODELS = 2000


def drawn(random, kind, magnitude):
    m, n = ferz.Model(), int(random.integers(6, 11))
    taken, unit = m.bool_var("taken", shape=n), magnitude // (3 * n)
    if kind == 0:
        weights = unit * random.integers(1, 3, n) + random.integers(-3, 4, n)
        m.add(taken @ weights <= unit * n * 3 // 4 // unit * unit)
        m.maximize(taken @ random.integers(1, 100, n))
    elif kind == 1:
        weights = random.integers(unit // 2, 2 * unit, n)
        m.add(taken @ weights <= weights[random.random(n) < 0.5].sum() + 1)
        m.maximize(taken @ (weights + random.integers(0, 3, n)))
    elif kind == 2:
        made = m.int_var("made", 0, unit, shape=n)
        m.add(made <= unit * taken, made.sum() >= unit * (n // 2) + random.integers(1, 4))
        m.minimize(taken @ random.integers(1, unit, n) + made @ random.integers(0, 2, n))
    else:
        for near in unit + random.integers(0, 4, (2, n)):
            m.add(taken @ near <= unit * (n // 2) + random.integers(n // 2, n))
        m.maximize(taken @ (3 * unit - random.integers(0, 5, n)))
    return m


def verdict(statement, below):
    facts = linear_facts(statement, tied=True)
    search = HIGHS.load(NEVER).improve(
        Aim(statement, facts, facts.lo, facts.hi, NEVER.within(2), below), Report()
    )
    try:
        while not len(next(search)):
            pass
    except StopIteration as end:
        return "no answer" if end.value is None else "none"
    except ferz.TimeLimitError:
        return "no answer"
    return "found"


def rows():
    for bits in (16, 18, 20, 24):
        random, tally = np.random.default_rng(bits), Counter()
        for at in range(MODELS):
            result = ferz.solve(model := drawn(random, at % 20, 2**bits), confirm="require")
            cost = (statement := model.statement()).cost(result.solution.values)
            verdicts = verdict(statement, cost + 1), verdict(statement, cost)
            tally.update(wrong=verdicts[0] == "none", silent="no answer" in verdicts)
        result = f"{tally['wrong']} wrong, {tally['silent']} without an answer"
        target = ("none wrong", not tally["wrong"]) if 2**bits <= HIGHS.most_values else ()
        yield Row(f"sums up to 2\\*\\*{bits}", "", "", result, *target)
