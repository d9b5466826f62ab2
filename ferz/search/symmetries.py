"""Which of a model's symmetries can be relied on, and the group that they make."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ferz.core.deadline import Deadline
from ferz.core.errors import (
    InputError,
    TimeLimitError,
    TooLargeError,
    UnsupportedError,
    VerificationError,
)
from ferz.core.notation import in_decimal, listed
from ferz.core.ragged import Ints, ints
from ferz.core.symmetry import Group, Pairs, Symmetry
from ferz.language.model import Model
from ferz.search.actions import Establish
from ferz.search.context import Context
from ferz.search.options import Options
from ferz.search.situation import Goal
from ferz.verification.symmetry import Matcher, failing, variables_of, with_image


def establish(context: Context, action: Establish) -> None:
    options, deadline, needed = context.options, context.deadline, context.question.classes
    symmetries = context.model.symmetries(action.proposed, needed, deadline)
    # A checkpoint must get the same group each time, which a budget would not ensure.
    matched_only = bool(options.save or (options.checkpoint and not needed))
    group = _group(context, symmetries, matched_only, deadline.within(action.seconds))
    context.question = replace(context.question, group=group)
    context.report.stats["symmetries"] = context.history.symmetries = (
        len(group.elements) if group else 1
    )


def _group(
    context: Context, symmetries: Sequence[Symmetry], matched_only: bool, budget: Deadline
) -> Group | None:
    """If classes are wanted, no symmetry may stay undecided. Otherwise such a one is left out.

    With `matched_only`, one that takes a search to establish counts as undecided.
    """
    question, deadline = context.question, context.deadline
    statement, over, needed = question.statement, question.over, question.classes
    if not symmetries or not len(over):
        return None
    group, matcher = Group(Pairs.of(statement, symmetries), over), Matcher(statement, deadline)
    for symmetry in symmetries:
        deadline.check()
        permutation = group.pairs.permutation(symmetry)
        if not group.pairs.keeps(permutation, over):
            if needed and not symmetry.proposed:
                raise InputError(f"{symmetry.name} moves variables into or out of those counted")
            continue
        if symmetry in group:
            continue
        try:
            doubtful = matcher.unmatched(group.pairs, permutation)
            if doubtful is None or len(doubtful):
                if symmetry.proposed and not needed:
                    continue
                fault = _fault(context, group, permutation, doubtful, budget)
                if fault and symmetry.proposed:
                    continue
                if fault:
                    raise InputError(f"{symmetry.name} is false: it takes {fault} to no solution")
                if matched_only:
                    raise UnsupportedError(
                        f"{symmetry.name} rests on a search, which evidence cannot hold"
                    )
            group.extend(symmetry, deadline)
        except (TimeLimitError, TooLargeError, UnsupportedError):
            deadline.check()
            if needed:
                raise
    return group if len(group.elements) > 1 else None


def _fault(
    context: Context, group: Group, permutation: Ints, doubtful: Ints | None, deadline: Deadline
) -> str | None:
    """In words, a solution whose image agrees with no solution on the counted variables.

    The image may break a constraint only through variables that are not counted, and other values
    of those may mend it. Where that is so for every solution, it is enough for classes, though not
    for expanding them. Counting tells that, where trying the solutions one by one would not end.
    """
    statement, over, given = context.question.statement, context.question.over, context.options
    options = Options(confirm=given.confirm, workers=given.workers, memory_limit=given.memory_limit)

    def solution_of(model: Model) -> Ints | None:
        proving = replace(options, confirm="require" if options.confirm else False)
        return context.ask(model, Goal.ONE, ints([]), proving, deadline).witness

    constraints = np.arange(len(statement.roots)) if doubtful is None else doubtful
    found = solution_of(failing(statement, group.pairs, permutation, constraints))
    if found is None:
        return None
    witness = found[: statement.declared]
    values = zip(statement.names(), witness, strict=True)
    fault = f"the solution {listed(f'{name} = {value}' for name, value in values)}"
    if len(over) == statement.declared:
        return fault
    try:
        image = group.pairs.image(permutation, witness[None])[0]
    except VerificationError:
        return fault
    completed = Model.of(statement)
    completed.add(variables_of(completed, statement)[over] == image[over])
    if solution_of(completed) is None:
        return fault
    if not context.question.classes:
        raise UnsupportedError("the symmetry holds at most for the counted variables")
    models = Model.of(statement), with_image(statement, group.pairs, permutation, over)
    every, kept = (context.ask(each, Goal.COUNT, over, options, deadline) for each in models)
    context.premises += every, kept
    lost = every.count - kept.count
    return f"{in_decimal(lost)} of the solutions" if lost else None
