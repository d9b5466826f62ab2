"""What the constraints on graphs share.

Each takes a networkx graph, and Booleans for its edges or nodes: an array in the order of
`graph.edges` or `graph.nodes`, or a dict keyed by edge or node. A block's rows are those literals,
and its data has two columns: the number of nodes, and then the edges.
"""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from ferz.core.errors import InputError
from ferz.core.limits import MAX_VARIABLES
from ferz.core.notation import Notation, Text, call
from ferz.core.operations import Block, Graph, Op
from ferz.core.ragged import Ints, Mask, Ragged, ints, totals
from ferz.core.rows import FALSE, Rows
from ferz.core.validate import are_literal_sums
from ferz.language.arrays import Array, as_array, as_booleans
from ferz.language.expression import Conditions, Truth
from ferz.lowering.builder import FormBuilder

Chosen = Conditions | Mapping[Any, Truth]


class NetworkxGraph(Protocol):
    def is_directed(self) -> bool: ...
    def __iter__(self) -> Iterator[Any]: ...


def plain_graph(graph: Any, name: str) -> Graph:
    if not hasattr(graph, "is_directed"):
        raise InputError(f"{name}() takes a networkx graph first, not {graph!r}")
    number = {node: at for at, node in enumerate(graph)}
    ends = ints([number[end] for edge in graph.edges() for end in edge])
    return Graph(len(number), ends[::2], ends[1::2], graph.is_directed())


def position_of(graph: Any, node: Hashable) -> int:
    if node not in graph:
        raise InputError(f"{node!r} is not a node of the graph")
    return list(graph).index(node)


def booleans_of(graph: Any, kind: str, chosen: Any, count: int) -> Array:
    if chosen is None:
        return as_array(np.ones(count, bool))
    if isinstance(chosen, Mapping):
        keys = list(graph.edges if kind == "edge" else graph)
        if kind == "edge" and not graph.is_directed():
            keys = [key if key in chosen else (key[1], key[0], *key[2:]) for key in keys]
        for key in keys:
            if key not in chosen:
                raise InputError(f"no Boolean was given for the {kind} {key!r}")
        for extra in chosen.keys() - set(keys):
            raise InputError(f"the graph has no {kind} {extra!r}, or it is named twice")
        chosen = [chosen[key] for key in keys]
    literals = as_booleans(chosen)
    if literals.shape != (count,):
        raise InputError(
            f"the graph has {count} {kind}s, so it needs Booleans of shape ({count},), "
            f"not {literals.shape}"
        )
    return literals


def to_data(graph: Graph) -> Ints:
    return np.vstack([[graph.nodes, 0], np.column_stack([graph.tails, graph.heads])])


def graph_of(data: Ints, directed: bool = False) -> Graph:
    return Graph(int(data[0, 0]), data[1:, 0], data[1:, 1], directed)


def is_graph(block: Block, boolean: Mask, with_nodes: bool = False) -> bool:
    """Whether the data is a graph, and the rows are literals for its edges, or its nodes too."""
    if not len(block.data) or block.data.shape[1] != 2:
        return False
    nodes, edges = int(block.data[0, 0]), block.data[1:]
    inside = 0 <= nodes <= MAX_VARIABLES and ((edges >= 0) & (edges < nodes)).all()
    fits = (block.sizes == len(edges) + nodes * with_nodes).all()
    return bool(inside and fits and are_literal_sums(block.rows, boolean, 1))


def components(graph: Graph, edges: Mask) -> Ints:
    """For each node and case, a number that it shares with just the nodes that it is joined to."""
    edge, case = edges.nonzero()
    cases = edges.shape[1]
    tails, heads = graph.tails[edge] * cases + case, graph.heads[edge] * cases + case
    leader = np.arange(graph.nodes * cases)
    while ((one := leader[tails]) != (other := leader[heads])).any():
        np.minimum.at(leader, np.maximum(one, other), np.minimum(one, other))
        while ((further := leader[leader]) != leader).any():
            leader = further
    return leader.reshape(graph.nodes, cases)


def pieces(graph: Graph, nodes: Mask, edges: Mask) -> Ints:
    """In each case, how many parts the chosen nodes fall into. The edges must be between them."""
    parts = components(graph, edges)
    leaders = parts == np.arange(parts.size).reshape(parts.shape)
    return np.asarray((leaders & nodes).sum(axis=0))


def usable(graph: Graph, literals: Ints) -> tuple[Graph, Ints]:
    """Without the edges that are never chosen."""
    kept = literals != FALSE
    return replace(graph, tails=graph.tails[kept], heads=graph.heads[kept]), literals[kept]


def incident(graph: Graph) -> Ragged:
    """The edges at each node, whichever way they point."""
    return replace(graph, directed=False).degree_groups()[0]


def degrees(graph: Graph, edges: Mask) -> Ints:
    at = incident(graph)
    return totals(edges[at.items], at.starts)


def show(name: str, notation: Notation, node: Block, **keywords: object) -> Text:
    graph = f"<graph of {node.data[0, 0]:,} nodes>"
    return call(name, graph, notation.sequence(node.rows), **keywords)


def walked(edges: list[Any], start: Any, directed: bool) -> list[Any]:
    """For random cases: the nodes on a walk that takes any unused edge, until there is none."""
    walk, left = [start], list(edges)
    while onward := [each for each in left if walk[-1] in each[: 2 - directed]]:
        left.remove(edge := onward[0])
        walk.append(edge[edge[0] == walk[-1]])
    return walk


def literals_of(block: Block) -> Ints:
    """The operands of each node, one row a node."""
    return block.rows.refs.reshape(len(block), len(block.rows) // len(block))


def reached(form: FormBuilder, graph: Graph, nodes: Ints, edges: Ints) -> Ints:
    """Whether each node is joined to the first chosen one, whichever way the edges point.

    Each node gets its distance, or the number of nodes if it is out of reach. No distance exceeds a
    neighbour's by more than one, and each but the root's is above some neighbour's, which leaves
    just one way to choose them.
    """
    count = graph.nodes
    seen = form.literals(count)
    earlier = np.append(FALSE, seen[:-1])
    form.imply_any(seen, Ragged.of_matrix(np.column_stack([earlier, nodes])))
    form.imply_all(seen ^ 1, Ragged.of_matrix(np.column_stack([earlier, nodes]) ^ 1))
    roots = form.both(nodes, earlier ^ 1)
    distances = form.integers(np.zeros(count, np.int64), np.full(count, count))
    form.imply_comparison(roots, Op.LE, Rows.of_refs(2 * distances))

    tails, heads = np.append(graph.tails, graph.heads), np.append(graph.heads, graph.tails)
    arcs = np.tile(edges, 2)
    gains = Rows.of_refs(2 * distances[heads]) - Rows.of_refs(2 * distances[tails])
    form.imply_comparison(arcs, Op.LE, gains.shifted(-1))
    supports = form.both(arcs, form.comparison(Op.LE, (-gains).shifted(1), converse=False))
    near = form.indicators(Op.LE, distances, ints(count - 1))
    form.imply_any(near, Ragged.grouped(supports, heads, count).prefixed(roots))
    return near
