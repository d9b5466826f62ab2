"""Connected parts of a graph. A node has a literal for each of its nodes, then for each edge."""

from functools import partial
from itertools import compress

import numpy as np

from ferz.constraints import graphs
from ferz.constraints.cases import Case, Draw
from ferz.constraints.graphs import Chosen, NetworkxGraph, booleans_of, graph_of, literals_of
from ferz.core.errors import InputError
from ferz.core.evaluate import by_column
from ferz.core.notation import Notation, Text, call
from ferz.core.operations import Block, Operation
from ferz.core.ragged import Ints, Ragged
from ferz.core.rows import TRUE
from ferz.language.expression import Condition
from ferz.language.functions import in_sequence
from ferz.lowering.builder import FormBuilder

NAME = "connected"


def connected(
    graph: NetworkxGraph, nodes: Chosen | None = None, edges: Chosen | None = None
) -> Condition:
    """The chosen nodes are joined by chosen edges between chosen nodes.

    Where no Booleans are given, all are chosen. No nodes at all count as connected.

    >>> import networkx as nx
    >>> m = ferz.Model()
    >>> b = m.bool_var("b", shape=3)
    >>> m.add(ferz.connected(nx.path_graph(3), nodes=b), b[0], b[2])
    >>> ferz.solve(m).solution[b[1]]
    True
    """
    plain = graphs.plain_graph(graph, NAME)
    if plain.directed:
        raise InputError("connected() takes an undirected graph; pass graph.to_undirected()")
    parts = (
        booleans_of(graph, "node", nodes, plain.nodes),
        booleans_of(graph, "edge", edges, len(plain.tails)),
    )
    return in_sequence(*parts).constraint(NAME, graphs.to_data(plain))


def _holds(block: Block, values: Ints) -> Ints:
    graph = graph_of(block.data)
    nodes, edges = np.split(values.astype(bool), [graph.nodes])
    return graphs.pieces(graph, nodes, edges & nodes[graph.tails] & nodes[graph.heads]) <= 1


def _define(form: FormBuilder, block: Block) -> Ints:
    graph = graph_of(block.data)
    if not graph.nodes:
        return np.full(len(block), TRUE)
    conditions = []
    for literals in literals_of(block):
        nodes, edges = np.split(literals, [graph.nodes])
        edges = form.both(edges, nodes[graph.tails], nodes[graph.heads])
        conditions.append(form.both(nodes, graphs.reached(form, graph, nodes, edges) ^ 1) ^ 1)
    return form.all_of(Ragged.of_matrix(np.array(conditions)))


def _show(notation: Notation, node: Block) -> Text:
    parts = map(node.rows.take, np.split(np.arange(len(node.rows)), [node.data[0, 0]]))
    nodes, edges = (
        notation.sequence(each) if (each.refs != TRUE).any() else None for each in parts
    )
    return call(NAME, f"<graph of {node.data[0, 0]:,} nodes>", nodes=nodes, edges=edges)


def _random_case(draw: Draw) -> Case:
    graph = draw.graph(directed=False)

    def holds(nodes: list[bool], edges: list[bool]) -> bool:
        chosen = set(compress(graph, nodes))
        links = [set(edge) for edge in compress(graph.edges(), edges) if set(edge) <= chosen]
        part = set(sorted(chosen)[:1])
        for _ in graph:
            part = part.union(*(link for link in links if link & part))
        return part == chosen

    literals = draw.simple.booleans(len(graph)), draw.simple.booleans(len(graph.edges))
    return partial(connected, graph), holds, *literals


Operation(
    name=NAME,
    is_valid=partial(graphs.is_graph, with_nodes=True),
    evaluate=by_column(_holds),
    define=_define,
    show=_show,
    random_case=_random_case,
).register()
