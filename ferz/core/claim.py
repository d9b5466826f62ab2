"""What an engine is asked, and what it hands back. Nothing here has been checked yet."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ferz.core.cubes import Cube
from ferz.core.deadline import NEVER, POLL, Deadline
from ferz.core.normal_form import NormalForm
from ferz.core.ragged import Ints

Stats = dict[str, Any]


@dataclass(frozen=True, slots=True, eq=False)
class Task:
    form: NormalForm
    # The columns on which solutions must differ; with none, one solution is all there is to find.
    over: Ints
    cube: Cube = ()
    # Solutions not to be found again.
    known: Ints | None = None
    # Cuts to start with. An engine appends those that it learns.
    cuts: list["Cut"] = field(default_factory=list)
    # With an objective, each solution must cost less than the last, and the first less than this.
    below: int | None = None
    solver: str | None = None
    # An outside program to use in place of `solver`.
    command: tuple[str, ...] = ()
    encodings: Mapping[str, str] = field(default_factory=dict)
    seed: int = 0
    workers: int = 1
    # In bytes, for the sweep.
    memory_limit: int | None = None
    wants_proof: bool = False
    # Set by a study: a proof is then wanted over the named encodings, and the run is in a process
    # that is killed when overdue, so the solver is left to run undisturbed.
    under_test: bool = False
    # Whether solutions are known to lie close together here.
    dense: bool = False
    # Whether the caller has another engine to try, and so wants to hear back early and often.
    impatient: bool = False
    deadline: Deadline = NEVER
    # Where an engine may keep what serves every cube of this form.
    cache: dict[str, Any] = field(default_factory=dict)

    @property
    def poll(self) -> float:
        """The longest that an engine should wait before it yields."""
        return POLL / 25 if self.impatient else POLL


@dataclass(frozen=True, slots=True)
class Cut:
    """The cycle of the form's circuit number `circuit` must leave this set of nodes."""

    circuit: int
    nodes: tuple[int, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Proof:
    """Clauses to derive or delete in turn, each ended by 0, in DIMACS literals."""

    literals: Ints
    deletions: Ints


@dataclass(frozen=True, slots=True, eq=False)
class Claim:
    """There is no solution besides the known ones and those just given, or none that costs less.

    `drat`, if present, refutes the reference CNF with `cuts` added and those solutions ruled out.
    """

    cuts: tuple[Cut, ...] = ()
    drat: memoryview | None = None
    binary: bool = False
    # For a shuffled formula: the literal that each of the proof's stands for, negative ones last.
    names: Ints | None = None


# A search yields batches of solutions, one a row, and returns its claim when it runs out of them.
# While it has none it yields an empty batch every so often, which lets the caller act.
# It raises TimeLimitError at the deadline. However it ends, it records its figures.
Search = Generator[Ints, None, Claim]
Engine = Callable[[Task, Stats], Search]


def news_of(search: Search) -> Ints | Claim:
    """The next batch, or the claim if there is none."""
    try:
        return next(search)
    except StopIteration as end:
        claim: Claim = end.value
        return claim


def is_answer(news: Ints | Claim) -> bool:
    """False for an empty batch, with which a search only pauses."""
    return isinstance(news, Claim) or len(news) > 0


@dataclass(frozen=True, slots=True, eq=False)
class Refutation:
    """A checked proof that a cube has no other solutions, or none better, with what it refutes."""

    cube: Cube
    solutions: Ints
    cuts: tuple[Cut, ...]
    variables: int
    formula: Ints
    proof: Proof
