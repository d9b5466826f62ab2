"""A tree through all nodes of an undirected graph. A node has a literal for each edge."""

from collections.abc import Iterator
from functools import partial
from itertools import compress

import numpy as np

from ferz.constraints import graphs
from ferz.constraints.cases import Case, Draw
from ferz.constraints.graphs import Chosen, NetworkxGraph, booleans_of, graph_of, literals_of
from ferz.constraints.hamiltonian import require_tour
from ferz.core.errors import InputError
from ferz.core.evaluate import by_column
from ferz.core.linear_relaxation import NamedRows, Relaxation
from ferz.core.operations import Block, Graph, Op, Operation
from ferz.core.ragged import Ints, Ragged, ints
from ferz.core.rows import FALSE, TRUE, Rows
from ferz.language.expression import Condition
from ferz.lowering.builder import FormBuilder

NAME = "spanning_tree"


def spanning_tree(graph: NetworkxGraph, edges: Chosen) -> Condition:
    """The chosen edges join all nodes of an undirected graph, and hold no cycle.

    >>> import networkx as nx
    >>> m = ferz.Model()
    >>> m.add(ferz.spanning_tree(nx.complete_graph(4), m.bool_var("edges", shape=6)))
    >>> ferz.count(m).count
    16
    """
    plain = graphs.plain_graph(graph, NAME)
    if plain.directed:
        raise InputError(f"{NAME}() takes an undirected graph; pass graph.to_undirected()")
    chosen = booleans_of(graph, "edge", edges, len(plain.tails))
    return chosen.along(-1).constraint(NAME, graphs.to_data(plain))


def _holds(block: Block, values: Ints) -> Ints:
    graph, chosen = graph_of(block.data), values.astype(bool)
    joined = graphs.pieces(graph, np.ones((graph.nodes, 1), bool), chosen) == 1
    return np.asarray(joined & (chosen.sum(axis=0) == graph.nodes - 1))


def _surplus(block: Block) -> Rows:
    """How many more edges each node has than a tree would."""
    return block.rows.summed(block.starts).shifted(1 - graph_of(block.data).nodes)


def _require(form: FormBuilder, block: Block) -> None:
    """A walk round a tree, with a hand on it, passes both ends of every edge in one cycle.

    At an end it crosses the edge if that is chosen, and then goes on to the next end at the node
    where it is. That needs no helper, so every engine takes a tree as it does a tour.
    """
    graph = graph_of(block.data)
    form.hold(Op.EQ, _surplus(block))
    ends, edges = np.arange(2 * len(graph.tails)), len(graph.tails)
    by_node = Ragged.grouped(ends, np.append(graph.tails, graph.heads), graph.nodes)
    if graph.nodes < 2:
        return
    if not by_node.sizes.all():
        form.require(ints([FALSE]))
        return
    following = np.empty_like(ends)
    following[by_node.items] = np.roll(by_node.items, -1)
    following[by_node.items[by_node.starts[1:] - 1]] = by_node.items[by_node.starts[:-1]]
    walk = Graph(len(ends), np.tile(ends, 2), np.append(np.roll(following, edges), following), True)
    for literals in literals_of(block):
        require_tour(form, walk, np.concatenate([literals, literals, literals ^ 1, literals ^ 1]))


def _define(form: FormBuilder, block: Block) -> Ints:
    graph = graph_of(block.data)
    if not graph.nodes:
        return np.full(len(block), FALSE)
    joined = [
        graphs.reached(form, graph, np.full(graph.nodes, TRUE), on) for on in literals_of(block)
    ]
    sized = form.comparison(Op.EQ, _surplus(block))
    return form.all_of(Ragged.of_matrix(np.array(joined)).prefixed(sized))


def _ties(relaxation: Relaxation, block: Block) -> Iterator[NamedRows]:
    """Like a tour, a tree has fewer edges within any set than that has nodes."""
    graph, required = graph_of(block.data), relaxation.only(block, relaxation.required(block))
    for at, atom in enumerate(required.atoms.tolist()):
        relaxation.loops[atom] = graph, literals_of(required)[at], np.full(graph.nodes, TRUE)
    yield NamedRows("part", required.atoms, 0, _surplus(required), True)


def _random_case(draw: Draw) -> Case:
    graph = draw.graph(directed=False)

    def holds(on: list[bool]) -> bool:
        part = {node: {node} for node in graph}
        for one, other in compress(graph.edges(), on):
            if other in part[one]:
                return False
            part |= dict.fromkeys(joined := part[one] | part[other], joined)
        return len(part[0]) == len(graph)

    return partial(spanning_tree, graph), holds, draw.simple.booleans(len(graph.edges))


Operation(
    name=NAME,
    is_valid=graphs.is_graph,
    evaluate=by_column(_holds),
    require=_require,
    define=_define,
    ties=_ties,
    show=partial(graphs.show, NAME),
    random_case=_random_case,
).register()
