"""The battery must say no to faults that show only at large sizes, or at one place."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import ferz
from ferz.encodings import at_most_one, cardinality, circuit, linear
from ferz.encodings.integers import DIRECT, LOG, Integers
from ferz.encodings.registry import FAMILIES, Propagation
from ferz.encodings.sink import NO, YES
from ferz.testing import check_encoding

pytestmark = pytest.mark.usefixtures("scratch_registry")

RIGHT = {
    "amo": at_most_one.sequential.write,
    "cardinality": cardinality.totalizer.write,
    "linear": linear.generalized_totalizer.write,
    "circuit": circuit.chinese_remainder.write,
}


def refuted(family, write, problem, **traits):
    ferz.encoding(family, "faulty", **traits)(write)
    with pytest.raises(ferz.VerificationError, match=f"(?s)'faulty' .*{problem}"):
        check_encoding("faulty")


def neighbours_only(sink, literals):
    for one, other in pairwise(literals):
        sink.add(-one, -other)


def first_thirteen(sink, literals):
    at_most_one.pairwise.write(sink, literals[:13])


def misses_one_pair_at_one_size(sink, literals):
    first, second = np.triu_indices(len(literals), 1)
    kept = (first != 19) | (second != 44) | (len(literals) != 47)
    sink.add(-literals[first[kept]], -literals[second[kept]])


def ignores_its_condition_from(size):
    def write(sink, literals):
        first, second = np.triu_indices(len(literals), 1)
        (sink.add if len(literals) < size else sink.define)(-literals[first], -literals[second])

    return write


def five_bit_bound(sink, literals, bound):
    RIGHT["cardinality"](sink, literals, min(bound, 31))


def first_sixty_four(sink, terms, bound):
    RIGHT["linear"](sink, terms[:64], bound)


def one_over_when_long(sink, terms, bound):
    RIGHT["linear"](sink, terms, bound + (len(terms) > 40))


def counts_modulo_thirty(sink, graph, literals):
    arcs = circuit._arcs(sink, graph, literals)
    for modulus in (2, 3, 5):
        circuit._count_modulo(sink, graph.nodes, *arcs, modulus)


def weak_when_long(sink, literals, bound):
    chosen = cardinality.modulo_totalizer if len(literals) > 64 else cardinality.totalizer
    chosen.write(sink, literals, bound)


@pytest.mark.parametrize(
    ("family", "write", "claim", "problem"),
    [
        ("amo", neighbours_only, "none", "allows too much"),
        ("amo", first_thirteen, "none", "allows too much"),
        ("amo", ignores_its_condition_from(0), "none", "allows too little"),
        ("cardinality", cardinality.modulo_totalizer.write, "full", "propagate"),
        ("linear", linear.adder.write, "conflicts", "no conflict"),
        ("circuit", circuit.cuts.write, "none", "allows too much"),
        ("circuit", counts_modulo_thirty, "none", "allows too much"),
    ],
)
def test_the_battery_says_no(family, write, claim, problem):
    refuted(family, write, problem, propagation=claim)


@pytest.mark.usefixtures("large_cases_only")
@pytest.mark.parametrize(
    ("family", "write", "claim", "problem"),
    [
        ("amo", misses_one_pair_at_one_size, "none", "allows too much"),
        ("amo", ignores_its_condition_from(60), "none", "too little.*condition is false"),
        ("cardinality", five_bit_bound, "none", "allows too little"),
        ("cardinality", weak_when_long, "full", "propagate"),
        ("linear", first_sixty_four, "none", "allows too much"),
        ("linear", one_over_when_long, "none", "allows too much"),
    ],
)
def test_the_battery_says_no_at_a_large_size(family, write, claim, problem):
    refuted(family, write, problem, propagation=claim)


def planted(family, places, lenient):
    """A right encoding, but once the literals at some places are true it allows all, or nothing."""

    def write(sink, *arguments):
        literals = arguments[family == "circuit"]
        if family == "linear":
            literals = [term.literals[0] for term in literals]
        if len(literals) <= max(places):
            return RIGHT[family](sink, *arguments)
        chosen = [literals[at] for at in places]
        if not lenient:
            sink.add(*(-each for each in chosen))
            return RIGHT[family](sink, *arguments)
        excused, add = sink.new(), sink.add
        sink.define(-excused, np.array(chosen))
        sink.add = lambda *clause: add(excused, *clause)
        RIGHT[family](sink, *arguments)
        del sink.add

    return write


@pytest.mark.usefixtures("large_cases_only")
@pytest.mark.parametrize("lenient", [True, False])
@pytest.mark.parametrize(
    ("family", "places"),
    [("amo", [69]), ("cardinality", [23, 68]), ("linear", [5, 69]), ("circuit", [61, 139])],
)
def test_a_fault_at_one_place_or_pair_is_met(family, places, lenient):
    problem = "allows too much" if lenient else "allows too little"
    refuted(family, planted(family, places, lenient), problem)


@pytest.mark.usefixtures("large_cases_only")
@pytest.mark.parametrize(("literal", "problem"), [(NO, "too much"), (YES, "too little")])
def test_a_fault_at_one_value_of_an_integer_is_met(monkeypatch, literal, problem):
    right = Integers.spelling

    def spelling(self, kind, variables, steps):
        return np.where(steps == 66, literal, right(self, kind, variables, steps))

    monkeypatch.setattr(Integers, "spelling", spelling)
    with pytest.raises(ferz.VerificationError, match=f"allows {problem}"):
        check_encoding("log")


@pytest.mark.parametrize("view", [DIRECT, LOG])
@pytest.mark.parametrize("claim", [Propagation.FULL, Propagation.CONFLICTS])
def test_direct_and_log_can_claim_no_propagation(view, claim):
    assert view.propagation is Propagation.NONE
    # It is listed under another key, so that its name still leads to the real view.
    FAMILIES["integer"] = {"boastful": replace(view, propagation=claim), view.name: view}
    with pytest.raises(ferz.VerificationError, match="propagate"):
        check_encoding(view.name)


def unary_counter(sink, terms, bound):
    """Each literal is counted as often as it weighs."""
    weights = np.concatenate([np.diff([0, *term.values]) for term in terms])
    assert weights.max() <= 6
    reached = np.append(YES, np.full(bound + 1, NO))
    for literal in np.concatenate([term.literals for term in terms]).repeat(weights):
        before, reached = reached, np.append(YES, sink.fresh(bound + 1))
        sink.define(-before[1:], reached[1:])
        sink.define(-before[:-1], -literal, reached[1:])
    sink.add(-reached[-1])


@pytest.mark.parametrize("traits", [{"max_weight": 1}, {"max_weight": 6, "reads_bits": True}])
def test_the_battery_keeps_within_a_cap_on_weights(traits):
    ferz.encoding("linear", "unary", **traits)(unary_counter)
    check_encoding("unary", "linear", up_to=20)
    refuted("linear", lambda sink, terms, bound: None, "allows too much", **traits)


def test_a_model_past_the_cap_is_refused_by_name():
    ferz.encoding("linear", "unary", max_weight=6)(unary_counter)
    check_encoding("unary", "linear", up_to=20)

    def count(weights, bound):
        m = ferz.Model()
        m.add(m.bool_var("b", shape=4) @ weights <= bound)
        return ferz.count(m, encodings={"linear": "unary"}).count

    assert count([6, 5, 3, 2], 8) == count([60, 50, 30, 20], 80) == 9
    with pytest.raises(ferz.TooLargeError, match=r"'unary' takes weights up to 6, .* one of 7"):
        count([7, 5, 3, 2], 8)


@pytest.mark.parametrize(("family", "cap"), [("amo", 3), ("linear", 0), ("linear", 2.5)])
def test_a_cap_that_means_nothing_is_refused(family, cap):
    with pytest.raises(ferz.InputError, match="max_weight"):
        ferz.encoding(family, "capped", max_weight=cap)


def test_the_sizes_can_be_lowered():
    ferz.encoding("amo", "short")(first_thirteen)
    check_encoding("short", up_to=13)
    with pytest.raises(ferz.VerificationError, match="allows too much"):
        check_encoding("short", up_to=14)
