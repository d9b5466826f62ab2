"""Searches that are cut short. How soon they stop is measured in benchmarks/."""

import gc
import signal
import subprocess
import sys
import time

import pytest
from pysat.solvers import Solver

import ferz
from ferz.core.deadline import Deadline
from ferz.models import queens, tiling
from ferz.solvers.sat_solvers import SAT_SOLVERS
from tests.oracles import hard_formula, pigeons

WAYS = [{"backend": "cpsat"}, *({"solver": name} for name in SAT_SOLVERS)]
CALLS = [ferz.solve, ferz.count, ferz.prove]
# A solver of each kind gets every call, and its relatives get one each.
KINDS = ("cadical195", "glucose4", "kissat404", None)
CUT_SHORT = [
    (call, way)
    for at, way in enumerate(WAYS)
    for call in (CALLS if way.get("solver") in KINDS else [CALLS[at % 3]])
]


@pytest.mark.parametrize(
    ("call", "options"), CUT_SHORT, ids=lambda o: getattr(o, "__name__", str(o))
)
def test_a_search_cut_short_is_unknown(call, options):
    result = call(hard_formula(), time_limit=0.3, **options)
    assert (result.status, result.evidence, result.count) == ("unknown", None, None)
    assert (result.timed_out, result.complete, result.solution) == (True, False, None)


def test_thirteen_pigeons(backend):
    result = ferz.count(pigeons(13), backend=backend, time_limit=0.3, confirm="require")
    assert (result.status, result.count) == ("unknown", None)


def test_a_count_cut_short_is_a_lower_bound(backend):
    ferz.solve(queens(4), backend=backend)
    result = ferz.count(queens(18), backend=backend, time_limit=1.5)
    assert (result.status, result.evidence, result.count) == ("satisfiable", "witness", None)
    assert result.timed_out
    assert result.found > 0


def test_an_iterator_cut_short_raises(backend):
    found = ferz.solutions(queens(18), backend=backend, time_limit=0.3)
    with pytest.raises(ferz.TimeLimitError):
        list(found)
    assert (found.result.count, found.result.timed_out) == (None, True)


def test_a_slow_callback_does_not_outlast_the_limit(backend):
    result = ferz.for_each(queens(10), lambda _: time.sleep(0.2), backend=backend, time_limit=0.5)
    assert (result.count, result.timed_out) == (None, True)
    assert result.found <= 3


@pytest.mark.parametrize("confirm", [True, "require"])
def test_running_out_of_time_at_any_point_never_gives_a_wrong_answer(monkeypatch, backend, confirm):
    puzzle, outcomes = queens(5), set()
    ferz.count(puzzle, backend=backend)
    # The two ways of confirming take turns.
    for allowed in range(confirm is True, 400, 2):
        checks = iter(range(allowed))

        def check(self, checks=checks):
            if next(checks, None) is None:
                raise ferz.TimeLimitError

        monkeypatch.setattr(Deadline, "check", check)
        result = ferz.count(puzzle, backend=backend, confirm=confirm)
        assert result.count == (None if result.timed_out else 10)
        outcomes.add(result.evidence)
        if result.evidence == "proof":
            break
    weaker = {"unconfirmed", "agreement"} if backend == "cpsat" else {"unconfirmed"}
    assert outcomes == {None, "witness", "proof"} | (weaker if confirm is True else set())


def two_parts():
    puzzle = tiling(2, 3, pieces="domino")
    puzzle.add(puzzle.bool_var("other", shape=3).sum() == 1)
    return puzzle


@pytest.mark.parametrize("confirm", [True, "require"])
@pytest.mark.parametrize(
    ("model", "options", "count"),
    [
        (queens(5), {"backend": "backtrack"}, 10),
        (queens(4), {"backend": "sweep", "up_to_symmetry": True}, 1),
        (two_parts(), {"backend": "sweep"}, 3),
    ],
)
def test_a_counter_or_a_recount_may_run_out_of_time_at_any_point(
    monkeypatch, model, options, count, confirm
):
    monkeypatch.setattr("ferz.search.policy.tuning.FEW_SOLUTIONS", 0)
    ferz.count(model, **options)
    for allowed in range(31 * (confirm is True), 3000, 62):
        checks = iter(range(allowed))

        def check(self, checks=checks):
            if next(checks, None) is None:
                raise ferz.TimeLimitError

        monkeypatch.setattr(Deadline, "check", check)
        result = ferz.count(model, confirm=confirm, **options)
        assert result.count == (None if result.timed_out else count)
        assert confirm is True or result.evidence != "unconfirmed"
        if result.evidence == "recount":
            break
    assert allowed and result.evidence == "recount"


def test_prove_never_settles_for_an_engines_word(monkeypatch):
    monkeypatch.setattr("ferz.search.driver.find_certificate", lambda *given: iter(()))
    result = ferz.prove(hard_to_prove(), backend="cpsat", time_limit=1)
    assert (result.status, result.timed_out) == ("unknown", True)


def hard_to_prove():
    return tiling(20, 20, pieces="domino", remove="a1,t20")


INTERRUPTED = """
import time, ferz
from tests.oracles import hard_formula
for model in (hard_formula(), ferz.models.queens(20), None):
    ferz.count(ferz.models.queens(5), **{options})
    try:
        print("ready", flush=True)
        time.sleep(60) if model is None else ferz.count(model, **{options})
    except KeyboardInterrupt:
        print("interrupted", flush=True)
"""


@pytest.mark.parametrize(
    "options", [*WAYS[:1], {"solver": "cadical195"}, {"solver": "glucose4"}], ids=str
)
def test_ctrl_c_during_a_search_and_after_one(options):
    command = [sys.executable, "-c", INTERRUPTED.format(options=options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        for pause in (0.8, 0.05, 0.1):
            assert process.stdout.readline() == "ready\n"
            time.sleep(pause)
            process.send_signal(signal.SIGINT)
            assert process.stdout.readline() == "interrupted\n"
    assert process.returncode == 0


COUNTING = """
import threading, time, ferz
from ferz.solvers import backtrack
from tests.oracles import hard_formula
ferz.count(ferz.models.queens(11), backend="backtrack")
honest, queens = backtrack.count, ferz.models.queens(20)
for model, backend in ((hard_formula(), "ganak"), (queens, "backtrack"), (queens, None)):
    # With a made-up count, the time goes into the recount.
    backtrack.count = honest if backend else lambda *given, warn: 10**10
    try:
        print("ready", flush=True)
        ferz.count(model, backend=backend or "backtrack", confirm="require")
    except KeyboardInterrupt:
        # A thread that Ctrl-C caught as it started cannot be joined yet.
        for _ in range(500):
            time.sleep(0.01 * (threading.active_count() > 1))
        print("interrupted", threading.active_count() - 1, flush=True)
"""


def test_ctrl_c_stops_each_counter_and_the_recount():
    with subprocess.Popen(
        [sys.executable, "-c", COUNTING], stdout=subprocess.PIPE, text=True
    ) as process:
        for _ in range(3):
            assert process.stdout.readline() == "ready\n"
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert process.stdout.readline() == "interrupted 0\n"
    assert process.returncode == 0


def in_a_session(model, **options):
    with ferz.Session(model, **options) as session:
        session.solve()


@pytest.mark.parametrize("method", ["delete", "__del__"])
@pytest.mark.parametrize(
    "call",
    [
        ferz.count,
        lambda model, **options: [*ferz.solutions(model, limit=1, **options)],
        lambda model, **options: ferz.for_each(model, lambda each: ferz.STOP, **options),
        in_a_session,
    ],
)
def test_ctrl_c_waits_until_a_solver_is_freed(monkeypatch, call, method):
    usual, freed = getattr(Solver, method), []

    def interrupted(solver):
        monkeypatch.undo()
        signal.raise_signal(signal.SIGINT)
        freed.append(usual(solver))

    gc.collect()
    monkeypatch.setattr(Solver, method, interrupted)
    with pytest.raises(KeyboardInterrupt):
        call(queens(6), backend="sat", workers=1)
    assert freed
