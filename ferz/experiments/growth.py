"""How formulas grow with an instance's parameters."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from math import log, prod
from numbers import Real
from statistics import fmean, linear_regression
from typing import Any

import numpy as np

from ferz.experiments.statistics import grouped
from ferz.experiments.store import ENCODED, Row

MEASURES = ("variables", "clauses", "literals")
# A power law is a poor account of sizes that it misses by more than this factor.
LOOSE = 1.15


@dataclass(frozen=True, slots=True)
class Series:
    """Runs on instances that differ in one numeric parameter, and perhaps as replicates."""

    source: str
    parameter: str
    # The other parameters.
    fixed: dict[str, Any]
    rows: list[Row]

    @property
    def axis(self) -> str:
        return (
            "cells"
            if isinstance(self.rows[0]["parameters"][self.parameter], str)
            else self.parameter
        )

    @property
    def title(self) -> str:
        fixed = (f"{key}={value}" for key, value in self.fixed.items())
        return " ".join([self.source, *fixed]).strip()

    def points(self, rows: list[Row], measure: str) -> tuple[list[float], list[float]]:
        """The parameter's rising values and the mean measure at each, where both are above 0.

        A value is left out if a replicate was never encoded, since that is likely the largest.
        """
        found, lacking = defaultdict(list), set()
        for own in grouped(rows, "instance").values():
            value = magnitude(own[0]["parameters"][self.parameter]) or 0
            if sizes := [row[measure] or 0 for row in own if row["status"] == ENCODED]:
                found[value].append(fmean(sizes))
            else:
                lacking.add(value)
        values = sorted(each for each in found.keys() - lacking if each > 0 and any(found[each]))
        return values, [fmean(found[value]) for value in values]


@dataclass(frozen=True, slots=True)
class Fit:
    exponent: float
    is_loose: bool

    def __str__(self) -> str:
        return f"{'~' * self.is_loose}{self.exponent:z.2f}"


def magnitude(value: Any) -> float | None:
    """A number that an axis can show, or the cells of a board."""
    if isinstance(value, str) and re.fullmatch(r"\d{1,9}(x\d{1,9}){1,2}", value):
        return prod(map(int, value.split("x")))
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return float(value) if is_number and abs(value) < 1e100 else None


def fitted(values: list[float], sizes: list[float]) -> Fit | None:
    """By least squares on the logarithms. Two points would always fit, so it takes three."""
    if len(values) < 3:
        return None
    x, y = np.log(values), np.log(sizes)
    slope, height = linear_regression(x.tolist(), y.tolist())
    return Fit(slope, float(abs(slope * x + height - y).max()) > log(LOOSE))


def _source(instance: str, parameters: Mapping[str, Any]) -> str:
    """The instance's name, less the words for its parameters."""
    for key, value in reversed(list(parameters.items())):
        instance = instance.removesuffix(str(value)).removesuffix(f"{key}=").rstrip()
    return instance


def all_series(rows: list[Row]) -> list[Series]:
    """For the rows of the task `encode`."""
    found: dict[tuple[str, str, bool, str], Series] = {}
    for instance, own in grouped(rows, "instance").items():
        parameters = own[0].get("parameters") or {}
        source = own[0].get("source") or _source(instance, parameters)
        for name, value in parameters.items():
            if (magnitude(value) or 0) > 0:
                fixed = {key: each for key, each in parameters.items() if key != name}
                # The board 8 is not one of 8 cells, so it shares no axis with 6x8.
                key = source, name, isinstance(value, str), repr(sorted(fixed.items()))
                found.setdefault(key, Series(source, name, fixed, [])).rows.extend(own)
    return [
        each
        for each in found.values()
        if len({row["parameters"][each.parameter] for row in each.rows}) > 1
    ]


def leading(series: list[Series]) -> list[Series]:
    """Of those that differ only in the numbers held fixed, the longest that most encoded.

    Among equals it has the greatest numbers, where terms of lower order matter least.
    """

    def merit(one: Series) -> tuple[int, list[float]]:
        instances = grouped(one.rows, "instance").values()
        shares = (fmean(row["status"] == ENCODED for row in own) for own in instances)
        numbers = [magnitude(one.fixed[key]) or 0 for key in sorted(one.fixed)]
        return sum(share >= 0.5 for share in shares), numbers

    kinds = defaultdict(list)
    for each in series:
        words = sorted(
            (key, "" if magnitude(value) is not None else repr(value))
            for key, value in each.fixed.items()
        )
        kinds[each.source, each.parameter, each.axis, *words].append(each)
    return [max(own, key=merit) for own in kinds.values()]
