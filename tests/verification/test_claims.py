"""Engines and encodings that lie, and the checks that catch them."""

import shlex
import sys
from dataclasses import replace
from itertools import pairwise
from zipfile import ZipFile

import numpy as np
import pytest

import ferz
from ferz.core.claim import Claim, Cut
from ferz.core.errors import TimeLimitError
from ferz.encodings import at_most_one, encoding
from ferz.experiments import Study
from ferz.models import knight, queens, tiling
from ferz.solvers import cpsat, sat
from ferz.verification import completeness
from ferz.verification.witness import check_solutions
from tests.oracles import pigeons

ENGINES = {"sat": sat, "cpsat": cpsat}


@pytest.fixture(autouse=True)
def no_symmetry(monkeypatch):
    """Every solution then comes from an engine."""
    monkeypatch.setattr("ferz.search.policy.tuning.SYMMETRY_TERMS", -1)


@pytest.fixture
def tamper(monkeypatch):
    """Change what an engine reports in its first search. Later ones are honest."""

    def install(backend, solutions=lambda found: found, claim=lambda made: made):
        honest = ENGINES[backend].search

        def search(task, stats):
            monkeypatch.setattr(ENGINES[backend], "search", honest)
            run, found = honest(task, stats), [np.zeros((0, task.form.declared), int)]
            try:
                while True:
                    found.append(next(run))
            except StopIteration as end:
                made = end.value
            if len(told := solutions(np.concatenate(found))):
                yield told
            return claim(made)

        monkeypatch.setattr(ENGINES[backend], "search", search)

    return install


def test_the_solution_checker_names_what_is_wrong():
    m = ferz.Model()
    x = m.int_var("x", 0, 2, shape=2)
    m.add(x[0] < x[1], label="lean right")
    statement = m.statement()
    check_solutions(statement, np.array([[0, 1], [1, 2]]))
    for wrong, message in [
        ([[0, 1], [1, 1]], r"lean right: x\[0\] < x\[1\]"),
        ([[0, 257]], r"x\[1\] = 257"),
        ([[0, 1, 2]], "2 whole numbers"),
        ([[0.5, 1]], "2 whole numbers"),
    ]:
        with pytest.raises(ferz.VerificationError, match=message):
            check_solutions(statement, np.array(wrong))


def test_the_solution_checker_refuses_every_change_to_a_tour():
    puzzle = knight(6, 6)
    tour, statement = ferz.solve(puzzle).solution[puzzle.moves], puzzle.statement()
    for changed in tour ^ np.eye(len(tour), dtype=bool):
        with pytest.raises(ferz.VerificationError, match="one tour"):
            check_solutions(statement, changed[None])


def test_a_corrupted_solution(tamper, backend):
    tamper(backend, solutions=lambda found: np.roll(found, 1, axis=1))
    with pytest.raises(ferz.VerificationError, match="breaks the constraint"):
        ferz.solve(queens(6), backend=backend, confirm=False)


def test_a_count_that_is_too_high(tamper, backend):
    tamper(backend, solutions=lambda found: np.vstack([found, found[:1]]))
    with pytest.raises(ferz.VerificationError, match="twice"):
        ferz.count(queens(6), backend=backend, confirm=False)


@pytest.mark.parametrize("kept", [0, 91])
def test_a_count_that_is_too_low(tamper, backend, kept, monkeypatch):
    # On a busy machine the check could run out of time, or a split find the rest honestly.
    for name in ("LEAST_BUDGET", "EARLY", "PATIENCE"):
        monkeypatch.setattr(f"ferz.search.policy.tuning.{name}", 100)
    tamper(backend, solutions=lambda found: found[:kept])
    with pytest.raises(ferz.VerificationError, match=r"proof|found another"):
        ferz.count(queens(8), backend=backend)


@pytest.mark.parametrize("drat", [b"", b"a\0", b"a\x02\0a\x03\0", b"a\x02"])
def test_a_corrupted_proof(tamper, drat):
    tamper("sat", claim=lambda made: replace(made, drat=memoryview(drat)))
    with pytest.raises(ferz.VerificationError, match="proof"):
        ferz.count(queens(8), backend="sat")


@pytest.mark.parametrize("seed", [0, 1])
def test_a_proof_with_new_variables_is_saved_and_verifies_again(tamper, tmp_path, seed):
    # The largest variable is defined as the first.
    definition = b"a\xfe\xff\xff\xff\x0f\x03\0a\xff\xff\xff\xff\x0f\x02\0"
    tamper("sat", claim=lambda made: replace(made, drat=memoryview(definition + made.drat)))
    ferz.count(queens(6), backend="sat", seed=seed, save=tmp_path / "queens.zip")
    assert ZipFile(tmp_path / "queens.zip").read("parts/0/proof.drat").startswith(b"2147483647 ")
    assert "exactly 4 solutions" in str(ferz.verify(tmp_path / "queens.zip"))


def statuses_with_a_solver_that_says(verdict, proof, folder):
    (folder / "four.cnf").write_text("p cnf 2 4\n1 2 0\n1 -2 0\n-1 2 0\n-1 -2 0\n")
    (solver := folder / "solver.py").write_text(
        f"import sys\nopen(sys.argv[2], 'wb').write({proof!r})\nprint('s {verdict}')"
    )
    study = Study(
        instances=[{"files": str(folder / "four.cnf")}],
        configurations=[{"command": shlex.join([sys.executable, str(solver)])}],
        seeds=[0, 1],
    )
    return study.run(folder / "results").to_frame()[["status", "evidence"]].values.tolist()


@pytest.mark.parametrize(
    "proof",
    [
        b"9 -1 0\n-9 1 0\n9 0\n0\n",
        b"a\x12\x03\0a\x13\x02\0a\x12\0a\0",
        b"o 1 1 2 0\na 5 1 0 l 1 2 0\na 6 0\nf 6 0\n",
    ],
    ids=["text", "binary", "frat"],
)
def test_an_outside_solver_with_a_true_proof(tmp_path, runs_only, proof):
    statuses = statuses_with_a_solver_that_says("UNSATISFIABLE", proof, tmp_path)
    assert statuses == [["infeasible", "proof"]] * 2


def test_an_outside_solver_with_a_false_proof(tmp_path, runs_only):
    with pytest.raises(ferz.VerificationError, match="step 2 of the proof"):
        statuses_with_a_solver_that_says("UNSATISFIABLE", b"9 0\n-9 0\n0\n", tmp_path)


def test_an_outside_solver_that_prints_no_solution_is_not_called_wrong(tmp_path, runs_only):
    statuses = statuses_with_a_solver_that_says("SATISFIABLE", b"", tmp_path)
    assert [status for status, _ in statuses] == ["crash"] * 2


@pytest.mark.parametrize(
    "cut", [Cut(0, ()), Cut(0, tuple(range(30))), Cut(0, (-1,)), Cut(0, (30,)), Cut(1, (0,))]
)
def test_a_false_cut(tamper, cut):
    tamper("sat", lambda found: found[:0], lambda made: Claim((cut,), memoryview(b"")))
    with pytest.raises(ferz.VerificationError, match="a cut"):
        ferz.solve(knight(5, 6), backend="sat")


def test_an_encoding_that_allows_too_much(scratch_registry):
    @encoding("amo", "neighbours-only")
    def _(sink, literals):
        for one, other in pairwise(literals):
            sink.add(-one, -other)

    with pytest.raises(ferz.VerificationError, match="breaks the constraint"):
        ferz.count(queens(6), encodings={"amo": "neighbours-only"})


@pytest.mark.parametrize("call", [ferz.count, ferz.solve, ferz.prove])
def test_an_encoding_that_allows_too_little(scratch_registry, call):
    @encoding("amo", "never-the-last")
    def _(sink, literals):
        at_most_one.pairwise.write(sink, literals)
        sink.add(-literals[-1])

    with pytest.raises(ferz.VerificationError, match="found another"):
        call(queens(6), encodings={"amo": "never-the-last"})


@pytest.fixture
def no_time_for_a_proof(monkeypatch):
    def run_out(*arguments):
        raise TimeLimitError

    monkeypatch.setattr(completeness.Reference, "check", run_out)


def test_without_a_proof_the_other_engine_must_agree(no_time_for_a_proof, backend):
    result = ferz.count(queens(6), backend=backend)
    assert (result.count, result.evidence) == (4, "agreement")
    assert {result.backend, result.confirmed_by} == {"sat", "cpsat"}
    assert ferz.prove(pigeons(6), backend=backend).status == "unknown"


def test_a_disagreement_is_an_error(no_time_for_a_proof, tamper, backend):
    tamper(backend, solutions=lambda found: found[1:])
    with pytest.raises(ferz.VerificationError, match="claimed to be done"):
        ferz.count(queens(6), backend=backend)


def test_what_cannot_be_confirmed_in_the_budget_says_so(monkeypatch):
    monkeypatch.setattr("ferz.search.policy.tuning.LEAST_BUDGET", 0.3)
    monkeypatch.setattr("ferz.search.driver.find_weights", lambda *given: iter(()))
    monkeypatch.setattr("ferz.search.policy.tuning.MOST_STATES", -1)
    result = ferz.solve(tiling(20, 20, pieces="domino", remove="a1,t20"), backend="cpsat")
    assert (result.status, result.evidence) == ("infeasible", "unconfirmed")
