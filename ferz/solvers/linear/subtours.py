"""Sets of nodes that a fractional cover by cycles leaves less often than a tour must."""

from collections.abc import Iterator

import numpy as np

from ferz.core.derivation import Subtour
from ferz.core.linear_relaxation import Facts
from ferz.core.ragged import Floats
from ferz.core.rows import renumbered

# A tour crosses each cut twice. A cut is worth a row if it falls short by this much.
SHORTFALL = 0.02


def subtours(facts: Facts, point: Floats) -> Iterator[Subtour]:
    for atom, (graph, literals) in facts.cycles.items():
        refs = renumbered(literals, facts.images)
        values = np.abs((refs & 1) - point[refs >> 1])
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
