"""The policy by itself: what it does next, in situations that are made up."""

import math
from copy import deepcopy
from types import SimpleNamespace

import pytest

import ferz
from ferz.lowering import lower
from ferz.search import actions as do
from ferz.search.policy import next_action, searchers
from ferz.search.policy.cubes import routes
from ferz.search.policy.optimum import bounders
from ferz.search.situation import (
    Bounding,
    Counting,
    Features,
    Finding,
    Goal,
    History,
    Linearity,
    Optimising,
    Phase,
    Recounting,
    Request,
    Searching,
    Structure,
)
from ferz.solvers.engines import BACKTRACK, BRANCHING, CPSAT, HIGHS, RC2, SAT, SWEEP
from ferz.solvers.protocol import Forecast

PLAIN = {
    "circuits": False,
    "compounds": set(),
    "automata": False,
    "widest_variable": 1,
    "widest_sum": 0,
    "unlike_sums": 0,
    "sum_work": 0,
    "is_maxsat": False,
    "all_different": False,
}


def features(**given):
    return SimpleNamespace(**PLAIN | given)


def request(goal=Goal.COUNT, **given):
    counted = 50 * (goal in (Goal.COUNT, Goal.ALL, Goal.SOME))
    return Request(
        goal, **{"cores": 2, "terms": 500, "variables": 50, "counted_variables": counted} | given
    )


def after(
    seconds, search=None, found=100, states=None, count=None, warm=False, structure=None, **sweep
):
    """SAT has searched so long, and the certificate finder has given up."""
    searches = {SAT: search or Searching(steps=1, seconds=seconds)}
    history = History(seconds, False, features(), found, searches, finding=Finding(next_step=None))
    history.structure, history.warm, history.symmetries = structure or Structure(), warm, 1
    history.counters[SWEEP] = Counting(forecast=states and Forecast(states), **sweep)
    history.count, history.counted = count, [SWEEP] * (count is not None)
    return history


def told(asked, history):
    before = deepcopy(history)
    action = next_action(asked, history)
    assert history == before and next_action(asked, history) == action
    return str(action).partition(":")[0]


@pytest.mark.parametrize(
    ("goal", "measures", "ranked"),
    [
        (Goal.ONE, {}, [SAT, CPSAT]),
        (Goal.BEST, {}, [CPSAT, SAT]),
        (Goal.COUNT, {"compounds": {"product"}}, [CPSAT, SAT]),
        (Goal.COUNT, {"widest_variable": 5000}, [CPSAT, SAT]),
        (Goal.COUNT, {"widest_sum": 5000}, [CPSAT, SAT]),
        (Goal.ONE, {"automata": True}, [CPSAT, SAT]),
        (Goal.ALL, {"automata": True}, [SAT, CPSAT]),
        (Goal.ONE, {"unlike_sums": 900}, [CPSAT, SAT]),
        (Goal.ALL, {"unlike_sums": 900}, [SAT, CPSAT]),
        (Goal.ONE, {"sum_work": 1e6}, [CPSAT, SAT]),
        (Goal.ONE, {"sum_work": 1e6, "circuits": True}, [SAT, CPSAT]),
        (Goal.PROOF, {"sum_work": 1e6}, [SAT, CPSAT]),
    ],
)
def test_which_engine_searches(goal, measures, ranked):
    assert searchers(request(goal), features(**measures)) == ranked
    assert searchers(request(goal, backend=SAT), features(**measures)) == [SAT]


def test_features_are_measured():
    m = ferz.Model()
    x = m.int_var("x", -1, 9, shape=(2, 3))
    m.add(x @ [100, 2, 3] <= [400, 500], ferz.regular(x[0], [("a", 1, "a")], "a", ["a"]))
    measured = Features(lower(m.statement()))
    expected = {"automata": True, "widest_variable": 10, "widest_sum": 1050, "unlike_sums": 2}
    # The sums run from -105 to 945 in 30 steps, so 400 is nearer the bottom and 500 the top.
    expected["sum_work"] = 30 * 505 + 30 * 445
    assert {name: getattr(measured, name) for name in PLAIN} == PLAIN | expected


def test_one_long_sum_does_not_send_a_model_to_cpsat():
    m = ferz.Model()
    m.add(m.bool_var("b", shape=1000).sum() <= 500)
    assert searchers(request(Goal.ONE), Features(lower(m.statement()))) == [SAT, CPSAT]


def test_a_packing_is_as_wide_for_sat_as_it_has_cells():
    measured = Features(lower(ferz.models.packing(11, pieces="T4").statement()))
    # A corner has just two tiles, so it is a clause and they count for themselves.
    assert (measured.widest_sum, measured.widest_in_cnf) == (2 * 360, 121 + 4)


def test_the_first_step():
    def surveyed(**given):
        return History(structure=Structure(**given))

    assert told(request(), History()) == "Survey"
    assert told(request(may_be_parity=True), History()) == "Eliminate"
    assert told(request(may_be_parity=True, backend=SAT), History()) == "Survey"
    assert told(request(declares_symmetry=True), History()) == "Establish"
    assert told(request(), surveyed()) == "Establish"
    assert told(request(), surveyed(divisible=True)) == "Establish"
    assert told(request(), after(0.01, structure=Structure(divisible=True))) == "Divide"
    assert told(request(backend=SWEEP), surveyed(divisible=True)) == "Divide"
    assert told(request(needs_cubes=True), surveyed(divisible=True)) == "Establish"
    assert told(request(terms=5000), surveyed()) == "FindCertificate"
    assert told(request(Goal.PROOF), History()) == "FindCertificate"
    assert told(request(Goal.PROOF, backend=SAT), History()) == "Lower"
    assert told(request(backend=SWEEP), surveyed()) == "Count (sweep)"
    classes = request(backend=SWEEP, up_to_symmetry=True)
    assert told(classes, surveyed()) == "Establish"
    listing = request(Goal.ALL, up_to_symmetry=True)
    assert told(listing, History(warm=True, structure=Structure(cover=True))) == "Establish"
    assert told(classes, History(structure=Structure(), symmetries=8)) == "Classify"
    assert told(classes, History(structure=Structure(), symmetries=5000)) == "Lower"


def test_the_finder_keeps_to_its_share():
    history = after(1, found=0)
    history.finding = Finding(seconds=0.05, next_step=0.04)
    assert told(request(Goal.ONE, cores=1), history) == "FindCertificate"
    history.finding.next_step = 0.4
    assert told(request(Goal.ONE), history) == "Search (sat)"
    assert told(request(Goal.PROOF), history) == "FindCertificate"


def test_the_race():
    assert told(request(Goal.ONE), after(0.01, Searching(steps=1), 0)) == "Search (sat)"
    history = after(0.01, Searching(steps=2), 0)
    assert told(request(Goal.ONE), history) == "Search (cpsat)"
    assert next_action(request(Goal.ONE, cores=1), history).brief
    for alone in ({"saving": True}, {"backend": SAT}):
        assert told(request(Goal.ONE, **alone), history) == "Search (sat)"
    history.searches[CPSAT] = Searching(steps=2)
    assert told(request(Goal.ONE), history) == "Search (sat)"
    history.searches[SAT].steps = 3
    assert told(request(Goal.ONE), history) == "Search (cpsat)"
    assert told(request(Goal.ONE), after(0, Searching(steps=2, clauses=10**7), 0)) == "Search (sat)"


TRIED = {"states": 1e6, "attempts": 1, "began": 0.5}


@pytest.mark.parametrize(
    ("asked", "history", "expected"),
    [
        (request(), after(0.1), "Search (sat)"),
        (request(), after(0.5), "Plan (sweep)"),
        (request(confirm=False), after(0.1, warm=True), "Plan (sweep)"),
        (request(Goal.SOME), after(50), "Search (sat)"),
        (request(needs_cubes=True), after(50), "Search (sat)"),
        (request(confirm="require"), after(50), "Plan (sweep)"),
        (request(), after(50, is_out=True), "Count (ganak)"),
        (request(), after(50, is_out=True, structure=Structure(circuits=True)), "Search (sat)"),
        (request(confirm="require"), after(50, is_out=True), "Search (sat)"),
        (request(), after(50, states=1e30), "Count (ganak)"),
        (request(), after(0.02, structure=Structure(clausal=True)), "Count (ganak)"),
        (request(), after(0.5, states=1e6), "Count (sweep)"),
        (request(), after(0.5, **TRIED), "Estimate (sweep)"),
        (request(), after(0.5, **TRIED, estimate=1e4), "Search (sat)"),
        (request(), after(2.1, **TRIED, estimate=1e4), "Count (sweep)"),
        (request(), after(0.5, **TRIED, estimate=1e7), "Count (sweep)"),
        (request(Goal.ALL), after(0.5, **TRIED, estimate=1e7), "Search (sat)"),
        (request(), after(0.5, **TRIED, count=200), "Search (sat)"),
        (request(), after(0.8, **TRIED, count=200), "Recount (sweep)"),
        (request(), after(0.8, found=0, **TRIED, count=0), "Search (sat)"),
        (request(saving=True), after(0.8, **TRIED, count=10**4), "Search (sat)"),
        (request(), after(0.5, **TRIED, count=10**9), "Recount (sweep)"),
        (request(confirm=False), after(0.5, **TRIED, count=200), "Finish (sweep)"),
        (request(Goal.ALL), after(2, **TRIED, count=10**4), "Search (sat)"),
        (
            request(Goal.ALL),
            after(2, **TRIED, count=10**4, has_memory_to_list=True),
            "TakeOver (sweep)",
        ),
    ],
)
def test_the_sweep_beside_a_listing(asked, history, expected):
    assert told(asked, history) == expected


def probed(seconds, searched=0.0, solutions=0, **sweep):
    history = after(searched, found=0, warm=True, structure=Structure(cover=True), **sweep)
    history.counters[BACKTRACK] = Counting(forecast=Forecast(1e6, seconds, solutions))
    return history


@pytest.mark.parametrize(
    ("asked", "history", "expected"),
    [
        (request(), after(0.1, structure=Structure(cover=True)), "Search (sat)"),
        (request(), after(0.4, structure=Structure(cover=True)), "Plan (backtrack)"),
        (request(), probed(0.01), "Count (backtrack)"),
        (request(), probed(10), "Search (sat)"),
        (request(), probed(10, solutions=1e7), "Plan (sweep)"),
        (request(), probed(10, states=1e6), "Count (sweep)"),
        (request(), probed(10, 0.5, states=1e12, attempts=1, spent=0.3), "Count (backtrack)"),
        (request(Goal.ALL), probed(1e9, solutions=1e16), "TakeOver (backtrack)"),
        (request(Goal.ALL, saving=True), probed(0.01), "Search (sat)"),
    ],
)
def test_backtracking_beside_the_others(asked, history, expected):
    assert told(asked, history) == expected


def test_the_budget_of_a_recount():
    history = after(0.5, **TRIED, count=10**9)
    history.counters[SWEEP].seconds = 2
    assert next_action(request(), history).seconds == 25
    assert next_action(request(confirm="require"), history).seconds == math.inf
    history.recounting = Recounting(budget=25, seconds=25, ended=True)
    assert told(request(), history) == "Finish (sweep)"
    history.grounded = True
    assert told(request(confirm="require"), history) == "Finish (sweep)"


def test_a_hopeless_listing_leaves_the_sweep_no_limit():
    assert next_action(request(), after(0.5, **TRIED, estimate=1e7)).seconds == pytest.approx(150)
    tour = after(0.5, **TRIED, estimate=1e12, structure=Structure(circuits=True))
    assert next_action(request(), tour).seconds is None
    # Here Ganak can follow, so a lack of memory need not end the call.
    assert next_action(request(), after(0.5, **TRIED, estimate=1e12)).seconds == math.inf


LINEAR, SCHEDULE, OTHER = Linearity(True, 0, 1e3), Linearity(True, 0.5, 1e3), Linearity(False, 0, 1)


@pytest.mark.parametrize(
    ("given", "measures", "linearity", "searches", "seconds", "expected"),
    [
        ({}, {"is_maxsat": True}, OTHER, {}, 0.01, "Search (rc2)"),
        ({}, {"is_maxsat": True}, LINEAR, {}, 0.01, "Bound (branching)"),
        ({"cores": 1}, {"is_maxsat": True}, OTHER, {}, 0.01, "Search (sat)"),
        ({}, {}, OTHER, {RC2: Phase.RUNNING}, 0.01, "Search (rc2)"),
        ({}, {}, OTHER, {RC2: Phase.RUNNING}, 1, "Search (cpsat)"),
        ({}, {}, OTHER, {RC2: Phase.RUNNING, CPSAT: Phase.RUNNING}, 1, "Search (rc2)"),
        ({}, {}, OTHER, {RC2: Phase.REFUSED}, 0.01, "Search (cpsat)"),
        ({}, {}, OTHER, {SAT: Phase.RUNNING}, 1, "Search (sat)"),
        ({}, {}, OTHER, {SAT: Phase.REFUSED}, 1, "Search (cpsat)"),
        ({}, {"all_different": True}, OTHER, {}, 0.01, "Search (cpsat)"),
        ({}, {"widest_sum": 1000}, OTHER, {}, 0.01, "Search (cpsat)"),
    ],
)
def test_what_opens_the_search_for_an_optimum(
    given, measures, linearity, searches, seconds, expected
):
    history = after(seconds, found=0)
    history.features, history.optimising = (
        features(widest_in_cnf=9, **measures),
        Optimising(linearity),
    )
    history.searches = {engine: Searching(phase) for engine, phase in searches.items()}
    assert told(request(Goal.BEST, **given), history) == expected


def optimising(linearity, seconds=0.1, claimed=None, widest_in_cnf=1000, **state):
    """CP-SAT has had a solution from the start, and has just had its turn."""
    history = after(seconds)
    history.features, history.search_paused = features(widest_in_cnf=widest_in_cnf), True
    history.searches = {CPSAT: Searching(Phase.RUNNING if claimed is None else Phase.EXHAUSTED)}
    history.optimising = Optimising(linearity, claimed=claimed, **state)
    return history


@pytest.mark.parametrize(
    ("given", "history", "ranked"),
    [
        ({}, optimising(LINEAR), [BRANCHING, HIGHS]),
        ({}, optimising(LINEAR, widest_in_cnf=50), [BRANCHING, SAT, HIGHS]),
        ({}, optimising(Linearity(True, 0, 1e8)), [BRANCHING]),
        ({}, optimising(Linearity(True, 0, 1e15)), [SAT]),
        ({}, optimising(SCHEDULE), [SAT, HIGHS]),
        ({}, optimising(OTHER), [SAT]),
        ({"confirm": False}, optimising(LINEAR), [BRANCHING]),
        ({"confirm": "require"}, optimising(SCHEDULE), [SAT]),
        ({}, optimising(LINEAR, routes={BRANCHING: Bounding(ended=True)}), [HIGHS]),
    ],
)
def test_the_routes_to_an_optimum(given, history, ranked):
    assert bounders(request(Goal.BEST, **given), history) == ranked


TAKEN = {BRANCHING: Bounding(seconds=0.5, turn=9)}


@pytest.mark.parametrize(
    ("given", "history", "expected"),
    [
        ({}, History(), "Relax"),
        ({"backend": SAT}, History(), "Lower"),
        ({}, History(optimising=Optimising(LINEAR)), "Bound (branching)"),
        ({}, History(optimising=Optimising(LINEAR, routes=TAKEN)), "Lower"),
        ({"cores": 1}, History(optimising=Optimising(LINEAR, routes=TAKEN)), "Bound (branching)"),
        ({}, History(optimising=Optimising(SCHEDULE)), "Lower"),
        ({}, optimising(SCHEDULE), "Bound (sat)"),
        ({}, optimising(SCHEDULE, improved=0.09), "Search (cpsat)"),
        ({"cores": 1}, optimising(SCHEDULE), "Search (cpsat)"),
        ({}, optimising(LINEAR, 0.1, 0.1), "Bound (branching)"),
        ({}, optimising(LINEAR, 0.1, 0.1, routes=TAKEN), "Bound (highs)"),
        ({"cores": 1}, optimising(LINEAR, 0.6, 0.1, routes=TAKEN), "Drop (branching)"),
        ({}, optimising(LINEAR, 0.2, 0.1, agreed=True), "Finish (cpsat)"),
        ({}, optimising(LINEAR, 1.2, 0.1), "Finish (cpsat)"),
        ({}, optimising(LINEAR, 7.9, 2), "Bound (branching)"),
        ({}, optimising(LINEAR, 8.1, 2), "Finish (cpsat)"),
        ({"confirm": "require"}, optimising(LINEAR, 99, 0.1), "Bound (branching)"),
    ],
)
def test_the_steps_to_an_optimum(given, history, expected):
    assert told(request(Goal.BEST, **given), history) == expected


@pytest.mark.parametrize("confirm", [True, False])
@pytest.mark.parametrize(
    ("branching", "sat", "is_seen", "expected"),
    [
        (0.01, 0, True, "Bound (branching)"),
        (0.1, 0.2, True, "Bound (sat)"),
        (0.1, 0.2, False, "Bound (branching)"),
        (0.1, 0.4, True, "Bound (branching)"),
    ],
)
def test_sat_joins_a_branching_that_has_stalled(confirm, branching, sat, is_seen, expected):
    history = optimising(LINEAR, 0.5, widest_in_cnf=50, improved=0.5)
    seen = history.found if is_seen else 0
    history.optimising.routes = {BRANCHING: Bounding(branching, seen=seen), SAT: Bounding(sat)}
    assert told(request(Goal.BEST, confirm=confirm), history) == expected


def test_when_time_runs_out():
    history = after(1, Searching(Phase.STOPPED), **TRIED, count=10**4)
    history.overdue = True
    assert told(request(), history) == "Finish (sweep)"
    assert told(request(Goal.ALL), history) == told(request(confirm="require"), history) == "GiveUp"
    history.searches[SAT].phase = Phase.EXHAUSTED
    assert told(request(), history) == "Confirm (sat)"


def test_what_confirms_a_search():
    assert [each[:2] for each in routes(SAT, True, False)] == [(SAT, True), (CPSAT, False)]
    assert [each[:2] for each in routes(CPSAT, False, False)] == [(SAT, True)]
    assert routes(CPSAT, False, under_test=True) == []
    done = Searching(Phase.DONE)
    assert told(request(), after(1, done)) == "Plan (sweep)"
    assert told(request(confirm=False), after(1, done)) == "Finish (sat)"
    history = after(1, done, **TRIED, count=100)
    assert told(request(), history) == "Recount (sweep)"
    history.recounting.refused = True
    agreed = next_action(request(), history)
    assert agreed == do.Finish(agreed.why, SAT, agreeing=SWEEP)


def test_backtracking_takes_over_a_count_of_classes_only_once():
    asked, history = request(up_to_symmetry=True), probed(1e9, solutions=1e16)
    history.symmetries = 1000
    assert told(asked, history) == "TakeOver (backtrack)"
    history.searches = {BACKTRACK: Searching()}
    assert told(asked, history) == "Search (backtrack)"
