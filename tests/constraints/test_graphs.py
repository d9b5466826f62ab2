"""Cycles, paths and trees through some nodes, against published counts and networkx."""

from itertools import product
from random import Random

import networkx as nx
import pytest
from msgspec.structs import replace

import ferz
from ferz.core.derivation import Subtour
from ferz.core.linear_relaxation import linear_facts
from ferz.verification.derivation import check_derivation


def on(graph, build, *ends):
    m = ferz.Model()
    m.add(build(graph, m.bool_var("edges", shape=len(graph.edges)), *ends))
    return m


@pytest.mark.parametrize(
    ("build", "side", "ends", "count"),
    [
        # OEIS A140517, A007764 and A007341.
        (ferz.cycle, 7, (), 487_150_371),
        (ferz.path, 7, ((0, 0), (6, 6)), 575_780_564),
        (ferz.spanning_tree, 5, (), 557_568_000),
    ],
)
def test_published_counts_on_grids(build, side, ends, count):
    result = ferz.count(on(nx.grid_2d_graph(side, side), build, *ends))
    assert (result.count, result.evidence) == (count, "recount")


@pytest.mark.parametrize("engine", ["sat", "cpsat", "sweep"])
@pytest.mark.parametrize("directed", [False, True])
def test_random_graphs_against_networkx(engine, directed):
    for seed in range(4):
        graph = nx.gnm_random_graph(7, 16 if directed else 10, seed, directed)
        start, end = Random(seed).sample(range(7), 2)
        paths = {pair: len([*nx.all_simple_paths(graph, *pair)]) for pair in product(graph, graph)}
        paths = {pair: count for pair, count in paths.items() if pair[0] != pair[1]}
        cases = [
            (ferz.cycle, (), len([*nx.simple_cycles(graph)])),
            (ferz.path, (start, end), paths[start, end]),
            (ferz.path, (None, end), sum(paths.get((each, end), 0) for each in graph)),
            (ferz.path, (), sum(paths.values()) // (1 if directed else 2)),
        ]
        if not directed:
            cases.append((ferz.spanning_tree, (), round(nx.number_of_spanning_trees(graph))))
        for build, ends, count in cases[seed % 2 :: 2]:
            result = ferz.count(
                on(graph, build, *ends), backend=engine, workers=1, confirm="require"
            )
            assert result.count == count, (seed, build, ends)


@pytest.mark.parametrize("engine", ["sat", "cpsat", "sweep"])
def test_subcircuits(engine):
    m = ferz.Model()
    m.add(ferz.subcircuit(m.int_var("next", -1, 5, shape=5)))
    # The empty one, and for each k from 2 on, C(5, k) (k - 1)!.
    assert ferz.count(m, backend=engine).count == 1 + 10 + 20 + 30 + 24


def test_two_loops_in_one_sweep_are_kept_apart():
    m, grid = ferz.Model(), nx.grid_2d_graph(3, 4)
    one, other = m.bool_var("edges", shape=(2, 17))
    m.add(ferz.cycle(grid, one), ferz.cycle(grid, other), ~(one & other))
    loops = [{*map(frozenset, zip(e, e[1:] + e[:1], strict=True))} for e in nx.simple_cycles(grid)]
    result = ferz.count(m, backend="sweep", confirm="require")
    assert result.count == sum(a.isdisjoint(b) for a, b in product(loops, loops))


def test_evidence_of_a_loop_is_saved(tmp_path):
    m = on(nx.grid_2d_graph(3, 3), ferz.cycle)
    assert ferz.count(m, backend="sat", save=tmp_path / "listed.zip").count == 13
    assert ferz.count(m, backend="sweep", save=tmp_path / "swept.zip").count == 13
    assert [ferz.verify(tmp_path / name).count for name in ("listed.zip", "swept.zip")] == [13, 13]


def test_the_lightest_tree_and_the_shortest_path():
    graph, random = nx.gnm_random_graph(9, 20, 1), Random(1)
    nx.set_edge_attributes(graph, {edge: random.randint(1, 20) for edge in graph.edges}, "weight")
    weights = [each for *_, each in graph.edges(data="weight")]
    for build, ends, least in [
        (ferz.spanning_tree, (), nx.minimum_spanning_tree(graph).size("weight")),
        (ferz.path, (0, 8), nx.dijkstra_path_length(graph, 0, 8)),
    ]:
        m = on(graph, build, *ends)
        m.minimize(m["edges"] @ weights)
        assert ferz.solve(m, confirm="require").objective == least


def collecting():
    """Two triangles are worth more than any one cycle, so a derivation must rule them out."""
    m = on(nx.barbell_graph(3, 0), ferz.cycle)
    m.maximize(m["edges"] @ [3, 3, 3, 1, 2, 2, 2])
    return m


def test_a_derivation_cuts_off_a_loops_subtours_and_no_more(tmp_path):
    result = ferz.solve(collecting(), workers=1, save=tmp_path / "best.zip")
    assert (result.objective, result.evidence) == (9, "certificate")
    assert ferz.verify(tmp_path / "best.zip").objective == 9
    statement, derivation = collecting().statement(), result.certificate.grounds
    facts, cuts = linear_facts(statement, tied=True), derivation.lemmas
    (at, cut), *_ = ((at, each) for at, each in enumerate(cuts) if isinstance(each, Subtour))
    for outside, problem in (
        (None, "not a required cycle"),
        (int(cut.nodes[0]), "proper"),
        (6, "proper"),
    ):
        forged = [*cuts[:at], replace(cut, outside=outside), *cuts[at + 1 :]]
        with pytest.raises(ferz.VerificationError, match=problem):
            check_derivation(statement, facts, replace(derivation, lemmas=forged))


@pytest.mark.parametrize("directed", [False, True])
def test_optima_with_weights_of_both_signs(directed):
    for seed in range(3):
        graph, random = nx.gnm_random_graph(7, 15, seed, directed), Random(seed)
        weights = [random.randint(-9, 6) for _ in graph.edges]
        for build, ends in [
            (ferz.cycle, ()),
            (ferz.path, (0, 6)),
            (ferz.path, (None, 1)),
            (ferz.path, ()),
        ]:
            m = on(graph, build, *ends)
            least = min(ferz.distribution(m, m["edges"] @ weights, confirm=False), default=None)
            m.minimize(m["edges"] @ weights)
            assert ferz.solve(m, workers=1, confirm="require").objective == least


def test_bad_arguments():
    m, ring = ferz.Model(), nx.cycle_graph(3)
    b = m.bool_var("b", shape=3)
    with pytest.raises(ferz.InputError, match="7 is not a node"):
        ferz.path(ring, b, 0, 7)
    with pytest.raises(ferz.InputError, match="takes an undirected graph"):
        ferz.spanning_tree(nx.cycle_graph(3, nx.DiGraph), b)
    with pytest.raises(ferz.InputError, match="has 3 edges"):
        ferz.cycle(ring, b[:2])
