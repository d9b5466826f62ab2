"""Checks a proof that a cube has no solution besides some given ones, or none that is better.

The formula that the proof must refute is built here, from the normal form, with the reference
encodings. An engine supplies only reasons, and the clause for each is derived here too.
"""

import math
from functools import partial
from time import monotonic

import numpy as np

from ferz.core.claim import Claim, Cut, Proof, Refutation
from ferz.core.cubes import Cube
from ferz.core.deadline import Deadline
from ferz.core.errors import VerificationError
from ferz.core.limits import PIECE
from ferz.core.normal_form import NormalForm
from ferz.core.ragged import Ints, Ragged
from ferz.encodings.cnf import Cnf, encode
from ferz.encodings.variable_map import Blocker
from ferz.formats.drat import read_drat
from ferz.processes.loading import as_loading, once
from ferz.processes.threads import watched
from ferz.verification.clausal import SMALL, check_refutation

# Python checks a process's proofs until that would have taken as many seconds as loading numba.
PLAIN_SECONDS = 0.25
# About what it takes for each literal of a formula, and then for each byte of the proof.
READING, PROPAGATING = 2e-6, 4e-9

# Infinite once the checker is compiled.
_plain_seconds = 0.0


def compile_checker(deadline: Deadline, binary: bool = True) -> None:
    once(deadline, _rehearse, binary)


def _rehearse(binary: bool) -> None:
    global _plain_seconds
    check_refutation(0, np.zeros(1, np.int32), read_drat(memoryview(b""), binary))
    _plain_seconds = math.inf


class Reference:
    """The reference CNF of a form, to which each cube adds its own clauses."""

    def __init__(
        self, form: NormalForm, over: Ints, deadline: Deadline, under_test: Cnf | None = None
    ) -> None:
        """A study gives the CNF that it is testing, and relies on comparing its answers."""
        self._cnf = cnf = under_test or encode(form.without_choices(), {}, deadline)
        self._blocker = Blocker.of(form, cnf.mapping, over)
        self.variables = cnf.variables
        self._clauses = []
        for matrix in cnf.clauses.pieces():
            deadline.check()
            self._clauses.append(_ended(Ragged.of_matrix(matrix)))

    def formula(
        self,
        cube: Cube,
        cuts: tuple[Cut, ...],
        solutions: Ints,
        cost: int | None,
        deadline: Deadline,
    ) -> Ints:
        """With a cost the solutions are not blocked, but all that cost as much are ruled out."""
        cnf, parts = self._cnf, self._clauses.copy()
        clauses = [each for cut in cuts if (each := self._cut_clause(cut, deadline)) is not None]
        clauses += cnf.mapping.cube_clauses(cube)
        if cnf.cost and cost is not None:
            clauses, solutions = clauses + cnf.cost.at_most(cost - 1), solutions[:0]
        parts.append(_ended(Ragged.of_lists(clauses)))
        step = 1 + PIECE // (1 + len(self._blocker.literals))
        for first in range(0, len(solutions), step):
            deadline.check()
            parts.append(_ended(self._blocker.clauses(solutions[first : first + step])))
        return np.concatenate(parts)

    def _cut_clause(self, cut: Cut, deadline: Deadline) -> list[int] | None:
        """A cycle through all nodes leaves every set of them but the empty and the full one."""
        deadline.check()
        if not 0 <= cut.circuit < len(self._cnf.circuits):
            raise VerificationError(f"a cut names circuit {cut.circuit}, which does not exist")
        nodes = self._cnf.circuits[cut.circuit][0].nodes
        if not 0 < len(set(cut.nodes)) < nodes or min(cut.nodes) < 0 or max(cut.nodes) >= nodes:
            raise VerificationError("a cut is not a proper set of the circuit's nodes")
        return self._cnf.cut_clause(cut)

    def check(
        self,
        cube: Cube,
        solutions: Ints,
        cost: int | None,
        claim: Claim,
        deadline: Deadline,
        threads: int,
        budget: float | None = None,
    ) -> Refutation:
        """The budget leaves out compiling the checker, and checking in Python in place of that."""
        global _plain_seconds
        given = cube, solutions, cost, claim, threads
        literals = sum(map(len, self._clauses)) + len(solutions) * len(self._blocker.literals)
        size = len(claim.drat or b"")
        foreseen = READING * (literals + size) + PROPAGATING * literals * size
        if foreseen + _plain_seconds >= PLAIN_SECONDS:
            compile_checker(deadline, claim.binary)
            return self._checked(*given, deadline.within(budget), compiled=True)
        begun = monotonic()
        with as_loading():
            refutation = self._checked(*given, deadline, compiled=False)
        _plain_seconds += monotonic() - begun
        return refutation

    def _checked(
        self,
        cube: Cube,
        solutions: Ints,
        cost: int | None,
        claim: Claim,
        threads: int,
        deadline: Deadline,
        compiled: bool,
    ) -> Refutation:
        if claim.drat is None:
            raise VerificationError("the claim has no proof")
        formula = self.formula(cube, claim.cuts, solutions, cost, deadline)
        read = partial(read_drat, claim.drat, claim.binary, compiled)
        proof = watched([read], deadline)[0] if len(claim.drat) > 100 * SMALL else read()
        if claim.names is not None:
            proof = _renamed(proof, claim.names)
        if not check_refutation(self.variables, formula, proof, deadline, threads, compiled):
            proof = _without_deletions(proof)
        return Refutation(cube, solutions, claim.cuts, self.variables, formula, proof)


def _renamed(proof: Proof, names: Ints) -> Proof:
    """Variables that the proof brings in keep their numbers."""
    literals = proof.literals.copy()
    old = np.abs(literals) <= len(names) // 2
    literals[old] = names[literals[old]]
    return Proof(literals, proof.deletions)


def _without_deletions(proof: Proof) -> Proof:
    sizes = np.diff((proof.literals == 0).nonzero()[0], prepend=-1)
    kept = ~proof.deletions
    return Proof(proof.literals[kept.repeat(sizes)], proof.deletions[kept])


def _ended(clauses: Ragged) -> Ints:
    return np.insert(clauses.items.astype(np.int32), clauses.starts[1:], 0)
