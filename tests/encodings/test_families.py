"""Parameters, codes, groups and the families of global constraints, through every way in."""

import gc
import pickle
from enum import Enum
from functools import reduce
from itertools import product
from typing import Annotated

import cloudpickle
import numpy as np
import pytest
from msgspec import Meta

import ferz
from ferz.encodings import Digit, Group, all_different, at_most_one, linear, schedules, tables
from ferz.encodings.groups import Groups
from ferz.encodings.registry import FAMILIES, adopt
from ferz.encodings.templates import Template
from ferz.experiments.fingerprints import code_of
from ferz.lowering import lower
from ferz.testing import check_encoding
from tests.oracles import all_solutions

pytestmark = pytest.mark.usefixtures("scratch_registry")

CODES = [
    "gray",
    "tree",
    "mixed-radix",
    "mixed-radix(radix=2)",
    "mixed-radix(radix=(2, 3), digit=direct)",
    "mixed-radix(radix=100)",
]


def gray(sink, size):
    bits = sink.fresh((size - 1).bit_length())
    words = [value ^ value >> 1 for value in range(2 ** len(bits))]
    return [[bit if word >> at & 1 else -bit for at, bit in enumerate(bits)] for word in words]


def tree(sink, size):
    """The first true literal gives the value, and the later ones are free."""
    literals = sink.fresh(size - 1)
    return [[*-literals[:value], *literals[value : value + 1]] for value in range(size)]


@pytest.fixture
def codes(scratch_registry):
    ferz.encoding("integer", "gray")(gray)
    ferz.encoding("integer", "tree")(tree)


def at_most_one_of(size):
    m = ferz.Model()
    m.add(ferz.at_most_one(m.bool_var("b", shape=size)))
    return m


def test_parameters_reach_the_function_and_have_one_spelling():
    seen = []

    @ferz.encoding("amo", "own")
    def own(sink, literals, *, depth: Annotated[int, Meta(ge=1)] = 1, kind="a"):
        seen.append((depth, kind))
        at_most_one.pairwise.write(sink, literals)

    for text in (" own ( kind = b,depth=3 )", "own(depth=3, kind='b')"):
        used = ferz.encode(at_most_one_of(4), {"amo": text}).encodings
        assert used == {"amo": ["own(depth=3, kind='b')"]}
    assert ferz.encode(at_most_one_of(4), {"amo": "own()"}).encodings == {"amo": ["own"]}
    assert seen == [(3, "b"), (1, "a")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("commander(group=1)", "cannot have group=1.*>= 2"),
        ("commander(group='4')", "cannot have group='4'"),
        ("commander(grup=4)", "unknown parameter of commander 'grup'"),
        ("comander(group=4)", "unknown amo encoding 'comander'"),
        ("pairwise(group=4)", "has no parameters"),
        *(
            (f"commander({each}", "write an encoding's parameters as in")
            for each in ("4)", "group=4", "group=len('abc'))", "group=2, group=3)", ")()", "**a)")
        ),
    ],
)
def test_bad_parameters_are_refused(text, message):
    with pytest.raises(ferz.InputError, match=message):
        ferz.solve(at_most_one_of(4), encodings={"amo": text})


@pytest.mark.parametrize("postponed", [False, True])
def test_a_range_holds_in_a_worker(postponed):
    script = "from __future__ import annotations\n" * postponed + (
        "def own(sink: 'Undefined', literals, *, depth: Annotated[int, Meta(ge=2)] = 2):\n"
        "    commander.write(sink, literals, group=depth)"
    )
    names = {"Annotated": Annotated, "Meta": Meta, "commander": at_most_one.commander}
    exec(script, names)
    adopt(pickle.loads(cloudpickle.dumps([ferz.encoding("amo", "own")(names["own"])])))
    assert ferz.encode(at_most_one_of(9), {"amo": "own(depth=3)"}).variables == 9 + 3
    with pytest.raises(ferz.InputError, match=">= 2"):
        ferz.encode(at_most_one_of(9), {"amo": "own(depth=1)"})


def test_a_parameter_may_be_an_enum_or_have_no_default():
    Side = Enum("Side", {"LEFT": "left"})
    seen = []

    @ferz.encoding("amo", "own")
    def own(sink, literals, *, side: Side, other: "Side" = None):
        seen.append(side)

    assert ferz.encode(at_most_one_of(4), {"amo": "own(side=left)"}).encodings == {
        "amo": ["own(side='left')"]
    }
    assert seen == [Side.LEFT]
    for text, message in (("own", "no default for side"), ("own(other=left)", "do not define")):
        with pytest.raises(ferz.InputError, match=message):
            ferz.encode(at_most_one_of(4), {"amo": text})


def test_a_linear_encoding_written_for_0_1_0_keeps_its_name():
    own = ferz.encoding("linear", "watchdog")(linear.adder.write)
    assert FAMILIES["linear"]["watchdog"] is own
    with pytest.raises(ferz.InputError, match="exists already"):
        ferz.encoding("linear", "bdd")


def test_a_study_tells_an_encoding_with_groups_from_one_without():
    both = [ferz.encoding("linear", "own", groups=each)(lightest_only) for each in (False, True)]
    assert code_of(both[0]) != code_of(both[1])


def test_a_table_leaves_no_template_behind():
    def kept():
        return sum(type(each) is Template for each in gc.get_objects())

    m = ferz.Model()
    m.add(ferz.table(m.int_var("x", 0, 3, shape=3), [(0, 1, 2), (3, 2, 1), (1, 1, 0)]))
    ferz.encode(m, {"table": "direct"})
    before = kept()
    ferz.encode(m, {"table": "direct"})
    assert kept() <= before


def mixed():
    m = ferz.Model()
    x, b = m.int_var("x", [-2, 0, 3], [4, 6, 7]), m.bool_var("b")
    m.int_var("unused", 0, 2)
    m.add(ferz.all_different(x), x @ [3, -2, 1] <= 4 + b, b.implies(x[1] >= 3), x[0] + 4 < x[2])
    return m


@pytest.mark.parametrize("name", CODES)
def test_a_code_serves_every_call(codes, name, tmp_path):
    m, named = mixed(), {"integer": name}
    expected = all_solutions(m, backend="cpsat")
    assert all_solutions(m, encodings=named) == expected
    assert ferz.count(m, over="x", encodings=named).count == len({e[:3] for e in expected})
    assert len(ferz.encode(m, named).encodings["integer"]) == 1
    ferz.export(m, tmp_path / "m.cnf", encodings=named)
    assert ferz.count(ferz.load(tmp_path / "m.cnf")).count == len(expected)
    with ferz.Session(m, backend="sat", encodings=named) as session:
        session.add(m["x"].sum() >= 12)
        assert session.solve(assume=[m["x"][1] == 6]).solution["x"].sum() >= 12
        assert session.solve(assume=[m["x"][1] <= 1]).status == "infeasible"
    m.maximize(m["x"] @ [5, -1, 2])
    assert ferz.solve(m, encodings=named).objective == max(np.array(expected)[:, :3] @ [5, -1, 2])


@pytest.mark.parametrize("other", ["tree", "direct", "order", "log"])
def test_the_views_of_one_variable_agree(codes, other):
    m = ferz.Model()
    x = m.int_var("x", 0, 6, shape=2)
    m.add(x[0] + 1 < x[1], encodings={"integer": "gray"})
    m.add(x[0] != 1, x[1] != 5, encodings={"integer": other})
    expected = [(a, b) for a, b in product(range(7), repeat=2) if a + 1 < b != 5 and a != 1]
    assert all_solutions(m, backend="sat") == expected


def test_a_code_adds_nothing_to_its_own_literals(codes):
    m = ferz.Model()
    x = m.int_var("x", 0, 7, shape=2)
    m.add(x[0] != x[1])
    cnf = ferz.encode(m, {"integer": "gray"})
    assert (cnf.variables, len(cnf.clauses), cnf.clauses.literals) == (6, 8, 48)


def test_digits_reach_huge_ranges_and_a_list_of_values_does_not(codes):
    m = ferz.Model()
    x = m.int_var("x", 0, 10**15, shape=2)
    m.add(x[0] - x[1] == 10**15 - 1, x[1] > 0)
    found = ferz.solve(m, encodings={"integer": "mixed-radix(radix=10)"}).solution["x"]
    assert found.tolist() == [10**15, 1]
    with pytest.raises(ferz.TooLargeError, match="values of one integer"):
        ferz.solve(m, encodings={"integer": "gray"})


@pytest.mark.parametrize(
    "write",
    [
        lambda sink, size: None,
        lambda sink, size: [],
        lambda sink, size: sink.fresh(size),
        lambda sink, size: gray(sink, size)[: size - 1],
        lambda sink, size: [[each] for each in range(size)],
        lambda sink, size: [Digit(gray(sink, size), [1])],
    ],
)
def test_a_malformed_code_is_refused(write):
    ferz.encoding("integer", "faulty")(write)
    with pytest.raises(ferz.InputError, match=r"'faulty' (must return|gave the literal)"):
        ferz.encode(mixed(), {"integer": "faulty"})


def lets_go(sink, size):
    """Nothing says that just one is true."""
    return sink.fresh(size)[:, None]


def loses_a_value(sink, size):
    spellings = gray(sink, size)
    sink.add(*(-each for each in spellings[40])) if size > 40 else None
    return spellings


def lightest_only(sink, terms, bound):
    """Takes a group for a number in unary."""
    linear.generalized_totalizer.write(sink, terms, bound)


def neighbours_differ(sink, operands):
    operands.differ(np.arange(len(operands) - 1), np.arange(1, len(operands)))


def takes_every_value(sink, operands):
    all_different.by_value.write(sink, operands)
    sink.add(*operands.takes)


def first_twelve_columns(sink, takes, tuples):
    tables.by_tuple.write(sink, takes[:12], tuples[:, :12])


def at_even_times(model, tasks):
    schedules.by_time.write(model, tasks._replace(times=tasks.times[::2]))


def all_present(model, tasks):
    schedules.by_task.write(model, tasks._replace(present=True))


def first_twenty_times(model, tasks):
    schedules.by_time.write(model, tasks._replace(times=tasks.times[:20]))


@pytest.mark.parametrize(
    ("family", "write", "traits", "problem"),
    [
        ("integer", lets_go, {}, "spell none of them, or several"),
        ("integer", gray, {"propagation": "full"}, "propagate"),
        ("linear", lightest_only, {"groups": True}, "allows too"),
        ("all_different", neighbours_differ, {}, "too much"),
        ("all_different", takes_every_value, {}, "too little"),
        ("all_different", all_different.permutation.write, {"propagation": "full"}, "propagate"),
        ("table", first_twelve_columns, {}, "too much"),
        ("table", tables.direct.write, {"propagation": "full"}, "propagate"),
        ("cumulative", at_even_times, {}, "too much"),
        ("cumulative", all_present, {}, "too little"),
        ("cumulative", first_twenty_times, {}, "too much"),
        ("cumulative", schedules.by_task.write, {"propagation": "forward"}, "propagate"),
    ],
)
def test_the_battery_says_no(family, write, traits, problem):
    ferz.encoding(family, "faulty", **traits)(write)
    with pytest.raises(ferz.VerificationError, match=f"(?s)'faulty' .*{problem}"):
        check_encoding("faulty")


def test_the_battery_says_no_to_a_code_that_loses_a_high_value(large_cases_only):
    test_the_battery_says_no("integer", loses_a_value, {}, "too little")


def terms_of(build, **named):
    """The values of each term, and the bound, that an encoding with groups is given."""
    seen = []

    @ferz.encoding("linear", "watching", groups=True)
    def watching(sink, terms, bound):
        seen.append(([(isinstance(each, Group), *each.values) for each in terms], bound))

    m = ferz.Model()
    m.add(build(m.bool_var("b", shape=5), m.int_var("x", 0, 3)))
    ferz.encode(m, {"linear": "watching", **named})
    return seen


def test_groups_are_found_however_they_are_stated():
    weights = [3, 5, 5, 2, 7]
    assert terms_of(lambda b, x: [b[:3].sum() <= 1, ~b[3] | ~b[4], b @ weights <= 9]) == [
        ([(True, 3, 5, 5), (True, 2, 7)], 9)
    ]
    assert terms_of(lambda b, x: [b[:3].sum() == 1, b @ weights <= 9]) == [
        ([(True, 2, 2), (False, 2), (False, 7)], 6)
    ]
    assert terms_of(lambda b, x: 4 * b[0] + (x == [1, 2, 3]) @ [5, 3, 6] <= 8) == [
        ([(False, 4), (True, 3, 5, 6)], 8)
    ]
    assert terms_of(lambda b, x: 2 * x + 3 * b[0] + b[1] <= 6, integer="direct") == [
        ([(False, 3), (False, 1), (True, 2, 4, 6)], 6)
    ]


def test_the_default_uses_groups_and_its_proof_is_checked():
    m, weights = ferz.Model(), np.random.default_rng(0).integers(1, 1000, (2, 4, 3))
    b = m.bool_var("b", shape=(4, 3))
    m.add(b.sum(axis=1) == 1, [(b * each).sum() <= 1800 for each in weights])
    picks = np.array(list(product(range(3), repeat=4)))
    expected = (weights[:, range(4), picks].sum(axis=2) <= 1800).all(axis=0).sum()
    result = ferz.count(m, backend="sat")
    assert (result.count, result.evidence) == (expected, "proof")
    assert result.stats["encodings"]["linear"] == ["grouped-totalizer"]


@pytest.mark.parametrize("sizes", [(1, 900, 900), (1, 1, 150, 150, 150)])
def test_groups_of_unlike_sizes_keep_to_the_budget(sizes):
    m, random = ferz.Model(), np.random.default_rng(0)
    parts = [m.bool_var(f"b{at}", shape=size) for at, size in enumerate(sizes)]
    total = sum(each @ random.integers(1, 10**6, len(each)) for each in parts)
    m.add([each.sum() <= 1 for each in parts], total <= 10**6 * (len(sizes) + 1) // 3)
    assert ferz.encode(m).encodings["linear"] == ["adder"]


def test_equal_weights_in_a_large_group_count_once():
    m, weights = ferz.Model(), np.random.default_rng(0).integers(1, 11, (8, 250))
    b = m.bool_var("b", shape=weights.shape)
    m.add(b.sum(axis=1) <= 1, (b * weights).sum() <= 40)
    assert ferz.encode(m).encodings["linear"] == ["grouped-totalizer"]


@pytest.mark.parametrize(
    ("items", "name"), [(4, "grouped-totalizer"), (1, "generalized-totalizer")]
)
def test_a_long_light_sum_takes_its_groups(items, name):
    m, weights = ferz.Model(), np.random.default_rng(0).integers(1, 6, (24 // items, items))
    b = m.bool_var("b", shape=weights.shape)
    m.add(b.sum(axis=1) <= 1, (b * weights).sum() <= 6)
    assert ferz.encode(m).encodings["linear"] == [name]
    ways = reduce(np.convolve, (np.bincount([0, *each]) for each in weights))
    assert ferz.count(m, backend="sat").count == ways[:7].sum()


def test_a_sum_does_not_go_through_all_the_clauses_of_a_hub():
    m = ferz.Model()
    m.add(~m.bool_var("hub") | m.bool_var("b", shape=1000))
    groups, variables = Groups(lower(m.statement())), np.array([1, 500])
    assert groups.among(variables) == (((0, 1), (False, True), False),)
    assert len(groups._held(variables)[0]) == 1


@pytest.mark.parametrize(("share", "used"), [(0.6, ["direct"]), (0.15, ["support"])])
def test_the_default_writes_a_dense_table_by_what_it_forbids(share, used):
    tuples = np.argwhere(np.random.default_rng(0).random((4, 4, 4)) < share)
    m, listed = ferz.Model(), set(map(tuple, tuples.tolist()))
    x = m.int_var("x", -1, 3, shape=3)
    m.add(ferz.table(x, tuples), ferz.table([x[1], x[0] + 1, x[1]], tuples))
    result = ferz.count(m, backend="sat")
    assert result.count == sum((b, a + 1, b) in listed for a, b, _ in listed)
    assert (result.evidence, result.stats["encodings"].get("table")) == ("proof", used)


def test_a_short_sum_keeps_to_the_time_limit():
    m, weights = ferz.Model(), np.random.default_rng(0).integers(1, 2**40, 60)
    m.add(m.bool_var("b", shape=60) @ weights <= weights.sum() // 2)
    assert ferz.solve(m, encodings={"linear": "bdd"}, time_limit=0.05).status == "unknown"


def test_an_at_most_one_with_a_condition_is_no_group():
    ((terms, _),) = terms_of(lambda b, x: [(x > 0).implies(b.sum() <= 1), b @ [3, 5, 5, 2, 7] <= 9])
    assert not any(is_group for is_group, *_ in terms)


def test_the_sizes_of_all_different():
    m = ferz.Model()
    m.add(ferz.all_different(m.int_var("x", 1, 6, shape=6)))
    domains, clashes = 6 * (1 + 15), 6 * 15
    sizes = {
        name: len(ferz.encode(m, {"all_different": name}).clauses)
        for name in FAMILIES["all_different"]
    }
    assert sizes == {
        "pairwise": domains + clashes,
        "by-value": domains + clashes,
        "permutation": domains + clashes + 6,
    }
    used = ferz.encode(m, {"all_different": "by-value", "amo": "bitwise"})
    assert used.variables == 36 + 12 * 3


def test_the_sizes_of_tables():
    def size(name, tuples):
        m = ferz.Model()
        m.add(ferz.table(m.int_var("x", 0, 3, shape=len(tuples[0])), tuples))
        cnf = ferz.encode(m, {"table": name})
        return cnf.variables - 4 * len(tuples[0]), len(cnf.clauses) - 7 * len(tuples[0])

    pairs = [(a, b) for a, b in product(range(4), repeat=2) if a <= b]
    assert size("direct", pairs) == (0, 16 - 10)
    assert size("support", pairs) == (0, 2 * 4)
    assert size("by-tuple", pairs) == (10, 2 * 10 + 2 * 4)
    # The diagram has two nodes on each of four levels, and an edge for each value from each node.
    even = [each for each in product(range(4), repeat=5) if sum(each) % 2 == 0]
    assert size("mdd", even)[0] == 2 * 4 + (4 + 3 * 8 + 4)


@pytest.mark.parametrize("name", FAMILIES["cumulative"])
def test_a_schedule_is_written_with_the_other_named_encodings(name):
    m = ferz.Model()
    x = m.int_var("x", 0, 5, shape=4)
    m.add(ferz.cumulative(x, [2, 3, 1, 2], [2, 3, 4, 1], 6), encodings={"cumulative": name})
    m.add(ferz.no_overlap(x[1:], 2))
    result = ferz.count(m, backend="sat", encodings={"linear": "bdd"})
    assert result.count == ferz.count(m, backend="cpsat").count > 0
    assert result.stats["encodings"].items() >= {"cumulative": [name], "linear": ["bdd"]}.items()


def test_a_schedules_encoding_may_declare_variables():
    @ferz.encoding("cumulative", "loads")
    def loads(model, tasks):
        times = np.array(tasks.times)[:, None]
        running = model.bool_var("running", shape=(len(times), len(tasks.starts)))
        model.add(
            ((tasks.starts <= times) & (times < tasks.starts + tasks.durations)).implies(running)
        )
        model.add(((running & tasks.present) * tasks.demands).sum(axis=1) <= tasks.capacity)

    check_encoding("loads", up_to=9)


@pytest.mark.parametrize(
    ("family", "name", "constraint"),
    [
        ("cumulative", "by-time", lambda x: ferz.no_overlap(x, 5)),
        ("all_different", "by-value", ferz.all_different),
        ("table", "direct", lambda x: ferz.table(x, np.arange(900).repeat(4).reshape(-1, 4))),
    ],
)
def test_what_would_be_huge_is_refused(family, name, constraint):
    m = ferz.Model()
    m.add(constraint(m.int_var("x", 0, 10**12, shape=4)))
    with pytest.raises(ferz.TooLargeError):
        ferz.encode(m, {family: name})
