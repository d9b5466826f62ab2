"""The constraints of `survey_globals` in each library.

Where CPMpy has none, cycles go straight to CP-SAT's `AddCircuit`, and the rest are as its examples
write such things.
"""

from itertools import combinations

import cpmpy
import numpy as np

import ferz


class InFerz:
    ANY = ferz.ANY
    global_cardinality, n_values = map(staticmethod, (ferz.global_cardinality, ferz.n_values))
    all_equal, parity, increasing = map(
        staticmethod, (ferz.all_equal, ferz.parity, ferz.increasing)
    )
    lex_less, lex_chain = map(staticmethod, (ferz.lex_less, ferz.lex_chain))
    value_precede, subcircuit = map(staticmethod, (ferz.value_precede, ferz.subcircuit))
    cycle, path, spanning_tree = map(staticmethod, (ferz.cycle, ferz.path, ferz.spanning_tree))
    optional_no_overlap, optional_cumulative = map(staticmethod, (ferz.no_overlap, ferz.cumulative))
    no_overlap_2d, bin_packing = map(staticmethod, (ferz.no_overlap_2d, ferz.bin_packing))
    wildcard_table, nondeterministic = map(staticmethod, (ferz.table, ferz.regular))

    def power(self, base, exponent, most):
        return base**exponent


class InCpmpy:
    ANY = "*"
    n_values, all_equal, parity = map(staticmethod, (cpmpy.NValue, cpmpy.AllEqual, cpmpy.Xor))
    increasing, lex_less = map(staticmethod, (cpmpy.Increasing, cpmpy.LexLess))
    lex_chain, value_precede = map(staticmethod, (cpmpy.LexChainLessEq, cpmpy.Precedence))
    wildcard_table = staticmethod(cpmpy.ShortTable)

    def global_cardinality(self, x, counts):
        wanted = [cpmpy.intvar(*e) if isinstance(e, tuple) else e for e in counts.values()]
        return cpmpy.GlobalCardinalityCount(x, list(counts), wanted)

    def subcircuit(self, follows):
        arcs = [(a, b, cpmpy.boolvar()) for a in range(len(follows)) for b in range(len(follows))]
        return [_circuit(arcs), *(arc == (follows[a] == b) for a, b, arc in arcs)]

    def cycle(self, graph, chosen):
        arcs, links = _both_ways(graph, chosen)
        skips = [(node, node, cpmpy.boolvar()) for node in range(len(graph))]
        return [*links, cpmpy.any(chosen), _circuit(arcs + skips)]

    def path(self, graph, chosen, start, end):
        (arcs, links), ends = _both_ways(graph, chosen), [*map(list(graph).index, (end, start))]
        skips = [(node, node, cpmpy.boolvar()) for node in range(len(graph)) if node not in ends]
        return [*links, back := cpmpy.boolvar(), _circuit([*arcs, *skips, (*ends, back)])]

    def spanning_tree(self, graph, chosen):
        (arcs, links), depth = (
            _both_ways(graph, chosen),
            cpmpy.intvar(0, len(graph) - 1, len(graph)),
        )
        for node in range(len(graph)):
            links.append(cpmpy.sum([arc for _, child, arc in arcs if child == node]) == (node > 0))
        return [
            *links,
            depth[0] == 0,
            *(arc.implies(depth[b] == depth[a] + 1) for a, b, arc in arcs),
        ]

    def optional_no_overlap(self, starts, durations, present):
        return cpmpy.NoOverlapOptional(starts, durations, is_present=present)

    def optional_cumulative(self, starts, durations, demands, capacity, present):
        return cpmpy.CumulativeOptional(starts, durations, None, demands, capacity, present)

    def no_overlap_2d(self, x, y, widths, heights):
        return [
            cpmpy.any(
                [
                    at[i] + side[i] <= at[j]
                    for at, side in ((x, widths), (y, heights))
                    for i, j in (pair, pair[::-1])
                ]
            )
            for pair in combinations(range(len(x)), 2)
        ]

    def bin_packing(self, bins, sizes, capacities):
        return [((bins == at) * sizes).sum() <= each for at, each in enumerate(capacities)]

    def nondeterministic(self, word, moves, start, accepting):
        state = cpmpy.intvar(0, int(np.max(moves)), len(word) + 1)
        steps = [
            cpmpy.Table([state[at], each, state[at + 1]], moves) for at, each in enumerate(word)
        ]
        return [*steps, state[0] == start, cpmpy.InDomain(state[-1], accepting)]

    def power(self, base, exponent, most):
        return cpmpy.Element([base**each for each in range(most + 1)], exponent)


def _circuit(arcs):
    return cpmpy.DirectConstraint("AddCircuit", arcs)


def _both_ways(graph, chosen):
    """Two arcs for each edge, and that it is chosen just if one of them is."""
    number, ways = {node: at for at, node in enumerate(graph)}, cpmpy.boolvar((len(chosen), 2))
    arcs = [
        (number[edge[side]], number[edge[1 - side]], ways[at, side])
        for at, edge in enumerate(graph.edges)
        for side in (0, 1)
    ]
    return arcs, [ways.sum(axis=1) == chosen]
