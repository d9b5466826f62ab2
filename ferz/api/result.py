"""The answer to a call, with how it was checked."""

from dataclasses import dataclass, field, fields
from enum import StrEnum
from fractions import Fraction
from typing import Any, NoReturn

from ferz.api.certificate import Certificate
from ferz.api.solution import Solution
from ferz.core.errors import InputError
from ferz.core.notation import in_decimal
from ferz.verification.evidence import Evidence


class Status(StrEnum):
    """What a call found out. Each member equals its name in lower case.

    `SATISFIABLE` means that there is a solution, `OPTIMAL` that none is better, `INFEASIBLE` that
    there is none, and `UNKNOWN` that the search ended too soon.

    >>> ferz.solve(ferz.models.queens(3)).status == ferz.Status.INFEASIBLE == "infeasible"
    True
    """

    SATISFIABLE = "satisfiable"
    OPTIMAL = "optimal"
    INFEASIBLE = "infeasible"
    UNKNOWN = "unknown"


def _shown(value: object) -> str:
    if isinstance(value, Fraction):
        return in_decimal(value)
    return repr(str(value) if isinstance(value, StrEnum) else value)


@dataclass(frozen=True, slots=True)
class Result:
    """The answer to a call. It may be unknown, so it is neither true nor false: test `status`.

    - `status`, `evidence`: what was found out, and how it was checked. `unknown` has no evidence
    - `backend`, `confirmed_by`: the engine that answered, and the one that confirmed it
    - `solution`: the first that was found, or with an objective the best
    - `objective`, `bound`: its value, and the best that the engine has not ruled out. Each is an
      int, a tuple for a list of objectives, or None
    - `found`, `complete`: how many solutions were found, and whether that is all of them
    - `class_sizes`: up to symmetry, how many classes were found of each size
    - `weight`: of a weighted count that is complete. `found` is then only a lower bound
    - `certificate`: the checked grounds of `infeasible` or `optimal`. A count may have none
    - `timed_out`: whether the time limit ended the search
    - `caveat`: for an unconfirmed count, what the engine's word is subject to besides a fault
    - `stages`: where it rests on other searches, the result of each
    - `stats`: seconds, sizes, conflicts, and the encodings that were used

    >>> result = ferz.count(ferz.models.queens(5), up_to_symmetry=True)
    >>> print(result.status, result.count, result.complete, result.timed_out)
    satisfiable 2 True False
    >>> sorted(result.class_sizes.items())
    [(2, 1), (8, 1)]
    """

    status: Status
    evidence: Evidence | None
    backend: str
    confirmed_by: str | None = None
    solution: Solution | None = None
    objective: Any = None
    bound: Any = None
    found: int = 0
    complete: bool = False
    class_sizes: dict[int, int] | None = None
    certificate: Certificate | None = None
    timed_out: bool = False
    stats: dict[str, Any] = field(default_factory=dict, repr=False)
    caveat: str | None = field(default=None, repr=False)
    stages: tuple["Result", ...] = field(default=(), repr=False)
    weight: Fraction | None = None

    @property
    def count(self) -> int | Any | None:
        """The number of solutions, or None if the search ended too soon.

        With weights it is a `Fraction`, which the type leaves out so that plain counts stay ints.
        """
        if self.weight is not None:
            return self.weight
        return self.found if self.complete else None

    def __repr__(self) -> str:
        """It leaves out the fields that are None or False."""
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        shown = (
            f"{name}={in_decimal(value) if name == 'found' else _shown(value)}"
            for name, value in values.items()
            if value is not None and value is not False
        )
        return f"Result({', '.join(shown)})"

    def __bool__(self) -> NoReturn:
        raise InputError(
            "a result is not true or false, since it may be unknown; "
            'test `result.status in ("satisfiable", "optimal")`'
        )
