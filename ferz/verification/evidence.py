"""The labels that say how an answer was checked."""

from enum import StrEnum

from ferz.core.claim import Refutation
from ferz.core.derivation import Derivation
from ferz.core.linear_relaxation import Weights

# What a claim can rest on, once checked.
Grounds = Weights | Derivation | Refutation


class Evidence(StrEnum):
    # The solution satisfies the model.
    WITNESS = "witness"
    # Weighted sums of the user's constraints give a contradiction, in exact integers.
    CERTIFICATE = "certificate"
    # A clausal refutation replays against the reference CNF.
    PROOF = "proof"
    # A second, different engine reached the same answer.
    AGREEMENT = "agreement"
    # One engine's word.
    UNCONFIRMED = "unconfirmed"


# What `confirm="require"` asks for.
PROVED = (Evidence.CERTIFICATE, Evidence.PROOF)
