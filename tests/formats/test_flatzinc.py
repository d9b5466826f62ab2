"""FlatZinc files give the solutions that the specification says, or a refusal with the line."""

import os
import random
from itertools import product

import numpy as np
import pytest

import ferz
from ferz.formats.flatzinc import read_flatzinc
from ferz.formats.flatzinc.predicates import PREDICATES
from ferz.formats.flatzinc.problem import Problem
from tests.flatzinc import GATES, MEANINGS, RELATIONS, RandomProgram, spelled

ROUNDS = int(os.environ.get("FERZ_FUZZ_ROUNDS", "90"))


def expected(program, shown):
    shown = [name for name in program.domains if name in shown]
    return {
        "".join(f"{name} = {spelled(each[name])};\n" for name in shown)
        for each in program.solutions()
    }


def listed(text, **options):
    problem = Problem(text)
    found = ferz.solutions(problem.whole_model(), confirm=False, workers=1, **options)
    return sorted(problem.printed(each.__getitem__) for each in found)


def evaluated(text):
    """By trying every assignment, which is far quicker than a search."""
    problem = Problem(text)
    statement = problem.whole_model().statement()
    own = slice(1, statement.declared + 1)
    rows = np.array([*product(*map(range, statement.lo[own], statement.hi[own] + 1))], int)
    spans = {
        each.name: slice(each.first - 1, each.first - 1 + each.size)
        for each in statement.declarations
    }
    right = rows[~statement.judge(rows)[0].any(axis=0)]
    return {problem.printed(lambda name, row=row: row[spans[name]]) for row in right}


def test_every_built_in_has_a_plain_meaning_here():
    assert {name for name, _ in PREDICATES if not name.startswith(("fzn", "ferz"))} <= set(MEANINGS)


@pytest.mark.parametrize("name", MEANINGS)
def test_a_built_in_has_its_meaning(name):
    for seed in range(ROUNDS // 15):
        draw = random.Random(seed)
        program = RandomProgram(draw, [name] * draw.choice([1, 1, 2]), {"i": 3, "b": 4, "s": 2})
        text = program.text(program.domains)
        assert evaluated(text) == expected(program, program.domains), text


def test_hidden_variables_and_definitions_in_any_order_change_no_solution():
    defining = [*GATES, "bool2int", "bool2int", *(f"{name}_reif" for name in RELATIONS)]
    counts = set()
    for seed in range(ROUNDS // 3):
        draw = random.Random(seed)
        names = draw.choices(defining, k=draw.randrange(1, 5)) + draw.sample(sorted(MEANINGS), 1)
        program = RandomProgram(draw, names, {"i": 2, "b": 5, "s": 1})
        shown = draw.sample(sorted(program.domains), min(len(program.domains), draw.choice([1, 3])))
        found = listed(text := program.text(shown))
        assert found == sorted(expected(program, shown)), text
        counts.add(len(found))
    assert len(counts) > 5


def test_bounds_that_follow_lose_no_solution():
    names = [name for name, (letters, _) in MEANINGS.items() if "i" in letters]
    names = [name for name in names if not name.endswith(("_reif", "_imp"))]
    bounded = 0
    for seed in range(2 * ROUNDS):
        draw = random.Random(seed)
        program = RandomProgram(
            draw, draw.sample(names, draw.choice([1, 1, 2])), {"i": 3, "b": 1, "s": 1}
        )
        free = [name for name in program.domains if name[0] == "i"][: draw.choice([1, 1, 1, 2])]
        try:
            model = read_flatzinc(text := program.text(program.domains, free))
        except ferz.InputError as error:
            assert "lacks a bound" in str(error) or "overflow" in str(error)
            continue
        bounded += bool(free)
        program.domains |= dict.fromkeys(free, range(-12, 13))
        hulls = {each.name: each.hull for each in model.declarations}
        for each in program.solutions():
            assert all(hulls[name][0] <= each[name] <= hulls[name][1] for name in free), text
    assert bounded > ROUNDS // 2


def test_a_variable_plus_an_offset_takes_the_place_of_another():
    saved = 0
    for seed in range(ROUNDS // 3):
        draw = random.Random(seed)
        program = RandomProgram(draw, ["int_ne", "bool2int"], {"i": 4, "b": 1})
        program.domains |= {"i0": range(-1, 2), "i3": range(-3, 4)}
        for name in ("i1", "i2"):
            program.domains[name] = draw.choice([range(-1, 2), range(-3, 4), [-3, 0, 1, 3]])
        for _ in range(3):
            coefs = draw.choice([[1, -1], [-1, 1], [-1, 1], [1, 1], [2, -2]])
            terms = draw.choices(["i0", "i1", "i2", "i3", 1], k=2)
            program.calls.append(("int_lin_eq", [coefs, terms, draw.randint(-1, 1)]))
        text = program.text(["i0"])
        assert listed(text) == sorted(expected(program, ["i0"])), text
        saved += read_flatzinc(text).statement().declared < len(program.domains) - 1
    assert saved > ROUNDS // 30


def test_a_range_may_have_no_end():
    text = """var 1..4: x :: output_var; constraint set_in(x, -infinity..3);
        constraint set_in_reif(x, 2..infinity, true); solve satisfy;"""
    assert listed(text) == ["x = 2;\n", "x = 3;\n"]


def test_a_chain_of_definitions_may_be_long():
    count = 40
    text = "".join(
        f"var bool: b{at}{' :: output_var' * (at in (0, count))};" for at in range(count + 1)
    )
    text += "".join(f"constraint bool_not(b{at}, b{at + 1});" for at in range(count))
    assert listed(f"{text} solve satisfy;") == [
        "b0 = false;\nb40 = false;\n",
        "b0 = true;\nb40 = true;\n",
    ]


WHOLE_GRAMMAR = """\
% A comment; with "a quote
predicate unused(array [int] of var float: x, var set of int: s);
int: n = 0x2;
set of int: odd = {1, 3};
array [1..2] of int: signs = [ 1 , -0o1 ];
array [1..2] of set of int: both = [1..2, {}];
var 1..3: x :: var_is_introduced :: mzn_path("a; % (b\\" c");
var int: y;
var {2, 3, 9}: alias :: output_var = x;
var bool: yes :: output_var = true;
var set of 1..1: s;
array [1..2] of var 0..1: fresh;
array [1..4] of var 0..5: grid :: output_array([0..1, -1..0]) = [x, 4, fresh[2], x];
array [1..0] of var bool: none :: output_array([1..0]) = [];
array [1..2] of var set of int: sets :: output_array([1..2]) = [s, odd];
constraint int_lin_eq(signs, [y, x],
    n) :: defines_var(y) :: domain;
constraint set_in(x, odd);
constraint set_card(s, fresh[2]);
solve :: seq_search([int_search([x], first_fail, indomain, complete), minimize(1.5)]) satisfy;
"""


@pytest.mark.parametrize(
    "saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")]
)
def test_the_whole_grammar(saved, tmp_path):
    (path := tmp_path / "a.fzn").write_bytes(saved(WHOLE_GRAMMAR))
    grids = sorted(each["grid"].tolist() for each in ferz.solutions(ferz.load(path)))
    assert grids == [[[3, 4], [0, 3]], [[3, 4], [1, 3]]]


def test_outputs_are_printed_as_specified():
    assert listed(WHOLE_GRAMMAR)[1] == (
        "alias = 3;\nyes = true;\ngrid = array2d(0..1, -1..0, [3, 4, 1, 3]);\n"
        "none = array1d(1..0, []);\nsets = array1d(1..2, [{1}, {1, 3}]);\n"
    )


def test_without_outputs_all_that_is_not_introduced_is_named_and_counted():
    model = read_flatzinc(
        "var 1..3: x; var set of 1..2: s; var 1..9: t :: var_is_introduced; solve satisfy;"
    )
    assert [*model][:2] == ["x", "s"]
    assert ferz.count(model).count == 12


@pytest.mark.parametrize(
    ("goal", "best"), [("minimize x", -2), ("maximize x", 5), ("maximize 7", 7)]
)
def test_objectives(goal, best):
    assert ferz.solve(read_flatzinc(f"var -2..5: x; solve {goal};")).objective == best


@pytest.mark.parametrize("declaration", ["var 1..0: x; var int: y", "var {}: x", "var 1..2: x = 3"])
def test_an_empty_domain_has_no_solution(declaration):
    assert listed(f"{declaration}; solve satisfy;") == []


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ("var float: f;", "'f' is a float"),
        ("var 0.0..1e3: f;", "'f' is a float"),
        ("array [1..1] of float: f = [0.5];", "'f' is a float"),
        ("constraint int_eq(x, 1.5);", "'1.5' is a float"),
        ("constraint float_eq(x, x);", "float_eq is not supported; ferz has whole"),
        ("constraint gecode_thing(x);", "gecode_thing is not supported"),
        ("constraint int_eq(x);", "int_eq takes 2 arguments, not 1"),
        ("constraint int_eq(x, true);", "argument 2 of int_eq must be of the type `var int`"),
        ("constraint int_lin_eq([x], [x], 1);", "argument 1 .* `array of int`"),
        ("constraint int_lin_eq([1], [x, x], 1);", "one length"),
        ("constraint int_eq(x, y);", "'y' is not a number, nor a name"),
        ("constraint int_eq(x,, 1);", "'' is not a number"),
        ("constraint int_eq(x, 1 2);", "'1 2' is not a number"),
        (
            "constraint int_eq(x, 1) :: domain constraint int_eq(x, 2);",
            "expected annotations or `;`",
        ),
        ("var bool: b :: a(b(c)) constraint int_eq(x, 2);", "expected annotations or `;`"),
        ('constraint int_eq(x, 1) :: a("open);', "expected"),
        ("constraint int_eq(x, 1152921504606846976);", "overflow"),
        ("constraint bool_clause([[true]], []);", "not a number"),
        ("constraint ferz_table_int([x, x], [1, 2, 3]);", "3 entries are no table of 2"),
        ("var bool: x;", "'x' is declared twice"),
        ("int: n;", "needs a value"),
        ("var bool: b = x;", "another type"),
        ("var x: y;", "'x' is not a type"),
        ("array [1..2] of int: a = [1];", "an array of 2"),
        ("array [1..1] of int: a = [1]; constraint int_eq(x, a[2]);", "no element 2"),
        ("array [1..1] of var int: a :: output_array([1..2]) = [x];", "does not fit"),
        ("var set of int: s;", "finite universe"),
        ("var set of 1..99999999999999999: s;", "limit is 20,000,000"),
        ("array [1..99999999999] of var bool: b;", "limit is 20,000,000"),
        ("var set of 1..2: s; constraint set_eq(s, 1..9999999999);", "limit is 1,000,000"),
        ("solve minimize 1..2;", "objective must be an integer"),
        ("solve satisfy; solve", "nothing may follow"),
        ("solve;", "satisfy, minimize or maximize"),
    ],
)
def test_a_fault_is_refused_with_its_line(item, message):
    with pytest.raises(ferz.InputError, match=f"^line 3: .*{message}"):
        read_flatzinc(f"% two lines\nvar 1..3: x;\n{item}\nsolve satisfy;\n")


def test_a_file_that_is_cut_short_is_refused():
    for end in range(len(WHOLE_GRAMMAR) - 1):
        with pytest.raises(ferz.InputError, match=r"^line \d"):
            read_flatzinc(WHOLE_GRAMMAR[:end])


@pytest.mark.parametrize("domain", ["int", f"0..{2**63 - 1}"])
def test_no_model_rests_on_a_guessed_bound(domain):
    with pytest.raises(ferz.UnsupportedError, match="'x' lacks a bound"):
        read_flatzinc(f"var {domain}: x; constraint int_le(0, x); solve satisfy;")
