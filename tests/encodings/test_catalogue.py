import os
from random import Random

import pytest

import ferz
from ferz.encodings import at_most_one, reference
from ferz.encodings.registry import FAMILIES, Encoding
from ferz.models import knight, queens
from ferz.testing import check_encoding
from ferz.testing.cases import small_cases
from ferz.testing.samples import LARGEST

EVERY = [(family, name) for family, names in FAMILIES.items() for name in names]
# Those that proofs rest on get the whole battery every time. The others stop at this size, and
# unless it is given, those of these families each draw their own sixth of the many small cases.
THINNED = () if "FERZ_BATTERY_SIZE" in os.environ else ("cardinality", "linear", "integer")
UP_TO = int(os.environ.get("FERZ_BATTERY_SIZE", "20"))
REFERENCE = {(e.family, e.name) for e in vars(reference).values() if isinstance(e, Encoding)}


def some_small_cases(encoding):
    random = Random(encoding.name)
    return (case for case in small_cases(encoding) if random.random() < 1 / 6)


@pytest.mark.parametrize(("family", "name"), EVERY)
def test_the_battery(family, name, monkeypatch):
    if family in THINNED and (family, name) not in REFERENCE:
        monkeypatch.setattr("ferz.testing.battery.small_cases", some_small_cases)
    check_encoding(name, family, up_to=LARGEST if (family, name) in REFERENCE else UP_TO)
    assert FAMILIES[family][name].source


@pytest.mark.parametrize("name", FAMILIES["circuit"])
def test_circuit_encodings_count_tours(name):
    result = ferz.count(knight(3, 10), encodings={"circuit": name})
    assert (result.count, result.stats["encodings"]["circuit"]) == (16, [name])


@pytest.mark.parametrize("name", FAMILIES["amo"])
def test_long_at_most_ones(name):
    m = ferz.Model()
    m.add(ferz.at_most_one(m.bool_var("b", shape=150)))
    assert ferz.count(m, encodings={"amo": name}).count == 151


def never_the_last(sink, literals):
    at_most_one.pairwise.write(sink, literals)
    sink.add(-literals[-1])


def test_a_reference_encoding_cannot_be_replaced():
    with pytest.raises(ferz.InputError, match="exists already"):
        ferz.encoding("amo", "pairwise")


@pytest.mark.parametrize("name", FAMILIES["integer"])
def test_only_the_named_integer_encoding_is_used(name):
    m = ferz.Model()
    x = m.int_var("x", 0, 5, shape=3)
    m.int_var("unused", 0, 2)
    m.add(ferz.all_different(x), x @ [1, 2, 3] == 11, (x[0] < 3) | (x[1] == 4))
    result = ferz.count(m, encodings={"integer": name, "linear": "adder"})
    assert result.stats["encodings"]["integer"] == [name]
    assert result.count == ferz.count(m, backend="cpsat").count > 0


def test_an_encoding_for_one_constraint(backend):
    def build(**own):
        m = ferz.Model()
        b = m.bool_var("b", shape=(2, 5))
        m.add(b[0].sum() <= 2, **own)
        m.add(b[1].sum() <= 2)
        return m

    m = build(encodings={"cardinality": "sorting-network"})
    assert ferz.count(m, backend=backend).count == 256
    used = ferz.encode(m, {"cardinality": "sequential"}).encodings
    assert used == {"cardinality": ["sequential", "sorting-network"]}
    assert ferz.encode(build(encodings={"linear": "bdd"})).encodings["linear"] == ["bdd"]
    with pytest.raises(ferz.InputError, match="unknown amo encoding"):
        ferz.count(build(encodings={"amo": "nosuch"}), backend=backend)


def test_a_proof_ignores_the_encoding_named_for_a_constraint(scratch_registry):
    ferz.encoding("amo", "faulty")(never_the_last)
    m = ferz.Model()
    m.add(ferz.at_most_one(m.bool_var("b", shape=4)), encodings={"amo": "faulty"})
    with pytest.raises(ferz.VerificationError, match="found another"):
        ferz.count(m)


def test_one_expression_cannot_have_two_encodings():
    m = queens(4)
    few = m.queens.sum() <= 5
    for name in ("sequential", "totalizer"):
        m.add(few, encodings={"cardinality": name})
    with pytest.raises(ferz.InputError, match="two sets of encodings"):
        ferz.solve(m)


@pytest.mark.parametrize("name", ["direct", "order"])
def test_a_huge_domain_is_refused_in_unary_and_solved_by_default(name):
    m = ferz.Model()
    x = m.int_var("x", 0, 10**9)
    m.add(x % 1000 == 7, x * 3 > 2_999_997_000)
    with pytest.raises(ferz.TooLargeError, match=r'literals are needed.* encoding "log"'):
        ferz.solve(m, encodings={"integer": name})
    for backend in ("auto", "sat"):
        assert [each[x] for each in ferz.solutions(m, backend=backend)] == [999_999_007]
