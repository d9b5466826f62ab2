"""A few lines on grounds that are too long to tell step by step."""

from contextlib import suppress

from ferz.core.claim import Refutation
from ferz.core.deadline import NEVER
from ferz.core.derivation import Derivation
from ferz.core.errors import TooLargeError
from ferz.core.linear_relaxation import Facts, linear_facts
from ferz.core.parity import Rank, equations_of
from ferz.core.ragged import Ints, ints
from ferz.core.statement import Statement
from ferz.render.prose.grammar import counted
from ferz.render.prose.sources import sources
from ferz.verification.bounds import Premises
from ferz.verification.derivation import check_derivation

SHOWN = 12
# The most constraints that are named, where those that share a label count as one.
NAMED = 20
# Beside a clausal proof, forced bounds are tried on a model of so many terms, for so many rounds.
TRIED, ROUNDS = 200_000, 50
EXPLAIN = "To see constraints that conflict, use ferz.explain."


def search(statement: Statement, refutation: Refutation) -> list[str]:
    """Its clauses do not say which constraints they come from."""
    steps = int((~refutation.proof.deletions).sum())
    lines = [f"A search ruled out every case, and its {steps:,} steps were checked one by one."]
    if len(refutation.solutions):
        return lines
    with suppress(TooLargeError):
        facts = linear_facts(statement, tied=True) if statement.terms <= TRIED else None
        if facts and Premises.of(statement, facts, None).forced(ROUNDS) is None:
            used = sources(statement, facts, Derivation(None, [], ROUNDS, []), [])
            if names := _named(statement, used):
                return [*lines, "These constraints alone force bounds that leave no room:", *names]
    return [*lines, EXPLAIN]


def odd_sum(statement: Statement, rank: Rank) -> list[str]:
    system = equations_of(statement, ints([]), NEVER)
    assert system is not None
    used = [each for at, each in enumerate(system.literals.tolist()) if rank.sums[0] >> at & 1]
    notation = statement.notation
    return [
        "Each of these constraints says that a sum of variables is even, or that it is odd:",
        *(f"  {notation.ref(each)}" for each in used[:SHOWN]),
        *[f"  and {len(used) - SHOWN:,} more"] * (len(used) > SHOWN),
        "Their total has each variable an even number of times, and yet it should be odd.",
    ]


def derivation(statement: Statement, facts: Facts, whole: Derivation) -> list[str]:
    sums, cases = check_derivation(statement, facts, whole)
    opening = f"In each of {cases:,} cases, a" if cases > 1 else "A"
    text = (
        f"{opening} weighted sum of facts that follow from the constraints is a contradiction. "
        f"That was checked in exact integers, with {counted(len(sums), 'sum')} in all."
        if sums
        else "The bounds that the constraints force, one after another, leave no room."
    )
    if names := _named(statement, sources(statement, facts, whole, sums)):
        return [text, "It rests on these constraints:", *names]
    return [text, *[EXPLAIN] * (whole.best is None)]


def _named(statement: Statement, used: Ints) -> list[str]:
    """A list of all those constraints, or nothing, since a part would mislead."""
    labels = [*map(statement.label_of, used.tolist())]
    names = [*dict.fromkeys(filter(None, labels))]
    rest = [at for at, label in zip(used.tolist(), labels, strict=True) if not label]
    if len(names) + len(rest) <= NAMED:
        names += map(statement.describe, rest)
    elif names and rest:
        names.append(f"{counted(len(rest), 'constraint')} with no label")
    return [f"  {each.strip()}" for each in names] if len(names) <= NAMED else []
