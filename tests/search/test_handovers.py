"""Every hand-over between engines, forced on tiny models by a made-up clock."""

import logging
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import ferz
from ferz.cli.main import run
from ferz.core.deadline import NEVER
from ferz.models import queens, tiling
from ferz.search import policy, work
from ferz.search.confirmation import UNCONFIRMED
from ferz.search.work import Work
from ferz.solvers import cpsat, sat, sweep
from ferz.solvers.engines import ENGINES, Capabilities
from ferz.solvers.protocol import Forecast
from ferz.verification.completeness import Reference
from tests import clocks
from tests.oracles import pigeons


@pytest.fixture
def actions(monkeypatch):
    monkeypatch.setattr(policy.cubes, "wants_pool", lambda *given: False)
    return clocks.recorded(monkeypatch)


@pytest.fixture
def no_backtracking(monkeypatch):
    monkeypatch.setattr(policy.tuning, "MOST_SIDES", -1)


def follows(actions, *expected):
    rest = iter(actions)
    return all(each in rest for each in expected)


def stalling(pauses, search):
    """A search that pauses so often before it starts. Proofs come from searches left alone."""

    def stalled(task, report):
        for _ in range(pauses if task.impatient else 0):
            yield np.zeros((0, task.form.declared), int)
        return (yield from search(task, report))

    return stalled


@pytest.mark.parametrize(("slow", "winner"), [(sat, "cpsat"), (cpsat, "sat")])
def test_the_first_to_answer_wins_a_race(monkeypatch, actions, slow, winner):
    monkeypatch.setattr("ferz.search.driver.find_weights", lambda *given: iter(()))
    monkeypatch.setattr(sat, "search", stalling(3, sat.search))
    monkeypatch.setattr(slow, "search", stalling(10**9, slow.search))
    solved = ferz.solve(queens(8), workers=2)
    assert (solved.status, solved.backend, solved.evidence) == ("satisfiable", winner, "witness")
    assert follows(actions, "Search (sat)", "Search (cpsat)")
    refuted = ferz.solve(tiling(4, 6, pieces="T4"), workers=2)
    assert (refuted.status, refuted.backend, refuted.evidence) == ("infeasible", winner, "proof")


def test_on_one_core_the_rival_has_one_brief_turn(monkeypatch, actions):
    result = ferz.solve(pigeons(30), workers=1, confirm=False, time_limit=60)
    assert (result.status, result.backend) == ("infeasible", "cpsat")
    actions.clear()
    monkeypatch.setattr(cpsat, "BRIEF_WORK", 0)
    monkeypatch.setattr("ferz.solvers.sat_session.LONGEST_SLICE", 100)
    assert ferz.solve(pigeons(8), workers=1, confirm=False).backend == "sat"
    assert follows(actions, "Search (sat)", "Search (cpsat)", "Search (sat)")


@pytest.mark.parametrize("refusing", [sat, cpsat])
def test_the_other_engine_serves_where_one_refuses(monkeypatch, actions, refusing):
    def refuse(*_):
        raise ferz.TooLargeError("too large")

    monkeypatch.setattr(sat, "search", stalling(3, sat.search))
    monkeypatch.setattr(refusing, "search", refuse)
    monkeypatch.setattr(policy.optimum, "bounders", lambda *given: [])
    best = ferz.models.pieces(3, 3, piece="king")
    results = [ferz.solve(each, workers=2, confirm=False) for each in (queens(8), best)]
    assert {each.backend for each in results} == {"cpsat" if refusing is sat else "sat"}
    monkeypatch.setattr(cpsat if refusing is sat else sat, "search", refuse)
    with pytest.raises(ferz.TooLargeError):
        ferz.solve(queens(8))


def test_the_finder_overtakes_a_search(monkeypatch, actions):
    clocks.speed_up(monkeypatch, 0.001)
    monkeypatch.setattr(sat, "search", stalling(10**9, sat.search))
    result = ferz.count(tiling(4, pieces="domino", remove="a1,d4"))
    assert (result.count, result.backend, result.evidence) == (0, "weights", "certificate")
    assert follows(actions, "Search (sat)", "FindCertificate", "Finish")


def test_weights_stand_in_for_the_proof_of_a_search(monkeypatch, actions):
    clocks.speed_up(monkeypatch, 0)
    result = ferz.solve(tiling(4, pieces="domino", remove="a1,d4"), backend="cpsat")
    assert (result.backend, result.confirmed_by) == ("cpsat", "weights")
    assert follows(actions, "Search (cpsat)", "FindCertificate", "Confirm (cpsat)")


@pytest.mark.usefixtures("no_backtracking")
def test_a_listing_goes_on_to_confirm_the_sweeps_count(monkeypatch, actions):
    clocks.speed_up(monkeypatch, 0.02)
    monkeypatch.setattr(policy.tuning, "PROOF_FIRST", 10)
    result = ferz.count(queens(8))
    assert (result.count, result.backend, result.evidence) == (92, "sat", "proof")
    assert follows(actions, "Search (sat)", "Count (sweep)", "Search (sat)", "Finish (sat)")


@pytest.mark.usefixtures("no_backtracking")
def test_the_sweep_answers_a_count(monkeypatch, actions):
    clocks.speed_up(monkeypatch, 1)
    result = ferz.count(queens(8), confirm=False)
    assert (result.count, result.backend, result.evidence) == (92, "sweep", "unconfirmed")
    assert actions[-4:] == ["Search (sat)", "Plan (sweep)", "Count (sweep)", "Finish (sweep)"]


@pytest.mark.parametrize("mishap", [ferz.TimeLimitError, ferz.MemoryLimitError])
@pytest.mark.usefixtures("no_backtracking")
def test_the_sweep_is_tried_again(monkeypatch, actions, mishap):
    clocks.speed_up(monkeypatch, 1)
    clocks.fail_attempts(monkeypatch, mishap)
    result = ferz.count(queens(9), confirm=False)
    assert (result.count, result.backend) == (352, "sweep")
    assert follows(actions, "Count (sweep)", "Estimate (sweep)", "Search (sat)", "Count (sweep)")


@pytest.mark.usefixtures("no_backtracking")
def test_the_listing_goes_on_where_the_sweep_lacks_memory(monkeypatch, actions, caplog):
    clocks.speed_up(monkeypatch, 1)
    clocks.fail_attempts(monkeypatch, *[ferz.MemoryLimitError] * 9)
    result = ferz.count(queens(9), confirm=False)
    assert (result.count, result.backend, actions.count("Count (sweep)")) == (352, "sat", 2)
    assert "Going on without it" in caplog.text


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.usefixtures("no_backtracking")
def test_the_sweep_lists_just_what_is_left(monkeypatch, actions, classes):
    expected = ferz.solutions(queens(9), up_to_symmetry=classes, backend="sat")
    listed = Counter((each, each.class_size) for each in expected)
    clocks.speed_up(monkeypatch, 1)
    found = ferz.solutions(queens(9), up_to_symmetry=classes, confirm=False)
    assert Counter((each, each.class_size) for each in found) == listed
    assert follows(actions, "Search (sat)", "TakeOver (sweep)", "Search (sweep)")
    assert (found.result.backend, found.result.evidence) == ("sweep", "unconfirmed")
    counted = ferz.count(queens(9), up_to_symmetry=classes, confirm=False)
    assert (counted.count, counted.class_sizes) == (len(listed), expected.result.class_sizes)


@pytest.mark.usefixtures("no_backtracking")
def test_a_sweep_that_lists_too_few_is_caught(monkeypatch, actions):
    clocks.speed_up(monkeypatch, 1)
    honest = sweep.listing
    monkeypatch.setattr(sweep, "listing", lambda *given: (each[::2] for each in honest(*given)))
    with pytest.raises(ferz.VerificationError, match="sweep counts 352"):
        list(ferz.solutions(queens(9), confirm=False))


@pytest.mark.parametrize("limit", range(300_000, 4_000_000, 800_000))
def test_a_listing_goes_to_the_sweep_only_if_there_is_room(monkeypatch, actions, limit):
    clocks.speed_up(monkeypatch, 0.1)
    found = ferz.solutions(ferz.models.knight(6, 6), workers=1, confirm=False, memory_limit=limit)
    assert sum(1 for _ in found) == 9862


def test_a_recount_confirms_a_listing_that_has_no_proof(monkeypatch, actions, backend):
    # A search that is split confirms its cubes as it goes.
    monkeypatch.setattr(policy.tuning, "EARLY", 60)
    monkeypatch.setattr(work, "confirm", lambda *given: (UNCONFIRMED, 0))
    result = ferz.count(queens(8), backend=backend, up_to_symmetry=True)
    assert (result.count, result.evidence, result.confirmed_by) == (12, "recount", "recount")
    assert follows(actions, f"Confirm ({backend})", "Count (sweep)")
    monkeypatch.setattr("ferz.verification.recount.rules.MOST_VALUES", 1)
    result = ferz.count(queens(8), backend=backend)
    assert (result.count, result.evidence, result.confirmed_by) == (92, "agreement", "sweep")
    honest = sweep.count
    monkeypatch.setattr(sweep, "count", lambda *given: honest(*given) - 1)
    with pytest.raises(ferz.VerificationError, match="sweep counts 91"):
        ferz.count(queens(8), backend=backend)


def test_each_better_objective_is_logged(caplog):
    m, seen = ferz.Model(), []
    m.maximize(m.int_var("x", 0, 9, shape=3).sum())
    with caplog.at_level(logging.INFO, "ferz"):
        ferz.solve(m, on_solution=lambda best: seen.append(f"objective {best.objective}"))
    assert [each.split("Found: ")[1] for each in caplog.messages if "Found: " in each] == seen
    assert seen[-1] == "objective 27"


def test_each_decision_is_logged_with_its_reason(caplog):
    logger = logging.getLogger("ferz")
    try:
        assert run(["count", "queens", "6", "--backend", "sat", "--verbose"]) == 0
    finally:
        logger.setLevel(logging.NOTSET)
    assert [each.partition(" s: ")[2] for each in caplog.messages if " s: " in each] == [
        "Survey: a count may need no listing",
        "Establish: symmetry may shorten the search",
        "Lower: a search needs the normal form",
        "Search (sat): it was named",
        "Confirm (sat): it says that there is nothing more",
        "Finish (sat): the search is over",
    ]


def test_a_new_counting_engine_needs_only_its_line(monkeypatch):
    module = SimpleNamespace(plan=lambda task: Forecast(1), count=lambda *given, warn: 5)
    monkeypatch.setitem(sys.modules, "fives", module)
    monkeypatch.setitem(ENGINES, "fives", Capabilities("fives", "fives", ("count",), ()))
    assert ferz.count(queens(6), backend="fives", confirm=False).backend == "fives"
    with pytest.raises(ferz.VerificationError, match="fives counts 5, but a listing has 4"):
        ferz.count(queens(6), backend="fives")
    with pytest.raises(ferz.UnsupportedError, match="does not find"):
        ferz.solve(queens(6), backend="fives")


def test_a_tiny_count_on_an_executor_gets_its_certificate(monkeypatch):
    clocks.speed_up(monkeypatch, 1e-5)
    with ThreadPoolExecutor(1) as executor:
        result = ferz.count(tiling(4, pieces="domino", remove="a1,d4"), executor=executor)
    assert result.evidence == "certificate"


def test_a_formula_with_symmetry_broken_checks_no_search_without(monkeypatch):
    """SAT, with the symmetry broken, has its reference formula when backtracking takes over."""
    plain = Work.__init__

    def prepared(work, job, *rest):
        plain(work, job, *rest)
        if job.engine.name == "sat":
            job.task.cache["reference"] = Reference(job.task.form, job.task.over, NEVER)

    monkeypatch.setattr(Work, "__init__", prepared)
    clocks.speed_up(monkeypatch, 0.1)
    actions, m = clocks.recorded(monkeypatch), ferz.Model()
    q = m.int_var("q", 0, 3, shape=4)
    m.add(ferz.all_different(q), q[0] + q[1] != 3)
    m.symmetry(q, 3 - q)
    assert len(list(ferz.solutions(m))) == 16
    assert {"Search (sat)", "Confirm (backtrack)"} <= set(actions)
