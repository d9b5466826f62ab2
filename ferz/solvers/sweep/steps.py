"""The tables that take a state through each step."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ferz.core.deadline import Deadline
from ferz.core.ragged import Ints, ints
from ferz.solvers.sweep.automata import Allowance, SumAutomaton, TuplesAutomaton
from ferz.solvers.sweep.layout import MAX_BITS, Move, Space, Spans, Tours
from ferz.solvers.sweep.rules import Flag, Node, Rule, Sum, System, Tuples, members


class Step(NamedTuple):
    """What the kernels need to know of a step. Every array holds int64."""

    # (moves, words). A move needs `state & cares == wants`, and sets the bits of `marks`.
    cares: Ints
    wants: Ints
    marks: Ints
    # (words,). The bits that outlast the step.
    kept: Ints
    # The place of each name, and the mask of a node's field.
    places: Ints
    node_mask: int
    # The places of the nodes that the step touches. Bit `m % 64` of `sieves[m // 64, node, code]`
    # says whether move `m` suits that node's degree, where FIRST_NAME stands for any name.
    nodes: Ints
    sieves: Ints
    # (edges, 3): two names and a tour. A move adds those from its `edge_starts` to the next one's.
    edges: Ints
    edge_starts: Ints
    # (tours, 3, words). A cycle may close where the state masked by the first equals the second,
    # and that sets the bits of the third.
    closings: Ints
    # (automata, 3): the old place, the old mask and the new place.
    fields: Ints
    # A move leads an automaton from `state` to `transitions[symbols[move, automaton] + state]`.
    symbols: Ints
    transitions: Ints


class Tally(NamedTuple):
    """Where the last states hold their cost, as a position in `costs`."""

    place: int
    costs: list[int]


@dataclass(frozen=True, slots=True, eq=False)
class Program:
    words: int
    steps: list[Step]
    # For each step: its variables, and their values in each move, counted from their lower bounds.
    assignments: list[tuple[list[int], Ints]]
    tally: Tally


def compile_steps(system: System, order: list[list[int]], deadline: Deadline) -> Program:
    step_of = {variable: at for at, variables in enumerate(order) for variable in variables}
    touched: list[list[Rule]] = [[] for _ in order]
    spans = {}
    for rule in system.rules:
        steps = {step_of[variable] for variable in rule.variables}
        spans[rule] = min(steps), max(steps)
        for at in steps:
            touched[at].append(rule)
    compiler, drafts = _Compiler(system, spans, len(order), deadline), []
    for at, variables in enumerate(order):
        deadline.check()
        drafts.append(compiler.draft(at, variables, touched[at]))
    words, finished = compiler.space.words, []
    for draft in drafts:
        deadline.check()
        finished.append(draft.finished(words, compiler.tours))
    assignments = [(each, draft.values) for each, draft in zip(order, drafts, strict=True)]
    return Program(words, finished, assignments, compiler.tally)


class _Draft:
    """A step whose masks are Python integers, while the width of a state is not yet known."""

    def __init__(self, values: Ints) -> None:
        self.values, self.dropped = values, 0
        self.cares: list[int] = []
        self.wants: list[int] = []
        self.marks: list[int] = []
        self.nodes: list[int] = []
        self.sieves: list[int] = []
        self.edges: list[tuple[int, int, int]] = []
        self.edge_starts = [0]
        self.closings: list[int] = []
        self.fields: list[tuple[int, int, int]] = []
        self.symbols: list[Ints] = []
        self.transitions = [ints([])]

    def finished(self, words: int, tours: Tours) -> Step:
        moves, chunks = len(self.values), len(self.values) // 64 + 1
        sieves = _as_words(self.sieves, chunks).T.reshape(chunks, len(self.nodes), 3)
        return Step(
            cares=_as_words(self.cares, words),
            wants=_as_words(self.wants, words),
            marks=_as_words(self.marks, words),
            kept=~_as_words([self.dropped], words)[0],
            places=ints(tours.places),
            node_mask=tours.mask,
            nodes=ints(self.nodes),
            sieves=sieves.copy(),
            edges=ints(self.edges).reshape(-1, 3),
            edge_starts=ints(self.edge_starts),
            closings=_as_words(self.closings, words).reshape(-1, 3, words),
            fields=ints(self.fields).reshape(-1, 3),
            symbols=ints(self.symbols).reshape(len(self.fields), moves).T.copy(),
            transitions=np.concatenate(self.transitions, axis=None),
        )


def _as_words(numbers: list[int], words: int) -> Ints:
    packed = b"".join([each.to_bytes(8 * words, "little") for each in numbers])
    return np.frombuffer(packed, "<i8").astype(np.int64).reshape(-1, words)


class _Compiler:
    def __init__(self, system: System, spans: Spans, steps: int, deadline: Deadline) -> None:
        self.domains, self.spans, self.deadline = system.domains, spans, deadline
        self.space, self.allowance = Space(), Allowance(deadline)
        self.tours = Tours(spans, steps, self.space, self.domains)
        self.tally = Tally(0, [0])
        self.bits: dict[Flag, int] = {}
        self.tests_of: dict[int, list[tuple[Flag, int]]] = defaultdict(list)
        for flag in (rule for rule in spans if isinstance(rule, Flag)):
            for variable, values in flag.tests:
                self.tests_of[variable].append((flag, values))
        # Each open automaton, with its place and mask.
        self.automata: dict[Rule, tuple[SumAutomaton | TuplesAutomaton, int, int]] = {}

    def draft(self, now: int, variables: list[int], rules: list[Rule]) -> _Draft:
        flags = [rule for rule in rules if isinstance(rule, Flag)]
        nodes = [rule for rule in rules if isinstance(rule, Node)]
        exclusive = ending = due = 0
        for at, flag in enumerate(flags):
            first, last = self.spans[flag]
            if first == now:
                # A flag that lives for one step only sifts the moves, so its bit is past the state.
                self.bits[flag] = 1 << (self.space.take(1) if last > now else MAX_BITS + at)
            exclusive |= self.bits[flag] * flag.exclusive
            ending |= self.bits[flag] * (last == now)
            due |= self.bits[flag] * (last == now and flag.needed)
        moves = self._moves(variables, nodes, exclusive)
        moves = [move for move in moves if not (due & ~move.hits) >> MAX_BITS]

        draft = _Draft(ints([move.values for move in moves]).reshape(len(moves), len(variables)))
        real = (1 << MAX_BITS) - 1
        for move in moves:
            draft.cares.append((move.hits & exclusive | due & ~move.hits) & real)
            draft.wants.append(due & ~move.hits)
            draft.marks.append(move.hits & ~ending)
        draft.dropped = ending & real
        self._add_nodes(draft, now, set(variables), nodes, moves)
        self.space.taken &= ~ending
        self._add_automata(draft, variables, [r for r in rules if isinstance(r, Sum | Tuples)])
        return draft

    def _moves(self, variables: list[int], nodes: list[Node], exclusive: int) -> list[Move]:
        """The assignments that neither hit an exclusive flag twice nor give a node three edges."""
        domains, barred = {each: self.domains[each] for each in variables}, set()
        hits: dict[tuple[int, int], int] = defaultdict(int)
        edges: dict[tuple[int, int], tuple[tuple[int, int], ...]] = defaultdict(tuple)
        for variable, domain in domains.items():
            for flag, values in self.tests_of[variable]:
                self.deadline.check()
                for value in members(values & domain):
                    if hits[variable, value] & self.bits[flag] & exclusive:
                        barred.add((variable, value))
                    hits[variable, value] |= self.bits[flag]
        for node in nodes:
            for (variable, values), other in node.edges:
                if variable in domains and node.number < other:
                    for value in members(values & domains[variable]):
                        edges[variable, value] += ((node.number, other),)
        moves = [Move((), 0, ())]
        for variable, domain in domains.items():
            choices = [(variable, value) for value in members(domain)]
            moves = [
                Move((*move.values, each[1]), move.hits | hits[each], move.edges + edges[each])
                for move in moves
                for each in choices
                if each not in barred
                and not move.hits & hits[each] & exclusive
                and not (edges[each] and _overloads(move.edges + edges[each]))
            ]
        return moves

    def _add_nodes(
        self, draft: _Draft, now: int, variables: set[int], nodes: list[Node], moves: list[Move]
    ) -> None:
        tours, met = self.tours, [*dict.fromkeys(node.tour for node in nodes)]
        tours.assigned |= variables
        for node in nodes:
            if self.spans[node][0] == now:
                tours.open(node)
            draft.nodes.append(tours.places[tours.names[node.number]])
            draft.sieves += tours.sieve(node, moves)
        for at, move in enumerate(moves):
            for one, other in move.edges:
                draft.cares[at] |= tours.closed[tours.nodes[one].tour]
                tour = met.index(tours.nodes[one].tour)
                draft.edges.append((tours.names[one], tours.names[other], tour))
            draft.edge_starts.append(len(draft.edges))
        for tour in met:
            draft.closings += tours.closing(tour)
        for node in nodes:
            if self.spans[node][1] == now:
                draft.dropped |= tours.close(node)

    def _add_automata(self, draft: _Draft, variables: list[int], rules: list[Sum | Tuples]) -> None:
        """A field is read from the old state and written to the new, so it may move and resize."""
        columns, offset = dict(zip(variables, draft.values.T, strict=True)), 0
        for rule in rules:
            automaton, place, mask = self.automata.get(rule) or (self._automaton(rule), 0, 0)
            symbols, table = automaton.read(columns, len(draft.values))
            draft.dropped |= mask << place
            self.space.taken &= ~(mask << place)
            width = max(0, len(automaton.states) - 1).bit_length()
            new_place = self.space.take(width)
            self.automata[rule] = automaton, new_place, (1 << width) - 1
            draft.fields.append((place, mask, new_place))
            draft.symbols.append(offset + symbols * table.shape[1])
            draft.transitions.append(table)
            offset += table.size
            if isinstance(rule, Sum) and rule.relation is None:
                self.tally = Tally(new_place, ints(automaton.states).tolist())

    def _automaton(self, rule: Sum | Tuples) -> SumAutomaton | TuplesAutomaton:
        if isinstance(rule, Sum):
            return SumAutomaton(rule, self.domains, self.allowance)
        return TuplesAutomaton(rule, self.allowance)


def _overloads(edges: tuple[tuple[int, int], ...]) -> bool:
    ends = [node for edge in edges for node in edge]
    return len(edges) > 2 and any(ends.count(node) > 2 for node in ends)
