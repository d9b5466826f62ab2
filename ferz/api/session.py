"""Many questions about a model that grows, put to one solver that keeps what it learns."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cache, partial
from time import monotonic
from typing import Any, Literal, Self, Unpack

from ferz.api.enquiry import Enquiry
from ferz.api.live import Live
from ferz.api.optima import best
from ferz.api.result import Result, Status
from ferz.api.scope import as_model
from ferz.api.solution import Solution
from ferz.core.deadline import NEVER, Deadline
from ferz.core.errors import InputError, TimeLimitError, TooLargeError, VerificationError, expect
from ferz.core.rows import TRUE
from ferz.language.arrays import BoolArray
from ferz.language.declaring import Shape
from ferz.language.expression import Condition, Conditions, Expression, Numbers, Operand
from ferz.language.model import Model
from ferz.search.options import Keywords, Options
from ferz.search.policy import tuning
from ferz.search.situation import Goal
from ferz.solvers.engines import SAT
from ferz.solvers.sat_solvers import sat_solver
from ferz.verification.evidence import Evidence


@dataclass(frozen=True, slots=True, repr=False)
class SessionResult(Result):
    _core: Callable[[], list[Condition]] | None = field(default=None, repr=False)

    @property
    def core(self) -> list[Condition] | None:
        """If it is infeasible: assumptions that conflict, none of which can be dropped.

        There are none if the constraints conflict by themselves. It is worked out when first read.
        """
        return self._core and list(self._core())

    def __reduce__(self) -> tuple[Any, ...]:
        """A solver does not pickle, so the core is worked out now."""
        *own, _ = (getattr(self, each.name) for each in fields(self))
        return SessionResult, (*own, self._core and partial(list, self._core()))


class Session:
    """One live solver for a copy of a model, which keeps what it learns from one solve to the next.

    It takes the options of `ferz.solve`, except `hint`, `seed` and `save`. `time_limit` is for each
    solve.

    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 9)
    >>> with ferz.Session(m) as s:
    ...     s.add(x % 4 == 3)
    ...     print(s.solve(assume=x < 5).solution[x], s.solve(assume=x > 5).solution[x])
    ...
    3 7
    >>> ferz.count(s.model).count, ferz.count(m).count
    (2, 10)
    """

    def __init__(self, model: Model, **options: Unpack[Keywords]) -> None:
        self._options = given = Options.of(options)
        for name in options.keys() - (Keywords.__annotations__.keys() - {"save", "seed"}):
            if given.has(name):
                raise InputError(f"a session does not take {name}=")
        self._model = as_model(model).copy()
        # Whether a result holds the model, which must then be copied before it is changed.
        self._is_held = self._is_closed = False
        self._may_live = given.engine in (None, SAT) and sat_solver(given.solver).incremental
        self._live: Live | None = None

    @property
    def model(self) -> Model:
        """A copy of the model as it stands, for any other call."""
        return self._model.copy()

    def _changing(self) -> Model:
        self._check_open()
        if self._is_held:
            self._model, self._is_held = self._model.copy(), False
        return self._model

    def add(self, *constraints: Conditions, label: str | None = None) -> None:
        """As `Model.add`. The constraints stay until the session ends.

        >>> with ferz.Session(m := ferz.models.queens(4)) as s:
        ...     s.add(m.queens[0, 1])
        ...     s.solve().solution.answer
        ...
        (3, 1, 4, 2)
        """
        self._changing().add(*constraints, label=label)

    def __iadd__(self, constraint: Conditions) -> Self:
        self.add(constraint)
        return self

    def bool_var(self, name: str, shape: Shape = ()) -> Condition:
        """As `Model.bool_var`.

        >>> with ferz.Session(ferz.Model()) as s:
        ...     b = s.bool_var("b")
        ...     s.solve(assume=~b).solution[b]
        ...
        False
        """
        return self._changing().bool_var(name, shape)

    def int_var(
        self, name: str, lo: Numbers, hi: Numbers | None = None, shape: Shape = ()
    ) -> Expression:
        """As `Model.int_var`.

        >>> with ferz.Session(ferz.Model()) as s:
        ...     x = s.int_var("x", 0, 9)
        ...     s.solve(assume=x > 8).solution[x]
        ...
        9
        """
        return self._changing().int_var(name, lo, hi, shape)

    def minimize(self, objective: Operand) -> None:
        """As `Model.minimize`.

        >>> with ferz.Session(ferz.Model()) as s:
        ...     s.minimize(x := s.int_var("x", 0, 9))
        ...     s.solve(assume=x > 3).objective
        ...
        4
        """
        self._aim_at(objective, Model.minimize)

    def maximize(self, objective: Operand) -> None:
        """As `Model.maximize`.

        >>> with ferz.Session(ferz.Model()) as s:
        ...     s.maximize(x := s.int_var("x", 0, 9))
        ...     s.solve(assume=x < 3).objective
        ...
        2
        """
        self._aim_at(objective, Model.maximize)

    def _aim_at(self, objective: Operand, aim: Callable[[Model, Operand], None]) -> None:
        """The live solver holds that the objective has a value, and cannot take that back."""
        before = self._model.aim
        aim(self._changing(), objective)
        if any(each and each.defined != TRUE for each in (before, self._model.aim)):
            self._drop()

    def solve(
        self,
        assume: Conditions = (),
        *,
        time_limit: float | None = None,
        confirm: bool | Literal["require"] | None = None,
    ) -> SessionResult:
        """As `ferz.solve`, with some conditions that hold for this call alone.

        The result also has a `core`. If it is infeasible, that lists assumptions that conflict, of
        which none can be dropped. For thousands of quick solves, pass `confirm=False`.

        >>> with ferz.Session(ferz.Model()) as s:
        ...     x = s.int_var("x", 0, 9)
        ...     result = s.solve(assume=[x > 5, x != 7, x < 3])
        ...
        >>> print(result.status, result.core)
        infeasible [x > 5, x < 3]
        """
        self._check_open()
        options, started = self._options, monotonic()
        if time_limit is not None or confirm is not None:
            own = {"time_limit": time_limit, "confirm": confirm}
            options = replace(options, **{k: v for k, v in own.items() if v is not None})  # type: ignore[arg-type]
        given, deadline = list(_flattened(assume)), NEVER.within(options.time_limit)
        assumptions = self._model.conditions(given)
        try:
            found = self._decide(assumptions, deadline)
            if isinstance(found, list):
                result = self._refuted(assumptions[found], options, deadline, monotonic() - started)
                self._is_held = True
                # A smaller core must be as sure as the result says.
                sure = replace(
                    options, confirm=result.evidence is not Evidence.UNCONFIRMED and "require"
                )
                core = partial(self._minimal, self._model, given, found, sure)
                return _extended(result, started, cache(core))
        except TimeLimitError:
            return SessionResult(
                Status.UNKNOWN, None, SAT.name, timed_out=True, stats=_stats(started)
            )
        if self._model.has_objective:
            return _extended(self._improved(found, assumptions, options, deadline), started, None)
        return SessionResult(
            Status.SATISFIABLE,
            Evidence.WITNESS,
            self._backend,
            None,
            found,
            found=1,
            stats=_stats(started),
        )

    def _improved(
        self, found: Solution, assumptions: BoolArray, options: Options, deadline: Deadline
    ) -> Result:
        result, aim = (
            best(self._assuming(assumptions), options.until(deadline, hint=found)),
            self._model.aim,
        )
        if result.solution is not None:
            return result
        expect(result.timed_out, f"{result.backend} ruled out a solution that was found")
        assert aim is not None
        values = tuple(int(found[each]) for each in aim.values)
        known = replace(
            result, solution=found, found=1, objective=values if aim.is_list else values[0]
        )
        return replace(known, status=Status.SATISFIABLE, evidence=Evidence.WITNESS)

    def _assuming(self, assumptions: BoolArray) -> Model:
        model = self._model.copy()
        model.add(assumptions, label="assumed")
        return model

    def _afresh(self, assumptions: BoolArray, options: Options, deadline: Deadline) -> Result:
        return Enquiry(
            self._assuming(assumptions), Goal.ONE, None, options.until(deadline)
        ).answer()

    def _decide(self, assumptions: BoolArray, deadline: Deadline) -> Solution | list[int]:
        """A solution, or the positions of some assumptions that an engine says conflict."""
        if self._may_live:
            try:
                return self._decide_live(assumptions, deadline)
            except BaseException as error:
                self._drop()
                if not isinstance(error, TooLargeError) or self._options.engine:
                    raise
                self._may_live = False
        if (found := self._decide_afresh(assumptions, deadline)) is None:
            raise TimeLimitError("the time limit ran out")
        return found

    def _decide_afresh(
        self, assumptions: BoolArray, deadline: Deadline
    ) -> Solution | list[int] | None:
        result = self._afresh(assumptions, replace(self._options, confirm=False), deadline)
        self._backend = result.backend
        return (
            list(range(assumptions.size)) if result.status is Status.INFEASIBLE else result.solution
        )

    def _decide_live(self, assumptions: BoolArray, deadline: Deadline) -> Solution | list[int]:
        """If it is slow, the other engines get as long as it has had, once."""
        live = self._live = self._live or Live(self._model, self._options, deadline)
        live.catch_up(self._model, deadline)
        replies = live.solve(
            live.assumed(self._model, assumptions.cells.tolist(), deadline), deadline
        )
        patience = NEVER if self._options.engine else NEVER.within(tuning.LIVE_ALONE)
        while (found := next(replies)) is None:
            if patience.remaining < 0:
                patience = NEVER
                if (
                    found := self._decide_afresh(assumptions, deadline.within(tuning.LIVE_ALONE))
                ) is not None:
                    self._drop()
                    return found
        self._backend = SAT.name
        return found

    def _refuted(
        self, core: BoolArray, options: Options, deadline: Deadline, seconds: float
    ) -> Result:
        """It is confirmed by a search of its own, so no proof depends on the session's past."""
        claim = Result(Status.INFEASIBLE, Evidence.UNCONFIRMED, self._backend, complete=True)
        if not options.confirm:
            return claim
        required = options.confirm == "require"
        budget = deadline if required else deadline.within(tuning.budget_for(seconds) + seconds)
        result = self._afresh(
            core, Options(confirm=options.confirm, workers=options.workers), budget
        )
        if result.solution is not None:
            raise VerificationError(
                f"{self._backend} ruled out a solution that {result.backend} found"
            )
        if result.timed_out and required:
            raise TimeLimitError("the time limit ran out")
        return claim if result.timed_out else replace(result, backend=self._backend)

    def _minimal(
        self,
        model: Model,
        given: list[Any],
        found: list[int],
        options: Options,
    ) -> list[Condition]:
        """Each is dropped in turn. A checked solution shows that one is needed."""
        if self._is_closed or self._model is not model:
            with Session(model) as then:
                then._options, then._may_live = self._options, self._may_live
                return then._minimal(then._model, given, found, options)
        deadline, started, every = NEVER.within(options.time_limit), monotonic(), _scalars(given)
        assumptions, needed, doubtful = model.conditions(every), list[int](), list(found)
        while doubtful:
            rest = needed + doubtful[1:]
            if isinstance(smaller := self._decide(assumptions[rest], deadline), list):
                doubtful = sorted({rest[at] for at in smaller} - {*needed})
            else:
                needed.append(doubtful.pop(0))
        if len(needed) < len(found):
            self._refuted(assumptions[needed], options, deadline, monotonic() - started)
        return [every[at] for at in needed]

    def _check_open(self) -> None:
        if self._is_closed:
            raise InputError("the session is closed")

    def _drop(self) -> None:
        live, self._live = self._live, None
        if live:
            live.close()

    def close(self) -> None:
        """Free the solver, as leaving a `with` block does. Results stay as they are.

        >>> s = ferz.Session(ferz.models.queens(4))
        >>> result = s.solve()
        >>> s.close()
        >>> print(result.status)
        satisfiable
        """
        self._is_closed = True
        self._drop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _flattened(assume: Any) -> Iterator[Any]:
    if isinstance(assume, Expression | str | bytes | dict) or not isinstance(assume, Iterable):
        yield assume
    else:
        for each in assume:
            yield from (each,) if isinstance(each, Expression) else _flattened(each)


def _scalars(given: list[Any]) -> list[Condition]:
    """Those that were given singly stay the same objects."""
    return [one for each in given for one in (each.ravel() if getattr(each, "ndim", 0) else [each])]


def _stats(started: float) -> dict[str, Any]:
    return {"seconds": monotonic() - started}


def _extended(result: Result, started: float, core: Any) -> SessionResult:
    own = {each.name: getattr(result, each.name) for each in fields(Result)}
    own["stats"] = result.stats | _stats(started)
    return SessionResult(**own, _core=core)
