"""What every engine is asked, and how it answers."""

from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, NamedTuple, Protocol

from ferz.core.claim import Claim, Cut, Itinerary
from ferz.core.cubes import Cube
from ferz.core.deadline import NEVER, POLL, Deadline
from ferz.core.linear_relaxation import Facts
from ferz.core.normal_form import NormalForm
from ferz.core.ragged import Ints
from ferz.core.statement import Statement
from ferz.core.symmetry import Group

Stats = dict[str, Any]
# For some Boolean columns, the weight of the value 0 and that of 1. Neither is 0.
WholeWeights = Mapping[int, tuple[int, int]]
IMPATIENT_POLL = 0.002


class Hint(NamedTuple):
    """Values to try first, for some columns in rising order."""

    columns: Ints
    values: Ints


@dataclass(frozen=True, slots=True, eq=False)
class Task:
    form: NormalForm
    # The columns on which solutions must differ; with none, one solution is all there is to find.
    over: Ints
    cube: Cube = ()
    # Symmetries that take solutions to solutions. An engine that uses them still gives every one.
    group: Group | None = None
    # For a count by the sweep or Ganak, and its recount: it is then the sum of their products.
    weights: WholeWeights = field(default_factory=dict)
    # Solutions not to be found again.
    known: Ints | None = None
    # Cuts to start with. An engine appends those that it learns.
    cuts: list[Cut] = field(default_factory=list)
    # With an objective, each solution must cost less than the last, and the first less than this.
    below: int | None = None
    solver: str | None = None
    # An outside program to use in place of `solver`.
    command: tuple[str, ...] = ()
    encodings: Mapping[str, str] = field(default_factory=dict)
    hint: Hint | None = None
    # The solver's own, and whether it prints its log.
    parameters: Mapping[str, Any] = field(default_factory=dict)
    log: bool = False
    seed: int = 0
    workers: int = 1
    # In bytes.
    memory_limit: int | None = None
    wants_proof: bool = False
    # Set by a study: a proof is then wanted over the named encodings, and the run is in a process
    # that is killed when overdue, so the solver is left to run undisturbed.
    under_test: bool = False
    # Set by a study too: each solution and each bound is wanted as soon as it is known.
    anytime: bool = False
    # Whether solutions are known to lie close together here.
    dense: bool = False
    # Whether the caller has another engine to try, and so wants to hear back early and often.
    impatient: bool = False
    # Whether the engine is to refuse the model unless it soon has the answer.
    brief: bool = False
    deadline: Deadline = NEVER
    # Where an engine may keep what serves every cube of this form.
    cache: dict[Any, Any] = field(default_factory=dict)

    @property
    def poll(self) -> float:
        """The longest that an engine should wait before it yields."""
        return IMPATIENT_POLL if self.impatient else POLL


def waits(longest: float) -> Iterator[float]:
    """How long to wait for a thread or a child each time: not at all while the caller is busy."""
    due = 0.0
    while True:
        seconds = longest if monotonic() < due else 0
        due = monotonic() + seconds + IMPATIENT_POLL / 2
        yield seconds


@dataclass(slots=True, eq=False)
class Report:
    """An engine fills this in as it goes, and however it ends."""

    # Figures for people. The policy reads only the fields below.
    stats: Stats = field(default_factory=dict)
    clauses: int = 0
    conflicts: int | None = None
    # With an objective, the least cost that is not ruled out.
    least_cost: int | None = None
    # After a count, the bytes that it would take to list the solutions.
    listing_bytes: int = 0
    # After a count, one solution as a row, if the engine came across any.
    witness: Ints | None = None


class Forecast(NamedTuple):
    """An engine's guesses, before it counts. The last two are for one core and no symmetry."""

    # The states or nodes that it will go through.
    size: float
    seconds: float | None = None
    solutions: float | None = None


# A search yields batches of solutions, one a row, and returns its claim when it runs out of them.
# While it has none it yields an empty batch every so often, which lets the caller act.
Finds = Generator[Ints, None, Claim]
# Told the share of the work that is done.
Progress = Callable[[float], object]


class Engine(Protocol):
    """A module with `search` if it finds solutions, `prepare` if it takes cubes, `improve` if it
    bounds an optimum, and the rest if it counts without listing, as far as `Capabilities` says.

    Each raises `TimeLimitError` at the deadline, and `TooLargeError` or `UnsupportedError` for a
    model that it cannot take.
    """

    def search(self, task: Task, report: Report) -> Finds: ...

    def prepare(self, task: Task) -> object:
        """Do what every cube of the form needs, so that any refusal comes now."""

    def improve(self, aim: "Aim", report: Report) -> Generator[Ints, None, Any]:
        """Yield better solutions as `search` does, and return why there are no more."""

    def plan(self, task: Task) -> Forecast:
        """Get ready to count."""

    def compile_for(self, task: Task | None, deadline: Deadline) -> None:
        """Only where the kernels that a count needs depend on the task. None stands for any."""

    def count(self, task: Task, report: Report, progress: Progress, warn: bool) -> int:
        """With `warn`, it logs a warning as soon as its memory looks too small."""

    def estimate(self, task: Task) -> float:
        """Roughly the count, in little time and memory."""

    def is_ready(self, task: Task) -> bool:
        """Whether a count in the background has ended."""

    def stop(self, task: Task) -> None:
        """End a count in the background."""

    def itinerary(self, task: Task) -> Itinerary:
        """Once it has counted or listed: an order for a recount, other than its own."""


@dataclass(slots=True, eq=False)
class Aim:
    """What an engine on linear facts is asked: to find a better solution, or rule one out."""

    statement: Statement
    facts: Facts
    # Bounds on the columns that the facts force.
    lo: Ints
    hi: Ints
    deadline: Deadline
    # The cost of the best solution that any engine has found. The caller keeps this up to date.
    below: int | None = None


def advance(search: Finds) -> Ints | Claim:
    """The next batch, or the claim if there is none."""
    try:
        return next(search)
    except StopIteration as end:
        claim: Claim = end.value
        return claim
