"""Everyday models that between them use every constraint, each written once for ferz and CPMpy."""

from itertools import combinations, pairwise, product

import numpy as np


def random(seed):
    return np.random.default_rng(seed)


def integer_queens(m, n):
    q, i = m.integers("q", 0, n - 1, n), np.arange(n)
    m.add([m.all_different(q + slope * i) for slope in (0, 1, -1)])


def sudoku(m, box):
    n = box * box
    x, (row, column) = m.integers("x", 1, n, (n, n)), np.indices((n, n))
    solved = random(n).permutation(n)[(box * row + row // box + column) % n] + 1
    for r, c in np.argwhere(random(n).random((n, n)) < 0.35).tolist():
        m.add(x[r, c] == int(solved[r, c]))
    m.add([m.rows_differ(x), m.rows_differ(x.T)])
    for r, c in product(range(0, n, box), repeat=2):
        m.add(m.all_different(x[r : r + box, c : c + box]))


def costas(m, n):
    x = m.integers("x", 1, n, n)
    m.add([m.all_different(x), *(m.all_different(x[gap:] - x[:-gap]) for gap in range(1, n - 1))])


def all_interval(m, n):
    x = m.integers("x", 0, n - 1, n)
    steps = [abs(x[i + 1] - x[i]) for i in range(n - 1)]
    m.add([m.all_different(x), m.all_different(steps)])


def langford(m, n):
    row, first = m.integers("row", 1, n, 2 * n), m.integers("first", 0, 2 * n - 1, n)
    for k in range(1, n + 1):
        at = first[k - 1]
        m.add([at + k + 1 < 2 * n, row[at] == k, row[at + k + 1] == k])


def nonogram(m, n):
    picture, x = random(n).random((n, n)) < 0.62, m.integers("x", 0, 1, (n, n))
    for cells, line in zip([*x, *x.T], [*picture, *picture.T], strict=True):
        word = "0".join(filter(None, "".join(map(str, line.astype(int))).split("0")))
        moves = [(at, int(mark), at + 1) for at, mark in enumerate(word)]
        moves += [(at, 0, at) for at in range(len(word) + 1) if word[at - 1 : at] != "1"]
        m.add(m.regular(cells, [*moves, (len(word), 0, len(word))], 0, [len(word)]))


def tables(m, n):
    draw, x = random(n), m.integers("x", 0, 7, n)
    hidden, every = draw.integers(8, size=n), np.indices((8, 8, 8)).reshape(3, -1).T
    for _ in range(2 * n):
        scope = draw.choice(n, 3, replace=False)
        kept = (draw.random(len(every)) < 0.55) | (every == hidden[scope]).all(axis=1)
        m.add(m.table(x[scope], every[kept].tolist()))


def derangement(m, n):
    """A permutation and its inverse, where each item avoids a third of the places."""
    there, back = m.integers("there", 0, n - 1, n), m.integers("back", 0, n - 1, n)
    m.add(m.inverse(there, back))
    for item, place in np.argwhere(random(n).random((n, n)) < 0.33).tolist():
        m.add(there[item] != place)


def block_design(m, points):
    """A Steiner triple system, with rows and columns in order."""
    blocks = points * (points - 1) // 6
    x = m.booleans("x", (points, blocks))
    m.add([x.sum(axis=0) == 3, x.sum(axis=1) == (points - 1) // 2])
    for a, b in combinations(range(points), 2):
        m.add(m.sum([x[a, k] & x[b, k] for k in range(blocks)]) == 1)
    for lines in (x, x.T):
        m.add([m.lex_less_equal(one, other) for one, other in pairwise(lines)])


def sparse_circuit(m, n):
    draw, follows = random(n), m.integers("follows", 0, n - 1, n)
    order = draw.permutation(n)
    for node, hidden in zip(order.tolist(), np.roll(order, -1).tolist(), strict=True):
        m.add(m.any([follows[node] == k for k in {hidden, *draw.integers(n, size=4).tolist()}]))
    m.add(m.circuit(follows))


def factors(m, number):
    x = m.integers("x", 2, number // 2, 2)
    m.add([x[0] * x[1] == number, x[0] <= x[1]])


def digits(m, length):
    """Each first k digits make a multiple of k."""
    number = m.integers("number", 10 ** (length - 1), 10**length - 1, ())
    for k in range(2, length + 1):
        m.add((number // 10 ** (length - k)) % k == 0)


def pigeons(m, n):
    sits = m.booleans("sits", (n + 1, n))
    m.add([sits.sum(axis=1) == 1, sits.sum(axis=0) <= 1])


def clauses(m, n):
    draw, x = random(n), m.booleans("x", n)
    for _ in range(int(4.2 * n)):
        chosen = draw.choice(n, 3, replace=False).tolist()
        m.add(m.any([x[each] if draw.random() < 0.5 else ~x[each] for each in chosen]))


def parities(m, n):
    draw, x = random(n), m.booleans("x", n)
    for _ in range(int(0.8 * n)):
        a, b, c = draw.choice(n, 3, replace=False).tolist()
        m.add((x[a] ^ x[b]) == x[c])
    m.add(m.any(x))


def subsets(m, n):
    x = m.booleans("x", n)
    m.add([(x * np.arange(1, n + 1)).sum() == n * n // 6, x.sum() <= n // 3])


def knapsack(m, n):
    weights, values = random(n).integers(1, 1000, size=(2, n))
    taken = m.booleans("taken", n)
    m.add((taken * weights).sum() <= int(weights.sum() // 3))
    m.model.maximize((taken * values).sum())


def salesman(m, n):
    places, follows = random(n).integers(1000, size=(n, 2)), m.integers("follows", 0, n - 1, n)
    lengths = np.linalg.norm(places[:, None] - places, axis=2).astype(int)
    m.add(m.circuit(follows))
    m.model.minimize(m.sum([m.element(lengths[city], follows[city]) for city in range(n)]))


def assignment(m, n):
    costs, task = random(n).integers(100, size=(n, n)), m.integers("task", 0, n - 1, n)
    m.add(m.all_different(task))
    m.model.minimize(m.sum([m.element(costs[worker], task[worker]) for worker in range(n)]))


def job_shop(m, n):
    draw = random(n)
    length, machine = draw.integers(1, 50, (n, n)), draw.permuted(np.indices((n, n))[1], axis=1)
    start = m.integers("start", 0, int(length.sum()), (n, n))
    m.add(start[:, :-1] + length[:, :-1] <= start[:, 1:])
    for each in range(n):
        m.add(m.no_overlap(start[machine == each], length[machine == each]))
    m.model.minimize(m.maximum(start[:, -1] + length[:, -1]))


def project(m, n):
    draw = random(n)
    length, demands = draw.integers(1, 10, n), draw.integers(0, 8, (3, n))
    start = m.integers("start", 0, int(length.sum()), n)
    for a, b in combinations(range(n), 2):
        if draw.random() < 0.2:
            m.add(start[a] + int(length[a]) <= start[b])
    m.add([m.cumulative(start, length, each, 14) for each in demands])
    m.model.minimize(m.maximum(start + length))


def shortest_ruler(m, n):
    marks, (earlier, later) = m.integers("marks", 0, n * n, n), np.triu_indices(n, 1)
    m.add([marks[0] == 0, marks[:-1] < marks[1:], m.all_different(marks[later] - marks[earlier])])
    m.model.minimize(marks[-1])


def set_cover(m, n):
    draw, chosen = random(n), m.booleans("chosen", n)
    for _ in range(n // 2):
        m.add(m.any(chosen[draw.choice(n, 6, replace=False)]))
    m.model.minimize((chosen * draw.integers(1, 20, n)).sum())


def bin_packing(m, n):
    sizes, bins = random(n).integers(10, 60, n), n // 2
    packed, used = m.booleans("packed", (n, bins)), m.booleans("used", bins)
    m.add(packed.sum(axis=1) == 1)
    for each in range(bins):
        m.add((packed[:, each] * sizes).sum() <= 100 * used[each])
    m.model.minimize(used.sum())


def chromatic_number(m, n):
    colour = m.integers("colour", 1, n, n)
    for a, b in np.argwhere(np.triu(random(n).random((n, n)) < 0.2, 1)).tolist():
        m.add(colour[a] != colour[b])
    m.model.minimize(m.maximum(colour))


def maximum_cut(m, n):
    side, edges = m.booleans("side", n), np.argwhere(np.triu(random(n).random((n, n)) < 0.15, 1))
    m.model.maximize(m.sum([side[a] != side[b] for a, b in edges.tolist()]))
