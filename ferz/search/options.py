"""The keywords that all calls share. Each is honoured or refused, never ignored."""

import os
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, Literal

from ferz.core.errors import InputError, unknown_name
from ferz.core.limits import MAX_WORKERS, check_size, whole_number
from ferz.encodings.registry import resolve
from ferz.formats.files import PathLike
from ferz.search.engines import BACKENDS
from ferz.search.memory import parse_bytes
from ferz.solvers.sat_solvers import sat_solver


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
    # For counts and listings only.
    up_to_symmetry: bool = False
    executor: Executor | None = None
    # For counts only.
    checkpoint: PathLike | None = None

    @staticmethod
    def of(keywords: Mapping[str, Any]) -> "Options":
        for name in keywords.keys() - NAMES:
            raise unknown_name("option", name, NAMES)
        given = {name: value for name, value in keywords.items() if value is not None}
        if "save" in given and given.get("confirm", True) is True:
            given["confirm"] = "require"
        return Options(**given)

    def __post_init__(self) -> None:
        if self.backend not in ("auto", *BACKENDS):
            raise unknown_name("backend", self.backend, ["auto", *BACKENDS])
        sat_solver(self.solver)
        resolve(self.encodings)
        if self.backend not in ("auto", "sat") and self.asks_for_sat:
            raise InputError(
                f"a solver or encoding can be chosen for the sat backend, not for {self.backend}"
            )
        limit = self.time_limit
        if limit is not None and not (isinstance(limit, Real) and limit >= 0):
            raise InputError(f"the time limit must be a number of seconds, not {limit!r}")
        whole_number(self.seed, "the seed", 0)
        if self.workers is not None:
            check_size(
                whole_number(self.workers, "the number of workers", 1), MAX_WORKERS, "workers"
            )
        if self.confirm not in (True, False, "require"):
            raise InputError(f'confirm must be True, False or "require", not {self.confirm!r}')
        if self.memory_limit is not None:
            parse_bytes(self.memory_limit)
            if self.backend not in ("auto", "sweep") or self.asks_for_sat:
                raise InputError("the memory limit applies to the sweep, not to SAT or CP-SAT")
        if self.backend == "sweep" and (self.seed or self.executor or self.checkpoint):
            raise InputError("the sweep takes no seed, executor or checkpoint")
        if self.save is not None and (not self.confirm or self.checkpoint is not None):
            raise InputError("saving evidence needs confirmation, and goes without a checkpoint")
        for path in (self.save, self.checkpoint):
            if path is not None and not (isinstance(path, str | os.PathLike) and str(path)):
                raise InputError(f"expected the name of a file, not {path!r}")
        if self.executor is not None and not hasattr(self.executor, "submit"):
            raise InputError(
                f"executor must be a concurrent.futures.Executor, not {self.executor!r}"
            )

    @property
    def asks_for_sat(self) -> bool:
        return self.solver is not None or bool(self.encodings)

    @property
    def cores(self) -> int:
        if self.workers:
            return self.workers
        return (
            len(os.sched_getaffinity(0))
            if hasattr(os, "sched_getaffinity")
            else os.cpu_count() or 1
        )


NAMES = [each.name for each in fields(Options)]
