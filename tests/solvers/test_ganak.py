"""Ganak through the public calls."""

import numpy as np
import psutil
import pytest

import ferz
from ferz.cli.main import run
from ferz.lowering import lower
from ferz.models import knight, queens, tiling
from ferz.solvers import ganak
from ferz.solvers.protocol import Report, Task
from tests.oracles import hard_formula

pytest.importorskip("pyganak")
NAMED = {"backend": "ganak"}


def covered_rows(size):
    """Each row is marked only if it holds a true cell, and no two cells of a column are true."""
    model = ferz.Model()
    marked, cells = model.bool_var("marked", shape=size), model.bool_var("cells", shape=(size, 3))
    model.add(marked.implies(cells.any(axis=1)), ~cells[1:] | ~cells[:-1])
    return model


def test_a_projected_count_is_answered_with_its_caveat(capfd):
    result = ferz.count(covered_rows(40), over="marked")
    assert (result.count, result.backend, result.evidence) == (2**40, "ganak", "unconfirmed")
    assert "hashes" in result.caveat
    assert capfd.readouterr().out == ""


def test_its_counts_are_confirmed():
    result = ferz.count(queens(6), **NAMED)
    assert (result.count, result.evidence, result.caveat) == (4, "proof", None)
    result = ferz.count(tiling(4, 12, pieces="domino"), **NAMED)
    # OEIS A005178.
    assert (result.count, result.backend, result.evidence) == (145601, "ganak", "recount")
    assert ferz.count(knight(3, 4, open=True), **NAMED).count == 8
    assert ferz.count(queens(6), **NAMED, up_to_symmetry=True).class_sizes == {4: 1}


def test_a_wrong_count_is_caught(monkeypatch):
    honest = ganak.count
    monkeypatch.setattr(ganak, "count", lambda *given, warn: honest(*given, warn) + 1)
    with pytest.raises(ferz.VerificationError, match="ganak counts 145602, but sweep 145601"):
        ferz.count(tiling(4, 12, pieces="domino"), **NAMED)


def test_a_count_of_thousands_of_digits():
    model = ferz.Model()
    model.add(model.bool_var("x", shape=15_000)[:2].any())
    ganak.plan(task := Task(lower(model.statement()), np.arange(15_000)))
    assert ganak.count(task, Report(), print, warn=False) == 3 * 2**14_998


def test_a_formula_with_no_variables():
    model = ferz.Model()
    assert ferz.count(model, **NAMED, confirm=False).count == 1
    model.add(False)
    assert ferz.count(model, **NAMED, confirm=False).count == 0


def test_the_command_line_gives_the_caveat(capfd, tmp_path):
    (path := tmp_path / "or.cnf").write_text("p cnf 2 1\n1 2 0\n")
    assert run(["count", str(path), "--backend", "ganak", "--no-confirm"]) == 0
    assert "hashes" in "".join(capfd.readouterr())


def test_its_limits_leave_no_process():
    before = set(psutil.Process().children())
    assert ferz.count(hard_formula(), **NAMED, time_limit=0.3).timed_out
    with pytest.raises(ferz.MemoryLimitError):
        ferz.count(hard_formula(), **NAMED, memory_limit=1)
    assert ferz.count(hard_formula(), time_limit=0.5, workers=1).timed_out
    assert set(psutil.Process().children()) <= before
    with pytest.raises(ferz.UnsupportedError, match="does not list"):
        next(ferz.solutions(queens(4), **NAMED))
