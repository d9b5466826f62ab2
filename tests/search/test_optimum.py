"""Each route to an optimum, against brute force, and what happens when one fails."""

import numpy as np
import pytest

import ferz
from ferz.core.claim import Claim
from ferz.search import policy
from ferz.solvers import cpsat
from ferz.solvers.engines import BRANCHING, HIGHS, SAT
from ferz.solvers.linear import branching, highs, programme
from tests import clocks, optima

LINEAR = [optima.knapsack, optima.production, optima.tour]
LABELS = {BRANCHING: "certificate", SAT: "proof", HIGHS: "agreement"}
every_route = pytest.mark.parametrize("engine", LABELS, ids=lambda each: each.name)


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(policy.tuning, "LEAST_BUDGET", 600)


@every_route
@pytest.mark.parametrize("build", LINEAR)
@pytest.mark.parametrize("workers", [1, 2])
def test_each_route_confirms_the_optimum(monkeypatch, engine, build, workers):
    clocks.only_routes(monkeypatch, engine)
    for seed in range(4):
        result = ferz.solve(model := build(seed), backend="cpsat", workers=workers)
        assert (result.objective, result.bound) == (model.optimum, model.optimum)
        assert (result.evidence, result.confirmed_by) == (LABELS[engine], engine.name)


@pytest.mark.parametrize("build", [*LINEAR, optima.mixed, optima.job_shop, optima.project])
def test_a_required_proof_is_saved(tmp_path, build):
    result = ferz.solve(model := build(), save=tmp_path / "a.zip")
    verified = ferz.verify(tmp_path / "a.zip")
    assert result.evidence == verified.evidence != "agreement"
    assert result.objective == verified.objective == model.optimum


def test_where_branching_is_quick_no_other_engine_starts(monkeypatch):
    clocks.speed_up(monkeypatch, 0)
    actions = clocks.recorded(monkeypatch)
    assert ferz.solve(optima.knapsack()).backend == "branching"
    assert actions == ["Relax", "Bound (branching)", "Finish (branching)"]


def test_on_one_core_the_solution_does_not_depend_on_the_clock(monkeypatch):
    m, random = ferz.Model(), np.random.default_rng(0)
    x = m.bool_var("x", shape=40)
    m.add(x[random.integers(40, size=(120, 3))].any(axis=1))
    m.minimize(x.sum())
    monkeypatch.setattr(policy.tuning, "TURNS", 2)
    found = set()
    for tick in (0, 1e-4, 0.01):
        clocks.speed_up(monkeypatch, tick)
        found.add(ferz.solve(m, workers=1).solution)
    assert len(found) == 1


def test_branching_refutes_a_model_with_no_solution(monkeypatch, tmp_path):
    clocks.speed_up(monkeypatch, 0)
    m = ferz.Model()
    x = m.int_var("x", 0, 9, shape=3)
    m.add(x @ [11, 17, 23] == 48)
    m.minimize(x.sum())
    result = ferz.solve(m, save=tmp_path / "a.zip")
    assert (result.status, result.evidence) == ("infeasible", "certificate")
    assert ferz.verify(tmp_path / "a.zip").status == "infeasible"


@every_route
def test_each_route_catches_a_false_optimum(monkeypatch, engine):
    def nothing_is_best(task, report):
        yield np.zeros((1, task.form.declared), int)
        return Claim()

    clocks.only_routes(monkeypatch, engine)
    monkeypatch.setattr(cpsat, "search", nothing_is_best)
    with pytest.raises(ferz.VerificationError, match=f"but {engine.name} found a better"):
        ferz.solve(optima.knapsack(), backend="cpsat", workers=1)


def test_a_route_goes_on_beside_the_search_and_may_end_it(monkeypatch):
    def never_done(task, report):
        while True:
            yield np.zeros((1, task.form.declared), int)

    monkeypatch.setattr(cpsat, "search", never_done)
    result = ferz.solve(model := optima.knapsack(), backend="cpsat", workers=2, time_limit=60)
    assert (result.objective, result.evidence) == (model.optimum, "certificate")


def test_branching_that_cuts_corners_is_caught(monkeypatch):
    clocks.speed_up(monkeypatch, 0)
    monkeypatch.setattr(
        branching._Tree, "_is_beaten", lambda tree, least: least + 30 >= (tree._aim.below or 1)
    )
    with pytest.raises(ferz.VerificationError, match="without a contradiction"):
        ferz.solve(optima.knapsack())


def test_branching_does_without_a_programme_that_highs_fails_on(monkeypatch):
    def solve(tree, node):
        if node.case:
            return (yield from honest(tree, node))
        return (node.lo + node.hi) / 2

    honest = branching._Tree._solve
    clocks.speed_up(monkeypatch, 0)
    monkeypatch.setattr(branching._Tree, "_solve", solve)
    for model in map(optima.production, range(8)):
        assert ferz.solve(model).objective == model.optimum


def test_the_next_route_serves_when_branching_gives_up(monkeypatch):
    monkeypatch.setattr(branching, "MOST_NUMBERS", 0)
    model = optima.knapsack()
    assert ferz.solve(model, workers=1).evidence in ("agreement", "proof")
    required = ferz.solve(model, confirm="require")
    assert (required.objective, required.evidence) == (model.optimum, "proof")


def test_a_bad_solution_from_highs_is_no_confirmation_and_no_disagreement(monkeypatch):
    """As its tolerances do on large numbers, this lets it overfill the knapsack."""
    send = programme.Programme._send
    monkeypatch.setattr(
        programme.Programme, "_send", lambda own, rows, equal: send(own, rows.shifted(-40), equal)
    )
    monkeypatch.setattr(policy.optimum, "bounders", lambda request, history: open_highs(history))

    def open_highs(history):
        return [HIGHS] if history.found and not history.optimising.route(HIGHS).ended else []

    result = ferz.solve(model := optima.knapsack(), workers=1)
    assert (result.objective, result.evidence) == (model.optimum, "unconfirmed")


def test_an_agreement_that_the_search_goes_on_to_beat_is_caught(monkeypatch):
    def slow_start(task, report):
        for count in [1] + [0] * 50:
            yield np.zeros((count, task.form.declared), int)
        return (yield from honest(task, report))

    def agreeable(aim, report):
        yield from ()
        return aim.below

    honest = cpsat.search
    clocks.speed_up(monkeypatch, 0.01)
    clocks.only_routes(monkeypatch, HIGHS)
    monkeypatch.setattr(cpsat, "search", slow_start)
    monkeypatch.setattr(highs, "improve", agreeable)
    with pytest.raises(ferz.VerificationError, match="highs ruled out a better solution"):
        ferz.solve(optima.knapsack(), workers=4)


def test_highs_is_not_asked_where_it_is_known_to_err(monkeypatch):
    """It finds nothing better than 400,011."""
    m = ferz.Model()
    b = m.bool_var("b", shape=8)
    m.add(b @ np.add(60_000, [0, 2, 1, 2, 0, 1, 0, 3]) <= 240_004)
    m.add(b @ np.add(60_000, [2, 3, 2, 1, 2, 2, 0, 2]) <= 240_007)
    m.maximize(b @ np.add(100_000, [1, 2, 0, 1, 3, 4, 3, 0]))
    clocks.only_routes(monkeypatch, HIGHS)
    result = ferz.solve(m)
    assert (result.objective, result.evidence) == (400_012, "proof")


def test_sat_searches_where_cpsat_refuses_after_branching_has_a_solution(monkeypatch):
    monkeypatch.setattr(policy.tuning, "TURNS", 3)
    (model := optima.knapsack()).int_var("spare", 0, 2**55)
    assert ferz.solve(model, workers=1).objective == model.optimum


def test_a_formula_too_large_for_the_budget_is_given_up_unless_required(monkeypatch):
    monkeypatch.setattr(policy.tuning, "LOADING_LITERAL", 100)
    clocks.only_routes(monkeypatch, SAT)
    assert ferz.solve(optima.job_shop()).evidence == "unconfirmed"
    assert ferz.solve(optima.job_shop(), confirm="require", time_limit=600).evidence == "proof"


def test_facts_too_large_for_64_bits_leave_a_plain_proof(tmp_path):
    m = ferz.Model()
    x = m.int_var("x", 0, 39)
    m.add(ferz.element(2**58 + np.arange(40) * 7 % 40, x) >= 2**58 + 35)
    m.minimize(x)
    assert ferz.solve(m, save=tmp_path / "a.zip").evidence == "proof"
    assert ferz.verify(tmp_path / "a.zip").objective == 5


def endless(aim, report):
    while True:
        aim.deadline.check()
        yield np.zeros((0, aim.statement.declared), int)


def test_an_optimum_whose_required_proof_is_cut_off_is_not_called_one(monkeypatch, tmp_path):
    monkeypatch.setattr(branching, "improve", endless)
    clocks.only_routes(monkeypatch, BRANCHING)
    ferz.solve(model := optima.knapsack(), confirm=False)
    result = ferz.solve(model, save=tmp_path / "a.zip", time_limit=0.5)
    assert (result.status, result.timed_out) == ("satisfiable", True)
    assert not list(tmp_path.iterdir())


def test_a_fixed_charge_with_a_large_bound(monkeypatch):
    """Ten units of 10**8 hide within the tolerance of a Boolean."""
    clocks.only_routes(monkeypatch, BRANCHING)
    m, most = ferz.Model(), 10**8
    made, running = m.int_var("made", 0, most, shape=6), m.bool_var("running", shape=6)
    m.add(made <= most * running, made.sum() >= 3 * most + 10)
    m.minimize(running @ np.arange(1, 7) * most + made[::2].sum())
    result = ferz.solve(m, confirm="require", time_limit=60)
    assert (result.objective, result.evidence) == (11 * most + 10, "certificate")


def test_a_route_is_given_up_when_the_budget_ends(monkeypatch):
    monkeypatch.setattr(policy.tuning, "LEAST_BUDGET", 1)
    monkeypatch.setattr(branching, "improve", endless)
    clocks.speed_up(monkeypatch, 0.01)
    clocks.only_routes(monkeypatch, BRANCHING)
    result = ferz.solve(model := optima.knapsack())
    assert (result.objective, result.evidence) == (model.optimum, "unconfirmed")
