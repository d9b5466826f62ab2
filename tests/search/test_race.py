"""CP-SAT beside SAT: either may answer, and the answer is checked as that engine's."""

import numpy as np
import pytest

import ferz
from ferz.core.errors import TooLargeError
from ferz.models import queens, tiling
from ferz.solvers import cpsat, sat


def stalling(pauses, search):
    """A search that pauses so often before it starts. Proofs come from searches left alone."""

    def stalled(task, stats):
        stats["clauses"] = 0
        for _ in range(pauses if task.impatient else 0):
            yield np.zeros((0, task.form.declared), int)
        return (yield from search(task, stats))

    return stalled


@pytest.mark.parametrize(("slow", "winner"), [(sat, "cpsat"), (cpsat, "sat")])
def test_the_first_to_answer_wins(monkeypatch, slow, winner):
    monkeypatch.setattr(sat, "search", stalling(3, sat.search))
    monkeypatch.setattr(slow, "search", stalling(10**9, slow.search))
    solved, refuted = (
        ferz.solve(each, workers=2) for each in (queens(8), tiling(4, 6, pieces="T4"))
    )
    assert (solved.status, solved.backend, solved.evidence) == ("satisfiable", winner, "witness")
    assert (refuted.status, refuted.backend) == ("infeasible", winner)
    assert refuted.evidence in ("certificate", "proof")


def test_sat_goes_on_where_cp_sat_refuses(monkeypatch):
    def refuse(*_):
        raise TooLargeError("too large")

    monkeypatch.setattr(sat, "search", stalling(3, sat.search))
    monkeypatch.setattr(cpsat, "CpSatModel", refuse)
    assert ferz.solve(queens(8), workers=2).backend == "sat"


def test_one_worker_runs_no_race(monkeypatch):
    monkeypatch.setattr(sat, "search", stalling(10**9, sat.search))
    assert ferz.solve(queens(8), workers=1).backend == "sat"
