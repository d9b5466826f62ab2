"""Sets of nodes that a fractional cover by cycles leaves less often than a tour must."""

import heapq
from collections.abc import Iterator

import numpy as np

from ferz.core.derivation import Subtour
from ferz.core.linear_relaxation import Facts
from ferz.core.operations import Graph
from ferz.core.ragged import Floats, Ints
from ferz.core.rows import renumbered

# A tour crosses each cut twice. A cut is worth a row if it falls short by this much.
SHORTFALL = 0.02


def subtours(facts: Facts, point: Floats) -> Iterator[Subtour]:
    def values_of(literals: Ints) -> Floats:
        refs = renumbered(literals, facts.images)
        return np.asarray(np.abs((refs & 1) - point[refs >> 1]))

    for atom, (graph, own, visits) in facts.loops.items():
        for nodes, outside in _crowded(graph, values_of(own), values_of(visits)):
            yield Subtour(atom, np.array(nodes), outside)
    for atom, (graph, literals) in facts.cycles.items():
        values = values_of(literals)
        chosen = values > 1e-6
        edges = zip(
            *(each[chosen].tolist() for each in (graph.tails, graph.heads, values)), strict=True
        )
        links: dict[int, dict[int, float]] = {node: {} for node in range(graph.nodes)}
        for tail, head, value in edges:
            if tail != head:
                links[tail][head] = links[head][tail] = links[tail].get(head, 0) + value
        found = {_smaller_side(side, graph.nodes) for side in _light_cuts(links)}
        yield from (Subtour(atom, np.array(nodes)) for nodes in sorted(found))


def _crowded(graph: Graph, edges: Floats, visits: Floats) -> Iterator[tuple[list[int], int]]:
    """Sets with too many edges within them, each with its most visited node first, and one outside.

    The two groups with the most between them are joined, again and again, and each is tested.
    """
    ranked, shares = (-visits).argsort(kind="stable").tolist(), visits.tolist()
    members = {node: [node] for node in ranked if shares[node] > 1e-6}
    links: dict[int, dict[int, float]] = {node: {} for node in members}
    # The edges within each group, less its nodes.
    surplus = {node: -shares[node] for node in members}
    for at in (edges > 1e-6).nonzero()[0].tolist():
        one, other = int(graph.tails[at]), int(graph.heads[at])
        if one == other and one in members:
            surplus[one] += edges[at]
        elif one in members and other in members:
            links[one][other] = links[other][one] = links[one].get(other, 0) + edges[at]
    heap = [(0.0, node, node) for node in members]
    heap += [
        (-value, one, other) for one in links for other, value in links[one].items() if one < other
    ]
    heapq.heapify(heap)
    found: set[int] = set()
    while heap:
        value, one, other = heapq.heappop(heap)
        if one not in members or (one != other and links[one].get(other) != -value):
            continue
        if one != other:
            one, other = sorted((one, other), key=lambda each: -shares[each])
            members[one] += members.pop(other)
            surplus[one] += surplus[other] - value
            for third, more in links.pop(other).items():
                del links[third][other]
                if third != one:
                    links[one][third] = links[third][one] = links[one].get(third, 0) + more
                    heapq.heappush(heap, (-links[one][third], one, third))
        inside = set(members[one])
        outside = next((each for each in ranked if each not in inside), None)
        if outside is not None and surplus[one] + shares[one] + shares[outside] > 1 + SHORTFALL:
            # A group that holds one that was found is seldom worth a row too.
            if not inside & found:
                yield list(members[one]), outside
            found |= inside


def _smaller_side(side: list[int], nodes: int) -> tuple[int, ...]:
    rest = set(range(nodes)) - set(side)
    return min(tuple(sorted(side)), tuple(sorted(rest)), key=lambda each: (len(each), each))


def _light_cuts(links: dict[int, dict[int, float]]) -> Iterator[list[int]]:
    """Join the two most strongly linked groups, again and again, and test each group so formed.

    Links of 1 or more go first, which loses no light cut. The rest is Stoer and Wagner's method.
    """
    members = {node: [node] for node in links}

    def join(one: int, other: int) -> None:
        members[one] += members.pop(other)
        for third, value in links.pop(other).items():
            del links[third][other]
            if third != one:
                links[one][third] = links[third][one] = links[one].get(third, 0) + value

    def is_light(node: int) -> bool:
        return len(links) > 1 and sum(links[node].values()) < 2 - SHORTFALL

    light = False
    for node in list(links):
        while node in links:
            if is_light(node):
                light = True
                yield list(members[node])
                break
            strong = [other for other, value in links[node].items() if value > 1 - 1e-6]
            if not strong:
                break
            join(node, strong[0])
    while len(links) > 2 and not light:
        pull, order = dict.fromkeys(links, 0.0), []
        while pull:
            order.append(node := max(pull, key=pull.__getitem__))
            del pull[node]
            for other in links[node].keys() & pull:
                pull[other] += links[node][other]
        if is_light(order[-1]):
            yield list(members[order[-1]])
        join(order[-2], order[-1])
