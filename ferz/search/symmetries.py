"""Which of a model's symmetries can be relied on, and the group that they make."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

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
from ferz.core.ragged import Ints
from ferz.core.symmetry import Group, Pairs, Symmetry
from ferz.language.model import Model
from ferz.verification.ledger import Question
from ferz.verification.symmetry import Matcher, failing, variables_of, with_image


@dataclass(frozen=True, slots=True)
class Oracle:
    """Runs of other models. Each takes a deadline last."""

    # Gives a solution, or None once it is proved that there is none.
    decide: Callable[[Model, Deadline], Ints | None]
    count: Callable[[Model, Ints, Deadline], int]


def established(
    question: Question,
    symmetries: Sequence[Symmetry],
    matched_only: bool,
    oracle: Oracle,
    budget: Deadline,
    deadline: Deadline,
) -> Group | None:
    """If classes are wanted, no symmetry may stay undecided. Otherwise such a one is left out.

    With `matched_only`, one that takes a search to establish counts as undecided.
    """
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
                fault = _fault(question, group, permutation, doubtful, oracle, budget)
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
    question: Question,
    group: Group,
    permutation: Ints,
    doubtful: Ints | None,
    oracle: Oracle,
    deadline: Deadline,
) -> str | None:
    """In words, a solution whose image agrees with no solution on the counted variables.

    The image may break a constraint only through variables that are not counted, and other values
    of those may mend it. Where that is so for every solution, it is enough for classes, though not
    for expanding them. Counting tells that, where trying the solutions one by one would not end.
    """
    statement, over = question.statement, question.over
    constraints = np.arange(len(statement.roots)) if doubtful is None else doubtful
    found = oracle.decide(failing(statement, group.pairs, permutation, constraints), deadline)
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
    if oracle.decide(completed, deadline) is None:
        return fault
    if not question.classes:
        raise UnsupportedError("the symmetry holds at most for the counted variables")
    models = Model.of(statement), with_image(statement, group.pairs, permutation, over)
    every, kept = (oracle.count(each, over, deadline) for each in models)
    return f"{in_decimal(every - kept)} of the solutions" if kept < every else None
