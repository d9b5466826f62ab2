"""Cycles and paths through all nodes of a graph. A node has a literal for each edge."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import astuple
from functools import partial
from itertools import compress, pairwise, permutations
from typing import Any

import numpy as np

from ferz.constraints import graphs
from ferz.constraints.cases import Case, Draw
from ferz.constraints.graphs import Chosen, NetworkxGraph, booleans_of, graph_of, literals_of
from ferz.constraints.logic import all as all_of
from ferz.core.evaluate import by_column
from ferz.core.limits import MAX_TERMS, check_size
from ferz.core.linear_relaxation import NamedRows, Relaxation
from ferz.core.normal_form import Circuit
from ferz.core.notation import Notation, Text, call
from ferz.core.operations import Block, Graph, Op, Operation, RowKey
from ferz.core.ragged import Ints, Ragged, ints, totals
from ferz.core.rows import FALSE, TRUE, Rows
from ferz.language.arrays import as_array
from ferz.language.expression import Condition, Operand
from ferz.language.functions import concatenate, groups, sequence
from ferz.lowering.builder import FormBuilder

# Files have held these names since before there was a `ferz.cycle`.
UNDIRECTED, DIRECTED = "cycle", "directed_cycle"


def hamiltonian_cycle(graph: NetworkxGraph, edges: Chosen) -> Condition:
    """The chosen edges form one cycle through all nodes. An undirected one has no direction.

    >>> import networkx as nx
    >>> m, grid = ferz.Model(), nx.grid_2d_graph(4, 4)
    >>> m.add(ferz.hamiltonian_cycle(grid, m.bool_var("edges", shape=len(grid.edges))))
    >>> ferz.count(m).count
    6
    """
    plain = graphs.plain_graph(graph, "hamiltonian_cycle")
    return _cycle(plain, booleans_of(graph, "edge", edges, len(plain.tails)))


def hamiltonian_path(
    graph: NetworkxGraph, edges: Chosen, start: Hashable = None, end: Hashable = None
) -> Condition:
    """The chosen edges form one path through all nodes, from `start` and to `end` if given.

    >>> import networkx as nx
    >>> m, grid = ferz.Model(), nx.grid_2d_graph(3, 3)
    >>> edges = m.bool_var("edges", shape=len(grid.edges))
    >>> m.add(ferz.hamiltonian_path(grid, edges, start=(0, 0), end=(2, 2)))
    >>> ferz.count(m).count
    2
    """
    plain = graphs.plain_graph(graph, "hamiltonian_path")
    chosen, count = booleans_of(graph, "edge", edges, len(plain.tails)), plain.nodes
    first, last = (
        None if node is None else graphs.position_of(graph, node) for node in (start, end)
    )
    if count < 2:
        return ~chosen.along(None).gate(Op.OR) & (count == 1)
    # Joining its two ends to one more node makes it a cycle.
    nodes, hub = np.arange(count), np.full(count, count)
    leaving, entering = (
        groups(chosen, by=at, count=count).sum() for at in (plain.tails, plain.heads)
    )
    if plain.directed:
        starts, ends = entering == 0, leaving == 0
        tails, heads, links = [plain.tails, hub, nodes], [plain.heads, nodes, hub], [starts, ends]
    else:
        starts = ends = leaving + entering == 1
        tails, heads, links = [plain.tails, hub], [plain.heads, nodes], [ends]
    closed = Graph(count + 1, np.concatenate(tails), np.concatenate(heads), plain.directed)
    fixed = [is_at[node] for is_at, node in ((starts, first), (ends, last)) if node is not None]
    tour = _cycle(closed, concatenate([chosen, *links]))
    return all_of(tour, *fixed, start is None or start != end)


def circuit(successors: Operand) -> Condition:
    """Going from each `i` to `successors[i]` runs through all of 0..n-1 in one cycle.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 2, shape=3)
    >>> m.add(ferz.circuit(x))
    >>> sorted(each[x].tolist() for each in ferz.solutions(m))
    [[1, 2, 0], [2, 0, 1]]
    """
    nexts = sequence(successors, "circuit")
    count = nexts.shape[-1]
    check_size(count**2, MAX_TERMS, "arcs", "give hamiltonian_cycle() a sparser graph")
    tails, heads = np.nonzero(~np.eye(count, dtype=bool) | (count == 1))
    return _cycle(Graph(count, tails, heads, True), nexts[..., tails] == heads)


def _cycle(graph: Graph, chosen: Operand) -> Condition:
    name = DIRECTED if graph.directed else UNDIRECTED
    return as_array(chosen).along(-1).constraint(name, graphs.to_data(graph))


def _graph(block: Block) -> Graph:
    return graph_of(block.data, block.op == DIRECTED)


def _holds(block: Block, values: Ints) -> Ints:
    graph, chosen = _graph(block), values.astype(bool)
    groups, degree = graph.degree_groups()
    covers = (totals(chosen[groups.items], groups.starts) == degree).all(axis=0)
    parts = graphs.components(graph, chosen)
    return np.asarray(covers & (parts == parts[:1]).all(axis=0) & (graph.nodes > 0))


def _degrees(graph: Graph, literals: Ints) -> Rows:
    """Rows that are all zero exactly when the chosen edges are a cover by cycles."""
    groups, degree = graph.degree_groups()
    return Rows.of_sums(groups.holding(literals[groups.items])).shifted(-degree)


def require_tour(form: FormBuilder, whole: Graph, literals: Ints) -> None:
    """The chosen edges of any graph form one cycle through all its nodes."""
    loops = (whole.tails == whole.heads) & (whole.nodes > 1)
    form.require(literals[loops] ^ 1)
    usable = ~loops & (literals != FALSE)
    graph = Graph(whole.nodes, whole.tails[usable], whole.heads[usable], whole.directed)
    degrees = _degrees(graph, literals[usable])
    if not graph.nodes or (degrees.sizes + degrees.constants < 0).any():
        form.require(ints([FALSE]))
    elif graph.nodes < 3:
        form.hold(Op.EQ, degrees)
    else:
        form.add(Circuit(graph, literals[usable]))


def _require(form: FormBuilder, block: Block) -> None:
    for literals in literals_of(block):
        require_tour(form, _graph(block), literals)


def _define(form: FormBuilder, block: Block) -> Ints:
    graph = _graph(block)
    if not graph.nodes:
        return np.full(len(block), FALSE)
    everywhere = np.full(graph.nodes, TRUE)
    conditions = [
        [*form.comparison(Op.EQ, _degrees(graph, on)), *graphs.reached(form, graph, everywhere, on)]
        for on in literals_of(block)
    ]
    return form.all_of(Ragged.of_lists(conditions))


def _facts(relaxation: Relaxation, block: Block) -> Iterator[NamedRows]:
    for atom, literals in zip(block.atoms, literals_of(block), strict=True):
        if relaxation.forced[2 * atom]:
            degrees = _degrees(_graph(block), literals)
            yield NamedRows("degree", atom, np.arange(len(degrees)), degrees, True)


def _ties(relaxation: Relaxation, block: Block) -> Iterable[NamedRows]:
    """Subtours are too many to list, so a derivation names those that it needs."""
    block = relaxation.only(block, relaxation.required(block))
    for at, atom in enumerate(block.atoms.tolist()):
        relaxation.cycles[atom] = _graph(block), literals_of(block)[at]
    relaxation.exact &= _graph(block).nodes > 0
    return ()


def _keys(block: Block, nodes: list[list[RowKey]]) -> Iterator[Hashable]:
    """If no literal repeats, a graph is known by the edges at each node, whatever its name."""
    graph = _graph(block)
    incident = graph.degree_groups()[0].tolist()
    for rows in nodes:
        if len(set(rows)) < len(rows):
            yield block.data.tobytes(), *rows
            continue
        ends = [tuple(sorted(rows[at] for at in edges)) for edges in incident]
        yield tuple(sorted(tuple(ends[node :: graph.nodes]) for node in range(graph.nodes)))


def _show(notation: Notation, node: Block) -> Text:
    if (nexts := _successors(notation, node)) is not None:
        return call("circuit", notation.sequence(nexts))
    return graphs.show("hamiltonian_cycle", notation, node)


def _successors(notation: Notation, node: Block) -> Rows | None:
    """If the node is as `circuit` writes it."""
    graph, refs = _graph(node), node.rows.refs
    count, tests = graph.nodes, notation.block_of(int(refs[0]) >> 1) if len(refs) else None
    if not (tests and tests.op == Op.EQ and graph.directed and len(refs) == count * (count - 1)):
        return None
    order = tests.atoms.argsort()
    at = order[tests.atoms[order].searchsorted(refs >> 1).clip(max=len(tests) - 1)]
    rows = tests.rows.take(at).shifted(graph.heads)
    nexts = rows.take(np.arange(count) * (count - 1))
    spread = nexts.take(graph.tails)
    pairs: list[tuple[Any, Any]] = [
        (2 * tests.atoms[at], refs),
        ((graph.tails, graph.heads), np.nonzero(~np.eye(count, dtype=bool))),
        *zip(astuple(rows), astuple(spread), strict=True),
    ]
    return nexts if all(np.array_equal(*each) for each in pairs) else None


def _random_case(directed: bool, draw: Draw) -> Case:
    def is_circuit(successors: list[int]) -> bool:
        return any(
            [successors[node] for node in order] == [*order[1:], order[0]]
            for order in permutations(range(len(successors)))
        )

    if directed and draw.random.random() < 0.4:
        return circuit, is_circuit, draw.integers(1, 3)
    graph, closed = draw.graph(directed), draw.random.random() < 0.5
    start, end = (None if closed else draw.random.choice([None, None, *graph]) for _ in range(2))

    def edge_list(edges: Iterable[Any]) -> list[Any]:
        return sorted(edge if directed else sorted(edge) for edge in edges)

    walks = [
        edge_list(pairwise(order + order[:closed]))
        for order in permutations(graph)
        if start in (None, order[0]) and end in (None, order[-1])
    ]
    tour: Any = hamiltonian_cycle if closed else partial(hamiltonian_path, start=start, end=end)
    edges = draw.simple.booleans(len(graph.edges))
    return partial(tour, graph), lambda on: edge_list(compress(graph.edges(), on)) in walks, edges


for _name in (UNDIRECTED, DIRECTED):
    Operation(
        name=_name,
        is_valid=graphs.is_graph,
        evaluate=by_column(_holds),
        require=_require,
        define=_define,
        facts=_facts,
        ties=_ties,
        keys=_keys,
        show=_show,
        random_case=partial(_random_case, _name == DIRECTED),
    ).register()
