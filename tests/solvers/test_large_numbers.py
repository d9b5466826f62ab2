"""Models that CP-SAT 9.15 gets wrong or refuses, if it is given them as they are."""

import numpy as np
import pytest

import ferz
from tests.oracles import all_solutions, brute_force

WAYS = [{}, {"backend": "sat"}, {"backend": "cpsat", "confirm": False, "workers": 1}]
pytestmark = pytest.mark.parametrize("options", WAYS, ids=["auto", "sat", "cpsat"])


def test_products(options):
    m = ferz.Model()
    x, y = m.int_var("x", 5 * 10**9 - 1, 5 * 10**9), m.int_var("y", 2**31 - 2, 2**31 - 1)
    m.minimize(x * (y - (2**31 - 1)))
    assert ferz.solve(m, **options).objective == -5 * 10**9
    m.minimize(m.int_var("u", 10**7, 10**7 + 1) * m.int_var("v", 10**6, 10**6 + 1))
    solved = ferz.solve(m, **options)
    assert solved.objective == solved.bound == 10**13


def test_tables(options):
    m, big = ferz.Model(), 2 * 10**9
    i, j = m.int_var("i", 0, 1), m.int_var("j", 0, 2)
    m.add(ferz.element([big, 2 * big], i) != ferz.element([2 * big, big, 3 * big], j))
    assert all_solutions(m, **options) == [(0, 0), (0, 2), (1, 1), (1, 2)]


def test_a_choice_between_two_large_lower_bounds(options):
    m, big = ferz.Model(), 9007199254742
    b, y, z = m.bool_var("b"), m.int_var("y", 0, 1), m.int_var("z", 0, big + 1)
    m.add(b.implies(z >= (big + 1) * y), (~b).implies(z >= big * y))
    m.minimize(z - 2 * big * y)
    assert ferz.solve(m, **options).objective == -big


def test_unequal_weighted_sums(options):
    m = ferz.Model()
    on, (a, b, c, d) = m.bool_var("on"), m.bool_var("b", shape=4)
    m.add(2**27 * a + 2**26 * b - 91924974 * c - 2**27 * d != 2**26)
    m.add(on.implies(2**27 * a - 2**26 * b + 91924974 * c != 2**27 + 1))
    m.minimize(2**27 * a + 91924974 * c + 2**27 * d)
    assert ferz.solve(m, **options).objective == 0


@pytest.mark.parametrize("scale", [2**18, 2**25, 2**33])
def test_schedules(options, scale):
    m, steps = ferz.Model(), np.array([scale, scale // 2, scale - 1])
    durations, demands = [scale // 2, scale, scale - 9], [scale + 1, scale + 2, scale - 3]
    m.add(ferz.cumulative(m.int_var("x", 0, 2, shape=3) * steps, durations, demands, 2 * scale))

    def holds(x):
        tasks = list(zip(x * steps, durations, demands, strict=True))
        loads = (sum(d for s, t, d in tasks if s <= now < s + t) for now, _, _ in tasks)
        return max(loads) <= 2 * scale

    assert all_solutions(m, **options) == brute_force(m, holds)


def test_far_from_zero(options):
    m = ferz.Model()
    x = m.int_var("x", 10**17, 10**17 + 5000, shape=100)
    m.add(x[:-1] < x[1:], ferz.all_different(x[:5] + np.arange(5)))
    assert ferz.solve(m, **options).status == "satisfiable"


def test_cubes_and_projections_far_from_zero(options, monkeypatch):
    monkeypatch.setattr("ferz.search.policy.tuning.MOST_SOLUTIONS", 8)
    m = ferz.Model()
    x, spare = m.int_var("x", 2**55, 2**55 + 3, shape=3), m.int_var("spare", 0, 200)
    m.add(ferz.all_different(x), spare != x[0] - 2**55)
    assert ferz.count(m, over=x, **options).count == 24


def test_past_cp_sats_range(options):
    m = ferz.Model()
    x = m.int_var("x", -(2**58), 2**58, shape=2)
    m.add(x[0] < x[1])
    m.maximize(x[0])
    if options.get("backend") == "cpsat":
        with pytest.raises(ferz.TooLargeError, match=r'CP-SAT cannot be trusted.*backend="sat"'):
            ferz.solve(m, **options)
    else:
        assert ferz.solve(m, **options).objective == 2**58 - 1


def test_past_the_size_of_a_cnf(options, monkeypatch):
    monkeypatch.setattr("ferz.encodings.sink.MAX_CNF_LITERALS", 10)
    m = ferz.Model()
    m.add(ferz.all_different(m.int_var("x", 0, 3, shape=4)))
    if options.get("backend") == "sat":
        with pytest.raises(ferz.TooLargeError, match='backend="cpsat"'):
            ferz.solve(m, **options)
    else:
        assert ferz.solve(m, **options).backend == "cpsat"
        assert len(all_solutions(m, **options)) == 24
