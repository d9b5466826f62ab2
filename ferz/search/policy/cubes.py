"""How cubes are split and confirmed. Workers decide this too."""

import math
from typing import NamedTuple

from ferz.search.policy import tuning
from ferz.search.situation import Request
from ferz.solvers.engines import SAT, SEARCHERS, Capabilities


class Route(NamedTuple):
    """A way to confirm a claim: this engine finds nothing more, within a share of the budget."""

    engine: Capabilities
    with_proof: bool
    share: float


def routes(claimant: Capabilities, has_proof: bool, under_test: bool) -> list[Route]:
    """They are tried in turn, until one gives a checked proof, or another engine's agreement.

    An engine whose proof is not checked in time still agrees. If none does, it is unconfirmed.
    """
    if under_test:
        return [Route(claimant, True, 1.0)] * has_proof
    if not claimant.proves:
        return [Route(SAT, True, 1.0)]
    others = (Route(each, False, 1.0) for each in SEARCHERS if each is not claimant)
    return [Route(claimant, True, tuning.PROOF_SHARE), *others]


def first_patience(request: Request, engine: Capabilities) -> float | None:
    """The seconds after which the whole search is split. None means never."""
    splits = request.counted_variables and engine.takes_cubes and not request.under_test
    if not splits or (engine.recounted and request.saving):
        return None
    if engine.recounted and not request.needs_cubes:
        # It has threads of its own, and is split only to bound what is kept.
        return math.inf
    return tuning.PATIENCE if request.needs_cubes or request.cores == 1 else tuning.EARLY


def most_solutions(request: Request, engine: Capabilities, is_whole: bool) -> int:
    if engine.recounted:
        return min(
            tuning.MOST_KEPT_SOLUTIONS, 1 + tuning.MOST_KEPT_VALUES // max(1, request.variables)
        )
    most = tuning.MOST_SOLUTIONS
    return 1 + most // tuning.FRACTION if is_whole or not engine.incremental else most


def after_split(patience: float, found: int, conflicts: int | None) -> tuple[float, bool]:
    """The patience for the parts of a cube, and whether their solutions are dense."""
    dense = conflicts is not None and conflicts < tuning.DENSE * found
    return tuning.PATIENCE if found else tuning.FRUITLESS * patience, dense


def wants_pool(cores: int, cubes: int, seconds: float, forks: bool) -> bool:
    return min(cores, cubes) > 1 and seconds > (tuning.FORKING if forks else tuning.SPAWNING)
