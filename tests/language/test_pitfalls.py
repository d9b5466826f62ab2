"""Python that would quietly mean something else is right, or an error that shows what to write."""

from collections import Counter

import numpy as np
import pytest

import ferz
from tests.oracles import all_solutions, brute_force

MISTAKES = [
    ("y in {1, 2}", "isin"),
    ("y not in {1: 5}", "isin"),
    ("y in {1: 5}.keys()", "isin"),
    ("y in frozenset([1])", "isin"),
    ("(y, y) in {(1, 2)}", "isin"),
    ("b[0] in {True}", "isin"),
    ("(b[0] | b[1]) in {True}", "isin"),
    ("x in {1, 2}", "isin"),
    ("y in [1, 2]", "isin"),
    ("y in range(3)", "isin"),
    ("y in np.arange(3)", "isin"),
    ("1 in x", "isin"),
    ("y == {1, 2}", "isin"),
    ("{1: 5}.get(y, 0)", "element"),
    ("len(set(x)) == 3", "all_different"),
    ("Counter(x)[1] == 2", "all_different"),
    ("x.sum == 3", r"\.sum\(\)"),
    ("3 != x.max", r"\.max\(\)"),
    ("x.min <= 3", r"\.min\(\)"),
    ("y == x.sum", r"\.sum\(\)"),
    ("not b.any", r"\.any\(\)"),
    ("b.all == True", r"\.all\(\)"),
    ("x.ravel != 0", r"\.ravel\(\)"),
    ("ferz.groups(b, by=[0, 0, 1]) == 1", "ferz.sum"),
    ("ferz.groups(b, by=[0, 0, 1]).sum != 1", r"\.sum\(\)"),
    ("x.rearranged(np.sort)", "only moves"),
    ("x.rearranged(np.cumsum)", "only moves"),
    ("b.rearranged(np.diag)", "only moves"),
    ("b.rearranged(lambda cells: np.pad(cells, 1))", "only moves"),
    ("np.argmax(x) == 1", "declare an index"),
    ("np.maximum([x[0], x[1]], 1)", "no truth value"),
]


@pytest.mark.parametrize(("text", "advice"), MISTAKES)
def test_a_mistake_shows_what_to_write(text, advice):
    m = ferz.Model()
    names = {"x": m.int_var("x", 0, 3, 3), "y": m.int_var("y", 0, 3), "b": m.bool_var("b", 3)}
    with pytest.raises(ferz.InputError, match=advice):
        eval(text, names | {"np": np, "ferz": ferz, "Counter": Counter})


@pytest.mark.parametrize(
    "values",
    [[], [1], {1, 3}, {2: "a"}, (0, 9, 0), range(1, 3), range(3, -9, -2), range(10**12), range(0)],
    ids=repr,
)
def test_isin_is_pythons_in(values, backend):
    m = ferz.Model()
    x, y = m.int_var("x", -1, 3, shape=2), m.int_var("y", -1, 3)
    m.add(x.isin(values) | ~(y + 1).isin(values))

    def holds(x, y):
        return all(each in values or y + 1 not in values for each in x)

    assert all_solutions(m, backend=backend) == brute_force(m, holds)


def test_isin_takes_expressions_and_flat_compares():
    m = ferz.Model()
    x, y = m.int_var("x", 0, 2, shape=(2, 1)), m.int_var("y", 0, 3)
    m.add(y.isin([x[0, 0], 3]), x.flat != 1)
    assert all_solutions(m) == brute_force(m, lambda x, y: y in (x[0, 0], 3) and 1 not in x)
    with pytest.raises(ferz.InputError, match="a list or a set"):
        y.isin(3)
    with pytest.raises(ferz.InputError, match=r"ferz\.table"):
        x[:, 0].isin([(0, 1), (2, 2)])
    with pytest.raises(ferz.TooLargeError, match="listed values"):
        y.isin(range(0, 2**70, 2))
