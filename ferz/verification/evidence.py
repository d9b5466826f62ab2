"""The labels that say how an answer was checked."""

from dataclasses import dataclass
from enum import StrEnum

from ferz.core.claim import Itinerary, Refutation
from ferz.core.derivation import Derivation
from ferz.core.linear_relaxation import Weights
from ferz.core.parity import Rank
from ferz.core.ragged import Ints


@dataclass(frozen=True, slots=True, eq=False)
class Reduction:
    """A count follows from those of other models: see `parts` and `classes`."""

    # The part of each column, or None for classes.
    parts: Ints | None
    # If it is to be saved, the evidence of each of those counts by its name.
    counts: dict[str, bytes]


# What "none exists" or "none is better" can rest on, once checked, and what a count can too.
Grounds = Weights | Derivation | Refutation | Rank
CountGrounds = Grounds | Itinerary | Reduction


class Evidence(StrEnum):
    # The solution satisfies the model.
    WITNESS = "witness"
    # Weighted sums of the user's constraints give a contradiction, in exact integers.
    CERTIFICATE = "certificate"
    # A clausal refutation replays against the reference CNF.
    PROOF = "proof"
    # A plain counter that shares no code with the engine gets the same count.
    RECOUNT = "recount"
    # A second, different engine reached the same answer.
    AGREEMENT = "agreement"
    # One engine's word.
    UNCONFIRMED = "unconfirmed"

    @property
    def weakness(self) -> int:
        return list(Evidence).index(self)


# What `confirm="require"` asks for.
PROVED = (Evidence.CERTIFICATE, Evidence.PROOF, Evidence.RECOUNT)
