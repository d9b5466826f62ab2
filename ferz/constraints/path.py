"""One path through some nodes of a graph. A node has a literal for each edge.

The data is the graph, and then the start and the end, each of which may be FREE.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from ferz.constraints import graphs
from ferz.constraints.cases import Case, Draw
from ferz.constraints.cycle import loop_conditions, loop_ties, require_loop, some_edge
from ferz.constraints.graphs import Chosen, NetworkxGraph, booleans_of, graph_of, literals_of
from ferz.core.evaluate import by_column
from ferz.core.linear_relaxation import NamedRows, Relaxation
from ferz.core.notation import Notation, Text
from ferz.core.operations import Block, Graph, Op, Operation
from ferz.core.ragged import Ints, Mask, Ragged, totals
from ferz.core.rows import FALSE, TRUE, Rows
from ferz.language.expression import Condition
from ferz.lowering.builder import FormBuilder

UNDIRECTED, DIRECTED = "path", "directed_path"
FREE = -1


def path(
    graph: NetworkxGraph, edges: Chosen, start: Hashable = None, end: Hashable = None
) -> Condition:
    """The chosen edges form one path that visits no node twice.

    It has an edge at least, unless it is from a node to itself. An end that is not given is free.

    >>> import networkx as nx
    >>> m, grid = ferz.Model(), nx.grid_2d_graph(3, 3)
    >>> m.add(ferz.path(grid, m.bool_var("edges", shape=len(grid.edges)), (0, 0), (2, 2)))
    >>> ferz.count(m).count
    12
    """
    plain = graphs.plain_graph(graph, "path")
    chosen = booleans_of(graph, "edge", edges, len(plain.tails))
    ends = [FREE if node is None else graphs.position_of(graph, node) for node in (start, end)]
    name = DIRECTED if plain.directed else UNDIRECTED
    return chosen.along(-1).constraint(name, np.vstack([graphs.to_data(plain), ends]))


def _read(block: Block) -> tuple[Graph, int, int]:
    start, end = block.data[-1].tolist()
    return graph_of(block.data[:-1], block.op == DIRECTED), start, end


def _is_valid(block: Block, boolean: Mask) -> bool:
    ends, rest = block.data[-1:], replace(block, data=block.data[:-1])
    return graphs.is_graph(rest, boolean) and bool(
        ((ends >= FREE) & (ends < rest.data[0, 0])).all()
    )


def _holds(block: Block, values: Ints) -> Ints:
    (graph, start, end), chosen = _read(block), values.astype(bool)
    if start == end != FREE:
        return np.asarray(~chosen.any(axis=0))
    (groups, most), degrees = graph.degree_groups(), graphs.degrees(graph, chosen)
    by_group = totals(chosen[groups.items], groups.starts)
    holds = (by_group <= most).all(axis=0) & ((degrees == 1).sum(axis=0) == 2)
    for node, offset in ((start, 0), (end, len(groups) - graph.nodes)):
        if node != FREE:
            holds &= (degrees[node] == 1) & (by_group[node + offset] == 1)
    return np.asarray(holds & (graphs.pieces(graph, degrees > 0, chosen) == 1))


def _with_hub(graph: Graph) -> Graph:
    """With one more node, and an edge from it to each other, and then one back from each."""
    nodes, hub = np.arange(graph.nodes), np.full(graph.nodes, graph.nodes)
    tails, heads = (
        np.concatenate([graph.tails, hub, nodes]),
        np.concatenate([graph.heads, nodes, hub]),
    )
    return Graph(graph.nodes + 1, tails, heads, graph.directed)


def _closed(form: FormBuilder, block: Block, literals: Ints) -> tuple[Graph, Ints, Ints]:
    """The graph with its hub joined to both ends, all its literals, and the hub's."""
    graph, start, end = _read(block)
    nodes = np.arange(graph.nodes)
    out, into = (
        Rows.of_sums(Ragged.grouped(literals, each, graph.nodes))
        for each in (graph.tails, graph.heads)
    )
    starts, ends = (np.where(nodes == each, TRUE, FALSE) for each in (start, end))
    if graph.directed:
        starts = form.comparison(Op.EQ, (out - into).shifted(-1)) if start == FREE else starts
        ends = form.comparison(Op.EQ, (into - out).shifted(-1)) if end == FREE else ends
    elif FREE in (start, end):
        # The end that is given, if any, and every other node with just one edge.
        starts = np.minimum(starts, ends)
        ends = form.both(form.comparison(Op.EQ, (out + into).shifted(-1)), starts ^ 1)
    links = np.append(starts, ends)
    return _with_hub(graph), np.append(literals, links), links


def _require(form: FormBuilder, block: Block) -> None:
    for literals in literals_of(block):
        graph, closed, links = _closed(form, block, literals)
        require_loop(form, graph, closed)
        form.clauses(Ragged.of_matrix(links[None]))


def _define(form: FormBuilder, block: Block) -> Ints:
    conditions = []
    for literals in literals_of(block):
        graph, closed, links = _closed(form, block, literals)
        linked = form.any_of(Ragged.of_matrix(links[None]))
        conditions.append([*linked, *loop_conditions(form, graph, closed, hub=True)])
    return form.all_of(Ragged.of_lists(conditions))


def _ties(relaxation: Relaxation, block: Block) -> Iterator[NamedRows]:
    """The degrees settle which of the hub's edges are chosen."""
    graph, start, end = _read(block)
    required, nodes = relaxation.only(block, relaxation.required(block)), np.arange(graph.nodes)
    for at, atom in enumerate(required.atoms):
        literals = literals_of(required)[at]
        links = [
            relaxation.booleans(graph.nodes)
            if each == FREE
            else np.where(nodes == each, TRUE, FALSE)
            for each in (start, end)
        ]
        visited = np.append(relaxation.booleans(graph.nodes), TRUE)
        yield loop_ties(
            relaxation, atom, _with_hub(graph), np.concatenate([literals, *links]), visited
        )
        if FREE in (start, end):
            yield some_edge(atom, literals)


def _show(notation: Notation, node: Block) -> Text:
    start, end = (None if each == FREE else f"<node {each}>" for each in node.data[-1])
    return graphs.show("path", notation, node, start=start, end=end)


def _random_case(directed: bool, draw: Draw) -> Case:
    graph = draw.graph(directed)
    start, end = (draw.random.choice([None, *graph]) for _ in range(2))

    def holds(on: list[bool]) -> bool:
        chosen = list(compress(graph.edges(), on))
        if not chosen:
            return start is not None and start == end
        walks = (graphs.walked(chosen, node, directed) for node in graph if start in (None, node))
        return any(len(set(each)) > len(chosen) and end in (None, each[-1]) for each in walks)

    return partial(path, graph, start=start, end=end), holds, draw.simple.booleans(len(graph.edges))


for _name in (UNDIRECTED, DIRECTED):
    Operation(
        name=_name,
        is_valid=_is_valid,
        evaluate=by_column(_holds),
        require=_require,
        define=_define,
        ties=_ties,
        show=_show,
        random_case=partial(_random_case, _name == DIRECTED),
    ).register()
