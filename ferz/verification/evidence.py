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
    """How an answer was checked. Each member equals its name in lower case.

    - `WITNESS`: the solution satisfies the model
    - `CERTIFICATE`: weighted sums of the user's constraints give a contradiction, in exact integers
    - `PROOF`: a clausal refutation replays against the reference CNF
    - `RECOUNT`: a plain counter that shares no code with the engine gets the same count
    - `AGREEMENT`: a second, different engine reached the same answer
    - `UNCONFIRMED`: one engine's word

    >>> evidence = ferz.solve(ferz.models.queens(4)).evidence
    >>> evidence == "witness", evidence.weakness < ferz.Evidence.AGREEMENT.weakness
    (True, True)
    """

    WITNESS = "witness"
    CERTIFICATE = "certificate"
    PROOF = "proof"
    RECOUNT = "recount"
    AGREEMENT = "agreement"
    UNCONFIRMED = "unconfirmed"

    @property
    def weakness(self) -> int:
        """The place in that list, from 0. The more is trusted, the greater it is."""
        return list(Evidence).index(self)


# What `confirm="require"` asks for.
PROVED = (Evidence.CERTIFICATE, Evidence.PROOF, Evidence.RECOUNT)
