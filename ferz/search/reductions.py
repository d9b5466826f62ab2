"""Counts that follow from structure: from a rank, or from the counts of other models."""

from collections import Counter
from dataclasses import replace
from functools import reduce
from pathlib import Path
from tempfile import TemporaryDirectory

from ferz.core.errors import TooLargeError, expect
from ferz.core.limits import check_size
from ferz.core.parity import equations_of
from ferz.core.ragged import Ints
from ferz.core.statement import Statement
from ferz.language.model import Model
from ferz.search.confirmation import Confirmation, weaker
from ferz.search.context import Answer, Context
from ferz.search.policy import tuning
from ferz.search.situation import Counting, Goal
from ferz.search.structure import parts_of
from ferz.solvers.engines import PARITY
from ferz.solvers.parity import Echelon
from ferz.verification.archive import name_for
from ferz.verification.classes import class_sizes
from ferz.verification.evidence import Evidence, Reduction
from ferz.verification.parts import product_of_parts
from ferz.verification.rank import check_rank


def eliminate(context: Context) -> None:
    statement, over, deadline = context.question.statement, context.question.over, context.deadline
    context.history.counters[PARITY] = Counting(is_out=True)
    if system := equations_of(statement, over, deadline):
        context.cache["echelon"] = echelon = Echelon(statement, system, deadline)
        if context.request.confirm:
            agrees = check_rank(statement, over, echelon.rank, deadline) == echelon.count
            expect(agrees, "the count of a parity system does not fit its rank")
            context.ground_the_count(Confirmation(Evidence.CERTIFICATE, "rank", echelon.rank))
        context.report.witness = echelon.solution(0)[None] if echelon.count else None
        context.history.count, context.history.counted = echelon.count, [PARITY]


class Reducer:
    """Counts independent parts, or what subgroups fix, each by a run of its own."""

    def __init__(self, context: Context) -> None:
        self._context = context
        # By the name of the model.
        self._known: dict[str, Answer] = {}
        self._files: dict[str, bytes] = {}
        # Once they are known, how many classes there are of each size.
        self.classes: Counter[int] | None = None

    @property
    def backend(self) -> str:
        """Unless one was named, that of the longest run."""
        if named := self._context.request.backend:
            return named.name
        return self._longest.backend if self._longest else "parts"

    @property
    def caveat(self) -> str | None:
        answers = *self._known.values(), *self._context.premises
        return next(filter(None, (each.caveat for each in answers)), None)

    @property
    def _longest(self) -> Answer | None:
        return max(self._known.values(), key=lambda each: each.stats["seconds"], default=None)

    def divide(self) -> None:
        context, statement = self._context, self._context.question.statement
        context.history.reduced, labels = True, parts_of(statement)
        count = product_of_parts(statement, context.question.over, labels, self._count)
        self._conclude(count, labels)

    def classify(self) -> None:
        """If the group has too many subgroups, that is left to a listing."""
        context, question = self._context, self._context.question
        context.history.reduced = True
        try:
            self.classes = class_sizes(
                question.statement, question.group, question.over, self._count, context.deadline
            )
        except TooLargeError:
            if not context.request.can_list_classes:
                raise
        else:
            self._conclude(sum(size * number for size, number in self.classes.items()), None)

    def _conclude(self, count: int, labels: Ints | None) -> None:
        context, own = self._context, Confirmation(Evidence.CERTIFICATE, "parts")
        weakest = reduce(
            weaker, [*filter(None, (each.confirmation for each in self._known.values())), own]
        )
        context.ground_the_count(replace(weakest, grounds=Reduction(labels, self._files)))
        context.history.count = count
        if longest := self._longest:
            context.report.stats |= longest.stats | context.report.stats

    def _count(self, statement: Statement, over: Ints) -> int:
        context, question = self._context, self._context.question
        context.deadline.check()
        if question.classes and context.request.can_list_classes and self._known:
            total = next(iter(self._known.values())).count
            most = tuning.most_fixed_counts(total // (context.history.symmetries or 1))
            check_size(len(self._known), most, "counts of fixed solutions")
        if (name := name_for(statement, over)) not in self._known:
            # They may hold only for the counted variables, so they are to be matched again.
            group = question.group if statement is question.statement else None
            proposed = [
                replace(each, proposed=True) for each in (group.generators if group else ())
            ]
            with TemporaryDirectory() as folder:
                path = Path(folder, "count.zip") if context.request.saving else None
                options = replace(
                    context.options,
                    up_to_symmetry=False,
                    save=path,
                    within="classes" if question.classes else "parts",
                )
                model = Model.of(statement, None, proposed)
                self._known[name] = context.ask(model, Goal.COUNT, over, options, context.deadline)
                self._files |= {name: path.read_bytes()} if path else {}
        return self._known[name].count
