"""An engine that takes an operation gets its nodes as they were stated."""

import numpy as np
import pytest

import ferz
from ferz.core.deadline import NEVER
from ferz.core.normal_form import Nodes
from ferz.core.operations import OPERATIONS
from ferz.lowering import lower
from ferz.solvers.cpsat_range import fitted
from tests.constraints.test_battery import cases


def whole(form):
    return [each.block.op for each in form.constraints if isinstance(each, Nodes)]


@pytest.mark.parametrize("name", sorted(OPERATIONS))
def test_every_operation_can_stay_whole(name):
    statements = [case.used("required")[0].statement() for case in cases(name)]
    assert not any(whole(lower(each)) for each in statements)
    assert {op for each in statements for op in whole(lower(each, native=[name]))} == {name}


def test_a_node_that_may_have_no_value_is_decomposed():
    m = ferz.Model()
    x, i, b = m.int_var("x", 0, 3, shape=2), m.int_var("i", 0, 2), m.bool_var("b")
    m.add(b | (x[i] == 1))
    assert whole(lower(m.statement(), native=["element"])) == []
    m.add(x[i] > 0)
    assert whole(lower(m.statement(), native=["element"])) == ["element"]


@pytest.mark.parametrize(("top", "expected"), [(9, ["maximum"]), (2**40, [])])
def test_cpsat_takes_nodes_only_while_numbers_are_small(top, expected):
    m = ferz.Model()
    x = m.int_var("x", 0, top, shape=3)
    m.add(x.sum() >= 7)
    m.minimize(ferz.maximum(x + np.arange(3)))
    assert whole(fitted(lower(m.statement()), NEVER).form) == expected
    assert ferz.solve(m, backend="cpsat", confirm=False).objective == 4
