"""Questions that take many searches or many readings, each of which could start from scratch."""

from functools import partial

import ferz
from benchmarks.measure import Row, seconds, shown
from ferz.models import queens, tiling

CONSTRAINTS = {
    "loose": lambda x: x[0] != x[1],
    "all different": ferz.all_different,
    "one sum": lambda x: x.sum() == 490,
    "nine sums": lambda x: [x.reshape(4, 5).sum(1) == 120, x.reshape(4, 5).sum(0) <= 110],
}
EXPRESSIONS = {
    "x[0] + x[1] * 2": lambda x: x[0] + x[1] * 2,
    "(x > 1).sum()": lambda x: (x > 1).sum(),
}
SOLUTIONS = (1000, 10_000)
# A longer listing is somewhat slower for each solution.
ALLOWANCE = 1.5


def possible_values(constraint):
    model = ferz.Model()
    model.add(constraint(model.int_var("x", 0, 49, shape=20)))
    ferz.possible_values(model)


def reading(expression, solutions):
    model = ferz.Model()
    x = model.int_var("x", 0, 9, shape=5)
    for solution in ferz.solutions(model, limit=solutions):
        solution[expression(x)]


def mutilated(n):
    return tiling(n, pieces="domino", remove=[(0, 0), (n - 1, n - 1)])


def within(name, job, target):
    time = seconds(job, 3)
    return Row(
        name, shown(time), "", f"{time / target:.2f}x the target", shown(target), time <= target
    )


def rows():
    for name, constraint in CONSTRAINTS.items():
        job = partial(possible_values, constraint)
        yield within(f"`possible_values`, 20 variables of 50 values, {name}", job, 1)
    for name, expression in EXPRESSIONS.items():
        few, many = (seconds(partial(reading, expression, each), 1) / each for each in SOLUTIONS)
        yield Row(
            f"`solution[{name}]`, built for each of {SOLUTIONS[1]:,} solutions",
            f"{shown(many)} each",
            f"of {SOLUTIONS[0]:,}, {shown(few)} each",
            f"{many / few:.2f}x the time for each",
            f"{ALLOWANCE}x",
            many <= ALLOWANCE * few,
        )
    for n, target in (18, 1.4), (32, 2.5):
        job = partial(ferz.explain, mutilated(n))
        yield within(f"`explain`, dominoes on the mutilated {n}x{n} board", job, target)
    job = partial(ferz.explain, queens(38, place="a1,b2"))
    yield within("`explain`, 38 queens with a1 and b2 placed", job, 1)
    for n, target in (16, 0.6), (20, 2), (25, 3):
        job = partial(ferz.where_free, tiling(n, pieces="I3", free=1))
        yield within(f"`where_free`, I3 on {n}x{n}", job, target)
