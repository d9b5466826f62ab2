"""A few lines on grounds that are too long to tell step by step."""

import numpy as np

from ferz.core.claim import Refutation
from ferz.core.deadline import NEVER
from ferz.core.derivation import Derivation, Rounded, Subtour
from ferz.core.linear_relaxation import Facts
from ferz.core.notation import listed
from ferz.core.parity import Rank, equations_of
from ferz.core.ragged import Ints, fold, ints
from ferz.core.statement import Statement
from ferz.render.prose.grammar import counted
from ferz.verification.derivation import check_derivation

SHOWN = 12


def search(refutation: Refutation) -> list[str]:
    steps = int((~refutation.proof.deletions).sum())
    return [f"A search ruled out every case, and its {steps:,} steps were checked one by one."]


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
    if not sums:
        return ["The bounds that the constraints force, one after another, leave no room."]
    opening = f"In each of {cases:,} cases, a" if cases > 1 else "A"
    lines = [
        f"{opening} weighted sum of facts that follow from the constraints is a contradiction. "
        f"That was checked in exact integers, with {counted(len(sums), 'sum')} in all."
    ]
    rounded = [each.total for each in whole.lemmas if isinstance(each, Rounded)]
    used = np.concatenate([each.facts for each in sums + rounded])
    cycles = [each.atom for each in whole.lemmas if isinstance(each, Subtour)]
    labels = _labels_over(statement, np.append(facts.names[used[used < len(facts)], 1], cycles))
    return lines + [f"Among the constraints used: {listed(labels)}."] * bool(labels)


def _labels_over(statement: Statement, atoms: Ints) -> list[str]:
    """The labels of the constraints that hold any of these nodes."""
    held = np.isin(np.arange(len(statement.lo)), atoms[atoms > statement.declared])
    for block in statement.blocks:
        held[block.atoms] |= fold(np.logical_or, held[block.rows.refs >> 1], block.terms.starts)
    roots = held[statement.roots >> 1]
    notes = (each for each in statement.notes if roots[each.first : each.last].any())
    return [*dict.fromkeys(filter(None, (statement.label_of(each.first) for each in notes)))]
