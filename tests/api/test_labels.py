"""Labels in conflicts and repairs."""

import numpy as np
import pytest

import ferz


def timetable():
    m = ferz.Model()
    x = m.bool_var("x", shape=7)
    m.add(x.sum() == 4, label="four lessons")
    m.add(~x[0], label="away on Monday")
    m.add(~x[5], label="away on Tuesday")
    m.add(~x[1:5], label="away on Monday")
    m.add(~x[6])
    return m, x


def test_constraints_that_share_a_label_are_one_line():
    m = ferz.Model()
    x = m.bool_var("x", shape=6)
    m.add(~x[:2], label="away")
    m.add(x.any(), ~x[2])
    m.add(~x[3:], label="away")
    conflict = ferz.explain(m)
    assert len(conflict.constraints) == 7
    first, *rest = str(conflict).splitlines()
    assert first == "away (5 constraints): ~x[0]; ~x[1]; ~x[3]; ..."
    assert rest == conflict.constraints[2:4]


def test_a_repair_gives_up_the_fewest_of_the_labels_named():
    m, x = timetable()
    assert ferz.repair(m).labels == ["four lessons"]
    fix = ferz.repair(m, among=["away on Tuesday", "away on Monday"])
    assert fix.labels == ["away on Monday"] * 4 and fix.solution[x[:5].sum()] == 4
    assert fix.evidence != "unconfirmed"


@pytest.mark.parametrize(
    ("among", "message"),
    [
        (["away on Tuesday"], "even if all those"),
        ([], "even if all those"),
        (["away on Mondays"], "did you mean 'away on Monday'"),
        ("away on Monday", "a list of labels"),
    ],
)
def test_labels_that_will_not_do(among, message):
    with pytest.raises(ferz.InputError, match=message):
        ferz.repair(timetable()[0], among=among)


@pytest.mark.parametrize("labels", [["a", "b"], np.array(["a", "b"])])
def test_a_list_is_no_label(labels):
    m = ferz.Model()
    x = m.bool_var("x", shape=2)
    for call in (m.add, m.prefer):
        with pytest.raises(ferz.InputError, match="one text"):
            call(x, label=labels)
    assert ferz.count(m).count == 4


def test_a_repair_of_one_constraint_rests_on_the_refutation_of_the_model():
    m = ferz.Model()
    period = m.int_var("period", 0, 29, shape=21)
    m.add(ferz.all_different(period), period < 20)
    found = ferz.repair(m)
    assert (len(found.positions), found.result.status) == (1, "optimal")
    (refuted,) = found.result.stages
    assert (refuted.status, refuted.evidence) == ("infeasible", found.evidence)
