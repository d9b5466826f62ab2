"""The keywords that all calls share. Each is honoured or refused, never ignored."""

import math
import os
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Literal, TypedDict

from ferz.core.deadline import Deadline
from ferz.core.errors import InputError, UnsupportedError, unknown_name
from ferz.core.limits import MAX_WORKERS, check_size, whole_number
from ferz.core.notation import either
from ferz.core.parity import may_be_parity
from ferz.encodings.registry import resolve
from ferz.formats.files import PathLike
from ferz.processes.threads import usable_cores
from ferz.search.memory import parse_bytes
from ferz.search.situation import Goal, Request
from ferz.solvers.engines import ENGINES, Capabilities
from ferz.solvers.sat_solvers import sat_solver
from ferz.verification.ledger import Question


class SweepKeywords(TypedDict, total=False):
    """For type checkers and editors. docs/calls.md says what each means."""

    backend: str | None
    time_limit: float | None
    workers: int | None
    memory_limit: int | str | None
    progress: bool
    confirm: bool | Literal["require"]


class Keywords(SweepKeywords, total=False):
    solver: str | None
    encodings: Mapping[str, str] | None
    seed: int
    save: PathLike | None
    parameters: Mapping[str, Any] | None
    log: bool


class SolveKeywords(Keywords, total=False):
    # Values by name, or a `Solution`.
    hint: Any


class ListingKeywords(Keywords, total=False):
    optimal: bool
    up_to_symmetry: bool
    executor: Executor | None


class CountKeywords(Keywords, total=False):
    optimal: bool
    executor: Executor | None
    checkpoint: PathLike | None


@dataclass(frozen=True, slots=True)
class Options:
    backend: str = "auto"
    solver: str | None = None
    encodings: Mapping[str, str] = field(default_factory=dict)
    time_limit: float | None = None
    seed: int = 0
    workers: int | None = None
    confirm: bool | Literal["require"] = True
    memory_limit: int | str | None = None
    save: PathLike | None = None
    progress: bool = False
    parameters: Mapping[str, Any] = field(default_factory=dict)
    log: bool = False
    # For one solution only.
    hint: Any = None
    # For counts and listings only.
    optimal: bool = False
    up_to_symmetry: bool = False
    executor: Executor | None = None
    # For counts only.
    checkpoint: PathLike | None = None
    # For studies only, which do not go through `of`. See `Task`.
    under_test: bool = False
    anytime: bool = False
    command: tuple[str, ...] = ()
    # For `distribution` only. See `Request`.
    lists_only: bool = False
    # For the count of a part, which is not to be taken apart again, or of what a subgroup fixes.
    within: Literal["parts", "classes", None] = None

    @staticmethod
    def of(keywords: Mapping[str, Any]) -> "Options":
        for name in keywords.keys() - NAMES:
            raise unknown_name("option", name, NAMES)
        given = {name: value for name, value in keywords.items() if value is not None}
        if "save" in given and given.get("confirm", True) is True:
            given["confirm"] = "require"
        return Options(**given)

    def __post_init__(self) -> None:
        if self.backend not in ("auto", *ENGINES):
            raise unknown_name("backend", self.backend, ["auto", *ENGINES])
        sat_solver(self.solver)
        resolve(self.encodings)
        limit = self.time_limit
        if limit is not None and not (isinstance(limit, Real) and limit >= 0):
            raise InputError(f"the time limit must be a number of seconds, not {limit!r}")
        whole_number(self.seed, "the seed", 0)
        if self.workers is not None:
            workers = whole_number(self.workers, "the number of workers", 1)
            check_size(workers, MAX_WORKERS, "workers")
        if self.confirm not in (True, False, "require"):
            raise InputError(f'confirm must be True, False or "require", not {self.confirm!r}')
        if not (
            isinstance(self.parameters, Mapping)
            and all(isinstance(e, str) for e in self.parameters)
        ):
            raise InputError(
                f"parameters must be a dict of values by name, not {self.parameters!r}"
            )
        if self.log not in (True, False):
            raise InputError(f"log must be True or False, not {self.log!r}")
        if self.memory_limit is not None:
            parse_bytes(self.memory_limit)
        for name in (name for name in NAMES if self.has(name)):
            takers = _honouring(name)
            if takers and self.engine and self.engine not in takers:
                names = either(each.name for each in takers)
                raise InputError(f"{name} applies to the {names} backend, not {self.engine.name}")
        if self.save is not None and (not self.confirm or self.checkpoint is not None):
            raise InputError("saving evidence needs confirmation, and goes without a checkpoint")
        for path in (self.save, self.checkpoint):
            if path is not None and not (isinstance(path, str | os.PathLike) and str(path)):
                raise InputError(f"expected the name of a file, not {path!r}")
        if self.executor is not None and not hasattr(self.executor, "submit"):
            raise InputError(
                f"executor must be a concurrent.futures.Executor, not {self.executor!r}"
            )

    def until(self, deadline: Deadline, **own: Any) -> "Options":
        """For one of several searches that share a time limit."""
        limit = max(0, deadline.remaining) if deadline.at < math.inf else None
        return replace(self, time_limit=limit, **own)

    def has(self, name: str) -> bool:
        """Whether an option is in use. A hint is yet to be checked, and may have no truth value."""
        return self.hint is not None if name == "hint" else bool(getattr(self, name))

    @property
    def engine(self) -> Capabilities | None:
        """The one that is named, or that an option implies which no other honours."""
        implied = (_honouring(name)[0] for name in IMPLYING if getattr(self, name))
        return ENGINES.get(self.backend) or next(implied, None)

    def request(self, goal: Goal, question: Question, names_encodings: bool) -> Request:
        """The model may name encodings too."""
        engine = self.engine or (_honouring("encodings")[0] if names_encodings else None)
        request = Request(
            goal,
            engine,
            self.confirm,
            self.cores,
            self.up_to_symmetry,
            saving=self.save is not None,
            needs_cubes=self.executor is not None or self.checkpoint is not None,
            under_test=self.under_test,
            lists_only=self.lists_only,
            prefers_proof=self.within != "classes",
            may_be_parity=goal is not Goal.BEST
            and not (self.up_to_symmetry or self.has("hint"))
            and may_be_parity(question.statement),
            terms=question.statement.terms,
            variables=question.statement.declared,
            counted_variables=len(question.over),
        )
        verb = {Goal.BEST: "optimise", Goal.ONE: "find", Goal.PROOF: "find"}.get(goal, "list")
        verbs = {verb, "count"} if goal is Goal.COUNT else {verb}
        if engine and verbs.isdisjoint(engine.questions):
            advice = "; see ferz.distribution" * (goal is Goal.BEST)
            raise UnsupportedError(f"the {engine.name} backend does not {verb}{advice}")
        if (
            engine
            and self.up_to_symmetry
            and not (request.counts_first or request.can_list_classes)
        ):
            raise UnsupportedError(f"the {engine.name} backend cannot save a listing of classes")
        return request

    @property
    def cores(self) -> int:
        return self.workers or usable_cores()


def _honouring(option: str) -> list[Capabilities]:
    return [each for each in ENGINES.values() if option in each.options]


NAMES = list(
    SolveKeywords.__annotations__ | ListingKeywords.__annotations__ | CountKeywords.__annotations__
)
IMPLYING = ("solver", "encodings", "parameters", "log")
