"""One run: the driver of the calls, held to exactly the named engine and encodings."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from time import monotonic

from ferz.api.enquiry import Enquiry
from ferz.api.result import Result
from ferz.api.solution import Incumbent
from ferz.api.weighted import weighted_count
from ferz.core.deadline import NEVER
from ferz.core.errors import UnsupportedError
from ferz.core.notation import in_decimal
from ferz.encodings.cnf import Cnf, encode
from ferz.experiments.grid import Configuration
from ferz.experiments.propagation import DeadEnd, dead_ends, strength
from ferz.experiments.store import ENCODED, Row
from ferz.language.model import Model
from ferz.lowering import lower
from ferz.processes.loading import load
from ferz.search.actions import Action, Confirm, Search
from ferz.search.confirmation import UNCONFIRMED
from ferz.search.options import Options
from ferz.search.situation import Goal
from ferz.solvers.engines import ENGINES, SAT
from ferz.verification.completeness import compile_checker

# Takes fields of the run's row as they become known, so that a run that is killed keeps them.
Tell = Callable[..., None]
FIGURES = ("variables", "clauses", "conflicts", "decisions", "proof_bytes")
UNMEASURED = "propagation was not measured"


@dataclass(frozen=True, slots=True, eq=False)
class Trial:
    task: str
    configuration: Configuration
    seed: int
    time_limit: float
    memory_limit: int
    confirm: bool
    # For `encode`, if an earlier run of the model and seed has looked for them.
    dead_ends: list[DeadEnd] | str | None = None

    @property
    def wants_proof(self) -> bool:
        wanted = {"prove": True, "encode": False}.get(self.task, self.confirm)
        return wanted and self.configuration.has_proofs

    @property
    def options(self) -> Options:
        chosen, engine = self.configuration, ENGINES.get(self.configuration.backend)
        return Options(
            backend=chosen.backend,
            solver=chosen.solver,
            encodings=chosen.encodings,
            seed=self.seed if not engine or "seed" in engine.options else 0,
            workers=1,
            confirm="require" if self.task == "prove" else self.confirm,
            under_test=not chosen.shortcuts,
            anytime=True,
            command=chosen.command,
        )

    def prepare(self) -> None:
        """Load what the run needs, so that none of that is timed."""
        chosen = self.configuration
        has_shortcuts = chosen.shortcuts and self.task != "encode"
        backend = SAT.name if self.task == "encode" else chosen.backend
        for engine in ENGINES.values() if has_shortcuts else [ENGINES[backend]]:
            engine.warm(None, NEVER)
        for binary in (True, False) if has_shortcuts or self.wants_proof else ():
            compile_checker(NEVER, binary)
        # numpy loads its parts only when they are first used.
        for name in ("numpy.random", "numpy.ma", "psutil"):
            load(name, NEVER)


def run_trial(model: Model, trial: Trial, tell: Tell) -> None:
    if trial.task == "encode":
        return _encode(model, trial, tell)
    if model.weighting and trial.task == "count":
        return tell(**_weighted_row(weighted_count(model, None, trial.options)))
    solving = Goal.BEST if model.has_objective else Goal.ONE
    goal = {"solve": solving, "count": Goal.COUNT, "prove": Goal.PROOF}[trial.task]
    enquiry = Enquiry(model, goal, None, trial.options)
    run, lowering, encoded = enquiry.run, 0.0, False
    begun, least = monotonic(), None

    def row(result: Result) -> Row:
        value = result.count if goal is Goal.COUNT else result.objective
        text = None if value is None else in_decimal(value)
        return _row(result, text, run.history.elapsed, lowering)

    def progress(found: Incumbent | None = None) -> None:
        nonlocal least
        if aim := run.question.statement.objective:
            before, now = least, enquiry.least_cost
            least = now if before is None else max(before, now)
            if found or least != before:
                objective = found and str(found.objective)
                tell(progress=(monotonic() - begun, objective, str(aim.value(least))))

    def observe(action: Action) -> None:
        nonlocal lowering, encoded
        progress()
        if not trial.options.under_test:
            return
        if isinstance(action, Search) and not run.history.searches:
            lowering = run.history.elapsed
        if "cnf" in run.cache and not encoded:
            encoded = True
            tell(encode_seconds=run.history.elapsed, **_described(run.cache["cnf"]))
        if isinstance(action, Confirm):
            tell(**row(enquiry.result(UNCONFIRMED)))

    run.observe = observe
    tell(**row(enquiry.answer(progress if goal is Goal.BEST else None)))


def _encode(model: Model, trial: Trial, tell: Tell) -> None:
    """The sizes are told first. Whatever then becomes of the run, they stand."""
    if (backend := trial.configuration.backend) not in (SAT.name, "auto"):
        raise UnsupportedError(f"the {backend} backend has no formula to measure")
    begun, statement = monotonic(), model.statement()
    cnf = encode(lower(statement), trial.configuration.encodings)
    tell(status=ENCODED, encode_seconds=monotonic() - begun, **_described(cnf))
    if (ends := trial.dead_ends) is None:
        # This stands if the run is killed, so that no other encoding waits for them in vain.
        tell(dead_ends="the model is too large or too hard")
        tell(dead_ends=(ends := dead_ends(replace(statement, objective=None), trial.seed)))
    if isinstance(ends, str):
        return tell(note=f"{UNMEASURED}: {ends}")
    tell(propagation=strength(statement, cnf, ends))


def _row(result: Result, value: str | None, seconds: float, lowering: float) -> Row:
    stats = result.stats
    encoding = lowering + stats.get("encode_seconds", 0)
    checking = stats.get("check_seconds", 0) + stats.get("confirm_seconds", 0)
    return {name: stats[name] for name in FIGURES if name in stats} | {
        "status": result.status,
        "value": value,
        "evidence": result.evidence,
        "encode_seconds": encoding,
        "solve_seconds": seconds - encoding - checking,
        "check_seconds": checking,
    }


def _weighted_row(result: Result) -> Row:
    """Even a whole weight has its denominator, by which the report knows it from a number."""
    weight = result.weight
    value = None if weight is None else "/".join(map(in_decimal, weight.as_integer_ratio()))
    return _row(result, value, result.stats["seconds"], 0.0)


def _described(cnf: Cnf) -> Row:
    formula = hashlib.sha256(repr([each.shape for each in cnf.clauses.matrices]).encode())
    for matrix in cnf.clauses.pieces():
        formula.update(matrix.tobytes())
    return {
        "formula": formula.hexdigest(),
        "encodings_used": str(cnf.encodings),
        "variables": cnf.variables,
        "clauses": len(cnf.clauses),
        "literals": cnf.clauses.literals,
    }
