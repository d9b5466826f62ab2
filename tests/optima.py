"""Small optimisation models of the kinds that each route to an optimum is for."""

from itertools import pairwise, permutations, product

import numpy as np

import ferz


def knapsack(seed=0, items=12):
    random, m = np.random.default_rng(seed), ferz.Model()
    weights = 2 * random.integers(10, 100, items)
    values, taken = weights + random.integers(-9, 30, items), m.bool_var("taken", shape=items)
    m.add(taken @ weights <= (room := weights.sum() // 2 | 1), label="the load fits")
    m.maximize(taken @ values)
    choices = np.array(list(product((0, 1), repeat=items)))
    m.optimum = int((choices @ values)[choices @ weights <= room].max())
    return m


def production(seed=0):
    random, m = np.random.default_rng(seed), ferz.Model()
    needs, gains = random.integers(1, 40, (5, 3)), random.integers(10, 90, 5)
    made = m.int_var("made", -1, 4, shape=5)
    m.add(made @ needs <= needs.sum(axis=0))
    m.maximize(made @ gains - 7)
    choices = np.array(list(product(range(-1, 5), repeat=5)))
    m.optimum = int((choices @ gains)[(choices @ needs <= needs.sum(axis=0)).all(axis=1)].max()) - 7
    return m


def tour(seed=0, cities=7):
    """The cities lie in two clusters, so the cheapest cover by cycles is no tour."""
    random, m = np.random.default_rng(seed), ferz.Model()
    far = np.arange(cities) % 2 != np.arange(cities)[:, None] % 2
    lengths = random.integers(1, 30, (cities, cities)) + 40 * far
    follows = m.int_var("follows", 0, cities - 1, shape=cities)
    m.add(ferz.circuit(follows))
    m.minimize(sum(ferz.element(lengths[city], follows[city]) for city in range(cities)))
    orders = ((0, *rest, 0) for rest in permutations(range(1, cities)))
    m.optimum = int(min(sum(lengths[leg] for leg in pairwise(each)) for each in orders))
    return m


def mixed():
    """It has every rule that ties a node to its operands."""
    m = ferz.Model()
    x, b = m.int_var("x", 0, 3, shape=3), m.bool_var("b", shape=3)
    m.add((b[0] ^ b[1]) | (b[2] & (x[0] != x[1])), b[0].implies(x.sum() <= 4), x[2] != x[0] + 1)
    m.maximize(
        x[0] * b[1] - abs(x[1] - 2) + x[x[2] - 1] + ferz.element([5, 0, 2, 4], x[0]) - 2 * x.max()
    )

    def value(x, b):
        return x[0] * b[1] - abs(x[1] - 2) + x[x[2] - 1] + [5, 0, 2, 4][x[0]] - 2 * max(x)

    m.optimum = max(
        value(x, b)
        for x, b in product(product(range(4), repeat=3), product((0, 1), repeat=3))
        if (b[0] ^ b[1] or (b[2] and x[0] != x[1])) and (sum(x) <= 4 or not b[0])
        if x[2] not in (0, x[0] + 1)
    )
    return m


def _shortest(lengths, earlier, fits):
    """Some order of starting each task as soon as it fits gives a shortest schedule."""

    def makespan(order):
        starts = {}
        for task in order:
            if any(each not in starts for each in earlier[task]):
                return sum(lengths)
            starts[task] = max((starts[each] + lengths[each] for each in earlier[task]), default=0)
            while not fits(starts):
                starts[task] += 1
        return max(start + lengths[task] for task, start in starts.items())

    return min(map(makespan, permutations(range(len(lengths)))))


def _schedule(lengths, earlier, resources):
    m = ferz.Model()
    start = m.int_var("start", 0, sum(lengths), shape=len(lengths))
    m.add(start[a] + lengths[a] <= start[b] for b, each in enumerate(earlier) for a in each)
    for demands, capacity in resources:
        users = np.flatnonzero(demands)
        m.add(ferz.cumulative(start[users], *np.array([lengths, demands])[:, users], capacity))
    m.minimize((start + lengths).max())

    def fits(starts):
        return all(
            sum(demands[task] for task, at in starts.items() if at <= now < at + lengths[task])
            <= capacity
            for demands, capacity in resources
            for now in starts.values()
        )

    m.optimum = _shortest(lengths, earlier, fits)
    return m


def job_shop():
    machines = [([1, 0, 0, 1, 1, 0], 1), ([0, 1, 1, 0, 0, 1], 1)]
    return _schedule([3, 6, 8, 5, 4, 2], [[], [0], [], [2], [], [4]], machines)


def project():
    resources = [([3, 2, 4, 1, 2, 3], 6), ([1, 4, 0, 3, 2, 2], 5)]
    return _schedule([3, 4, 2, 5, 3, 2], [[], [], [0], [], [1], []], resources)
