"""Incumbents and bounds: what a run keeps, and what they refute."""

import json
import os
import signal
import sys
import tempfile
import time

import numpy as np
import pytest

import ferz
from ferz.experiments import Study, anytime, faults
from ferz.search.memory import parse_bytes
from ferz.solvers import sat

pytestmark = pytest.mark.usefixtures("runs_only")


def knapsack(sign=1):
    model = ferz.Model()
    x = model.bool_var("x", shape=6)
    model.add(x @ np.array([3, 4, 5, 6, 7, 8]) <= 15)
    (model.maximize if sign > 0 else model.minimize)(
        sign * (x @ np.array([4, 6, 5, 9, 8, 7]) + 100)
    )
    return model


def objectives(row):
    times, values = zip(*json.loads(row["incumbents"]), strict=True)
    assert list(times) == sorted(times)
    return list(map(int, values))


@pytest.mark.parametrize("sign", [1, -1])
def test_incumbents_improve_up_to_the_optimum(tmp_path, sign):
    configurations = [{"backend": ["sat", "cpsat"], "shortcuts": [False, True]}]
    instances = [{"function": knapsack, "sign": sign}]
    study = Study(instances=instances, configurations=configurations, confirm=False)
    for row in study.run(tmp_path).rows:
        found = objectives(row)
        assert found == sorted(set(found), reverse=sign < 0)
        assert str(found[-1]) == row["value"] == row["bound"] == str(sign * 120)


def hoard():
    time.sleep(len(np.ones(20_000_000)))


@pytest.mark.parametrize(
    ("status", "stall", "limit"),
    [
        ("timeout", lambda: time.sleep(60), 1),
        ("memout", hoard, 60),
        ("crash", lambda: os.kill(os.getpid(), signal.SIGKILL), 60),
    ],
)
def test_a_run_that_is_killed_keeps_what_it_found(tmp_path, monkeypatch, status, stall, limit):
    def stalling(*given, improve=sat._improve):
        yield next(filter(len, improve(*given)))
        stall()

    monkeypatch.setattr(sat, "_improve", stalling)
    settings = {"time_limit": limit, "memory_limit": "80MB", "confirm": False}
    (row,) = Study(instances=[{"function": knapsack}], **settings).run(tmp_path).rows
    assert (row["status"], row["value"], len(objectives(row))) == (status, None, 1)
    assert row["memory_limit"] == parse_bytes("80MB")
    assert objectives(row)[0] <= 120 <= int(row["bound"]) <= 139


def test_memory_that_the_study_has_freed_counts_when_a_run_fills_it(tmp_path, monkeypatch):
    def fill():
        return [np.ones(4000) for _ in range(2000)]

    def filling(*given, improve=sat._improve):
        yield from improve(*given) if fill() else ()

    monkeypatch.setattr(sat, "_improve", filling)
    # The few blocks that stay keep the heap from shrinking by itself.
    staying = fill()[::100]
    (row,) = Study(instances=[{"function": knapsack}], confirm=False).run(tmp_path).rows
    assert row["peak_bytes"] > 1500 * staying[0].nbytes


def test_a_run_that_never_stops_telling_is_still_timed_out(tmp_path, monkeypatch):
    def endless(model, trial, tell):
        for step in range(10**9):
            tell(progress=(step / 100, str(step), "9" * 9))
            time.sleep(0.002)

    monkeypatch.setattr("ferz.experiments.isolation.run_trial", endless)
    study = Study(instances=[{"function": knapsack}], time_limit=0.1, confirm=False)
    (row,) = study.run(tmp_path).rows
    assert row["status"] == "timeout"
    assert objectives(row)[-1] <= 10


def test_cpsat_tells_a_bound_without_a_solution(tmp_path, monkeypatch):
    def pairs():
        model = ferz.Model()
        x = model.bool_var("x", shape=(5, 3))
        model.add(x.sum(axis=1) >= 2)
        model.minimize(3 * x.sum() + 7)
        return model

    from ferz.solvers.cpsat_runs import Solve

    monkeypatch.setattr(Solve, "OnSolutionCallback", lambda self: time.sleep(60))
    settings = {"configurations": [{"backend": "cpsat"}], "time_limit": 1}
    (row,) = Study(instances=[{"function": pairs}], **settings).run(tmp_path).rows
    assert (row["status"], row["incumbents"]) == ("timeout", "[]")
    assert 7 < int(row["bound"]) <= 37


# It answers once, with everything false, and then runs until it is killed.
ONCE = """#!/bin/sh
[ -e "$0.ran" ] && sleep 60
touch "$0.ran"; echo s SATISFIABLE; echo v -1 0
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it is a shell script")
def test_an_outside_solver_that_is_killed_leaves_its_incumbent_and_no_file(tmp_path, monkeypatch):
    def free():
        model = ferz.Model()
        model.maximize(model.int_var("x", 2, 5))
        return model

    (tmp_path / "once").write_text(ONCE)
    (tmp_path / "once").chmod(0o755)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    settings = {"configurations": [{"command": "./once"}], "time_limit": 1, "confirm": False}
    (row,) = Study(instances=[{"function": free}], folder=tmp_path, **settings).run(tmp_path).rows
    assert (row["status"], objectives(row), row["bound"]) == ("timeout", [2], "5")
    assert not list(scratch.iterdir())


def test_a_flood_of_incumbents_is_thinned_and_keeps_the_best():
    trace = anytime.Trace(60)
    for step in range(1, 30_001):
        trace.note(step / 1000, str(step), "0")
    times, values = zip(*trace.incumbents, strict=True)
    assert (values[0], values[-1]) == ("1", "30000")
    assert len(times) < 5000
    assert max(np.diff(times[anytime.MANY :]) / times[anytime.MANY + 1 :]) <= 2 * anytime.APART


def run(status, found=None, bound=None, model=""):
    """A minimising run."""
    return {
        "instance": "a",
        "task": "solve",
        "configuration": f"{model} {status} {found} {bound}",
        "backend": "sat",
        "model": model,
        "maximize": False,
        "status": status,
        "value": str(found) if status == "optimal" else None,
        "evidence": None,
        "incumbents": json.dumps([] if found is None else [[0.1, "99"], [0.2, str(found)]]),
        "bound": None if bound is None else str(bound),
    }


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([("timeout", 5, 0), ("optimal", 5, 5), ("timeout", 9, 5)], "- - -"),
        ([("timeout", 4, 0), ("optimal", 5, 5)], "- wrong"),
        ([("memout", 0, -3), ("timeout", None, 1)], "- wrong"),
        ([("crash", 4, 0), ("infeasible",)], "- wrong"),
        ([("timeout", 4, 5)], "wrong"),
        ([("timeout", None, 5), ("infeasible",)], "- -"),
        (
            [("timeout", 4, 0, "a"), ("optimal", 5, 5, "b"), ("timeout", 6, 1, "c")],
            "disputed " * 2 + "-",
        ),
        ([("timeout", 4, 0, "a"), ("infeasible", None, None, "b")], "disputed disputed"),
        ([("optimal", 4, 4, "a"), ("optimal", 5, 5, "a"), ("optimal", 4, 4, "b")], "- wrong -"),
    ],
)
def test_what_an_incumbent_refutes(rows, expected, sign):
    signed = ([sign * e if isinstance(e, int) else e for e in row] for row in rows)
    judged = faults.judged([run(*row) | {"maximize": sign < 0} for row in signed])
    assert [row["fault"] or "-" for row in judged] == expected.split()
