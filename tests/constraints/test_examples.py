"""Each global constraint on variables of its own: required, negated and implied."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pytest

import ferz
from tests.oracles import all_solutions, brute_force, is_connected, is_one_path

GRID = nx.grid_2d_graph(2, 3)
ARCS = nx.DiGraph([(0, 1), (1, 2), (2, 0), (2, 3), (3, 1), (0, 3), (3, 2)])
NO_TWO_ONES = [("a", 0, "a"), ("a", 2, "a"), ("a", 1, "b"), ("b", 0, "a"), ("b", 2, "a")]
TUPLES = [(0, 1, 2), (0, 1, 2), (2, 2, 0), (1, 0, 7), (2, 0, 0)]
PRICES = np.array([[5, 1], [2, 9], [4, 4]])


def loads(starts, durations, demands):
    tasks = list(zip(starts, durations, demands, strict=True))
    return [sum(d for s, t, d in tasks if s <= now < s + t) for now in range(-2, 8)]


CASES = {
    "except": (
        4,
        0,
        3,
        lambda x: ferz.all_different(x, except_value=1),
        lambda x: all(list(x).count(v) < 2 for v in (0, 2, 3)),
    ),
    "except, far apart": (
        3,
        0,
        2,
        lambda x: ferz.all_different(100 * x, except_value=0),
        lambda x: all(list(x).count(v) < 2 for v in (1, 2)),
    ),
    "allowed": (3, 0, 2, lambda x: ferz.table(x, TUPLES), lambda x: tuple(x) in TUPLES),
    "forbidden": (
        3,
        0,
        2,
        lambda x: ferz.table(x, forbidden=TUPLES),
        lambda x: tuple(x) not in TUPLES,
    ),
    "inverse": (
        6,
        0,
        2,
        lambda x: ferz.inverse(x[:3], x[3:]),
        lambda x: all(x[3 + x[i]] == i for i in range(3)),
    ),
    "lex": (
        6,
        0,
        1,
        lambda x: ferz.lex_less_equal(x[:3], x[3:]),
        lambda x: list(x[:3]) <= list(x[3:]),
    ),
    "regular": (
        4,
        0,
        3,
        lambda x: ferz.regular(x, NO_TWO_ONES, "a", ["a"]),
        lambda x: 3 not in x and (1, 1) not in pairwise([*x, 1]),
    ),
    "circuit": (
        4,
        0,
        4,
        ferz.circuit,
        lambda x: max(x) < 4 and {0, x[0], x[x[0]], x[x[x[0]]]} == set(x) == {0, 1, 2, 3},
    ),
    "path": (
        7,
        0,
        1,
        lambda x: ferz.hamiltonian_path(GRID, x == 1),
        lambda x: is_one_path(GRID, x, None, None),
    ),
    "directed path": (
        7,
        0,
        1,
        lambda x: ferz.hamiltonian_path(ARCS, x == 1, start=0),
        lambda x: is_one_path(ARCS, x, 0, None),
    ),
    "connected nodes": (
        6,
        0,
        1,
        lambda x: ferz.connected(GRID, x == 1),
        lambda x: is_connected(GRID, x, [1] * 7),
    ),
    "connected edges": (
        7,
        0,
        1,
        lambda x: ferz.connected(GRID, edges=x == 1),
        lambda x: is_connected(GRID, [1] * 6, x),
    ),
    "no overlap": (
        4,
        -1,
        3,
        lambda x: ferz.no_overlap(x[:3], [3, 0, x[3]]),
        lambda x: x[3] >= 0 and max(loads(x[:3], [3, 0, x[3]], [1] * 3)) < 2,
    ),
    "cumulative": (
        5,
        0,
        2,
        lambda x: ferz.cumulative(x[:3], [2, 1, x[3]], [2, x[4], 1], x[4] + 1),
        lambda x: max(loads(x[:3], [2, 1, x[3]], [2, x[4], 1])) <= x[4] + 1,
    ),
    "element": (4, -1, 2, lambda x: x[1:][x[0]] == 1, lambda x: x[0] >= 0 and x[1 + x[0]] == 1),
    "matrix element": (
        2,
        -1,
        3,
        lambda x: ferz.element(PRICES, (x[0], x[1])) > 2,
        lambda x: 0 <= x[0] < 3 and 0 <= x[1] < 2 and PRICES[x[0], x[1]] > 2,
    ),
    "division": (
        3,
        -3,
        3,
        lambda x: x[0] // x[1] != x[2],
        lambda x: x[1] != 0 and x[0] // x[1] != x[2],
    ),
    "remainder": (
        3,
        -3,
        3,
        lambda x: x[0] % x[1] == x[2],
        lambda x: x[1] != 0 and x[0] % x[1] == x[2],
    ),
    "guarded division": (
        2,
        -2,
        2,
        lambda x: ferz.if_then_else(x[1] != 0, x[0] // x[1], 1) == 1,
        lambda x: x[1] == 0 or x[0] // x[1] == 1,
    ),
    "long multiplication": (
        2,
        -5,
        33,
        lambda x: x[0] * x[1] % 97 == 1,
        lambda x: x[0] * x[1] % 97 == 1,
    ),
}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("use", ["required", "negated", "implied"])
def test_against_brute_force(backend, name, use):
    size, lo, hi, constraint, holds = CASES[name]
    m = ferz.Model()
    x = m.int_var("x", lo, hi, shape=size)
    wrap = {
        "required": (lambda c, x: c, lambda c, x: c),
        "negated": (lambda c, x: ~c, lambda c, x: not c),
        "implied": (lambda c, x: (x[0] != 1).implies(c), lambda c, x: x[0] == 1 or c),
    }[use]
    m.add(wrap[0](constraint(x), x))
    expected = brute_force(m, lambda x: wrap[1](holds(x), x))
    assert expected
    assert all_solutions(m, backend=backend, workers=1) == expected


def test_sparse_domains(backend):
    m = ferz.Model()
    x, y = m.int_var("x", [10**9, -4, 7], shape=2), m.int_var("y", range(0, 9, 4))
    m.add(x[0] + y < x[1])
    expected = [(a, b, c) for a, b in [(-4, 7), (-4, 10**9), (7, 10**9)] for c in (0, 4, 8)]
    assert all_solutions(m, backend=backend) == expected


def test_reading_what_has_no_value_is_an_error():
    m = ferz.Model()
    x = m.int_var("x", 0, 0)
    solution = ferz.solve(m).solution
    assert (solution[1 // x != 5], solution[~(1 // x == 5)]) == (False, True)
    with pytest.raises(ferz.InputError, match="divides by zero"):
        solution[1 // x]


def test_a_model_prints_as_it_was_written():
    m = ferz.Model()
    x, b = m.int_var("x", 0, 7, shape=2), m.bool_var("b")
    m.add(b.implies((x[0] + 1) % 3 == abs(x[1])), label="rule")
    m.maximize(x[0] * x[1])
    assert str(m).splitlines() == [
        "x: 0..7, shape (2,)",
        "b: Boolean",
        "rule: b.implies((x[0] + 1) % 3 == abs(x[1]))",
        "maximize x[0] * x[1]",
    ]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda x: [1, 2, 3][x[0]], "ferz.element"),
        (lambda x: x[x > 0], "cannot be a mask"),
        (lambda x: x**-1, "exponent"),
        (lambda x: x @ [1, 2], "do not fit"),
        (lambda x: ferz.minimum([]), "of nothing"),
        (lambda x: ferz.table(x, [(1, 2)]), "tuples of 3"),
        (lambda x: ferz.table(x), "either"),
        (lambda x: ferz.lex_less_equal(x, x[:2]), "one length"),
        (lambda x: ferz.regular(x, [(0, 0)], 0, [0]), "a transition is"),
        (lambda x: ferz.connected(ARCS), "undirected"),
        (lambda x: ferz.hamiltonian_path(nx.path_graph(4), x == 1, start=9), "9 is not a node"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ferz.InputError, match=message):
        mistake(ferz.Model().int_var("x", 0, 2, shape=3))
