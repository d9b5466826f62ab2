"""The cactus, scatter and scaling plots of one task."""

import io
import re
import warnings
from collections.abc import Iterator
from itertools import cycle
from math import prod
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from ferz.core.notation import printable
from ferz.experiments.statistics import VIRTUAL_BEST, grouped, seconds, times_by_configuration
from ferz.experiments.store import Row

# Okabe and Ito's colours, with markers that tell the lines apart without them.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999999")
MARKERS = "os^Dv<>pPX"
STYLE: Any = {
    "text.parse_math": False,
    "font.size": 9,
    "svg.hashsalt": "ferz",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
DOTTED = {"color": "black", "linewidth": 0.6, "linestyle": ":"}
MOST_PANELS = 12


def figures(rows: list[Row], limit: float, baseline: str) -> dict[str, dict[str, bytes]]:
    """Each figure by name, as SVG and as PDF. A configuration at fault is in none."""
    if not (rows := [row for row in rows if not row["fault"]]):
        return {}
    times = times_by_configuration(rows)
    styles = {
        name: {"color": c, "marker": m, "markersize": 3.5}
        for name, c, m in zip(times, cycle(COLOURS), cycle(MARKERS))
    }
    with rc_context(STYLE), warnings.catch_warnings():
        # A name may hold a character that the font lacks.
        warnings.filterwarnings("ignore", "Glyph")
        drawn = {
            "cactus": _cactus(times, styles, limit),
            "scatter": _scatter(times, styles, limit, baseline),
            "scaling": _scaling(rows, styles, limit),
        }
        return {
            name: {kind: _saved(each, kind) for kind in ("svg", "pdf")}
            for name, each in drawn.items()
            if each
        }


def _saved(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=kind)
    return file.getvalue()


def _panels(
    count: int, width: float, height: float, legend: float = 0
) -> tuple[Figure, Iterator[Any]]:
    across = min(count, 3)
    down = -(-count // across)
    figure = Figure((width * across + legend, height * down), layout="constrained")
    return figure, (figure.add_subplot(down, across, at + 1) for at in range(count))


def _logarithmic(axes: Any, *which: str) -> None:
    for name in which:
        getattr(axes, f"set_{name}scale")("log")
        axis = getattr(axes, f"{name}axis")
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.25)


def _label(name: str) -> str:
    """A long name, such as a command line, must leave room for the plot."""
    return fill(printable(name), 40, max_lines=4)


def _legend(figure: Figure, lines: dict[str, Any]) -> None:
    # The space keeps matplotlib from hiding a name that begins with an underscore.
    labels = [f" {_label(name)}" for name in lines]
    figure.legend(list(lines.values()), labels, loc="outside right upper", frameon=False)


def _cactus(times: dict[str, np.ndarray], styles: dict[str, Any], limit: float) -> Figure:
    figure, (axes,) = _panels(1, 5.2, 3.8, 2.8)
    axes.axhline(limit, **DOTTED)
    lines = {}
    for name, own in [*times.items(), (VIRTUAL_BEST, np.min(list(times.values()), axis=0))]:
        solved = np.sort(own[np.isfinite(own)])
        style = styles.get(name, {"color": "black", "linestyle": "--"})
        (lines[name],) = axes.plot(np.arange(1, len(solved) + 1), solved, linewidth=1, **style)
    _logarithmic(axes, "y")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="runs solved", ylabel="seconds for one run")
    _legend(figure, lines)
    return figure


def _scatter(
    times: dict[str, np.ndarray], styles: dict[str, Any], limit: float, baseline: str
) -> Figure | None:
    others = [name for name in times if name != baseline][:MOST_PANELS]
    if not others or baseline not in times:
        return None
    figure, panels = _panels(len(others), 3, 3)
    span = min(limit, np.min(list(times.values()))) / 1.5, 3 * limit
    for axes, name in zip(panels, others, strict=True):
        axes.plot(span, span, color="black", linewidth=0.6)
        axes.plot([span[0], limit, limit], [limit, limit, span[0]], **DOTTED)
        points = np.minimum([times[baseline], times[name]], 2 * limit)
        axes.plot(*points, linestyle="", alpha=0.7, **styles[name])
        _logarithmic(axes, "x", "y")
        axes.set(xlim=span, ylim=span, xlabel=_label(baseline), ylabel=_label(name))
    return figure


def _size(scale: Any) -> float | None:
    """A number, or the cells of a board."""
    if isinstance(scale, int | float):
        return scale
    return prod(map(int, scale.split("x"))) if re.fullmatch(r"\d+x\d+", str(scale)) else None


def _scaling(rows: list[Row], styles: dict[str, Any], limit: float) -> Figure | None:
    sized = (row | {"size": size} for row in rows if (size := _size(row["scale"])) is not None)
    families = list(grouped(sized, "family").items())[:MOST_PANELS]
    if not families:
        return None
    (figure, panels), lines = _panels(len(families), 3.3, 3.1, 2.8), {}
    for axes, (family, own) in zip(panels, families, strict=True):
        axes.axhline(limit, **DOTTED)
        for name, runs in grouped(own, "configuration").items():
            sizes = sorted(by_size := grouped(runs, "size"))
            medians = np.array([np.median(list(map(seconds, by_size[size]))) for size in sizes])
            (lines[name],) = axes.plot(sizes, medians.clip(0, 2 * limit), lw=1, **styles[name])
        _logarithmic(axes, "y")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, nbins=6))
        unit = "cells" if isinstance(own[0]["scale"], str) else "size"
        axes.set(title=_label(family), xlabel=unit, ylabel="median seconds")
    _legend(figure, lines)
    return figure
