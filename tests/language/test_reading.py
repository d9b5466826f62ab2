"""Reading an expression costs by its own size. And the keys of groups."""

import numpy as np
import pytest

import ferz
from ferz.language.reader import Reader


def test_a_plan_has_only_its_own_variables_and_like_ones_share_it():
    m = ferz.Model()
    v = [m.bool_var(f"v{i}") for i in range(50)]
    reader = Reader(m)
    plans = [reader.plan(v[i] & ~v[i + 1]) for i in range(49)]
    assert len({id(each.computation) for each in plans}) == 1
    assert len(plans[0].computation[0].lo) == 4
    values = np.arange(50)[None] % 2
    assert [each.read(values)[0] for each in plans] == [i % 2 for i in range(49)]


def test_like_expressions_on_other_bounds_are_read_apart():
    m = ferz.Model()
    x = m.int_var("x", 0, [3, 10**6, 2**40])
    m.add(x == [3, 10**6, 5])
    solution = ferz.solve(m).solution
    assert [solution[each * each] for each in x[:2]] == [9, 10**12]
    with pytest.raises(ferz.TooLargeError, match=r"x\[2\]"):
        solution[x[2] * x[2]]


def test_a_variable_of_a_copy_is_not_read():
    m = ferz.Model()
    other = m.copy().bool_var("other")
    own = m.bool_var("own")
    with pytest.raises(ferz.InputError, match="other belongs to another model"):
        ferz.solve(m).solution[own & other]


def test_a_constraint_that_python_has_decided_is_read():
    solution = ferz.solve(ferz.Model()).solution
    assert solution[sum([]) <= 1] is True and solution[False] is False
    with pytest.raises(ferz.InputError, match="by a variable"):
        solution[1]


@pytest.mark.parametrize(
    "keys",
    [
        ["Bob", "Ann", "Bob"],
        np.array(["Bob", "Ann", "Bob"]),
        iter([2.5, 0.5, 2.5]),
        [("Ann", 10), ("Ann", 9), ("Ann", 10)],
    ],
)
def test_groups_take_keys_that_sort(keys):
    x = ferz.Model().bool_var("x", shape=3)
    assert repr(ferz.sum(ferz.groups(x, by=keys))) == "[x[1], x[0] + x[2]]"


def test_groups_refuse_other_keys():
    x = ferz.Model().bool_var("x", shape=2)
    for keys in (["Ann", 1], [1.0, float("nan")], x, x[0], {"Ann", "Bob"}):
        with pytest.raises(ferz.InputError, match="can be sorted"):
            ferz.groups(x, by=keys)
