"""One cycle through some nodes of a graph. A node has a literal for each edge."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from ferz.constraints import graphs
from ferz.constraints.cases import Case, Draw
from ferz.constraints.graphs import Chosen, NetworkxGraph, booleans_of, graph_of, literals_of
from ferz.constraints.hamiltonian import require_tour
from ferz.core.evaluate import by_column
from ferz.core.linear_relaxation import NamedRows, Relaxation
from ferz.core.normal_form import Compound
from ferz.core.operations import Block, Graph, Op, Operation
from ferz.core.ragged import Ints, Ragged, by_size, ints, totals
from ferz.core.rows import FALSE, TRUE, Rows
from ferz.language.expression import Condition
from ferz.lowering.builder import FormBuilder

UNDIRECTED, DIRECTED = "loop", "directed_loop"


def cycle(graph: NetworkxGraph, edges: Chosen) -> Condition:
    """The chosen edges form one cycle, which need not visit every node.

    No edges at all are no cycle. In an undirected graph it has no direction.

    >>> import networkx as nx
    >>> m, grid = ferz.Model(), nx.grid_2d_graph(3, 3)
    >>> m.add(ferz.cycle(grid, m.bool_var("edges", shape=len(grid.edges))))
    >>> ferz.count(m).count
    13
    """
    plain = graphs.plain_graph(graph, "cycle")
    chosen = booleans_of(graph, "edge", edges, len(plain.tails))
    name = DIRECTED if plain.directed else UNDIRECTED
    return chosen.along(-1).constraint(name, graphs.to_data(plain))


@dataclass(frozen=True, slots=True, eq=False)
class Loop(Compound):
    """The edges whose literals are true form one cycle, or there are none.

    The graph has an edge, and none from a node to itself.
    """

    name = "loop"

    graph: Graph
    literals: Ints
    # The literal for each node being on the cycle, if other constraints have made them that.
    visited: Ints | None = None

    def decompose(self, form: FormBuilder) -> None:
        """As a cycle through all nodes of a larger graph.

        A ring of new nodes runs beside the old ones, and picks up each that would be left out. It
        crosses over with the first chosen edge, which makes one cycle of the two.
        """
        graph, literals, nodes = self.graph, self.literals, np.arange(self.graph.nodes)
        visited = _visited(form, graph, literals) if self.visited is None else self.visited
        first, ring, onward = self._first(form), len(nodes) + nodes, len(nodes) + np.roll(nodes, -1)
        passed = form.both(visited, form.any_of(Ragged.grouped(first, graph.tails, len(nodes))) ^ 1)
        edges = [
            (graph.tails, graph.heads, form.both(literals, first ^ 1)),
            (ring[graph.tails], graph.heads, first),
            (ring, onward, passed),
            (ring, nodes, visited ^ 1),
            (nodes, onward, passed ^ 1),
        ]
        tails, heads, literals = np.hstack(edges)
        require_tour(form, Graph(2 * len(nodes), tails, heads, graph.directed), literals)

    def _first(self, form: FormBuilder) -> Ints:
        """Whether each edge is the first that is chosen, in the order of their tails."""
        graph, literals, edges = self.graph, self.literals, np.arange(len(self.literals))
        if (literals == TRUE).any():
            # One that is sure to be chosen leaves no doubt about the others.
            return np.where(edges == (literals == TRUE).argmax(), TRUE, FALSE)
        by_tail = Ragged.grouped(edges, graph.tails, graph.nodes)
        sooner = form.any_before(form.any_of(by_tail.holding(literals[by_tail.items]))[None])[0]
        beside = np.full(len(edges), FALSE)
        for _, at in () if graph.directed else by_size(by_tail.starts):
            beside[by_tail.items[at]] = form.any_before(literals[by_tail.items[at]])
        return form.both(literals, sooner[graph.tails] ^ 1, beside ^ 1)


def _visited(form: FormBuilder, graph: Graph, literals: Ints) -> Ints:
    incident = graphs.incident(graph)
    return form.any_of(incident.holding(literals[incident.items]))


def require_loop(form: FormBuilder, graph: Graph, literals: Ints) -> None:
    """The chosen edges form one cycle, or there are none. An edge to itself gets a node on it."""
    graph, literals = graphs.usable(graph, literals)
    tails, heads = graph.tails, graph.heads.copy()
    own = (tails == heads).nonzero()[0]
    heads[own] = middles = graph.nodes + np.arange(len(own))
    parted = Graph(
        graph.nodes + len(own),
        np.append(tails, middles),
        np.append(heads, tails[own]),
        graph.directed,
    )
    if len(literals):
        form.add(Loop(parted, np.append(literals, literals[own])))


def _degrees(graph: Graph, literals: Ints, visited: Ints) -> Rows:
    """Rows that are all zero just when the chosen edges cover the visited nodes by cycles."""
    groups, degree = graph.degree_groups()
    wanted = Rows.of_refs(np.resize(visited, len(groups))).scaled(np.full(len(groups), degree))
    return Rows.of_sums(groups.holding(literals[groups.items])) - wanted


def loop_ties(
    relaxation: Relaxation, atom: int, graph: Graph, literals: Ints, visited: Ints
) -> NamedRows:
    """For a required loop. A derivation names the subtours that it needs."""
    relaxation.loops[int(atom)] = graph, literals, visited
    degrees = _degrees(graph, literals, visited)
    return NamedRows("part", ints(atom), 1 + np.arange(len(degrees)), degrees, True)


def some_edge(atom: int, literals: Ints) -> NamedRows:
    return NamedRows(
        "part", ints(atom), 0, (-Rows.of_sums(Ragged.of_matrix(literals[None]))).shifted(1), False
    )


def loop_conditions(
    form: FormBuilder, graph: Graph, literals: Ints, hub: bool = False
) -> list[int]:
    """Literals that are all true just when the chosen edges form one cycle, or there are none.

    With `hub` the last node is on any such cycle, which then holds together without it.
    """
    graph, literals = graphs.usable(graph, literals)
    if not len(literals):
        return []
    visited = _visited(form, graph, literals)
    fitting = form.comparison(Op.EQ, _degrees(graph, literals, visited))
    if hub:
        inner = np.maximum(graph.tails, graph.heads) < graph.nodes - 1
        graph, literals = graphs.usable(
            replace(graph, nodes=graph.nodes - 1), np.where(inner, literals, FALSE)
        )
        visited = visited[:-1]
    stranded = form.both(visited, graphs.reached(form, graph, visited, literals) ^ 1)
    return [*fitting, *stranded ^ 1]


def _graph(block: Block) -> Graph:
    return graph_of(block.data, block.op == DIRECTED)


def _holds(block: Block, values: Ints) -> Ints:
    graph, chosen = _graph(block), values.astype(bool)
    (groups, degree), visited = graph.degree_groups(), graphs.degrees(graph, chosen) > 0
    wanted = degree * np.tile(visited, (1 + graph.directed, 1))
    fitting = (totals(chosen[groups.items], groups.starts) == wanted).all(axis=0)
    return np.asarray(fitting & (graphs.pieces(graph, visited, chosen) == 1))


def _require(form: FormBuilder, block: Block) -> None:
    for literals in literals_of(block):
        require_loop(form, _graph(block), literals)
    form.clauses(Ragged.of_matrix(literals_of(block)))


def _define(form: FormBuilder, block: Block) -> Ints:
    conditions = [loop_conditions(form, _graph(block), each) for each in literals_of(block)]
    some = form.any_of(Ragged.of_matrix(literals_of(block)))
    return form.all_of(Ragged.of_lists(conditions).prefixed(some))


def _ties(relaxation: Relaxation, block: Block) -> Iterator[NamedRows]:
    graph, required = _graph(block), relaxation.only(block, relaxation.required(block))
    for at, atom in enumerate(required.atoms):
        literals = literals_of(required)[at]
        yield some_edge(atom, literals)
        yield loop_ties(relaxation, atom, graph, literals, relaxation.booleans(graph.nodes))


def _random_case(directed: bool, draw: Draw) -> Case:
    graph = draw.graph(directed)

    def holds(on: list[bool]) -> bool:
        chosen = list(compress(graph.edges(), on))
        walk: Any = chosen and graphs.walked(chosen, chosen[0][0], directed)
        return bool(walk) and walk[0] == walk[-1] and len(set(walk)) == len(walk) - 1 == len(chosen)

    return partial(cycle, graph), holds, draw.simple.booleans(len(graph.edges))


for _name in (UNDIRECTED, DIRECTED):
    Operation(
        name=_name,
        is_valid=graphs.is_graph,
        evaluate=by_column(_holds),
        require=_require,
        define=_define,
        ties=_ties,
        show=partial(graphs.show, "cycle"),
        random_case=partial(_random_case, _name == DIRECTED),
    ).register()
