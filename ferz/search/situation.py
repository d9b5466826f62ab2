"""What the policy is told: the request, the model's features, and what has happened so far."""

import math
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Literal

import numpy as np

from ferz.core.linear_relaxation import RULES, Facts
from ferz.core.normal_form import Compound, Linear, NormalForm, Table
from ferz.core.ragged import alike, totals
from ferz.core.rows import Rows
from ferz.solvers.engines import Capabilities


class Goal(Enum):
    ONE = auto()
    # Like ONE, but with an effort at a readable certificate.
    PROOF = auto()
    BEST = auto()
    COUNT = auto()
    ALL = auto()
    # Like ALL, but the caller will stop early.
    SOME = auto()


@dataclass(frozen=True, slots=True)
class Request:
    goal: Goal
    # The engine that the options name or imply; None for `auto`.
    backend: Capabilities | None = None
    confirm: bool | Literal["require"] = True
    cores: int = 1
    up_to_symmetry: bool = False
    saving: bool = False
    # Whether there is an executor or a checkpoint, either of which needs cubes.
    needs_cubes: bool = False
    # A study's run: just that engine on just that formula.
    under_test: bool = False
    # The answer is to be held against the sweep's, so the sweep must have no part in it.
    checks_sweep: bool = False
    # The size of the model as stated, and how many of its variables tell solutions apart.
    terms: int = 0
    variables: int = 0
    counted_variables: int = 0

    @property
    def is_plain(self) -> bool:
        """Whether a number is all that is wanted."""
        return self.goal is Goal.COUNT and not (self.up_to_symmetry or self.saving)


class Features:
    """Measures of a normal form. Each is taken when it is first read."""

    def __init__(self, form: NormalForm) -> None:
        self._form = form
        self._linear = [each.rows for each in form.constraints if isinstance(each, Linear)]
        self.circuits = bool(form.circuits)
        self.compounds = {each.name for each in form.constraints if isinstance(each, Compound)}
        self.automata = any(isinstance(each, Table) and each.runs for each in form.constraints)
        # The greatest less the least value, of any variable.
        self.widest_variable = int((form.hi - form.lo).max())

    @cached_property
    def widest_sum(self) -> int:
        """The same, of any sum of three terms or more."""

        def widest(rows: Rows) -> int:
            least, most = rows.bounds(self._form.lo, self._form.hi)
            return int((most - least)[rows.sizes > 2].max(initial=0))

        return max(map(widest, self._linear), default=0)

    @cached_property
    def unlike_sums(self) -> int:
        """About how many of those sums differ in their numbers, within one kind of constraint."""

        def shapes(rows: Rows) -> int:
            sums = [totals(rows.coefs**power, rows.starts) for power in (1, 2, 3)]
            return sum(1 for _ in alike(np.column_stack([*sums, rows.constants])[rows.sizes > 2]))

        return max(map(shapes, self._linear), default=0)


@dataclass(frozen=True, slots=True)
class Linearity:
    """Measures of a statement's linear facts."""

    # Whether they say all that the model does, and the share of them that hold only case by case.
    exact: bool = False
    cases: float = 0.0
    magnitude: float = math.inf

    @staticmethod
    def of(facts: Facts, cost: Rows) -> "Linearity":
        rows = (each.magnitudes(facts.lo, facts.hi).max(initial=0) for each in (facts.rows, cost))
        cases = np.count_nonzero(facts.names[:, 0] == RULES.index("case"))
        return Linearity(facts.exact, cases / max(1, len(facts)), float(max(rows)))


class Phase(Enum):
    RUNNING = auto()
    # The engine says that there is nothing more, and that is yet to be confirmed.
    EXHAUSTED = auto()
    DONE = auto()
    REFUSED = auto()
    # Cut short by the time limit, or dropped for another engine.
    STOPPED = auto()


@dataclass(slots=True)
class Searching:
    """One engine's search for solutions."""

    phase: Phase = Phase.RUNNING
    steps: int = 0
    seconds: float = 0.0
    clauses: int = 0
    # Whether any cube is finished, whether the engine has a proof, and whether all is confirmed.
    has_finished_cubes: bool = False
    has_proof: bool = False
    confirmed: bool = False


@dataclass(slots=True)
class Finding:
    """The certificate finder's work."""

    seconds: float = 0.0
    # What its next step is expected to take, or None when it has none.
    next_step: float | None = 0.0
    succeeded: bool = False


@dataclass(slots=True)
class Bounding:
    """One engine's route to ruling out a better solution."""

    seconds: float = 0.0
    # The number of its last turn among those of all routes.
    turn: int = 0
    ended: bool = False


@dataclass(slots=True)
class Optimising:
    linearity: Linearity | None = None
    # The seconds that it took to draw the facts.
    relaxing: float = 0.0
    routes: dict[Capabilities, Bounding] = field(default_factory=dict)
    # When the best solution was found, and when a search said that there is no better.
    improved: float = 0.0
    claimed: float | None = None
    # What the routes have come to.
    proved: bool = False
    agreed: bool = False

    def route(self, engine: Capabilities) -> Bounding:
        return self.routes.get(engine, Bounding())

    def whose_turn(self, engines: list[Capabilities]) -> Capabilities:
        return min(engines, key=lambda each: self.route(each).turn)


@dataclass(slots=True)
class Counting:
    """The work of the engine that counts without listing."""

    # Whether it was loaded when the call began.
    warm: bool = False
    refused: bool = False
    # Its guesses, once they are made: the states that it needs, and the count.
    states: float | None = None
    estimate: float | None = None
    attempts: int = 0
    # Of the last attempt: how long the searches had run by then, and how it went.
    began: float = 0.0
    seconds: float = 0.0
    out_of_memory: bool = False
    count: int | None = None
    has_memory_to_list: bool = False


@dataclass(slots=True)
class History:
    # The seconds that all actions have taken. The caller's own time is not among them.
    elapsed: float = 0.0
    overdue: bool = False
    # Known once the model is lowered.
    features: Features | None = None
    # How many solutions have been given, with every member of a class.
    found: int = 0
    searches: dict[Capabilities, Searching] = field(default_factory=dict)
    # Whether the last action was a search's step that gave nothing.
    search_paused: bool = False
    finding: Finding = field(default_factory=Finding)
    counting: Counting = field(default_factory=Counting)
    optimising: Optimising = field(default_factory=Optimising)

    @property
    def searched(self) -> float:
        """The seconds that the searches have taken, loading aside."""
        return sum(each.seconds for each in self.searches.values())

    def engines(self, phase: Phase) -> list[Capabilities]:
        return [engine for engine, search in self.searches.items() if search.phase is phase]
