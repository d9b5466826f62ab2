"""Soft constraints: their total weight, and those that a solution breaks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ferz.core.notation import printable
from ferz.core.ragged import Ints, ints
from ferz.language.arrays import BoolArray
from ferz.language.expression import Condition
from ferz.language.labels import by_label, summary
from ferz.language.scalars import Bool
from ferz.language.tape import Tape, notation_of


@dataclass(frozen=True, slots=True, eq=False)
class Preference:
    """The soft constraints of one call of `prefer`."""

    literals: Ints
    weights: Ints
    label: str | None
    depth: int

    def lines(self, tape: Tape) -> Iterator[str]:
        label = f"{printable(self.label)}: " if self.label else ""
        for literal, weight in zip(map(int, self.literals), self.weights, strict=True):
            yield f"prefer, with weight {weight}: {label}{Bool(tape, 0, literal)!r}"


def joined(tape: Tape, preferences: Sequence[Preference]) -> tuple[BoolArray, Ints]:
    """All the constraints, and their weights."""
    depth = max((each.depth for each in preferences), default=0)
    literals = np.concatenate([ints([]), *(each.literals for each in preferences)])
    weights = np.concatenate([ints([]), *(each.weights for each in preferences)])
    return BoolArray(tape, depth, literals), weights


class Wish(NamedTuple):
    """One soft constraint."""

    label: str | None
    weight: int
    constraint: Condition


class Wishes(list[Wish]):
    """They print as a line for each label, with its total weight."""

    def __str__(self) -> str:
        notation = notation_of(self[0].constraint.tape if self else None)

        def text(at: int) -> str:
            return str(notation.ref(int(self[at].constraint.literal)))  # type: ignore[attr-defined]

        lines = []
        for own in by_label(each.label for each in self):
            label, weight = self[own[0]].label, sum(self[at].weight for at in own)
            lines.append(f"weight {weight}: {summary(label and printable(label), own, text)}")
        return "\n".join(lines)
