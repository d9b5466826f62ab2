"""Checks that some cubes divide a search: every assignment lies in exactly one."""

from collections.abc import Sequence

from ferz.core.cubes import Cube
from ferz.core.errors import VerificationError
from ferz.core.ragged import Ints


def check_split(whole: Cube, parts: Sequence[Cube], over: Ints) -> None:
    """The parts must be the leaves of one decision tree under `whole`, on variables in `over`."""
    counted, leaves = set(over.tolist()), set(parts)
    # Each inner node makes one decision, and has both of its outcomes.
    decided = {
        part[:depth]: part[depth] for part in parts for depth in range(len(whole), len(part))
    }
    inner = set(decided)
    nodes = {whole} | {
        (*cube, last._replace(equal=equal))
        for cube, last in decided.items()
        for equal in (False, True)
    }
    if len(leaves) < len(parts) or leaves & inner or nodes != leaves | inner:
        raise VerificationError("the cubes do not cover the search exactly once")
    if any(decision.column not in counted for decision in decided.values()):
        raise VerificationError("a cube decides a variable that is not counted")
