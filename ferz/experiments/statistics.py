"""The figures of a comparison. Time is encoding plus solving; checking is left out."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from operator import itemgetter
from typing import Any

import numpy as np

from ferz.experiments.store import SOLVED, Row

SIGNIFICANCE = 0.05
VIRTUAL_BEST = "virtual best"
# Times are compared as ratios, and none counts as shorter than this.
SHORTEST = 1e-4


@dataclass(frozen=True, slots=True)
class Summary:
    name: str
    runs: int
    solved: int
    # How many runs ended in each way other than an answer.
    failures: dict[str, int]
    par2: float
    # The median and its 95% interval. An unsolved run takes for ever.
    median: tuple[float, float, float]
    # Against the baseline: the typical ratio of the times, and the corrected p-value.
    ratio: float | None = None
    p: float | None = None
    # One of those in docs/experiments.md; empty for the baseline and the virtual best.
    verdict: str = ""


def grouped(rows: Iterable[Row], *columns: str) -> dict[Any, list[Row]]:
    groups, key = defaultdict(list), itemgetter(*columns)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def seconds(row: Row) -> float:
    """No run of a configuration that is at fault counts as solved."""
    solved = row["status"] in SOLVED and not row.get("fault")
    return max(SHORTEST, row["encode_seconds"] + row["solve_seconds"]) if solved else np.inf


def times_by_configuration(rows: list[Row]) -> dict[str, np.ndarray]:
    """For the rows of one task. Position by position, the times are for one instance and seed."""
    groups = grouped(rows, "configuration")
    return {name: np.array([seconds(row) for row in own]) for name, own in groups.items()}


def summaries(rows: list[Row], limit: float, baseline: str) -> list[Summary]:
    groups, times = grouped(rows, "configuration"), times_by_configuration(rows)
    barred = {name: why for name, own in groups.items() if (why := _why_barred(own))}
    # Instances that are the same model share their runs, which are evidence only once.
    pairs = list({row.get("key", at): at for at, row in enumerate(groups[baseline])}.values())
    logs = {name: np.log(np.minimum(each[pairs], 2 * limit)) for name, each in times.items()}
    rivals = [name for name in groups if name != baseline and name not in barred]
    against = (
        dict.fromkeys(rivals, (None, None, "no baseline"))
        if baseline in barred
        else _compared({name: logs[name] - logs[baseline] for name in rivals})
    )

    def summary(name: str, own: np.ndarray, statuses: Iterable[str]) -> Summary:
        failures = dict(Counter(status for status in statuses if status not in SOLVED))
        par2, solved = float(np.minimum(own, 2 * limit).mean()), int(np.isfinite(own).sum())
        comparison = against.get(name, (None, None, barred.get(name, "")))
        return Summary(name, len(own), solved, failures, par2, _median(own), *comparison)

    found = [
        summary(name, times[name], (row["status"] for row in own)) for name, own in groups.items()
    ]
    return [*found, summary(VIRTUAL_BEST, np.min(list(times.values()), axis=0), ())]


def _why_barred(rows: list[Row]) -> str:
    """Why a configuration's times say nothing of its speed, if they do not."""
    never_ran = all(row["status"] in ("crash", "refused") for row in rows)
    return rows[0].get("fault") or "failed" * never_ran


def _compared(logs: dict[str, np.ndarray]) -> dict[str, tuple[float | None, float | None, str]]:
    """The ratio, p and verdict from each configuration's logarithms of time ratios.

    All three come from the signed ranks, which leave out ties such as two unsolved runs.
    """
    from scipy.stats import rankdata, wilcoxon

    untied = {name: each[each != 0] for name, each in logs.items()}
    raw = [float(wilcoxon(each).pvalue) if len(each) else 1.0 for each in untied.values()]
    found: dict[str, tuple[float | None, float | None, str]] = {}
    for at, ((name, own), p) in enumerate(zip(untied.items(), _holm(raw), strict=True)):
        if p < SIGNIFICANCE:
            verdict = "faster" if rankdata(abs(own)) @ np.sign(own) < 0 else "slower"
        else:
            # What p would have been, had every pair gone the same way.
            least = _holm([*raw[:at], 2.0 ** (1 - len(own)), *raw[at + 1 :]])[at]
            verdict = "noise" if least < SIGNIFICANCE else "too few runs"
        found[name] = (
            (float(np.exp(_pseudomedian(own))), p, verdict) if len(own) else (None, None, verdict)
        )
    return found


def _pseudomedian(values: np.ndarray) -> float:
    """Hodges and Lehmann's estimate, the shift at which the signed ranks balance.

    It is the median of the means of all pairs, found by bisection since those may be billions.
    """
    ordered, own = np.sort(values), np.arange(len(values))

    def mean_of_rank(rank: int) -> float:
        low, high = ordered[0], ordered[-1]
        for _ in range(60):
            middle = (low + high) / 2
            partners = np.searchsorted(ordered, 2 * middle - ordered, "right") - own
            low, high = (low, middle) if partners.clip(min=0).sum() > rank else (middle, high)
        return float(high)

    means = len(values) * (len(values) + 1) // 2
    return (mean_of_rank((means - 1) // 2) + mean_of_rank(means // 2)) / 2


def _median(times: np.ndarray) -> tuple[float, float, float]:
    """The interval is between order statistics, so it assumes nothing and bears time-outs."""
    from scipy.stats import binom

    ordered = np.concatenate([[0], np.sort(times), [np.inf]])
    rank = int(binom.ppf(SIGNIFICANCE / 2, len(times), 0.5))
    return float(np.median(times)), float(ordered[rank]), float(ordered[-1 - rank])


def _holm(p_values: list[float]) -> list[float]:
    """Corrected for making several comparisons at once."""
    order = np.argsort(p_values)
    scaled = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    corrected: list[float] = scaled.clip(max=1)[order.argsort()].tolist()
    return corrected


def identical_formulas(rows: list[Row]) -> list[str]:
    """A line for each two configurations whose different encodings gave one formula."""
    shared = Counter[tuple[str, str]]()
    encodings = {row["configuration"]: row["encodings"] for row in rows}
    encoded = (row for row in rows if row["formula"])
    for same in grouped(encoded, "instance", "formula").values():
        names = dict.fromkeys(row["configuration"] for row in same)
        shared.update((a, b) for a, b in combinations(names, 2) if encodings[a] != encodings[b])
    total = len({row["instance"] for row in rows})
    return [
        f"{a} and {b} gave the identical formula on {n} of {total} instances"
        for (a, b), n in shared.items()
    ]
