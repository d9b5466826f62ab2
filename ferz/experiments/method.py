"""The paragraph of method: what was run, on what, and how it is measured."""

from collections.abc import Iterator
from statistics import median

from ferz.core.notation import printable
from ferz.experiments.statistics import STARVED, grouped, samples, starved, why_excluded
from ferz.experiments.store import Row
from ferz.render.prose.grammar import both, counted
from ferz.solvers.engines import SAT
from ferz.solvers.sat_solvers import DEFAULT

TIMES = (
    "Times are wall-clock seconds for encoding plus solving, without checking. PAR-2 is their "
    "mean, with an unsolved run counted as twice the limit, and the virtual best takes the "
    "quickest configuration for each instance and seed. Intervals are at 95%: for PAR-2 from a "
    "studentised bootstrap, and for a median from order statistics."
)
TESTS = (
    "PAR-2 times are paired with the baseline's by instance and seed, and samples that tie, as "
    "when neither solved them, are left out. The time ratio is the Hodges-Lehmann estimate on the "
    "logarithms, with its interval. p is from Wilcoxon's two-sided signed-rank test, with Holm's "
    "correction for the comparisons of a task, and a difference is claimed below 0.05."
)
OBJECTIVES = (
    "The primal gap is the distance from the best objective that any run found, divided by the "
    "larger of the two magnitudes. It is 100% at most, and while there is neither a solution nor a "
    "proof that none exists. The primal integral (Berthold, 2013) is its integral up to the time "
    "limit. The ranking is the MiniZinc Challenge's Borda count, on unrounded times and averaged "
    "over the seeds: against each rival a better answer scores 1, an equal one the rival's share "
    "of their two times, and no answer 0."
)
SIZES = (
    "Sizes are those of the whole CNF formula, before a solver simplifies it. Exponents of growth "
    "are fitted by least squares on the logarithms."
)
PROPAGATION = (
    "Propagation is measured on the same random partial assignments for every encoding of a model. "
    "A dead end is a next value that no solution has: removing it by unit propagation scores 1, "
    "and a conflict once it is set scores a half."
)
EXCLUDED = {
    "wrong": "gave a wrong answer",
    "disputed": "gave a disputed answer",
    "failed": "failed, by a crash or a refusal, in every run",
}


def _setting(rows: list[Row], limit: float) -> Iterator[str]:
    configurations, instances, seeds = (
        counted(len(grouped(rows, column)), column)
        for column in ("configuration", "instance", "seed")
    )
    runs = counted(len(rows), "run")
    yield f"We ran {configurations} on {instances} with {seeds}: {runs} in all."
    if any(row["seed"] and row["task"] != "encode" for row in rows):
        yield "A seed other than 0 shuffles the variables and clauses, or seeds the engine."
    memory = {row["memory_limit"] for row in rows if row.get("memory_limit")}
    room = f" and {memory.pop() / 2**30:.3g} GiB" if len(memory) == 1 else ""
    yield f"Each run had a process of its own on one core, with a limit of {limit:g} s{room}."
    if any(row["backend"] == SAT.name and row["task"] != "encode" for row in rows):
        yield f"The SAT solver was PySAT's {DEFAULT}, unless a configuration names another."
    for versions, hardware in grouped(rows, "versions", "hardware"):
        yield f"Measured with {versions} on {hardware}."
    if kept_waiting := starved(rows, limit):
        yield (
            f"In {counted(len(kept_waiting), 'run')}, CPU time was under {STARVED:.0%} of wall "
            f"time (median {median(share for _, share in kept_waiting):.0%}), as on a busy machine."
        )


def _measures(by_task: dict[str, list[Row]], baseline: str, optimises: bool) -> Iterator[str]:
    if timed := {task: rows for task, rows in by_task.items() if task != "encode"}:
        yield "Solutions were checked against the model, and answers against each other."
        if proofs := sum(row["evidence"] == "proof" for own in timed.values() for row in own):
            yield f"A proof was checked for {counted(proofs, 'run')}."
        yield TIMES
        kinds = {task: samples(rows, baseline).are_instances for task, rows in timed.items()}
        if any(kinds[task] and len(grouped(rows, "seed")) > 1 for task, rows in timed.items()):
            yield "The seeds of an instance are not independent, so they form one sample."
        if few := [task for task, are_instances in kinds.items() if not are_instances]:
            yield (
                f"For the task{'s' * (len(few) > 1)} {both(few)}, too few instances were solved "
                "to generalise from: each run is a sample, and the findings hold for these "
                "instances only."
            )
        if any(row["configuration"] != baseline for rows in timed.values() for row in rows):
            yield f"The baseline is {baseline}. {TESTS}"
    yield from [OBJECTIVES] * optimises + [SIZES] * ("encode" in by_task)
    if any(row.get("propagation") is not None for row in by_task.get("encode", ())):
        yield PROPAGATION


def _exclusions(by_task: dict[str, list[Row]]) -> Iterator[str]:
    for task, rows in by_task.items():
        for name, own in grouped(rows, "configuration").items():
            if why := why_excluded(own):
                scope = f" of the task {task}" * (why == "failed")
                yield f"{name} {EXCLUDED[why]}{scope}, and is left out of the comparison."


def paragraph(rows: list[Row], limit: float, baseline: str, optimises: bool) -> str:
    by_task = grouped(rows, "task")
    sentences = [*_setting(rows, limit), *_measures(by_task, baseline, optimises)]
    return " ".join(map(printable, [*sentences, *dict.fromkeys(_exclusions(by_task))]))
