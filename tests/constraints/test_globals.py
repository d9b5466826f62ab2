"""What the battery's single cases leave out: arrays of constraints, arguments, and users' own."""

import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import cloudpickle
import loky
import numpy as np
import pytest

import ferz
from ferz.core.operations import OwnName
from ferz.testing import check_constraint
from tests.oracles import all_solutions, brute_force


@pytest.mark.parametrize(
    ("build", "holds"),
    [
        (
            lambda x: ferz.global_cardinality(x, {0: np.array([1, 2]), 2: (0, 1)}, axis=1),
            lambda x: [*(x == 0).sum(1)] == [1, 2] and (x == 2).sum(1).max() <= 1,
        ),
        (
            lambda x: ferz.global_cardinality(ferz.groups([x[0], x[1, :1]]), {1: x[1, 2]}),
            lambda x: (x[0] == 1).sum() == (x[1, 0] == 1) == x[1, 2],
        ),
        (lambda x: ferz.n_values(x, axis=0) == [1, 2, 1], lambda x: [*(x[0] == x[1])] == [1, 0, 1]),
        (lambda x: ferz.all_equal(x, axis=1), lambda x: (x == x[:, :1]).all()),
        (lambda x: ferz.parity(x == 1, axis=0), lambda x: ((x == 1).sum(0) == 1).all()),
        (ferz.increasing, lambda x: (np.diff(x) >= 0).all()),
        (lambda x: ferz.lex_chain(x.T, True), lambda x: (c := x.T.tolist())[0] < c[1] < c[2]),
        (
            lambda x: ferz.bin_packing(x, [2, 2, 1], 3),
            lambda x: (x[:, 0] != x[:, 1]).all(),
        ),
        (
            lambda x: ferz.table(x, [(0, ferz.ANY, 1), (ferz.ANY, 2, ferz.ANY)]),
            lambda x: all((a, c) == (0, 1) or b == 2 for a, b, c in x),
        ),
    ],
)
def test_one_constraint_for_each_row_or_group(build, holds):
    m = ferz.Model()
    m.add(build(m.int_var("x", 0, 2, shape=(2, 3))))
    assert all_solutions(m) == brute_force(m, holds)


@pytest.mark.parametrize(("back", "name"), [(2, "regular"), (7, "nondeterministic")])
def test_an_automaton_with_choices_is_made_deterministic_only_if_that_is_small(backend, back, name):
    """The word has a 1 so many places from its end."""
    m, moves = ferz.Model(), {(at, mark): at + 1 for at in range(1, back) for mark in (0, 1)}
    x = m.bool_var("x", shape=8)
    m.add(ferz.regular(x, moves | {(0, 0): 0, (0, 1): {0, 1}}, 0, [back]))
    assert [each.op for each in m.statement().blocks] == [name]
    assert all_solutions(m, backend=backend) == brute_force(m, lambda x: x[-back])


def test_optional_tasks_with_varying_demands_lose_no_solution():
    """CP-SAT's own `cumulative` finds 54 of these."""
    for optional in (True, False):
        m = ferz.Model()
        x, on = m.int_var("x", 0, 2, shape=4), m.bool_var("on", shape=2)
        tasks = [x[3], x[1]], [2, 3] * (1 if optional else on[0] * np.ones(2, int)), [x[0], 3], 0
        m.add(ferz.cumulative(*tasks, present=on[0] if optional else None))
        assert ferz.count(m, backend="cpsat", confirm=False).count == 162


def test_optional_rectangles_lose_no_optimum():
    """With its own defaults CP-SAT says -5."""
    m = ferz.Model()
    x, y = m.int_var("x", [1, 1, 2], [3, 2, 2]), m.int_var("y", [2, 2, 1], [2, 4, 3])
    m.add(ferz.no_overlap_2d(x, y, [*3 * m.bool_var("b", shape=2), 1], [4, 3, 2]))
    m.maximize(-2 * x[0] - 2 * x[1] + y[0] - y[1])
    assert ferz.solve(m, backend="cpsat", confirm=False).objective == -4


def test_optional_rectangles_in_one_row_lose_no_solution():
    """CP-SAT's own `no_overlap_2d` loses those where they are absent and x is least."""
    m = ferz.Model()
    x, y, b = m.int_var("x", 0, 2), m.int_var("y", -2, 3), m.bool_var("b")
    m.add(ferz.no_overlap_2d([x + 1, x + 1], [y, x + 1], [b, b], [b, b]))
    # Of all 36, the squares are present and in one place for each x.
    assert ferz.count(m, backend="cpsat", confirm=False).count == 36 - 3


def test_a_frozenset_names_one_state():
    x, moves = ferz.Model().int_var("x", 0, 3, shape=4), {("a", 0): frozenset("ab"), ("b", 1): "b"}
    with pytest.raises(ferz.InputError, match="for several give a set"):
        ferz.regular(x, moves, "a", ["b"])
    assert ferz.regular([0, 1], moves | {(frozenset("ab"), 1): "b"}, "a", ["b"]).literal == 0


def test_an_exported_proto_leaves_out_what_cpsat_gets_wrong(tmp_path):
    m = ferz.Model()
    x, b = m.int_var("x", 0, 2, shape=3), m.bool_var("b", shape=3)
    m.add(ferz.no_overlap_2d(x, x[::-1], 2 * b, 2), ferz.cumulative(x, 2, x[::-1], 2))
    ferz.export(m, tmp_path / "model.pbtxt")
    assert not re.search("no_overlap_2d|cumulative", (tmp_path / "model.pbtxt").read_text())


def test_counting_constraints_give_certificates():
    m = ferz.Model()
    x = m.int_var("x", 0, 2, shape=7)
    for constraint in (
        ferz.bin_packing(x, 3, 6),
        ferz.global_cardinality(x, dict.fromkeys(range(3), 2)),
    ):
        (own := m.copy()).add(constraint)
        result = ferz.prove(own)
        assert result.evidence == "certificate" and repr(constraint) in " ".join(
            str(result.certificate).split()
        )


def test_parities_are_eliminated():
    m, picks = ferz.Model(), np.arange(100)[:, None] + np.arange(0, 60, 7)
    m.add(ferz.parity(m.bool_var("b", shape=160)[picks], axis=1))
    assert (result := ferz.count(m)).count == 2**60 and result.backend == "parity"


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda x: ferz.global_cardinality(x, [1, 2]), "takes a dict"),
        (lambda x: ferz.global_cardinality(x, {0: [1, 2]}), "as the tuple"),
        (lambda x: ferz.global_cardinality(x, {0: (1, 2, 3)}), r"\(least, most\)"),
        (lambda x: ferz.value_precede(x, [1, 1]), "distinct values"),
        (lambda x: ferz.bin_packing(x, [1, 2], 3), "needs 3 sizes"),
        (lambda x: ferz.bin_packing(x, [1, -2, 1], 3), "none negative"),
        (lambda x: ferz.bin_packing(x, x, 3), "must be constants"),
        (lambda x: ferz.lex_chain(x), "takes a matrix"),
        (lambda x: ferz.lex_less(x, x[:2]), "of one length"),
        (lambda x: ferz.parity(x), "not Boolean"),
        (lambda x: ferz.no_overlap(x, 1, present=x), "not Boolean"),
        (lambda x: ferz.no_overlap_2d(x, x[:2], 1, 1), "do not broadcast"),
        (lambda x: ferz.increasing(x[0]), "not the single value"),
        (lambda x: ferz.table(x, [(ferz.ANY, 1)]), "tuples of 3 values"),
    ],
)
def test_bad_arguments(build, message):
    with pytest.raises(ferz.InputError, match=message):
        build(ferz.Model().int_var("x", 0, 2, shape=3))


def apart(x, on, gap=2):
    one, other = np.triu_indices(len(x), 1)
    return (on[one] & on[other]).implies(abs(x[one] - x[other]) >= gap)


def are_apart(x, on, gap):
    return all(abs(a - b) >= gap for a, b in combinations(x[on], 2))


@pytest.fixture
def spread(monkeypatch):
    monkeypatch.setattr(OwnName, "every", {})
    return ferz.constraint("spread", are_apart, apart)


def spread_out(spread):
    m = ferz.Model()
    x, on = m.int_var("x", 0, 3, shape=3), m.bool_var("on", shape=2)
    m.add(spread([x[0], 2 * x[1] - 1, 3], [on[0], ~on[1], True]), ~spread(x, [*on, on[0]], gap=1))
    return m


def test_a_users_constraint_is_like_any_other(spread, backend, tmp_path):
    def holds(x, on):
        first = are_apart(
            np.array([x[0], 2 * x[1] - 1, 3]), np.array([on[0], not on[1], 1], bool), 2
        )
        return first and not are_apart(x, np.array([*on, on[0]], bool), 1)

    m = spread_out(spread)
    assert all_solutions(m, backend=backend) == (expected := brute_force(m, holds))
    assert "spread([x[0], 2*x[1] - 1, 3], [on[0], ~on[1], True], 2)" in str(m)
    with ThreadPoolExecutor(1) as executor:
        sent = pickle.loads(cloudpickle.dumps(m))
        assert ferz.count(sent, executor=executor, save=tmp_path / "all.zip").count == len(expected)
    assert ferz.verify(tmp_path / "all.zip").count == len(expected)
    OwnName.every.clear()
    with pytest.raises(ferz.FerzError, match="register the constraint 'spread'"):
        ferz.verify(tmp_path / "all.zip")


def test_a_model_keeps_its_meaning_when_the_name_is_registered_again(spread):
    m = spread_out(spread)
    count = ferz.count(m).count
    always = ferz.constraint("spread", lambda x, on, gap: True, lambda x, on, gap=2: True)
    m.add(always(m["x"], [*m["on"], m["on"][0]], gap=1))
    assert ferz.count(m).count == count > 0


def test_two_constraints_of_one_name_are_told_apart(spread, tmp_path):
    def gap(least):
        return ferz.constraint("gap", *[lambda a, b, unused=None: abs(a - b) >= least] * 2)

    m = ferz.Model()
    x = m.int_var("x", 0, 5, shape=4)
    m.add(gap(1)(x[0], x[1]), gap(4)(x[2], x[3]))
    ferz.export(m, tmp_path / "model.json")
    assert ferz.count(m).count == ferz.count(ferz.load(tmp_path / "model.json")).count == 30 * 6
    OwnName.every["own gap"].pop()
    with pytest.raises(ferz.InputError, match="the decomposition that it was saved with"):
        ferz.load(tmp_path / "model.json")


def test_a_users_constraint_reaches_processes_that_never_registered_it(spread):
    m = spread_out(spread)
    with loky.ProcessPoolExecutor(1) as executor:
        assert ferz.count(m, executor=executor).count == ferz.count(m).count


def test_a_decomposition_that_reads_a_global_gets_no_stale_answer(spread, tmp_path):
    def light(x, slack=0):
        return (x - 2000).sum() <= most + (x - 2000).prod() * slack

    def model():
        m = ferz.Model()
        m.add(own(m.int_var("x", 2000, 2001, shape=6)))
        return m

    most, own = 1, ferz.constraint("light", light, light)
    first = model()
    assert ferz.count(first, checkpoint=tmp_path / "count", workers=1).count == 7
    most = 2
    with pytest.raises(ferz.InputError, match="has changed since"):
        ferz.count(first)
    with pytest.raises(ferz.InputError, match="another model"):
        ferz.count(model(), checkpoint=tmp_path / "count", workers=1)
    with pytest.raises(ferz.InputError, match="not None"):
        own(first["x"], slack=None)


def test_the_battery_passes_a_right_decomposition_and_no_wrong_one(spread):
    check_constraint(lambda m: spread(m.int_var("x", 0, 3, shape=3), m.bool_var("on", shape=3)))
    for wrong in (lambda x: x.sum() < 26, lambda x: x.sum() < 28):
        own = ferz.constraint("light", lambda x: x.sum() < 27, wrong)
        with pytest.raises(ferz.VerificationError, match="light"):
            check_constraint(lambda m, own=own: own(m.int_var("x", 0, 9, shape=3)))
    with pytest.raises(ferz.InputError, match="always holds"):
        check_constraint(lambda m: m.int_var("x", 0, 3) < 4)


def test_a_decomposition_that_plainly_loses_solutions_proves_nothing(spread):
    m = ferz.Model()
    m.add(ferz.constraint("even", lambda x: x % 2 == 0, lambda x: x < 0)(m.int_var("x", 0, 9)))
    with pytest.raises(ferz.VerificationError, match=r"even\(\d\) is True by its meaning"):
        ferz.prove(m)


def test_a_meaning_must_give_a_truth_value(spread):
    m = ferz.Model()
    m.add(ferz.constraint("odd", lambda x: None, lambda x: x % 2 == 1)(m.int_var("x", 0, 9)))
    with pytest.raises(ferz.InputError, match="must return True or False, not None"):
        ferz.solve(m)
