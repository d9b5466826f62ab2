"""Ways in which the solver libraries give wrong answers, hang or crash if used as they come."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ferz
from ferz.models import knight, queens, tiling
from ferz.solvers import sat_session
from ferz.solvers.sat_solvers import SAT_SOLVERS
from tests.oracles import hard_formula


@pytest.fixture(params=["in process", "forked midway", "forked at once", "no fork"])
def placement(request, monkeypatch):
    """Each way in which a SAT search can come to be run."""
    if request.param != "in process":
        monkeypatch.setattr(
            sat_session,
            "LONGEST_SLICE",
            {"forked midway": 100, "forked at once": 5}.get(request.param, 25),
        )
    if request.param == "no fork":
        monkeypatch.delattr(os, "fork")
    return request.param


@pytest.mark.parametrize("solver", SAT_SOLVERS)
def test_every_sat_solver_counts_and_refutes(solver, placement):
    # The board must outlast the first slice. Kissat has none.
    side = 6 if placement == "forked at once" or solver == "kissat404" else 8
    for puzzle, expected in (
        (ferz.Model(), 1),
        (queens(1), 1),
        (queens(2), 0),
        (queens(7), 40),
        (knight(5, 6), 8),
        (tiling(side, pieces="domino", remove=[(0, 0), (side - 1, side - 1)]), 0),
    ):
        result = ferz.count(puzzle, solver=solver, confirm="require")
        assert (result.count, result.evidence, result.stats["solver"]) == (
            expected,
            "proof",
            solver,
        )


@pytest.mark.parametrize("solver", ["cadical153", "cadical195", "cadical300"])
def test_proofs_of_incremental_runs_check(solver):
    for seed in range(8):
        random, m = np.random.default_rng(seed), ferz.Model()
        x = m.bool_var("x", shape=110)
        picks = random.integers(110, size=(430, 3))
        m.add((x[picks] ^ (random.random(picks.shape) < 0.5)).any(axis=1))
        assert ferz.count(m, over=x[:20], solver=solver).evidence == "proof"


def test_cpsat_enumerates_each_solution_once_with_many_workers():
    result = ferz.count(queens(9), backend="cpsat", workers=8)
    assert (result.count, result.evidence) == (352, "proof")


def test_the_death_of_the_solver_process_is_an_error(monkeypatch):
    fork = os.fork

    def doomed():
        if pid := fork():
            threading.Timer(0.2, os.kill, (pid, signal.SIGKILL)).start()
        return pid

    monkeypatch.setattr(os, "fork", doomed)
    with pytest.raises(ferz.SolverError, match="died"):
        ferz.solve(hard_formula(), backend="sat")


def test_no_process_or_file_is_left_open(placement, monkeypatch):
    side, corner = (10, "j10") if placement == "in process" else (8, "h8")
    children, fork = [], getattr(os, "fork", None)
    if fork:
        monkeypatch.setattr(os, "fork", lambda: children.append(fork()) or children[-1])

    def open_files():
        ferz.count(tiling(side, pieces="domino", remove=f"a1,{corner}"), backend="sat")
        ferz.solve(hard_formula(), backend="sat", time_limit=0.3)
        return len(os.listdir("/dev/fd"))

    assert open_files() >= open_files()
    for child in children:
        with pytest.raises(ChildProcessError):
            os.waitpid(child, os.WNOHANG)


def test_solving_from_several_threads(backend):
    puzzle = queens(7)
    with ThreadPoolExecutor(3) as pool:
        counts = pool.map(lambda _: ferz.count(puzzle, backend=backend).count, range(6))
    assert list(counts) == [40] * 6
