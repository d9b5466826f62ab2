"""Expressions print as they were written, and whatever is printed means the same."""

from dataclasses import replace
from itertools import product

import networkx as nx
import numpy as np
import pytest

import ferz
from tests.oracles import all_solutions

WRITTEN = """
7*x - y >= 30
-x + y <= 2
x + 3 < y + 1
x + y > z - 4
x - y == z
x != 2*y + 1
x + 3 <= 10
x * y <= 3
x % 3 == 1
(x + 1) // 2 - y * z >= 0
2*(x % 3) - (y * z) % 2 == 0
x ** y == 8
y + -3 // y == 0
2 ** (x + 1) > 3
abs(x - y) != 1
p.implies(x > 0)
(x < y).implies(p | q)
(p & ~q) | (x == 1)
p == q
p != q
p ^ q
~(x <= y)
v[x] == 2
element([5, 3, 8], x) > y
x.isin([1, 2])
if_then_else(p, x, y + 1) == 2
maximum(x, y) <= minimum(v)
b.sum() == 3
b.any()
exactly_one(b[0])
at_most_one(p, q)
all_different(v, except_value=0)
all_equal(x, y + 1)
n_values(v) == 2
increasing(v, strict=True)
global_cardinality(v, {0: 2, 1: (1, y)})
parity(b[:, 1])
lex_less(b[0], b[1])
lex_less_equal([x, y], v[0:2])
lex_chain([b[0], b[1], b[2]])
value_precede(v, [2, 0])
bin_packing(v, [4, 3, 3], 6)
bin_packing(v, [4, 3, 3], [6, x])
table([x, y], [(0, 1), (2, 2)])
table([x, y], forbidden=[(0, ANY)])
no_overlap(v, [3, 2, 1])
no_overlap(v, [3, 2, 1], present=b[2])
cumulative(v, [3, 2, 1], [1, 2, 1], 2)
no_overlap_2d([x, y], v[0:2], [1, 2], [2, 1])
circuit(v)
subcircuit(v)
inverse(v, [x, y, z])
""".strip().splitlines()


def variables():
    m = ferz.Model()
    own = {name: m.int_var(name, 0, 2) for name in "xyz"} | {
        name: m.bool_var(name) for name in "pq"
    }
    own |= {"v": m.int_var("v", 0, 2, shape=3), "b": m.bool_var("b", shape=(3, 3))}
    return m, own | {name: getattr(ferz, name) for name in ferz.__all__ if name != "abs"}


def test_constraints_print_as_they_were_written_and_after_loading(tmp_path):
    m, names = variables()
    assert [repr(eval(text, names)) for text in WRITTEN] == WRITTEN
    m.add(eval(text, names) for text in WRITTEN)
    ferz.export(m, tmp_path / "model.json")
    assert [
        *map(ferz.load(tmp_path / "model.json").statement().describe, range(len(WRITTEN)))
    ] == WRITTEN


def test_arrays_and_long_sums_keep_their_sides():
    m, names = variables()
    v, x, b = names["v"], names["x"], m.bool_var("long", shape=12)
    assert repr(v[:-1] + 1 > 2 * v[1:] - x) == "[v[0] + 1 > 2*v[1] - x, v[1] + 1 > 2*v[2] - x]"
    assert repr(x + 1 <= sum(b)) == "x + 1 <= long.sum()"
    assert repr(x + 2**40 <= 2**40 + 1) == "x <= 1"


def test_a_graph_is_shown_by_its_size():
    m, grid = ferz.Model(), nx.grid_2d_graph(2, 3)
    edges = m.bool_var("edges", shape=7)
    for build in (ferz.cycle, ferz.spanning_tree, ferz.hamiltonian_cycle, ferz.path):
        assert repr(build(grid, edges)) == f"{build.__name__}(<graph of 6 nodes>, edges)"


@pytest.mark.parametrize("text", ["x + 1 < 2*y - z", "x - y == 1", "p | q", "p ^ q", "p & q"])
def test_any_spelling_gives_a_text_that_means_the_same(text):
    def only(text):
        m = ferz.Model()
        names = {name: m.int_var(name, 0, 2) for name in "xyz" if "x" in first}
        names |= {name: m.bool_var(name) for name in "pq" if "p" in first}
        m.add(eval(text, names | {"exactly_one": ferz.exactly_one}))
        return m

    statement, texts = only(first := text).statement(), set()
    for low, terms, constant in product(range(16), (0, 1, 9), (0, -2)):
        block = replace(
            statement.blocks[0], spellings=np.array([low + 16 * terms + (constant << 32)])
        )
        texts.add(replace(statement, blocks=(block,)).describe(0))
    expected = all_solutions(only(text), confirm=False)
    for each in (each for each in texts if not each.lstrip("-")[0].isdigit() or "x" in each):
        assert all_solutions(only(each), confirm=False) == expected, each


def test_large_things_have_short_reprs():
    m = ferz.Model()
    x = m.int_var("x", 0, 1, shape=(300, 300))
    result = ferz.solve(m)
    wide = ((x[:9, :9] * x[9:18, :9]).sum(axis=0) > (x[:9, :9] % 3).sum(axis=1)) | (x[0, :9] == 1)
    for each in (x, x + 1 <= 2, wide, result, result.solution, ferz.solve(ferz.models.queens(90))):
        assert len(repr(each)) < 900
    assert "status='satisfiable'" in repr(result) and "..." in repr(result)


def test_the_advice_for_testing_a_result_is_right_for_an_optimum():
    m = ferz.Model()
    m.minimize(m.int_var("x", 0, 3))
    with pytest.raises(ferz.InputError, match="not true or false") as error:
        bool(result := ferz.solve(m))
    assert eval(str(error.value).split("`")[1], {"result": result}) is True


def test_the_version_is_the_packages():
    assert ferz.__version__.count(".") >= 2
