"""Optimisation as it is used: all optima, soft constraints, lists, fronts, hints and callbacks."""

from itertools import product

import numpy as np
import pytest

import ferz
from ferz.cli.main import run
from ferz.core.claim import Claim
from ferz.models import pieces, tiling
from ferz.processes import children
from ferz.search import optimum
from ferz.search.policy import tuning
from ferz.search.situation import Linearity
from ferz.solvers import rc2
from tests.oracles import hard_formula


def problem(seed):
    """A model, three objectives, and the values of those at each of its solutions."""
    m, random = ferz.Model(), np.random.default_rng(seed)
    x, weights = m.int_var("x", 0, 3, shape=4), random.integers(-2, 3, (4, 4))
    m.add(x @ weights[3] <= 1, x[0] != x[1])
    points = [p for p in product(range(4), repeat=4) if p @ weights[3] <= 1 and p[0] != p[1]]
    return m, list(weights[:3] @ x), {p: tuple((weights[:3] @ p).tolist()) for p in points}


def listed(solutions):
    return sorted(tuple(each["x"].tolist()) for each in solutions)


@pytest.mark.parametrize("engine", ["auto", "sat", "cpsat", "sweep"])
def test_all_optima(engine):
    m, objectives, values = problem(5)
    m.maximize(objectives[0] // 4)
    most = max(each[0] // 4 for each in values.values())
    expected = sorted(point for point, each in values.items() if each[0] // 4 == most)
    found = ferz.solutions(m, optimal=True, backend=engine)
    assert listed(found) == expected and len(expected) > 1
    for result in (found.result, ferz.count(m, optimal=True, backend=engine)):
        assert (result.status, result.objective, result.count) == ("optimal", most, len(expected))
        assert result.evidence in ("certificate", "proof", "recount", "agreement")
        assert result.stages[0].certificate or result.stages[0].evidence == "agreement"


def test_optima_up_to_symmetry_and_on_the_command_line(capsys):
    """Three queens dominate 6x6, in 4 ways (OEIS A002564)."""
    puzzle = pieces(6, piece="queen", dominate=True)
    assert ferz.count(puzzle, optimal=True).count == 4
    assert ferz.count(puzzle, optimal=True, up_to_symmetry=True).class_sizes == {4: 1}
    assert run(["count", "pieces", "6", "--piece", "queen", "--dominate", "--optimal"]) == 0
    assert "4" in capsys.readouterr().out.splitlines()[1]


def test_a_symmetry_that_the_objective_breaks():
    m = ferz.Model()
    x = m.bool_var("x", shape=3)
    m.symmetry(x, x[[1, 0, 2]])
    m.minimize(x[0] - x[1])
    assert ferz.count(m, optimal=True).count == 2
    with pytest.raises(ferz.InputError, match="symmetry 1 is false"):
        ferz.count(m, optimal=True, up_to_symmetry=True)


def test_optima_of_a_model_with_none_or_no_time():
    m, objectives, _ = problem(0)
    with pytest.raises(ferz.InputError, match="needs an objective"):
        ferz.count(m, optimal=True)
    m.minimize(objectives[0])
    with pytest.raises(ferz.InputError, match="optimal=True"):
        ferz.count(m)
    late = ferz.count(m, optimal=True, time_limit=0)
    assert (late.count, late.timed_out) == (None, True)
    with pytest.raises(ferz.TimeLimitError):
        list(ferz.solutions(m, optimal=True, time_limit=0))
    m.add(m["x"].sum() > 12)
    assert (none := ferz.count(m, optimal=True)).count == 0 and none.status == "infeasible"


def test_the_weakest_evidence_is_the_answers():
    m, objectives, _ = problem(1)
    m.minimize(objectives)
    assert ferz.solve(m, backend="sat").evidence == "proof"
    assert ferz.solve(m, backend="cpsat", confirm=False).evidence == "unconfirmed"
    assert ferz.count(m, optimal=True, backend="sat", confirm=False).evidence == "unconfirmed"


@pytest.mark.parametrize("seed", range(3))
def test_objectives_in_order(backend, seed, tmp_path):
    m, objectives, values = problem(seed)
    for aim, pick in ((m.minimize, min), (m.maximize, max)):
        aim(objectives)
        ferz.export(m, tmp_path / "model.json")
        seen = []
        result = ferz.solve(
            ferz.load(tmp_path / "model.json"), backend=backend, on_solution=seen.append
        )
        assert result.objective == result.bound == pick(values.values()) == seen[-1].objective
        assert values[tuple(result.solution["x"])] == result.objective
        steps = [each.objective for each in seen]
        assert steps == sorted(set(steps), reverse=pick is min) and len(result.stages) == 3
    assert ferz.count(m, optimal=True).count == [*values.values()].count(result.objective)


def test_what_cannot_hold_a_list_of_objectives_refuses_it(tmp_path):
    m, objectives, _ = problem(0)
    m.minimize(objectives)
    with pytest.raises(ferz.InputError, match="cannot hold a list of objectives"):
        ferz.export(m, tmp_path / "model.opb")
    with pytest.raises(ferz.InputError, match="stages"):
        ferz.solve(m, save=tmp_path / "proof.zip")
    ferz.solve(m, confirm="require").stages[1].certificate.save(tmp_path / "second.zip")
    assert ferz.verify(tmp_path / "second.zip").status == "optimal"


@pytest.mark.parametrize(("seed", "count"), [(0, 1), (1, 2), (2, 2), (4, 3)])
def test_pareto_fronts(seed, count):
    m, objectives, values = problem(seed)
    points = {each[:count] for each in values.values()}
    front = sorted(
        p for p in points if not any(q != p and all(np.less_equal(q, p)) for q in points)
    )
    found = ferz.pareto(m, objectives[:count])
    assert [(each.objective, values[tuple(each["x"])][:count]) for each in found] == [
        *zip(front, front, strict=True)
    ]
    assert (found.result.count, found.result.status) == (len(front), "optimal")
    assert found.result.evidence != "unconfirmed" and not m.has_objective


def test_a_front_that_is_empty_or_cut_short():
    m, objectives, _ = problem(1)
    with pytest.raises(ferz.TimeLimitError):
        list(ferz.pareto(m, objectives, time_limit=0))
    with ferz.pareto(m, objectives) as front:
        next(front)
    assert (front.result.count, front.result.found) == (None, 1)
    m.add(False)
    front = ferz.pareto(m, objectives)
    assert list(front) == [] and front.result.status == "infeasible"


@pytest.mark.parametrize("engine", ["auto", "sat", "cpsat"])
def test_soft_constraints(engine):
    m, objectives, values = problem(2)
    x = m["x"]
    m.prefer(x[:-1] > x[1:] + 1, weight=[3, 1, 2])
    m.prefer(ferz.all_different(x), x[0] == 0, weight=4)

    def penalty(p):
        falls = sum(w for w, a, b in zip([3, 1, 2], p, p[1:], strict=False) if a <= b + 1)
        return falls + 4 * (len(set(p)) < 4) + 4 * (p[0] != 0)

    assert ferz.solve(m, backend=engine).objective == min(map(penalty, values))
    assert "prefer, with weight 4: all_different(x)" in str(m)
    m.maximize(objectives[0])
    assert ferz.solve(m, backend=engine).objective == max(
        v[0] - penalty(p) for p, v in values.items()
    )
    for weight, message in (
        (-1, "negative"),
        ([1, 2], "do not fit"),
        (0.5, "float"),
        (np.ones((4, 1), int), "do not fit"),
    ):
        with pytest.raises(ferz.InputError, match=message):
            m.prefer(x > 0, weight=weight)


def maxsat(weights):
    """With the least cost, by brute force."""
    m, random = ferz.Model(), np.random.default_rng(weights)
    x, picks = m.bool_var("x", shape=10), random.integers(10, size=(70, 2))
    signs, each = random.random((70, 2)) < 0.5, random.integers(1, weights + 1, 70)
    m.add(x.sum() >= 1)
    m.prefer((x[picks] ^ signs).any(axis=1), weight=each)
    points = np.array([*product((False, True), repeat=10)])[1:]
    return m, int((~(points[:, picks] ^ signs).any(axis=2) @ each).min())


@pytest.mark.parametrize("weights", [1, 9])
def test_maxsat_goes_to_rc2_and_another_engine_confirms_it(weights, monkeypatch, tmp_path):
    (m, least), search = maxsat(weights), rc2.search
    monkeypatch.setattr(tuning, "CORES_ALONE", 60)
    monkeypatch.setattr(
        optimum.Optimum, "relax", lambda own: setattr(own._state, "linearity", Linearity())
    )
    monkeypatch.setattr(rc2, "forked", children.started)
    result = ferz.solve(m, workers=2, confirm=False)
    assert (result.objective, result.backend) == (least, "rc2")
    monkeypatch.setattr(tuning, "LEAST_BUDGET", 60)
    assert ferz.solve(m, workers=2).evidence in ("proof", "agreement")
    monkeypatch.setattr(rc2, "search", lambda task, report: _claiming(np.ones((1, 10), int)))
    with pytest.raises(ferz.VerificationError, match="rc2 search claimed an optimum"):
        ferz.solve(m, workers=2)
    monkeypatch.setattr(rc2, "search", search)
    m.add(m["x"][:3] != np.roll(m["x"][:3], 1))
    monkeypatch.setattr(tuning, "OPTIMISING", tuning.Effort(0, 0, 0, 0))
    assert ferz.solve(m, workers=2, save=tmp_path / "none.zip").status == "infeasible"
    assert ferz.verify(tmp_path / "none.zip").status == "infeasible"


def _claiming(solutions):
    yield solutions
    return Claim()


def test_each_better_solution_comes_with_a_true_bound(backend):
    m, random = ferz.Model(), np.random.default_rng(0)
    taken, (weights, values) = m.bool_var("taken", shape=14), random.integers(1, 30, (2, 14))
    m.add(taken @ weights <= 70)
    m.maximize(taken @ values)
    seen = []
    result = ferz.solve(m, backend=backend, hint={"taken": 0}, on_solution=seen.append)
    steps = [each.objective for each in seen]
    assert steps == sorted(set(steps)) and (steps[0], steps[-1]) == (0, result.objective)
    assert all(each[taken] @ values == each.objective for each in seen)
    assert min(each.bound for each in seen) >= result.objective
    stopped = ferz.solve(m, backend=backend, hint={"taken": 0}, on_solution=lambda _: ferz.STOP)
    assert (stopped.status, stopped.objective, stopped.timed_out) == ("satisfiable", 0, False)


@pytest.mark.parametrize("engine", ["auto", "sat", "cpsat"])
def test_a_hint_guides_and_never_binds(engine):
    m = ferz.Model()
    x = m.int_var("x", 0, 5, shape=6)
    m.add(ferz.all_different(x))
    for hint in ([4, 2, 0, 5, 1, 3], [4, 2, 0, None, 1, 3]):
        found = ferz.solve(m, backend=engine, workers=1, hint={"x": hint}).solution
        assert found[x].tolist() == [4, 2, 0, 5, 1, 3]
    assert ferz.solve(m, backend=engine, hint=found).solution == found
    assert ferz.solve(m, backend=engine, hint={"x": 0}).status == "satisfiable"
    m.add(x.sum() < 15)
    assert ferz.solve(m, backend=engine, hint=found).status == "infeasible"


def test_the_solvers_own_parameters_and_log(capsys):
    m, objectives, values = problem(0)
    own = {"search_branching": "FIXED_SEARCH", "num_workers": 3, "ignore_subsolvers": ["core"]}
    m.minimize(objectives[0])
    result = ferz.solve(m, parameters=own, log=True, confirm=False)
    assert (result.backend, result.objective) == ("cpsat", min(values.values())[0])
    printed = capsys.readouterr().out
    assert all(each in printed for each in ("FIXED_SEARCH", "num_workers: 3", "CpSolverResponse"))
    limited = ferz.solve(hard_formula(), parameters={"max_number_of_conflicts": 10}, workers=1)
    assert (limited.status, limited.timed_out) == ("unknown", True)


@pytest.mark.parametrize(
    ("call", "options", "message"),
    [
        (ferz.solve, {"parameters": {"relative_gap_limit": 0.1}}, "optimal that is not"),
        (ferz.solve, {"parameters": {"fix_variables_to_their_hinted_value": True}}, "pass over"),
        (ferz.count, {"parameters": {"num_workers": 8}}, "loses solutions"),
        (ferz.solve, {"parameters": {"num_worker": 8}}, "did you mean 'num_workers'"),
        (ferz.solve, {"parameters": {"num_workers": "many"}}, "cannot be 'many'"),
        (ferz.solve, {"parameters": {"num_workers": -1}}, "CP-SAT refused"),
        (ferz.solve, {"parameters": {"check_drat_proof": True}}, "can end the process"),
        (ferz.count, {"parameters": {"interleave_search": True}}, "loses solutions"),
        (ferz.solve, {"parameters": {"bogus": 1}, "hint": {"x": [0, 1, 0, 0]}}, "unknown param"),
        (ferz.solve, {"parameters": [1]}, "must be a dict"),
        (ferz.solve, {"log": True, "backend": "sat"}, "log applies to the cpsat backend"),
        (ferz.solve, {"hint": {"y": 1}}, "unknown variable 'y'"),
        (ferz.solve, {"hint": {"x": [1, 2]}}, "does not fit its shape"),
        (ferz.solve, {"hint": {"x": 9}}, "outside its bounds"),
        (ferz.solve, {"hint": np.zeros(4)}, "a hint is a solution, or a dict"),
        (ferz.solve, {"hint": {"x": 1}, "backend": "sweep"}, "hint applies to the sat or cpsat"),
        (ferz.count, {"hint": {"x": 1}}, "only to a search for one"),
        (ferz.solve, {"optimal": True}, "only to counts and listings"),
        (ferz.solve, {"on_solution": 3}, "must be a function"),
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused(call, options, message):
    with pytest.raises(ferz.InputError, match=message):
        call(problem(0)[0], **options)


def test_a_parameter_that_is_wrong_only_on_large_numbers_is_refused_there():
    m = ferz.Model()
    m.add(m.bool_var("b", shape=3) @ [2**31 + 1, 2**31 + 3, 2**31 + 6] <= 2**32 + 5)
    with pytest.raises(ferz.InputError, match="on a model like this one"):
        ferz.solve(m, parameters={"cp_model_presolve": True})


def test_repair(capsys):
    m = ferz.Model()
    x, size = m.int_var("x", 0, 9), m.int_var("size", [1, 5])
    m.add(x > 3, x > 4, size != 1)
    assert ferz.repair(m).positions == []
    m.add(x < 2, label="small")
    m.add(size != 5, size < 5)
    found = ferz.repair(m)
    assert found.constraints == ["size != 1", "small: x < 2"] and found.labels == [None, "small"]
    assert found.solution[x] > 4 and found.solution[size] == 1
    assert found.evidence in ("certificate", "proof", "recount", "agreement")
    m.add(x > 5, x < 5, label="the values of x")
    m.add(size == 1)
    m.minimize(x // (size - 1))
    assert "size == 1" in ferz.repair(m).constraints
    # Three dominoes may meet on one cell.
    assert len(ferz.repair(tiling(4, pieces="domino", remove="a1,d4")).cells) == 1
    assert run(["repair", "queens", "3"]) == 0
    assert "No fewer constraints" in capsys.readouterr().out
