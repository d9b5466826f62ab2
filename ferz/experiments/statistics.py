"""The times of a comparison. Time is encoding plus solving; checking is left out."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np

from ferz.core.errors import TooLargeError
from ferz.experiments import inference
from ferz.experiments.inference import SIGNIFICANCE, Interval
from ferz.experiments.store import ENDED, SOLVED, Row

VIRTUAL_BEST = "virtual best"
# Times are compared as ratios, and none counts as shorter than this.
SHORTEST = 1e-4
# A run was kept waiting if it lasted so many seconds, and had a core for less than this share.
LONG, STARVED = 0.2, 0.7


@dataclass(frozen=True, slots=True)
class Summary:
    name: str
    runs: int
    solved: int
    # How many runs ended in each way other than an answer.
    failures: dict[str, int]
    par2: float
    # The median and its 95% interval, which is from 0 if there is none. Unsolved is for ever.
    median: tuple[float, float, float]
    # Against the baseline: the typical ratio of the times, and the corrected p-value.
    ratio: float | None = None
    p: float | None = None
    # One of those in docs/reports.md; empty for the baseline and the virtual best.
    verdict: str = ""
    ratio_interval: Interval | None = None
    par2_interval: Interval | None = None
    # How many samples tie with the baseline's, and so have no part in the ratio or in p.
    ties: int = 0


@dataclass(frozen=True, slots=True)
class Samples:
    """What tests and intervals take to be independent: instances, or else single runs."""

    # For each of a configuration's runs, the number of the sample that it belongs to.
    labels: np.ndarray
    are_instances: bool

    def totals(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.labels, values)

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels)

    def medians(self, values: np.ndarray) -> np.ndarray:
        ordered, sizes = values[np.lexsort((values, self.labels))], self.sizes
        starts = sizes.cumsum() - sizes
        return np.asarray((ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2)


def grouped(rows: Iterable[Row], *columns: str) -> dict[Any, list[Row]]:
    groups, key = defaultdict(list), itemgetter(*columns)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def seconds(row: Row) -> float:
    """No run of a configuration that is at fault counts as solved."""
    solved = row["status"] in SOLVED and not row.get("fault")
    return max(SHORTEST, row["encode_seconds"] + row["solve_seconds"]) if solved else np.inf


def starved(rows: list[Row], limit: float) -> list[tuple[Row, float]]:
    """The runs that got much less CPU time than wall time, each with the share that it got."""
    found = []
    for row in rows:
        spent = (row.get(f"{part}_seconds") or 0 for part in ("encode", "solve", "check"))
        wall = limit if row["status"] == "timeout" else sum(spent)
        if wall >= LONG and (cpu := row.get("cpu_seconds")) is not None and cpu < STARVED * wall:
            found.append((row, cpu / wall))
    return found


def ending(row: Row) -> str:
    """The status, except that a refusal for size says so."""
    too_large = row["status"] == "refused" and TooLargeError.__name__ in (row.get("note") or "")
    return "too large" if too_large else str(row["status"])


def failures(rows: Iterable[Row]) -> dict[str, int]:
    return dict(Counter(ending(row) for row in rows if row["status"] not in ENDED))


def why_excluded(rows: list[Row]) -> str:
    """Why a configuration's runs of one task say nothing of its merit, if they do not."""
    never_ran = all(row["status"] in ("crash", "refused") for row in rows)
    return rows[0].get("fault") or "failed" * never_ran


def times_by_configuration(rows: list[Row]) -> dict[str, np.ndarray]:
    """For the rows of one task. Position by position, the times are for one instance and seed."""
    groups = grouped(rows, "configuration")
    return {name: np.array([seconds(row) for row in own]) for name, own in groups.items()}


def samples(rows: list[Row], baseline: str) -> Samples:
    """The seeds of an instance tend to go the same way, so together they are one sample.

    Where the solved instances are too few for any verdict, all that can be asked is whether the
    configurations differ on these instances. For that, each run is a sample.
    """
    groups = grouped(rows, "configuration")
    # Instances that are the same model share their runs, which are evidence only once.
    runs = [row.get("key", at) for at, row in enumerate(groups[baseline])]
    first: dict[Any, Any] = {}
    instances = [
        first.setdefault(row.get("instance"), run)
        for row, run in zip(groups[baseline], runs, strict=True)
    ]
    solved = {first[row.get("instance")] for row in rows if seconds(row) < np.inf}
    rivals = sum(name != baseline and not why_excluded(own) for name, own in groups.items())
    enough = inference.least_p(len(solved)) * max(1, rivals) < SIGNIFICANCE
    labels = np.unique(instances if enough else runs, return_inverse=True)[1]
    return Samples(labels, enough or len(set(runs)) == len(set(instances)))


def summaries(rows: list[Row], limit: float, baseline: str) -> list[Summary]:
    groups, times = grouped(rows, "configuration"), times_by_configuration(rows)
    excluded = {name: why for name, own in groups.items() if (why := why_excluded(own))}
    drawn = samples(rows, baseline)

    def logs(name: str) -> np.ndarray:
        ratios = np.minimum(times[name], 2 * limit) / np.minimum(times[baseline], 2 * limit)
        return np.asarray(drawn.totals(np.log(ratios)) / drawn.sizes)

    rivals = [name for name in groups if name != baseline and name not in excluded]
    against = (
        {name: {"verdict": "no baseline"} for name in rivals}
        if baseline in excluded or not rivals
        else _compared({name: logs(name) for name in rivals})
    )

    def summary(name: str, own: np.ndarray, runs: list[Row], comparison: Any) -> Summary:
        penalised, medians = np.minimum(own, 2 * limit), drawn.medians(own)
        low, high = inference.median_interval(medians) or (0, np.inf)
        return Summary(
            name,
            len(own),
            int(np.isfinite(own).sum()),
            failures(runs),
            float(penalised.mean()),
            (float(np.median(medians)), low, high),
            par2_interval=inference.mean_interval(drawn.totals(penalised), drawn.sizes, 2 * limit),
            **comparison,
        )

    found = [
        summary(name, times[name], own, against.get(name, {"verdict": excluded.get(name, "")}))
        for name, own in groups.items()
    ]
    return [*found, summary(VIRTUAL_BEST, np.min(list(times.values()), axis=0), [], {})]


def _compared(logs: dict[str, np.ndarray]) -> dict[str, dict[str, Any]]:
    """The fields of each rival's `Summary` that follow from the logarithms of its time ratios.

    All come from the signed ranks, which leave out ties such as two unsolved runs.
    """
    from scipy.stats import rankdata, wilcoxon

    untied = {name: each[each != 0] for name, each in logs.items()}
    raw = [float(wilcoxon(each).pvalue) if len(each) else 1.0 for each in untied.values()]
    found: dict[str, dict[str, Any]] = {}
    for at, ((name, own), p) in enumerate(zip(untied.items(), inference.holm(raw), strict=True)):
        if p < SIGNIFICANCE:
            verdict = "faster" if rankdata(abs(own)) @ np.sign(own) < 0 else "slower"
        else:
            least = inference.holm([*raw[:at], inference.least_p(len(own)), *raw[at + 1 :]])[at]
            verdict = "noise" if least < SIGNIFICANCE else "too few runs"
        found[name] = {"verdict": verdict, "ties": len(logs[name]) - len(own)}
        if len(own):
            middle, ends = inference.shift(own)
            interval = ends and tuple(np.exp(ends).tolist())
            found[name] |= {"ratio": float(np.exp(middle)), "p": p, "ratio_interval": interval}
    return found
