"""The cactus, scatter, scaling, anytime and growth plots of one task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import TypeVar

import numpy as np
from matplotlib.figure import Figure

from ferz.core.notation import printable
from ferz.experiments import growth, objectives
from ferz.experiments.cells import counted, exclusions
from ferz.experiments.objectives import Progress
from ferz.experiments.statistics import (
    SHORTEST,
    VIRTUAL_BEST,
    failures,
    grouped,
    seconds,
    times_by_configuration,
)
from ferz.experiments.store import Row
from ferz.render import charts
from ferz.render.charts import REFERENCE, Legend, Panel
from ferz.render.wrapping import elided

T = TypeVar("T")
MOST_PANELS, MOST_SERIES = 12, 6
# A figure's name, its caption and itself.
Drawn = tuple[str, str, Figure]


@dataclass(frozen=True, slots=True)
class Plot:
    caption: str
    svg: bytes
    pdf: bytes


@dataclass(frozen=True, slots=True)
class Key:
    """The style of each configuration that is drawn, and a line about each that is not."""

    numbers: dict[str, int]
    remarks: list[str]

    @property
    def legend(self) -> Legend:
        return Legend({number: name for name, number in self.numbers.items()}, self.remarks)


def figures(rows: list[Row], runs: list[Progress], limit: float, baseline: str) -> dict[str, Plot]:
    """By name. A configuration that is out of the comparison is named in each, and not drawn."""
    excluded, names = exclusions(rows), list(grouped(rows, "configuration"))
    kept = [name for name in names if name not in excluded]
    if not kept:
        return {}
    remarks = [f"Not drawn ({why.partition(':')[0]}): {name}" for name, why in excluded.items()]
    more = [f"Not drawn: {len(kept) - charts.MOST_LINES} more"] * (len(kept) > charts.MOST_LINES)
    key = Key({name: at for at, name in enumerate(kept[: charts.MOST_LINES])}, remarks + more)
    with charts.styled():
        if rows[0]["task"] == "encode":
            drawn = [*_growth(rows, key)]
        else:
            times = times_by_configuration(rows)
            drawn = [
                *_cactus(times, key, limit),
                *_scatter({name: times[name] for name in kept}, remarks, limit, baseline),
                *_scaling(rows, key, limit),
                *_anytime(runs, key, limit),
            ]
        return {
            name: Plot(caption, charts.saved(figure, "svg"), charts.saved(figure, "pdf"))
            for name, caption, figure in drawn
        }


def _numbered(name: str, at: int) -> str:
    return f"{name}-{at + 1}" if at else name


def _first(count: int, most: int, what: str) -> str:
    return f" Only the first {most} of {count:,} {what} are drawn." * (count > most)


def _batches(name: str, panels: Sequence[T], size: int) -> Iterator[tuple[str, Sequence[T]]]:
    drawn = panels[:MOST_PANELS]
    for at, start in enumerate(range(0, len(drawn), size)):
        yield _numbered(name, at), drawn[start : start + size]


def _stacked(name: str, caption: str, panels: Sequence[Panel], legend: Legend) -> Iterator[Drawn]:
    """A panel for each family, in as many figures as it takes for each to fit a page."""
    caption += _first(len(panels), MOST_PANELS, "families")
    for figure, own in _batches(name, panels, charts.panels_a_figure(legend)):
        yield figure, caption, charts.line_chart(own, legend)


def _cactus(times: dict[str, np.ndarray], key: Key, limit: float) -> Iterator[Drawn]:
    def line(own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        solved = np.sort(own[np.isfinite(own)])
        return np.arange(1, len(solved) + 1), solved

    lines = {
        **{number: line(times[name]) for name, number in key.numbers.items()},
        REFERENCE: line(np.min(list(times.values()), axis=0)),
    }
    panel = Panel("", "runs solved", "seconds for one run", lines, ("linear", "log"), limit)
    legend = replace(key.legend, labels={**key.legend.labels, REFERENCE: VIRTUAL_BEST})
    caption = (
        "Each configuration's solved runs, quickest first. Lower and longer is better. "
        "The dotted line is the limit."
    )
    yield "cactus", caption, charts.line_chart([panel], legend)


def _scatter(
    times: dict[str, np.ndarray], remarks: list[str], limit: float, baseline: str
) -> Iterator[Drawn]:
    others = [name for name in times if name != baseline]
    caption = (
        "Each run's seconds against the baseline's. Below the diagonal it is quicker, and past "
        f"a dotted line unsolved.{_first(len(others), MOST_PANELS, 'configurations')}"
    )
    label, legend = f"seconds for {baseline}", Legend({}, remarks)
    for figure, names in _batches("scatter", others * (baseline in times), charts.SQUARES_A_FIGURE):
        points = {name: np.minimum([times[baseline], times[name]], 2 * limit) for name in names}
        yield figure, caption, charts.scatter_chart(label, points, limit, legend)


def _scaling(rows: list[Row], key: Key, limit: float) -> Iterator[Drawn]:
    def kind(row: Row) -> tuple[bool, tuple[str, ...]]:
        """In one family, some may vary n and others k, or have sizes such as 8 and such as 6x8."""
        return isinstance(row["scale"], str), tuple(sorted(row.get("parameters") or ()))

    sized = (
        row | {"size": size, "kind": kind(row)}
        for row in rows
        if (size := growth.magnitude(row["scale"])) is not None
    )
    panels = []
    for (family, (is_board, names)), own in grouped(sized, "family", "kind").items():
        groups, lines = grouped(own, "configuration"), {}
        for name, number in key.numbers.items():
            by_size = grouped(groups[name], "size")
            medians = [median(map(seconds, by_size[size])) for size in sorted(by_size)]
            lines[number] = sorted(by_size), np.minimum(medians, 2 * limit)
        varied = (each for each in names if all(r["parameters"][each] == r["scale"] for r in own))
        axis = "cells" if is_board else next(varied, "size")
        spread = [row["size"] for row in own]
        scales = "log" if 0 < 20 * min(spread) <= max(spread) else "linear", "log"
        panels.append(Panel(family, axis, "median seconds", lines, scales, limit))
    caption = (
        "The median seconds of the runs of each size. "
        "Above the dotted line, half or more are unsolved."
    )
    return _stacked("scaling", caption, panels, key.legend)


def _anytime(runs: list[Progress], key: Key, limit: float) -> Iterator[Drawn]:
    def panel(title: str, these: list[Progress]) -> Panel:
        first = min((run.steps[0][0] for run in these if run.steps), default=limit)
        times = np.geomspace(min(max(first, SHORTEST) / 1.5, limit / 10), limit, 240)
        groups = objectives.grouped_runs(these, "configuration")
        lines = {
            number: (times, 100 * objectives.mean_gaps(groups[name], times))
            for name, number in key.numbers.items()
        }
        return Panel(title, "seconds", "mean primal gap, %", lines, ("log", "gap"), steps=True)

    if not runs:
        return
    caption = (
        "The gap between the best solution so far and the best known, as time passes. "
        "A run with no solution yet counts as 100%."
    )
    yield "anytime", caption, charts.line_chart([panel("", runs)], key.legend)
    families = objectives.grouped_runs(runs, "family")
    if len(families) > 1:
        panels = [panel(family, own) for family, own in families.items()]
        yield from _stacked("anytime-families", f"By family. {caption}", panels, key.legend)


def _growth(rows: list[Row], key: Key) -> Iterator[Drawn]:
    series = growth.leading(growth.all_series(rows))
    for at, one in enumerate(series[:MOST_SERIES]):
        groups = grouped(one.rows, "configuration")
        for measure in growth.MEASURES:
            lines, labels = {}, {}
            for name, number in key.numbers.items():
                lines[number] = points = one.points(groups[name], measure)
                # At this size a tilde would pass for a minus sign.
                fit = str(growth.fitted(*points) or "").replace("~", "about ")
                notes = [fit, counted(failures(groups[name]))]
                said = "; ".join(filter(None, notes))
                labels[number] = elided(name, 70) + f" [{said}]" * bool(said)
            if any(values for values, _ in lines.values()):
                panel = Panel(one.title, one.axis, measure, lines, ("log", "log"))
                caption = (
                    f"{measure.title()} against {printable(one.axis)}, on logarithmic axes. In "
                    "brackets is the exponent of a fitted power law."
                    + _first(len(series), MOST_SERIES, "series")
                )
                figure = charts.line_chart([panel], Legend(labels, key.remarks))
                yield _numbered(measure, at), caption, figure
