"""Counts that follow from the counts of other models: of independent parts, or of what is fixed."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ferz.core.deadline import Deadline
from ferz.core.ragged import Ints
from ferz.core.statement import Statement
from ferz.core.symmetry import Symmetry
from ferz.language.model import Model
from ferz.search.confirmation import Confirmation, weaker
from ferz.solvers.protocol import Stats
from ferz.verification.archive import name_for
from ferz.verification.classes import class_sizes
from ferz.verification.evidence import Evidence, Reduction
from ferz.verification.ledger import Question
from ferz.verification.parts import product_of_parts


@dataclass(frozen=True, slots=True, eq=False)
class Answer:
    count: int
    confirmation: Confirmation
    witness: Ints | None
    backend: str
    stats: Stats
    caveat: str | None


# Counts a model on some columns, and saves the evidence if given a file.
Ask = Callable[[Model, Ints, Path | None], Answer]


class Reducer:
    """Use it for one reduction."""

    def __init__(self, question: Question, ask: Ask, saving: bool, deadline: Deadline) -> None:
        self._question, self._ask, self._saving, self._deadline = question, ask, saving, deadline
        self._known: dict[str, Answer] = {}
        self._files: dict[str, bytes] = {}
        self._labels: Ints | None = None
        # In the order of asking.
        self.answers: list[Answer] = []

    def product(self, labels: Ints) -> int:
        self._labels = labels
        return product_of_parts(self._question.statement, self._question.over, labels, self._count)

    def classes(self) -> Counter[int]:
        question = self._question
        return class_sizes(
            question.statement, question.group, question.over, self._count, self._deadline
        )

    @property
    def confirmation(self) -> Confirmation:
        own = Confirmation(Evidence.CERTIFICATE, "parts")
        weakest = reduce(weaker, [*(each.confirmation for each in self.answers), own])
        return replace(weakest, grounds=Reduction(self._labels, self._files))

    @property
    def witness(self) -> Ints | None:
        """A solution of the whole, as a row, if each part has given one."""
        statement, labels = self._question.statement, self._labels
        if labels is None or any(each.witness is None for each in self.answers):
            return None
        solution = statement.lo[1 : statement.declared + 1].copy()
        parts = np.unique(labels[labels >= 0])
        for part, answer in zip(parts, self.answers, strict=False):
            solution[labels == part] = answer.witness
        return solution[None]

    def _count(self, statement: Statement, over: Ints) -> int:
        self._deadline.check()
        if (name := name_for(statement, over)) not in self._known:
            model = Model.of(statement, over, self._symmetries_of(statement))
            with TemporaryDirectory() as folder:
                path = Path(folder, "count.zip") if self._saving else None
                self._known[name] = self._ask(model, over, path)
                self._files |= {name: path.read_bytes()} if path else {}
        self.answers.append(self._known[name])
        return self._known[name].count

    def _symmetries_of(self, statement: Statement) -> Iterable[Symmetry]:
        """They may hold only for the counted variables, so they are to be matched again."""
        group = self._question.group if statement is self._question.statement else None
        return [replace(each, proposed=True) for each in (group.generators if group else ())]
