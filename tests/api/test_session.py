"""A session against brute force, whatever is added and assumed."""

import pickle
from itertools import product
from random import Random

import networkx as nx
import psutil
import pytest

import ferz
from ferz.search.policy import tuning
from ferz.solvers import sat_session
from tests.oracles import assignments, hard_formula
from tests.random_models import RandomModel


@pytest.mark.parametrize(
    ("seed", "options"),
    [
        *((seed, {"confirm": False}) for seed in range(12)),
        (12, {}),
        (13, {"backend": "cpsat", "confirm": False}),
        (14, {"solver": "glucose4", "confirm": False}),
        (15, {"solver": "kissat404", "confirm": False}),
        (16, {"encodings": {"integer": "log"}, "confirm": False}),
    ],
)
def test_random_sessions(seed, options):
    twin = RandomModel(random := Random(seed))
    twin.model._cut_back(*twin.model._extent()[:2], 0, 0)
    points, held = list(assignments(twin.model)), []

    def allowed(parts):
        return [each for each in points if all(part.value(each) for part in held + parts)]

    with ferz.Session(twin.model, **options) as session:
        for _ in range(12):
            if (
                random.random() < 0.3
                and len(allowed([new := twin.boolean(random.randint(0, 2))])) > 3
            ):
                held.append(new)
                session.add(new.expression)
            assumed = [
                twin.boolean(random.choice([0, 0, 0, 1, 2])) for _ in range(random.randint(0, 4))
            ]
            result = session.solve(assume=[each.expression for each in assumed])
            assert (result.status == "satisfiable") == bool(allowed(assumed))
            if result.core is not None:
                core = [next(a for a in assumed if a.expression is each) for each in result.core]
                assert not allowed(core)
                assert all(allowed(core[:at] + core[at + 1 :]) for at in range(len(core)))


def test_every_comparison_with_a_constant_on_every_view():
    m = ferz.Model()
    x = m.int_var("x", [-1, -1, -1, 4, 2], [2, 2, 2, 5, 2])
    m.add(
        ferz.all_different(x[:1]),
        x[0] != 7 * x[3],
        (x[1] <= 0) | (x[1] >= 1),
        x[0].isin(range(-1, 3, 1)),
    )
    m.add((x[0] == 0) | (x[0] != 0))
    with ferz.Session(m, confirm=False) as session:
        for at, value, sign in product(range(5), range(-2, 7), ("==", "!=", "<=", ">")):
            lo, hi = m.declarations[0].lo[at], m.declarations[0].hi[at]
            possible = any(eval(f"{each} {sign} {value}") for each in range(lo, hi + 1))
            result = session.solve(eval(f"x[{at}] {sign} {value}", {"x": x}))
            assert (result.core is None) == possible


def ordered():
    m = ferz.Model()
    x, b = m.int_var("x", 0, 4, shape=3), m.bool_var("b", shape=2)
    m.add(b[0].implies(x[2] < x[0]), x[1] < x[2])
    return m, x, b


def test_a_core_is_confirmed_and_is_of_the_model_as_it_stood():
    m, x, b = ordered()
    with ferz.Session(m) as session:
        assert session.solve(assume=b).core is None
        session += x[0] < x[1]
        result = session.solve(assume=[b, x[2] == 3])
        session.add(False)
        assert session.solve(assume=b).core == []
    assert result.status == "infeasible" and result.evidence in ("certificate", "proof")
    assert [*map(repr, result.core)] == ["b[0]"] and result.core[0] is b[0]
    assert len(m.statement().roots) == 2
    with pytest.raises(ferz.InputError, match="closed"):
        session.solve()


def test_new_variables_and_an_objective():
    m, x, b = ordered()
    with ferz.Session(m) as session:
        session.solve()
        y = session.int_var("y", [2, 7, 9])
        session.add(y == x.sum())
        assert session.solve([y > 7]).solution[y] == 9
        session.minimize(y)
        assert [session.solve(each).objective for each in ([], b[0], y > 7)] == [2, 7, 9]
        assert ferz.count(session.model, over=y, optimal=True).count == 1
        for bad in (m.int_var("later", 0, 3) == 1, ferz.Model().bool_var("other")):
            with pytest.raises(ferz.InputError, match="another model"):
                session.solve(bad)
        with pytest.raises(ferz.InputError, match="not Boolean"):
            session.solve(x)
        assert session.solve().objective == 2


@pytest.mark.parametrize("slice_work", [sat_session.SLICE_WORK, 1])
def test_blocking_each_tour_in_turn_here_or_in_a_child(monkeypatch, slice_work):
    monkeypatch.setattr(sat_session, "SLICE_WORK", slice_work)
    m, grid = ferz.Model(), nx.grid_2d_graph(4, 4)
    edges, tours = m.bool_var("edges", shape=24), 0
    with ferz.Session(m, confirm=False) as session:
        session.solve()
        session.add(ferz.hamiltonian_cycle(grid, edges))
        assert len(session.solve([edges[5], ~edges[0], edges[7]]).core) == 1
        while solution := session.solve().solution:
            session.add(~edges[solution[edges]].all())
            tours += 1
    assert tours == 6


def test_only_the_present_objective_must_have_a_value():
    m = ferz.Model()
    x, y = m.int_var("x", 0, 4), m.int_var("y", 0, 2)
    with ferz.Session(m) as session:
        session.solve()
        session.minimize(x // y)
        result = session.solve(y == 0)
        assert repr(pickle.loads(pickle.dumps(result)).core) == "[y == 0]"
        session.maximize(x)
        assert session.solve(y == 0).objective == 4


def test_a_session_that_nobody_closes_leaves_no_process(monkeypatch):
    monkeypatch.setattr(sat_session, "SLICE_WORK", 1)
    before = set(psutil.Process().children())
    session = ferz.Session(ordered()[0])
    session.solve()
    (child,) = set(psutil.Process().children()) - before
    del session
    assert not child.is_running()


def test_a_puzzle_keeps_its_answers():
    puzzle = ferz.models.queens(6)
    with ferz.Session(puzzle) as session:
        assert session.solve(puzzle.queens[0, 1]).solution.notation in (
            "415263",
            "362514",
            "531642",
            "246135",
        )


def test_it_goes_on_after_a_time_limit():
    m = hard_formula()
    with ferz.Session(m) as session:
        assert session.solve(time_limit=0.05).status == "unknown"
        assert session.solve([m["x"][0], ~m["x"][0]], confirm=False).status == "infeasible"


def test_the_other_engines_get_a_turn(monkeypatch):
    monkeypatch.setattr(tuning, "LIVE_ALONE", 0.3)
    m = ferz.Model()
    sits, crowded = m.bool_var("sits", shape=(21, 20)), m.bool_var("crowded")
    m.add(sits.sum(axis=0) <= 1, sits[1:].sum(axis=1) == 1)
    with ferz.Session(m, confirm=False) as session:
        assert session.solve([sits[0].sum() == 1], time_limit=20).status == "infeasible"
        assert session.solve(crowded).solution[crowded]


def test_a_wrong_solution_is_caught(monkeypatch):
    m, x, b = ordered()
    with ferz.Session(m) as session:
        session.solve()
        monkeypatch.setattr(sat_session.SatSession, "add", lambda *_: None)
        session.add(x[1] > x[2])
        with pytest.raises(ferz.VerificationError, match="breaks the constraint"):
            session.solve()
        monkeypatch.undo()
        advance = sat_session.SatSession.advance
        monkeypatch.setattr(sat_session.SatSession, "advance", lambda own, _: advance(own))
    with ferz.Session(m) as session, pytest.raises(ferz.VerificationError, match="an assumption"):
        session.solve([b[1], ~b[1]])


@pytest.mark.parametrize("name", ["save", "seed", "hint", "up_to_symmetry"])
def test_options_that_a_session_cannot_honour(name):
    with pytest.raises(ferz.InputError, match=name):
        ferz.Session(
            ordered()[0], **{name: {"save": "x.zip", "seed": 1, "hint": {}}.get(name, True)}
        )
