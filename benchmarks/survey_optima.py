"""Everyday optimisation, written once for ferz and CPMpy. FERZ_DRAW picks other instances."""

import os
from itertools import combinations

import numpy as np

DRAW = int(os.environ.get("FERZ_DRAW", "0"))


def random(size):
    return np.random.default_rng([size, DRAW, 1])


def distances(draw, sources, targets=None):
    one = draw.integers(1000, size=(sources, 2))
    other = one if targets is None else draw.integers(1000, size=(targets, 2))
    return np.linalg.norm(one[:, None] - other, axis=2).astype(int)


def edges(draw, n, density):
    return np.argwhere(np.triu(draw.random((n, n)) < density, 1)).tolist()


def knapsack(m, n):
    """Values go with weights, which makes it harder."""
    draw = random(n)
    weights = draw.integers(50, 1000, n)
    values, taken = weights + draw.integers(-40, 100, n), m.booleans("taken", n)
    m.add((taken * weights).sum() <= int(weights.sum() // 2))
    m.model.maximize((taken * values).sum())


def production(m, n):
    """Up to five of each product, within four resources."""
    draw, made = random(n), m.integers("made", 0, 5, n)
    for needs in draw.integers(1, 100, (4, n)):
        m.add((made * needs).sum() <= int(needs.sum()))
    m.model.maximize((made * draw.integers(10, 200, n)).sum())


def tour(m, n):
    """One-way streets make some legs longer."""
    draw, follows = random(n), m.integers("follows", 0, n - 1, n)
    lengths = distances(draw, n) + 100 * (draw.random((n, n)) < 0.2)
    m.add(m.circuit(follows))
    m.model.minimize(m.sum([m.element(lengths[city], follows[city]) for city in range(n)]))


def staffing(m, n):
    """Fewer tasks than workers."""
    costs, worker = random(n).integers(1000, size=(n, n + 5)), m.integers("worker", 0, n + 4, n)
    m.add(m.all_different(worker))
    m.model.minimize(m.sum([m.element(costs[task], worker[task]) for task in range(n)]))


def machines(m, n):
    """Generalised assignment, to five machines."""
    draw, on = random(n), m.booleans("on", (n, 5))
    costs, needs = draw.integers(10, 50, (n, 5)), draw.integers(5, 25, (n, 5))
    m.add(on.sum(axis=1) == 1)
    m.add([(on[:, k] * needs[:, k]).sum() <= int(needs[:, k].sum() * 0.17) for k in range(5)])
    m.model.minimize((on * costs).sum())


def warehouses(m, n):
    """Three shops for each site, and a site serves at most ten."""
    draw = random(n)
    costs, rents = distances(draw, 3 * n, n), draw.integers(500, 1500, n)
    serves, opened = m.booleans("serves", (3 * n, n)), m.booleans("opened", n)
    m.add([serves.sum(axis=1) == 1, serves.sum(axis=0) <= 10])
    m.add([serves[shop] <= opened for shop in range(3 * n)])
    m.model.minimize((serves * costs).sum() + (opened * rents).sum())


def job_shop(m, n):
    """Two more jobs than machines."""
    draw, shape = random(n), (n + 2, n)
    length, machine = draw.integers(1, 30, shape), draw.permuted(np.indices(shape)[1], axis=1)
    start = m.integers("start", 0, int(length.sum()), shape)
    m.add(start[:, :-1] + length[:, :-1] <= start[:, 1:])
    m.add([m.no_overlap(start[machine == each], length[machine == each]) for each in range(n)])
    m.model.minimize(m.maximum(start[:, -1] + length[:, -1]))


def project(m, n):
    draw = random(n)
    length, demands = draw.integers(1, 10, n), draw.integers(0, 9, (4, n))
    start = m.integers("start", 0, int(length.sum()), n)
    m.add([start[a] + int(length[a]) <= start[b] for a, b in edges(draw, n, 4 / n)])
    m.add([m.cumulative(start, length, each, 16) for each in demands])
    m.model.minimize(m.maximum(start + length))


def ruler(m, n):
    marks = m.integers("marks", 0, n * n, n)
    m.add([marks[0] == 0, marks[:-1] < marks[1:], marks[1] - marks[0] < marks[-1] - marks[-2]])
    m.add(m.all_different([marks[b] - marks[a] for a, b in combinations(range(n), 2)]))
    m.model.minimize(marks[-1])


def vertex_cover(m, n):
    draw, chosen = random(n), m.booleans("chosen", n)
    m.add([chosen[a] | chosen[b] for a, b in edges(draw, n, 5 / n)])
    m.model.minimize((chosen * draw.integers(1, 100, n)).sum())


def stations(m, n):
    """The cheapest sites that bring each of three times as many towns within reach."""
    draw, built = random(n), m.booleans("built", n)
    for nearest in distances(draw, 3 * n, n).argsort(axis=1)[:, :8]:
        m.add(m.any(built[nearest]))
    m.model.minimize((built * draw.integers(20, 100, n)).sum())


def auction(m, n):
    draw, won = random(n), m.booleans("won", n)
    wants = draw.random((n, n // 3)) < 9 / n
    m.add([won[each].sum() <= 1 for each in wants.T if each.sum() > 1])
    m.model.maximize((won * (wants.sum(axis=1) * draw.integers(50, 100, n))).sum())


def colouring(m, n):
    colour = m.integers("colour", 1, n // 3, n)
    m.add([colour[a] != colour[b] for a, b in edges(random(n), n, 0.25)])
    m.model.minimize(m.maximum(colour))


def lot_sizing(m, n):
    draw = random(n)
    demand, holding = draw.integers(0, 40, n), draw.integers(1, 4, n)
    made, stock = m.integers("made", 0, 100, n), m.integers("stock", 0, 200, n + 1)
    running = m.booleans("running", n)
    m.add([stock[0] == 0, stock[:-1] + made - demand == stock[1:], made <= 100 * running])
    m.model.minimize((running * draw.integers(80, 200, n)).sum() + (stock[1:] * holding).sum())


OPTIMA = [
    ("correlated knapsack", knapsack, (35, 150)),
    ("production plan", production, (15, 60)),
    ("one-way tour", tour, (15, 28, 45)),
    ("staffing", staffing, (15, 45)),
    ("generalised assignment", machines, (20, 50)),
    ("warehouses", warehouses, (8, 13)),
    ("tall job shop", job_shop, (4, 6, 8)),
    ("resource project", project, (14, 32)),
    ("ruler", ruler, (7, 9)),
    ("weighted vertex cover", vertex_cover, (40, 90)),
    ("stations", stations, (30, 65)),
    ("auction", auction, (45, 300)),
    ("colouring", colouring, (30, 55)),
    ("lot sizing", lot_sizing, (12, 24)),
]
