"""Soft constraints: their labels, their total weight, and their way through model JSON."""

import json

import pytest

import ferz
from ferz.formats.model_json import read_model


def wishful():
    m = ferz.Model()
    x, b = m.int_var("x", 0, 3, shape=3), m.bool_var("b")
    m.add(ferz.all_different(x), ~b, label="rules")
    m.prefer(b, weight=7, label="away")
    m.prefer(x < 1, weight=[4, 2, 1], label="early")
    m.prefer(x[1] < x[2], True, False)
    return m, x


def test_the_broken_ones_have_labels_and_weights():
    m, _ = wishful()
    result = ferz.solve(m)
    broken = m.broken(result.solution)
    assert [each[:2] for each in broken] == [("away", 7), ("early", 2), ("early", 1), (None, 1)]
    assert not any(result.solution[each.constraint] for each in broken)
    assert result.objective == result.solution[m.penalty] == 11
    assert str(broken).splitlines() == [
        "weight 7: away: b",
        "weight 3: early (2 constraints): x[1] < 1; x[2] < 1",
        "weight 1: False",
    ]
    for wrong in (result, None):
        with pytest.raises(ferz.InputError, match="takes a solution"):
            m.broken(wrong)


def test_the_penalty_serves_a_copy_and_a_callback():
    m, x = wishful()
    free, seen = m.without_objective(), []
    penalties = [each[m.penalty] for each in ferz.solutions(free)]
    free.add(m.penalty <= 12)
    assert ferz.count(free).count == sum(each <= 12 for each in penalties)
    free.minimize([x[1], m.penalty])
    best = ferz.solve(free, on_solution=lambda each: seen.append(m.broken(each)))
    assert best.objective == (1, 11) and sum(each.weight for each in seen[-1]) == 11
    assert best.solution[free.penalty] == 0 and str(free.broken(best.solution)) == ""


@pytest.mark.parametrize(
    "aim",
    [
        lambda m, x: None,
        lambda m, x: m.maximize(x[0] - x[1]),
        lambda m, x: m.minimize([6 // x[0], x[1]]),
    ],
)
def test_a_loaded_model_keeps_them(tmp_path, aim):
    m, x = wishful()
    aim(m, x)
    ferz.export(m, path := tmp_path / "m.json")
    loaded = ferz.load(path)
    assert str(loaded) == str(m)
    assert ferz.solve(loaded).objective == ferz.solve(m).objective
    for each in (m, loaded):
        each.minimize(each["x"].sum())
    ours, theirs = ferz.solve(m), ferz.solve(loaded)
    assert ours.objective == theirs.objective == 14
    assert str(m.broken(ours.solution)) == str(loaded.broken(theirs.solution))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"constraints": [2]}, "not Boolean"),
        ({"constraints": [10**6]}, "not Boolean"),
        ({"constraints": [], "weights": []}, "length"),
        ({"weights": [1, 1]}, "one weight"),
        ({"weights": [-1]}, ">= 0"),
        ({"weights": [2**60 - 1]}, "overflow"),
        ({"label": 3}, "label"),
        ({"other": 3}, "unknown field"),
    ],
)
def test_a_file_with_bad_ones_is_refused(tmp_path, change, message):
    ferz.export(wishful()[0], path := tmp_path / "m.json")
    data = json.loads(path.read_text())
    data["soft"][0] |= change
    path.write_text(json.dumps(data))
    with pytest.raises(ferz.InputError, match=message):
        ferz.load(path)


def test_evidence_has_them_in_its_objective(tmp_path):
    m, _ = wishful()
    ferz.solve(m, save=tmp_path / "m.zip")
    assert ferz.verify(tmp_path / "m.zip").objective == 11
    ferz.export(m, path := tmp_path / "m.json")
    with pytest.raises(ferz.InputError, match="in evidence"):
        read_model(path.read_text())


def test_a_listing_says_how_to_go_without_them():
    with pytest.raises(ferz.InputError, match=r"without_objective\(\)"):
        ferz.solutions(wishful()[0])


def test_what_an_earlier_objective_needed_stays_in_a_file(tmp_path):
    m = ferz.Model()
    x = m.int_var("x", 0, 3)
    m.minimize(6 // x)
    later = m.without_objective()
    later.minimize(abs(x))
    later.prefer(x < 3)
    ferz.export(later, path := tmp_path / "m.json")
    assert ferz.solve(ferz.load(path)).objective == ferz.solve(later).objective == 1
