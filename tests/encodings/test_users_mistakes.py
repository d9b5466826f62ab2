"""What is said of a user's encoding that is at fault."""

import json
import re

import networkx as nx
import numpy as np
import pytest

import ferz
from ferz.encodings import Digit

pytestmark = pytest.mark.usefixtures("scratch_registry")

CONSTRAINTS = {
    "amo": lambda b, x: b.sum() <= 1,
    "cardinality": lambda b, x: b.sum() <= 2,
    "linear": lambda b, x: b @ np.arange(2, 8) <= 9,
    "integer": lambda b, x: x[0] != x[1],
    "all_different": lambda b, x: ferz.all_different(x),
    "table": lambda b, x: ferz.table(x, [[0, 1], [2, 3]]),
    "circuit": lambda b, x: ferz.hamiltonian_cycle(nx.complete_graph(4), b),
}
WAYS = {
    "add": lambda sink, bad: sink.add(sink.guard, bad),
    "define": lambda sink, bad: sink.define(bad),
    "array": lambda sink, bad: sink.add(np.array([bad, bad])),
    "list": lambda sink, bad: sink.add(np.array([sink.guard]), [bad]),
    "matrix": lambda sink, bad: sink.matrix(np.array([[bad]])),
}


def model_for(family):
    model = ferz.Model()
    model.add(CONSTRAINTS[family](model.bool_var("b", shape=6), model.int_var("x", 0, 3, shape=2)))
    return model


def refused(family, write, literal):
    ferz.encoding(family, "z")(write)
    said = re.escape(f"the {family} encoding 'z' gave the literal {literal}")
    with pytest.raises(ferz.InputError, match=said):
        ferz.encode(model_for(family), {family: "z"})


@pytest.mark.parametrize("family", CONSTRAINTS)
@pytest.mark.parametrize("way", WAYS)
def test_what_is_no_literal_is_refused(family, way):
    for bad in (0, 999, -999, 2**32 + 2, 2**70, 1.5, True, "2", None):
        refused(family, lambda sink, *_, bad=bad: WAYS[way](sink, bad), repr(bad))


def test_the_next_variable_is_not_yet_one():
    refused("amo", lambda sink, _: sink.add(sink.new() + 1), 9)


@pytest.mark.parametrize("bad", [0, 3, 1.5])
def test_literals_that_are_returned_or_handed_on_are_checked(bad):
    def bits(sink, size, spelling, at_least):
        low, high = sink.fresh(2)
        return [Digit([[-low], [low]]), Digit([[-high], [spelling]], [at_least])]

    refused("integer", lambda *given: bits(*given, bad, 2), bad)
    refused("integer", lambda *given: bits(*given, 2, bad), bad)
    refused("all_different", lambda _, operands: operands.at_most_one([333 * bad]), 333 * bad)


def test_variables_cannot_be_handed_back():
    ferz.encoding("amo", "z")(lambda sink, _: sink.fresh(-1))
    with pytest.raises(ferz.InputError, match="'z' asked for -1 new"):
        ferz.encode(model_for("amo"), {"amo": "z"})


def test_the_battery_names_a_bad_literal_too():
    ferz.encoding("amo", "z")(lambda sink, literals: sink.add(0, literals[0]))
    with pytest.raises(ferz.InputError, match="gave the literal 0"):
        ferz.testing.check_encoding("z")


def test_too_much_comes_with_an_assignment():
    ferz.encoding("amo", "z")(lambda sink, literals: sink.add(-literals[:-1], -literals[1:]))
    with pytest.raises(ferz.VerificationError, match=r"too much: it takes x = \[1, 0, 1\]"):
        ferz.testing.check_encoding("z")


def test_weak_propagation_is_told_in_words():
    @ferz.encoding("amo", "z", propagation="full")
    def weak(sink, literals):
        for at, one in enumerate(literals):
            either = sink.new()
            sink.add(-one, -literals[:at], np.array([[either], [-either]]))

    said = (
        r"with x\[\d\] (true|and x\[\d\] true), (x\[\d\] should become false|no solution is left)"
    )
    with pytest.raises(ferz.VerificationError, match=said):
        ferz.testing.check_encoding("z")


def test_dimacs_names_its_encodings(tmp_path):
    name = 'two\nlines "c p show'
    ferz.encoding("amo", name)(lambda sink, literals: sink.add(-literals))
    ferz.export(model_for("amo"), path := tmp_path / "a.cnf", encodings={"amo": name})
    (line,) = re.findall("^c encodings (.*)", path.read_text(), re.MULTILINE)
    assert json.loads(line)["amo"] == [name]
    assert ferz.solve(ferz.load(path)).status == "satisfiable"
