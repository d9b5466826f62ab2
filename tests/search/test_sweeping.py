"""The sweep through the public calls: chosen, confirmed, confirming and limited."""

import math
from collections import Counter

import pytest
from scipy.stats import chisquare

import ferz
from ferz.cli.main import run
from ferz.models import knight, pawns, queens, tiling
from ferz.search.memory import memory_budget, parse_bytes
from ferz.solvers import sweep
from tests.oracles import pigeons


def rooks(n):
    m = ferz.Model()
    b = m.bool_var("b", shape=(n, n))
    m.add(ferz.at_most_one(b, axis=0), ferz.at_most_one(b, axis=1))
    return m, b


@pytest.mark.parametrize("backend", ["auto", "sweep"])
def test_counts_past_listing(backend):
    cells = ferz.Model()
    cells.add(cells.bool_var("cells", shape=64).any())
    # OEIS A175881 and A004003.
    for model, expected in (
        (cells, 2**64 - 1),
        (knight(6, 8), 55488142) if backend == "auto" else (knight(6, 7), 1067638),
        (pawns(8, 8), 12988816**2),
    ):
        result = ferz.count(model, backend=backend)
        assert (result.count, result.evidence) == (expected, "recount")
        assert result.backend == "sweep" or (model, backend) == (cells, "auto")


def test_a_count_that_can_be_listed_is_proved():
    result = ferz.count(queens(9), backend="sweep")
    assert (result.count, result.evidence, result.confirmed_by) == (352, "proof", "sat")
    assert ferz.count(pawns(3, 3), backend="sweep").evidence == "certificate"
    assert ferz.count(queens(6)).backend == "sat"


def test_solving_and_listing():
    assert set(ferz.solutions(queens(7), backend="sweep")) == set(ferz.solutions(queens(7)))
    assert ferz.count(queens(8), backend="sweep", up_to_symmetry=True).class_sizes == {8: 11, 4: 1}
    assert len(ferz.solve(knight(6, 6), backend="sweep").solution.answer) == 36
    assert ferz.prove(pigeons(6), backend="sweep").evidence == "proof"


@pytest.mark.parametrize("error", [-1, 1])
def test_a_wrong_count_is_caught(monkeypatch, error):
    honest = sweep.count
    monkeypatch.setattr(sweep, "count", lambda *given: honest(*given) + error)
    with pytest.raises(ferz.VerificationError, match="sweep counts"):
        ferz.count(queens(8), backend="sweep")


def test_auto_moves_on_where_the_sweep_stops():
    result = ferz.count(knight(6, 6), memory_limit="10kB", confirm=False, workers=1)
    assert (result.count, result.backend) == (9862, "sat")


@pytest.mark.parametrize("backend", ["auto", "sweep"])
def test_a_count_past_listing_stops_for_want_of_memory(backend, capsys):
    assert run(["count", "knight", "8x8", "--backend", backend, "--memory-limit", "20MB"]) == 3
    assert "--memory-limit" in capsys.readouterr().err


def test_a_count_past_listing_outlasts_its_trial(monkeypatch):
    monkeypatch.setattr("ferz.search.policy.tuning.SHORTEST_ATTEMPT", 0)
    monkeypatch.setattr("ferz.search.policy.tuning.LOADING", 0)
    assert ferz.count(knight(6, 9), confirm=False).count == 3374967940


def test_a_slow_listing_goes_to_the_sweep():
    found = ferz.solutions(knight(5, 8))
    # OEIS A193055.
    assert (len(set(found)), found.result.count) == (44202, 44202)
    assert (found.result.backend, found.result.evidence) == ("sweep", "recount")


def test_a_time_limit_leaves_the_count_unknown():
    result = ferz.count(knight(8, 8), backend="sweep", time_limit=0.5)
    assert (result.status, result.count, result.timed_out) == ("unknown", None, True)


def test_memory_limits():
    assert [parse_bytes(each) for each in (7, "1.5 GiB", "500mb")] == [7, 3 << 29, 500 << 20]
    assert memory_budget(None) > 0
    for options in ({"memory_limit": "lots"}, {"memory_limit": "1GB", "backend": "sat"}):
        with pytest.raises(ferz.InputError, match="memory"):
            ferz.count(queens(4), **options)


def test_the_rook_polynomial():
    m, b = rooks(8)
    expected = {k: math.comb(8, k) ** 2 * math.factorial(k) for k in range(9)}
    counts = ferz.distribution(m, b.sum())
    assert (counts, counts.evidence) == (expected, "recount")
    assert ferz.distribution(m, b.sum(), confirm=False).evidence == "unconfirmed"
    m, b = rooks(3)
    small = ferz.distribution(m, 6 // b.sum())
    assert (small, small.evidence) == ({2: 6, 3: 18, 6: 9}, "proof")
    with pytest.raises(ferz.InputError, match="not counted"):
        ferz.distribution(m, b.sum(), over=b[0])


def test_samples_are_uniform_and_repeatable():
    puzzle = tiling(4, 4, pieces="domino")
    drawn = ferz.sample(puzzle, 3600, seed=1)
    frequencies = Counter(drawn)
    assert (len(frequencies), drawn.total, drawn.evidence) == (36, 36, "recount")
    assert chisquare(list(frequencies.values())).pvalue > 0.001
    assert drawn[:20] == ferz.sample(puzzle, 20, seed=1) != ferz.sample(puzzle, 20, seed=2)
    with pytest.raises(ferz.InputError, match="no solution"):
        ferz.sample(queens(3), 1)


def test_a_wrong_distribution_or_total_is_caught(monkeypatch):
    m, b = rooks(6)
    honest, drawing = sweep.distribution, sweep.sample
    monkeypatch.setattr(sweep, "distribution", lambda *given: honest(*given) | {2: 449, 3: 2401})
    with pytest.raises(ferz.VerificationError, match="449 solutions of value 2, but a recount"):
        ferz.distribution(m, b.sum())
    monkeypatch.setattr(sweep, "sample", lambda *given, **more: (drawing(*given, **more)[0], 7))
    with pytest.raises(ferz.VerificationError, match="has 7 solutions, but a recount has 13327"):
        ferz.sample(m, 1)


def test_free_variables_of_any_width_are_a_factor():
    m, b = rooks(2)
    wide = m.int_var("wide", -(10**15), 10**15 - 1, shape=2)
    counts = ferz.distribution(m, b.sum())
    assert counts == {0: 4 * 10**30, 1: 16 * 10**30, 2: 8 * 10**30}
    drawn = ferz.sample(m, 500)
    assert (drawn.total, drawn.evidence, counts.evidence) == (28 * 10**30, "recount", "recount")
    values = [value for each in drawn for value in each[wide]]
    assert len(set(values)) == 1000 and 400 < sum(value < 0 for value in values) < 600


def test_wide_variables_are_sampled_in_little_memory():
    m = ferz.Model()
    x = m.int_var("x", 0, 999, shape=3)
    m.add(ferz.all_different(x), x[0] < x[1])
    drawn = ferz.sample(m, 3000, seed=1, memory_limit="10MB")
    assert (drawn.total, drawn.evidence) == (None, "witness")
    assert drawn[:5] == ferz.sample(m, 5, seed=1)
    orders = Counter(tuple(each[x].argsort()) for each in drawn)
    assert len(orders) == 3 and chisquare(list(orders.values())).pvalue > 0.001
    m.add(x.sum() == 3)
    assert ferz.sample(m, 1).total == 3
