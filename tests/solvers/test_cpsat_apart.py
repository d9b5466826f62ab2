"""CP-SAT in a child, as for a large model."""

import os
import signal
import time
from random import Random

import psutil
import pytest

import ferz
from ferz.processes import threads
from ferz.solvers import cpsat, cpsat_runs
from tests.oracles import all_solutions, brute_force
from tests.random_models import RandomModel

ALONE = {"backend": "cpsat", "confirm": False, "workers": 1}


@pytest.fixture
def children(monkeypatch):
    """The processes that CP-SAT runs in."""
    pids, start = [], cpsat_runs.Apart.__init__
    monkeypatch.setattr(
        cpsat_runs.Apart, "__init__", lambda own, child: pids.append(child.pid) or start(own, child)
    )
    while threads.any_running():
        time.sleep(0.01)
    return pids


def test_a_time_out_leaves_nothing_running(children, monkeypatch):
    m = ferz.Model()
    x = m.int_var("x", 1, 60, shape=(60, 60))
    m.add(ferz.all_different(x, axis=0), ferz.all_different(x, axis=1))

    def give_up(own, patience):
        raise ferz.TimeLimitError("made up")

    monkeypatch.setattr(cpsat_runs.Apart, "drain", give_up)
    assert ferz.solve(m, **ALONE).status == "unknown"
    assert children
    assert not any(map(psutil.pid_exists, children))
    assert not threads.any_running()


def test_it_finds_exactly_the_solutions(children, monkeypatch):
    monkeypatch.setattr(cpsat, "LARGE", 0)
    for seed in range(10):
        twin = RandomModel(Random(seed))
        assert all_solutions(twin.model, **ALONE) == brute_force(twin.model, twin.holds)
    assert children


def test_it_gives_its_optimum_and_its_log(children, monkeypatch, capsys):
    monkeypatch.setattr(cpsat, "LARGE", 0)
    m = ferz.Model()
    x = m.int_var("x", 0, 9, shape=4)
    m.add(ferz.all_different(x))
    m.maximize(x @ [1, 2, 3, 4])
    result = ferz.solve(m, log=True, **ALONE)
    assert (result.status, result.objective, bool(children)) == ("optimal", 80, True)
    assert "status: OPTIMAL" in capsys.readouterr().out


def test_a_child_that_dies_with_solutions_unsent_is_an_error(children, monkeypatch):
    def serve(solve, pipe):
        run = solve(print)
        while not run.response:
            run.drain(0.01)
        pipe.send(([], [], None, run.response))
        os._exit(1)

    monkeypatch.setattr(cpsat, "LARGE", 0)
    monkeypatch.setattr(cpsat_runs, "_serve", serve)
    with pytest.raises(ferz.SolverError, match="without an answer"):
        ferz.count(ferz.models.queens(5), **ALONE)


def test_the_word_to_stop_meets_no_closed_pipe(children, monkeypatch):
    """A program that is piped to `head` may have left SIGPIPE fatal."""
    stop, heard = cpsat_runs.Apart.stop, []
    monkeypatch.setattr(cpsat, "LARGE", 0)
    monkeypatch.setattr(
        cpsat_runs.Apart, "stop", lambda own, patience: time.sleep(0.3) or stop(own, patience)
    )
    usual = signal.signal(signal.SIGPIPE, lambda *given: heard.append(given))
    try:
        assert ferz.solve(ferz.models.queens(5), **ALONE).solution
    finally:
        signal.signal(signal.SIGPIPE, usual)
    assert children and not heard
