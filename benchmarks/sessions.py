"""A thousand solves under assumptions, against incremental PySAT by hand.

Both sides build the model, make their assumptions, and read the variables from each solution. By
hand that is CaDiCaL 1.9.5 on the usual clauses, and a conflict's raw core. The session has
confirmation off, but still checks each solution against the model.
"""

from itertools import combinations, product

import numpy as np
from pysat.solvers import Solver

import ferz
from benchmarks.measure import Row, seconds, shown

SOLVES = 1000


def by_hand(clauses, count, questions):
    found = 0
    with Solver(name="cadical195", bootstrap_with=clauses) as solver:
        for assumed in questions:
            if solver.solve(assumptions=assumed):
                found += len([each > 0 for each in solver.get_model()[:count]]) > 0
            else:
                solver.get_core()
    return found


def in_session(model, shown_variable, questions):
    found = 0
    with ferz.Session(model, confirm=False) as session:
        for assumed in questions:
            if solution := session.solve(assume=assumed).solution:
                found += solution[shown_variable].size > 0
    return found


def clauses(n, ratio, assumed):
    draw = np.random.default_rng(n)
    picks = np.array([draw.choice(n, 3, replace=False) for _ in range(int(ratio * n))])
    signs = draw.random(picks.shape) < 0.5
    asked = [
        [
            *zip(
                draw.choice(n, assumed, replace=False).tolist(),
                draw.integers(2, size=assumed).tolist(),
                strict=True,
            )
        ]
        for _ in range(SOLVES)
    ]

    def ours():
        m = ferz.Model()
        x = m.bool_var("x", shape=n)
        m.add((x[picks] ^ signs).any(axis=1))
        return in_session(m, x, ([x[v] if s else ~x[v] for v, s in each] for each in asked))

    def theirs():
        formula = np.where(signs, -1 - picks, 1 + picks).tolist()
        return by_hand(formula, n, ([v + 1 if s else -v - 1 for v, s in each] for each in asked))

    return ours, theirs


def _differing(n, values, groups, assumed):
    draw = np.random.default_rng(n)
    asked = [
        [
            *zip(
                draw.choice(n, assumed, replace=False).tolist(),
                draw.integers(values, size=assumed).tolist(),
                strict=True,
            )
        ]
        for _ in range(SOLVES)
    ]

    def ours():
        m = ferz.Model()
        x = m.int_var("x", 0, values - 1, shape=n)
        m.add(ferz.all_different(x[groups], axis=1))
        return in_session(m, x, ([x[v] == k for v, k in each] for each in asked))

    def theirs():
        takes = np.arange(1, n * values + 1).reshape(n, values)
        lists = (
            takes.tolist() + takes[groups].transpose(0, 2, 1).reshape(-1, groups.shape[1]).tolist()
        )
        formula = lists[: None if groups.shape[1] == values else n]
        formula += [[-a, -b] for each in lists for a, b in combinations(each, 2)]
        return by_hand(
            formula, takes.size, ([v * values + k + 1 for v, k in each] for each in asked)
        )

    return ours, theirs


def sudoku(box, assumed):
    cells = np.arange(box**4).reshape(box * box, -1)
    boxes = [
        cells[r : r + box, c : c + box].ravel()
        for r, c in product(range(0, box * box, box), repeat=2)
    ]
    return _differing(cells.size, box * box, np.vstack([cells, cells.T, boxes]), assumed)


def colouring(n, assumed):
    pairs = np.random.default_rng(1).integers(n, size=(int(2.5 * n), 2))
    return _differing(n, 4, pairs[pairs[:, 0] != pairs[:, 1]], assumed)


JOBS = {
    "3-SAT of 150 variables at 3.9, 8 assumed": (clauses, 150, 3.9, 8),
    "3-SAT of 2,000 variables at 3, 20 assumed": (clauses, 2000, 3, 20),
    "3-SAT of 100 variables at 3, 5 assumed": (clauses, 100, 3, 5),
    "sudoku, 6 cells assumed": (sudoku, 3, 6),
    "sudoku of 16x16, 10 cells assumed": (sudoku, 4, 10),
    "4-colouring of 300 nodes, 10 assumed": (colouring, 300, 10),
}


def rows():
    for job, (build, *sizes) in JOBS.items():
        ours, theirs = build(*sizes)
        assert ours() == theirs(), job
        time, peer = (seconds(each, 3, warm=False) for each in (ours, theirs))
        result = f"{time / peer:.3g}x the time"
        yield Row(job, shown(time), f"PySAT, {shown(peer)}", result, "2x", time <= 2 * peer)
