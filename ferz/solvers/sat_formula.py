"""A CNF loaded into a solver, whose assignments are real: every circuit in them is one cycle."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import starmap
from struct import Struct

import numpy as np

from ferz.core.claim import Cut
from ferz.core.cycles import cycles_of
from ferz.core.operations import Graph
from ferz.core.ragged import Ints, Mask, ints
from ferz.encodings.cnf import Cnf
from ferz.encodings.sink import NO, YES
from ferz.solvers.merging import merged
from ferz.solvers.outside_solver import OutsideSession
from ferz.solvers.protocol import Task
from ferz.solvers.sat_instance import Reply
from ferz.solvers.sat_session import SatSession


class LoadedFormula:
    def __init__(self, cnf: Cnf, session: SatSession | OutsideSession, task: Task) -> None:
        """A seed renames the variables and reorders the clauses. A solver's own changes little."""
        self.cnf, self._session, self._task = cnf, session, task
        self._names: Ints | None = None
        # Merging finds one tour fast, but is no way to list them or to find the best.
        self._merging = not (len(task.over) or cnf.cost or task.under_test)
        matrices: Iterable[Ints] = cnf.clauses.pieces()
        if task.seed:
            random, parts = np.random.default_rng(task.seed), list(matrices)
            names = random.permutation(cnf.variables) + 1
            # Indexed by literal: a negative one counts from the end.
            self._names = names = np.concatenate([[0], names, -names[::-1]])
            matrices = (
                names[random.permutation(parts[at])] for at in random.permutation(len(parts))
            )
        session.load(matrices, cnf.clauses.literals)
        self.add(cnf.mapping.cube_clauses(task.cube))
        self._add_cuts(task.cuts)

    def extend(self, more: Cnf) -> None:
        """Add a formula that was encoded after this one. There must be no seed."""
        assert self._names is None and isinstance(self._session, SatSession)
        self._session.grow(more.variables)
        self.add(more.clauses)
        self.cnf = replace(
            more, circuits=self.cnf.circuits + more.circuits, used=self.cnf.used | more.used
        )

    @property
    def conflicts(self) -> int:
        return int(self._session.stats().get("conflicts", 0))

    def original_names(self) -> Ints | None:
        if self._names is None:
            return None
        count, originals = self.cnf.variables, np.empty_like(self._names)
        originals[self._names] = np.r_[0 : count + 1, -count:0]
        return originals

    def _renamed(self, literals: list[int]) -> list[int]:
        return literals if self._names is None or not literals else self._names[literals].tolist()

    def add(self, clauses: Iterable[list[int]]) -> None:
        for clause in clauses:
            self._session.add(self._renamed(clause))

    def _add_cuts(self, cuts: Iterable[Cut]) -> None:
        known = self._task.cache.setdefault("cuts", {})
        for cut in cuts:
            self._task.deadline.check()
            if cut not in known:
                known[cut] = self.cnf.cut_clause(cut)
            self.add([] if known[cut] is None else [known[cut]])

    def assignments(self, *assumed: int) -> Iterator[Reply]:
        """Assignments until there are no more, so the caller must rule each one out.

        In between it yields True after cutting off subtours, and None while the solver is busy.
        """
        assumptions = list(assumed)
        while (reply := self._session.advance(self._renamed(assumptions))) is not False:
            yield self._checked(reply, assumptions)

    def hinted(self) -> list[Reply]:
        """An assignment with the task's hint, if that is quickly found."""
        if not self._task.hint:
            return []
        pairs = zip(*(each.tolist() for each in self._task.hint), strict=True)
        reply = self.probe([each for pair in pairs for each in self.cnf.mapping.literals(*pair)])
        return [reply] if isinstance(reply, list) else []

    def probe(self, assumptions: list[int], rounds: int = 100) -> Reply:
        """Solve under assumptions, but give up if that is hard."""
        for _ in range(0 if self._task.under_test else rounds):
            reply = self._checked(self._session.probe(self._renamed(assumptions)), assumptions)
            if reply is not True:
                return reply
        return None

    def _checked(self, reply: Reply, assumptions: list[int]) -> Reply:
        """The reply in the CNF's own names, or True if it had subtours, which are now cut off."""
        if not isinstance(reply, list):
            return reply
        if self._names is not None:
            each = np.arange(1, len(reply) + 1)
            reply = np.where(truths([reply])[self._names[each], 0], each, -each).tolist()
        if not self.cnf.lazy:
            return reply
        truth = truths([reply])[:, 0]
        covers = [(graph, _chosen(literals, truth)) for graph, literals in self.cnf.circuits]
        cycles = [_cycles(*cover) for cover in covers]
        if all(len(each) < 2 for each in cycles):
            return reply
        if self._merging:
            joined = [self._joined(at, chosen, cycles[at]) for at, (_, chosen) in enumerate(covers)]
            left = [
                _cycles(graph, chosen) for (graph, _), chosen in zip(covers, joined, strict=True)
            ]
            if any(len(each) > 1 for each in left):
                cycles = left
            elif isinstance(tour := self._completed(joined, assumptions), list):
                return tour
        # Two cycles have the same edges between them, so one cut does for both.
        cuts = [
            Cut(at, tuple(cycle))
            for at, each in enumerate(cycles)
            if len(each) > 1
            for cycle in each[len(each) == 2 :]
        ]
        self._add_cuts(cuts)
        self._task.cuts.extend(cuts)
        return True

    @cached_property
    def _units(self) -> Ints:
        units = [matrix.ravel() for matrix in self.cnf.clauses.matrices if matrix.shape[1] == 1]
        return ints(np.abs(np.concatenate([[YES], *units])))

    def _joined(self, circuit: int, chosen: Mask, cycles: list[list[int]]) -> Mask:
        if len(cycles) < 2:
            return chosen
        graph, literals = self.cnf.circuits[circuit]
        cycle_of = np.empty(graph.nodes, np.int64)
        cycle_of[np.concatenate(cycles)] = np.arange(len(cycles)).repeat(
            [len(each) for each in cycles]
        )
        fixed = np.isin(np.abs(literals), self._units)
        return merged(graph, chosen, cycle_of, fixed, self._task.deadline)

    def _completed(self, tours: list[Mask], assumptions: list[int]) -> Reply:
        """Merged tours are only candidates: the rest of the formula may reject them."""
        edges = np.concatenate([self.cnf.circuits[at][1][tour] for at, tour in enumerate(tours)])
        return self.probe(assumptions + edges[edges != YES].tolist(), rounds=1)


def truths(assignments: list[list[int]]) -> Mask:
    """The value of each CNF variable, by its number, with one column an assignment."""
    count, variables = len(assignments), len(assignments[0])
    truth = np.zeros((variables + 1, count), bool)
    literals = np.frombuffer(b"".join(starmap(Struct(f"{variables}i").pack, assignments)), np.intc)
    truth[1:] = literals.reshape(count, variables).T > 0
    return truth


def _chosen(literals: Ints, truth: Mask) -> Mask:
    chosen = truth.take(np.abs(literals), mode="clip") == (literals > 0)
    return np.asarray((chosen | (literals == YES)) & (literals != NO))


def _cycles(graph: Graph, chosen: Mask) -> list[list[int]]:
    """None at all if an unsound encoding broke the degrees: the solution checker will name that."""
    tails, heads = graph.tails[chosen].tolist(), graph.heads[chosen].tolist()
    if (np.bincount(tails + heads, minlength=graph.nodes) != 2).any():
        return []
    return cycles_of(graph.nodes, tails, heads)
