"""The engines, and what each can do. Only the policy of `auto` knows more of them."""

import math
from dataclasses import dataclass
from typing import Literal, cast

from ferz.core.deadline import Deadline
from ferz.core.normal_form import Compound
from ferz.processes.loading import load
from ferz.solvers.protocol import Engine, Task

# "count" is counting without listing, and "bound" is optimising on the statement's linear facts.
Verb = Literal["find", "optimise", "list", "count", "bound"]


@dataclass(frozen=True, slots=True)
class Capabilities:
    name: str
    # The module that implements `Engine`. It is imported when first used.
    module: str
    questions: tuple[Verb, ...]
    # Of the options that not every engine honours, those that this one does.
    options: tuple[str, ...]
    # The compound primitives that it takes whole. It gets the decomposition of any other.
    native: tuple[str, ...] = ()
    # The operations whose nodes it takes as they were stated.
    operations: tuple[str, ...] = ()
    # It refuses a variable with more values than this, or on linear facts, a row of this magnitude.
    most_values: float = math.inf
    # Whether it can refute the reference CNF.
    proves: bool = False
    # Whether it takes cubes. If so, symmetry breaking saves it work too.
    takes_cubes: bool = True
    # Whether it keeps its pace however many solutions it has ruled out.
    incremental: bool = False
    # Whether it offers an itinerary. Its search then needs no breaking of symmetry, and no proofs.
    recounted: bool = False
    # Whether its count goes on in another process between attempts.
    background: bool = False
    # What its word alone is subject to, besides a fault.
    caveat: str | None = None

    def takes(self, compound: Compound) -> bool:
        return compound.name in self.native

    def load(self, deadline: Deadline) -> Engine:
        return cast(Engine, load(self.module, deadline))

    def warm(self, task: Task | None, deadline: Deadline) -> Engine:
        """Also compile what it needs to count this task, or else for any task."""
        engine = self.load(deadline)
        if hasattr(engine, "compile_for"):
            engine.compile_for(task, deadline)
        return engine


SAT = Capabilities(
    "sat",
    "ferz.solvers.sat",
    questions=("find", "optimise", "list"),
    options=("solver", "encodings", "hint", "seed", "executor", "checkpoint"),
    proves=True,
    incremental=True,
)
CPSAT = Capabilities(
    "cpsat",
    "ferz.solvers.cpsat",
    questions=("find", "optimise", "list"),
    options=("hint", "parameters", "log", "seed", "executor", "checkpoint"),
    native=("product", "schedule", "inverse", "rectangles", "loop"),
    operations=("element", "minimum", "maximum", "abs"),
    most_values=2**53,
)
SWEEP = Capabilities(
    "sweep",
    "ferz.solvers.sweep.engine",
    questions=("find", "list", "count"),
    options=("memory_limit",),
    native=("loop",),
    most_values=4096,
    takes_cubes=False,
    recounted=True,
)
BACKTRACK = Capabilities(
    "backtrack",
    "ferz.solvers.backtrack",
    questions=("find", "list", "count"),
    options=("memory_limit", "executor", "checkpoint"),
    recounted=True,
)
GANAK = Capabilities(
    "ganak",
    "ferz.solvers.ganak",
    questions=("count",),
    options=("memory_limit",),
    takes_cubes=False,
    background=True,
    caveat="Ganak matches cached parts by their hashes, so it errs with a very small probability",
)
# These serve `auto` and confirmation, and cannot be named.
PARITY = Capabilities(
    "parity", "ferz.solvers.parity", ("find", "list", "count"), (), takes_cubes=False
)
BRANCHING = Capabilities(
    "branching", "ferz.solvers.linear.branching", ("bound",), (), most_values=2**40
)
HIGHS = Capabilities("highs", "ferz.solvers.linear.highs", ("bound",), (), most_values=2**16)
RC2 = Capabilities("rc2", "ferz.solvers.rc2", ("optimise",), (), takes_cubes=False)
ENGINES = {each.name: each for each in (SAT, CPSAT, SWEEP, BACKTRACK, GANAK)}
# Those that search case by case, and so take any model whose numbers fit.
SEARCHERS = tuple(each for each in ENGINES.values() if "optimise" in each.questions)
