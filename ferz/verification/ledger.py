"""The record of one cube's solutions. A solution gets in only by passing every check."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ferz.core.cubes import Cube, within
from ferz.core.deadline import NEVER, Deadline
from ferz.core.errors import VerificationError
from ferz.core.ragged import Ints
from ferz.core.solution_set import SolutionSet
from ferz.core.statement import Statement
from ferz.core.symmetry import Group
from ferz.verification.witness import check_solutions

# Names the first rule of a puzzle that some solution of a batch breaks.
RuleCheck = Callable[[Ints], str | None]


@dataclass(frozen=True, slots=True, eq=False)
class Question:
    """What is asked of a statement."""

    statement: Statement
    # The columns on which solutions must differ. With none, one solution answers the question.
    over: Ints
    rules: RuleCheck | None = None
    # If there is a group, engines need find only the least member of each class.
    group: Group | None = None
    # Whether each class is wanted once, or all its members.
    classes: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Batch:
    """Checked solutions. Where only their number matters, just some of them may be present."""

    solutions: Ints
    # How many there are of each class size, which is 1 unless classes are wanted.
    tally: Counter[int]
    sizes: Ints | None = None


def checked(question: Question, solutions: Ints) -> Ints:
    """The solutions in the statement's own type, once they have passed the model and the rules."""
    check_solutions(question.statement, solutions)
    return _by_the_rules(question, solutions)


def _by_the_rules(question: Question, solutions: Ints) -> Ints:
    solutions = solutions.astype(question.statement.dtype, copy=False)
    check_rules(question.rules, solutions)
    return solutions


def check_rules(rules: Callable[[Ints], object] | None, solutions: Ints) -> None:
    if rules and len(solutions) and (broken := rules(solutions)):
        raise VerificationError(f"a solution of the model breaks the puzzle's rules: {broken}")


class Ledger:
    def __init__(self, question: Question, cube: Cube = (), deadline: Deadline = NEVER) -> None:
        self._question, self._cube, self._deadline = question, cube, deadline
        statement = question.statement
        self._distinct = SolutionSet(statement.lo, statement.hi, question.over)
        # What the engines gave. With an objective, only the best of it, and its cost.
        self._parts = [np.zeros((0, statement.declared), statement.dtype)]
        self.cost: int | None = None

    def __len__(self) -> int:
        return len(self._distinct)

    def solutions(self) -> Ints:
        self._parts = [np.concatenate(self._parts)]
        return self._parts[0]

    def recall(self, solutions: Ints) -> None:
        """Record solutions that were counted before, so that they cannot count again."""
        self._distinct.add(solutions)
        self._parts.append(solutions.astype(self._question.statement.dtype))

    def admit(self, solutions: Ints) -> Batch:
        """Check and record what an engine gave, and return the solutions that it stands for."""
        question = self._question
        if question.statement.objective:
            return self._improving(solutions)
        solutions = checked(question, solutions)
        if self._cube and not within(self._cube, solutions).all():
            raise VerificationError("an engine gave a solution outside its cube")
        # Time may run out here, and a solution on record must have been counted.
        orbits = list(question.group.orbits(solutions, self._deadline)) if question.group else []
        if not self._distinct.add_distinct(solutions):
            raise VerificationError("an engine gave the same solution twice")
        self._parts.append(solutions)
        sizes = np.ones(len(solutions), np.int64)
        if orbits:
            sizes = np.concatenate([distinct.sum(axis=1) for _, distinct in orbits])
            least = np.concatenate([images[:, 0] for images, _ in orbits])
            if not question.classes:
                others = np.concatenate(
                    [images[:, 1:][distinct[:, 1:]] for images, distinct in orbits]
                )
                least = np.concatenate([least, checked(question, others)])
            solutions = least
        if question.classes:
            return Batch(solutions, Counter(sizes.tolist()), sizes)
        return Batch(solutions, +Counter({1: len(solutions)}))

    def _improving(self, solutions: Ints) -> Batch:
        costs = check_solutions(self._question.statement, solutions)
        solutions = _by_the_rules(self._question, solutions)
        best = solutions[:0]
        if len(costs) and (self.cost is None or costs.min() < self.cost):
            self.cost, best = int(costs.min()), solutions[[costs.argmin()]]
            self._parts = [best]
        return Batch(best, +Counter({1: len(best)}))
