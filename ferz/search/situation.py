"""What the policy is told: the request, the model's features, and what has happened so far."""

import math
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import Literal

import numpy as np

from ferz.constraints.arithmetic import Product
from ferz.core.deadline import NEVER
from ferz.core.linear_relaxation import RULES, Facts
from ferz.core.normal_form import AllDifferent, Compound, Linear, NormalForm, Table
from ferz.core.ragged import alike, totals
from ferz.core.rows import Rows
from ferz.lowering import by_occupancy
from ferz.solvers.engines import BACKTRACK, Capabilities
from ferz.solvers.protocol import Forecast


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
    # The answer is to be held against a counter's, so no counter may have a part in it.
    lists_only: bool = False
    # Unless the count is one of many that an answer rests on, a proof is worth a short wait.
    prefers_proof: bool = True
    # Whether the model declares a symmetry, which is an error if false.
    declares_symmetry: bool = False
    # Whether the model's operations are those of a system of parity constraints.
    may_be_parity: bool = False
    # The size of the model as stated, and how many of its variables tell solutions apart.
    terms: int = 0
    variables: int = 0
    counted_variables: int = 0

    @property
    def is_plain(self) -> bool:
        """Whether a number is all that is wanted."""
        return self.goal is Goal.COUNT and not self.up_to_symmetry

    @property
    def counts_first(self) -> bool:
        """Whether the count of a named engine may come from anything but its listing."""
        return self.goal is Goal.COUNT and not self.needs_cubes

    @property
    def can_list_classes(self) -> bool:
        """Saved ones need symmetry broken by constraints, which backtracking is too slow for."""
        named = self.backend
        return not named or ("list" in named.questions and not (self.saving and named is BACKTRACK))


@dataclass(frozen=True, slots=True)
class Structure:
    """What a counter could make use of."""

    # It has several independent parts, or counted variables that are in no constraint.
    divisible: bool = False
    # It is an exact cover with few side constraints, or nothing but clauses, or has a cycle.
    cover: bool = False
    clausal: bool = False
    circuits: bool = False


# In MaxSAT no variable has more values than this, and the cost has no fewer terms.
FEW_VALUES = 16
# No one sum counts for more than this, since the longest get compact encodings.
LONG_SUM = 50_000


def _is_logic(compound: Compound, form: NormalForm) -> bool:
    """A product of Booleans is no arithmetic."""
    if not isinstance(compound, Product):
        return False
    least, most = Rows.stacked([compound.left, compound.right]).bounds(form.lo, form.hi)
    return bool((least >= 0).all() and (most <= 1).all())


def _widest_sum(form: NormalForm) -> int:
    def widest(rows: Rows) -> int:
        least, most = rows.bounds(form.lo, form.hi)
        return int((most - least)[rows.sizes > 2].max(initial=0))

    return max((widest(e.rows) for e in form.constraints if isinstance(e, Linear)), default=0)


class Features:
    """Measures of a normal form. Each is taken when it is first read."""

    def __init__(self, form: NormalForm) -> None:
        self._form = form
        self._linear = [each.rows for each in form.constraints if isinstance(each, Linear)]
        self.circuits = bool(form.circuits)
        self.compounds = {
            each.name
            for each in form.constraints
            if isinstance(each, Compound) and not _is_logic(each, form)
        }
        self.all_different = any(isinstance(each, AllDifferent) for each in form.constraints)
        self.automata = any(isinstance(each, Table) and each.runs for each in form.constraints)
        # The greatest less the least value, of any variable.
        self.widest_variable = int((form.hi - form.lo).max())

    @cached_property
    def widest_sum(self) -> int:
        """The same, of any sum of three terms or more."""
        return _widest_sum(self._form)

    @cached_property
    def sum_work(self) -> float:
        """For those sums in all: the steps of the terms, times the bound from its nearer end."""
        lo, hi = self._form.lo, self._form.hi

        def work(rows: Rows) -> float:
            least, most = rows.bounds(lo, hi)
            steps = totals((hi - lo)[rows.refs >> 1].astype(float), rows.starts)
            return float(
                np.minimum(steps * np.minimum(-least, most), LONG_SUM)[rows.sizes > 2].sum()
            )

        return sum(map(work, self._linear))

    @cached_property
    def widest_in_cnf(self) -> int:
        """The same, in the formula that asks for a cost below some constant."""
        form = by_occupancy(self._form, NEVER)
        assert form.objective
        hi, cost = form.hi.copy(), form.objective[0]
        hi[cost] = form.lo[cost]
        return _widest_sum(replace(form, hi=hi))

    @cached_property
    def is_maxsat(self) -> bool:
        """Whether the cost is a sum of Booleans, and all else is much like clauses."""
        form, statement = self._form, self._form.statement
        if not (statement and statement.objective) or self.compounds or self.circuits:
            return False
        atoms = statement.objective.cost.refs >> 1
        is_boolean = ((statement.lo[atoms] == 0) & (statement.hi[atoms] == 1)).all()
        # One long sum is the cost itself.
        sums = sum(int((each.sizes > 3).sum()) for each in self._linear)
        narrow = np.sort(form.hi - form.lo)[:-1].max(initial=0) <= FEW_VALUES
        if not (is_boolean and len(atoms) >= FEW_VALUES and sums <= 1 and narrow):
            return False
        # Packings and coverings go as fast by linear bounds and SAT, which give better evidence.
        cost = statement.objective.cost.merged(statement.lo, statement.hi)
        signs = np.unique((cost.coefs > 0) ^ (cost.refs & 1))
        return not ((atoms <= form.declared).all() and len(signs) == 1)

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
    # How many solutions had been found when that began.
    seen: int = 0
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
    # Whether some route has ruled out a better solution, and one that leaves no more to be done.
    agreed: bool = False
    settled_by: Capabilities | None = None

    def route(self, engine: Capabilities) -> Bounding:
        return self.routes.get(engine, Bounding())

    def whose_turn(self, engines: list[Capabilities]) -> Capabilities:
        return min(engines, key=lambda each: self.route(each).turn)


@dataclass(slots=True)
class Counting:
    """The work of one engine that counts without listing."""

    # Whether it has refused the model, or lacks the memory.
    is_out: bool = False
    forecast: Forecast | None = None
    # The sweep's guess at the count, once that is made.
    estimate: float | None = None
    attempts: int = 0
    spent: float = 0.0
    # Of the last attempt: how long the searches had run by then, when it ended, and how it went.
    began: float = 0.0
    ended: float = 0.0
    seconds: float = 0.0
    confirming: bool = False
    has_memory_to_list: bool = False

    @property
    def size(self) -> float:
        return self.forecast.size if self.forecast else 0


@dataclass(slots=True)
class Recounting:
    # The seconds that it was given when it last began, and those that it has been waited for.
    budget: float = 0.0
    seconds: float = 0.0
    # Whether its time has run out, and whether no time would do.
    ended: bool = False
    refused: bool = False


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
    searched_last: Capabilities | None = None
    finding: Finding = field(default_factory=Finding)
    structure: Structure | None = None
    # Whether a counter need not wait: numba, which is most of loading one, is loaded or must be.
    warm: bool = False
    # The size of the group, once that is established.
    symmetries: int | None = None
    # Whether `Divide` or `Classify` has been tried.
    reduced: bool = False
    counters: dict[Capabilities, Counting] = field(default_factory=dict)
    # The number of all solutions, if it is known without a listing; the engines that got it, in
    # turn; and whether it is confirmed.
    count: int | None = None
    counted: list[Capabilities] = field(default_factory=list)
    grounded: bool = False
    recounting: Recounting = field(default_factory=Recounting)
    optimising: Optimising = field(default_factory=Optimising)

    @property
    def searched(self) -> float:
        """The seconds that the searches have taken, loading aside."""
        return sum(each.seconds for each in self.searches.values())

    @property
    def claimant(self) -> Capabilities | None:
        """The search that has said that no solution is better, if that is yet to be confirmed."""
        return None if self.optimising.claimed is None else self.engines(Phase.EXHAUSTED)[0]

    def counter(self, engine: Capabilities) -> Counting:
        return self.counters.get(engine, Counting())

    def engines(self, phase: Phase) -> list[Capabilities]:
        return [engine for engine, search in self.searches.items() if search.phase is phase]
