"""Plots as wide as a paper's column, with text at 7 pt and lines that need no colour.

Every length is in inches and is set here, since matplotlib's own layouts take longer than drawing.
"""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager, style
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from ferz.core.notation import printable
from ferz.render.table import shared_start
from ferz.render.wrapping import elided, wrapped

# Okabe and Ito's colours, less the yellow. Markers and dashes tell the lines apart without them.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
MARKERS = "os^Dv*P<X>phd"
DASHES: Any = ("-", (0, (4, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (1.5, 1)))
# The style of a line that the others are held against.
REFERENCE = -1
MOST_LINES = 2 * len(MARKERS)
FONT, SIZE = "DejaVu Sans", 7
STYLE: Any = {
    "text.parse_math": False,
    "font.family": FONT,
    "font.size": SIZE,
    "axes.titlesize": SIZE,
    "axes.titlepad": 3,
    "axes.labelpad": 2,
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.4,
    "lines.linewidth": 0.8,
    "lines.markersize": 3.6,
    "lines.markeredgewidth": 0.6,
    **{f"{axis}tick.major.{key}": 2 for axis in "xy" for key in ("size", "pad")},
    "svg.hashsalt": "ferz",
    "pdf.fonttype": 42,
}
DOTTED: Any = {"color": "black", "linewidth": 0.6, "linestyle": ":"}
WIDTH, TALLEST, TEXT_LINE = 3.17, 6.8, 0.118
LEFT, RIGHT, BELOW, PANEL = 0.47, 0.1, 0.34, 1.9
# A panel is lower where it shares its figure.
STACKED = 1.6
# The room in a legend for a line's sample.
SAMPLE = 0.36
MARKERS_A_LINE, SQUARES_A_FIGURE = 8, 6
RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True, slots=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    # The points of each line, by the number of its style.
    lines: Mapping[int, tuple[Any, Any]]
    # Each is "linear", "log", or "gap": logarithmic down to 0.1, and then to 0.
    scales: tuple[str, str]
    limit: float | None = None
    steps: bool = False


@dataclass(frozen=True, slots=True)
class Legend:
    labels: Mapping[int, str]
    # Lines of text about what is not drawn.
    remarks: Sequence[str]


@contextmanager
def styled() -> Iterator[None]:
    """The user's own settings, such as `text.usetex`, would undo the layout and the escaping."""
    with style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Data has no positive values")
        yield


def saved(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=kind, metadata={"CreationDate" if kind == "pdf" else "Date": None})
    return file.getvalue()


@cache
def _glyph(character: str) -> tuple[str, float]:
    """The character, or its code if the font lacks it, and the width of that."""
    font = font_manager.get_font(font_manager.findfont(FONT))
    if not font.get_char_index(ord(character)):
        code = f"[U+{ord(character):04X}]"
        return code, _width(code)
    font.set_size(SIZE, 72)
    return character, font.load_char(ord(character)).linearHoriAdvance / 65536 / 72


def _width(text: str) -> float:
    return sum(_glyph(each)[1] for each in text)


def _fitted(name: str, width: float, most: int) -> list[str]:
    """In at most so many lines of this width."""
    text = elided("".join(_glyph(each)[0] for each in printable(name)), 80 * most)
    while len(lines := wrapped(text, width, _width)) > most:
        text = elided(text, len(text) - 2)
    return lines


def _style(number: int) -> dict[str, Any]:
    if number == REFERENCE:
        return {"color": "black", "linewidth": 1.3, "zorder": 1.9}
    turn, colour = number // len(MARKERS), COLOURS[number % len(COLOURS)]
    return {
        "color": colour,
        "marker": MARKERS[number % len(MARKERS)],
        "markerfacecolor": "white" if (number % len(MARKERS) + turn) % 2 else colour,
        "linestyle": DASHES[number % len(DASHES)],
    }


def _entries(legend: Legend) -> tuple[list[tuple[float, int, Any, list[str]]], int]:
    """Where each goes (inches across, lines down), its style and its text; and the lines in all."""
    start = shared_start(name for key, name in legend.labels.items() if key != REFERENCE)
    heading = _fitted(f"{start}...", WIDTH - 0.1, 2) if start else []
    texts = {
        key: _fitted(name.removeprefix(start * (key != REFERENCE)), WIDTH - SAMPLE - 0.05, 2)
        for key, name in legend.labels.items()
    }
    narrow = all(_width(" ".join(each)) < WIDTH / 2 - SAMPLE - 0.03 for each in texts.values())
    column = -(-len(texts) // 2) if narrow else len(texts)
    found: list[tuple[float, int, Any, list[str]]] = [(0, 0, {}, heading)]
    downs = [len(heading)] * 2
    for at, (key, lines) in enumerate(texts.items()):
        found.append((at // column * WIDTH / 2, downs[at // column], _style(key), lines))
        downs[at // column] += len(lines)
    down = max(downs)
    for remark in legend.remarks:
        found.append((0, down, {}, lines := _fitted(remark, WIDTH - 0.1, 3)))
        down += len(lines)
    return found, down


def _sheet(height: float, legend: Legend) -> tuple[Figure, float]:
    """A figure with the legend at its foot, and where the room of this height above that begins."""
    entries, lines = _entries(legend)
    foot = lines * TEXT_LINE + 0.04
    figure = Figure((WIDTH, height + foot))
    inches = figure.dpi_scale_trans
    for x, down, look, texts in entries:
        y = foot - (down + 0.5) * TEXT_LINE
        if look:
            sample = x + np.linspace(0.04, SAMPLE - 0.05, 3)
            figure.add_artist(Line2D(sample, [y] * 3, transform=inches, markevery=[1], **look))
        for at, text in enumerate(texts):
            place = x + (SAMPLE if look else 0.04), y - at * TEXT_LINE - 0.03
            figure.text(*place, text, transform=inches)
    return figure, foot


def _axes(figure: Figure, left: float, bottom: float, width: float, height: float) -> Any:
    across, up = figure.get_size_inches()
    return figure.add_axes((left / across, bottom / up, width / across, height / up))


def _number(value: float, _: Any) -> str:
    if not value or 1e-3 <= abs(value) < 1e4:
        return f"{value:g}"
    digits, power = f"{value:.3e}".split("e")
    return f"{float(digits):g}·".removeprefix("1·") + "10" + str(int(power)).translate(RAISED)


def _ticks(low: float, high: float, most: int) -> list[float]:
    """For a logarithmic axis: the finest of some round series that has no more than so many."""
    powers = np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    series = [np.outer(10**powers, each).ravel() for each in (range(1, 10), (1, 2, 5), (1, 3))]
    series += [10 ** powers[powers % step == 0] for step in (1, 2, 3, 5, 10, 50)]
    within = ([each for each in ticks if low <= each <= high] for ticks in series)
    ticks = next(each for each in within if len(each) <= most)
    return (
        ticks if len(ticks) > 1 or high > 3 * low else list(MaxNLocator(3).tick_values(low, high))
    )


def _scale(axes: Any, name: str, scale: str, most: int) -> None:
    axis, set_scale = getattr(axes, f"{name}axis"), getattr(axes, f"set_{name}scale")
    if scale == "log":
        set_scale("log")
        low, high = axis.get_view_interval()
        axis.set_major_locator(FixedLocator(_ticks(low, high, most)))
    elif scale == "gap":
        set_scale("symlog", linthresh=0.1, linscale=0.4)
        getattr(axes, f"set_{name}lim")(-0.02, 130)
        axis.set_major_locator(FixedLocator([0, 0.1, 1, 10, 100]))
    else:
        axis.set_major_locator(MaxNLocator(most, integer=True))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(_number))


def panels_a_figure(legend: Legend) -> int:
    return max(1, int((TALLEST - _entries(legend)[1] * TEXT_LINE) // (STACKED + BELOW + 0.2)))


def line_chart(panels: Sequence[Panel], legend: Legend) -> Figure:
    """The panels one above another, and the legend below."""
    titles = [_fitted(each.title, WIDTH - LEFT - RIGHT, 2) if each.title else [] for each in panels]
    plot = PANEL if len(panels) == 1 else STACKED
    heights = [BELOW + plot + 0.08 + len(each) * TEXT_LINE for each in titles]
    figure, bottom = _sheet(sum(heights), legend)
    for panel, title, height in reversed(list(zip(panels, titles, heights, strict=True))):
        axes = _axes(figure, LEFT, bottom + BELOW, WIDTH - LEFT - RIGHT, plot)
        bottom += height
        if panel.limit:
            axes.axhline(panel.limit, **DOTTED)
        for at, (number, (x, y)) in enumerate(panel.lines.items()):
            # Markers take turns along the lines, so that lines which coincide can all be seen.
            every = max(1, len(x) // MARKERS_A_LINE)
            marked = slice(len(x) - 1 - at * every // len(panel.lines), None, -every)
            drawing = "steps-post" if panel.steps else "default"
            marks = list(range(len(x))[marked])
            axes.plot(x, y, markevery=marks, drawstyle=drawing, **_style(number))
        for name, scale in zip("xy", panel.scales, strict=True):
            _scale(axes, name, scale, 7)
        x_label = "".join(_fitted(panel.x_label, WIDTH - LEFT, 1))
        axes.set(xlabel=x_label, ylabel=panel.y_label)
        axes.set_title("\n".join(title), y=1)
    return figure


def scatter_chart(
    x_label: str, panels: Mapping[str, np.ndarray], limit: float, legend: Legend
) -> Figure:
    """Squares on one scale, each with a name and its pairs of times. Past the limit is unsolved."""
    across = min(2, len(panels))
    pitch, down = (WIDTH - LEFT) / across, -(-len(panels) // across)
    side = pitch - RIGHT
    titles = [_fitted(name, pitch - 0.06, 4) for name in panels]
    rise = side + 0.1 + max(map(len, titles)) * TEXT_LINE
    x_labels = _fitted(x_label, WIDTH - LEFT, 2)
    below = 0.2 + len(x_labels) * TEXT_LINE
    figure, foot = _sheet(below + down * rise, legend)
    span = min(limit, *(each.min() for each in panels.values())) / 1.5, 3 * limit
    for at, (title, points) in enumerate(zip(titles, panels.values(), strict=True)):
        row, column = divmod(at, across)
        bottom = foot + below + (down - 1 - row) * rise
        axes = _axes(figure, LEFT + column * pitch, bottom, side, side)
        axes.plot(span, span, color="black", linewidth=0.5)
        axes.plot([span[0], limit, limit], [limit, limit, span[0]], **DOTTED)
        axes.plot(*points, "o", color=COLOURS[0], alpha=0.6, markeredgewidth=0, markersize=3)
        axes.set(xlim=span, ylim=span, ylabel="seconds" * (column == 0))
        for name in "xy":
            _scale(axes, name, "log", 7 // across + 1)
        axes.tick_params(labelleft=column == 0, labelbottom=at + across >= len(panels))
        axes.set_title("\n".join(title), y=1)
    middle, inches = (WIDTH + LEFT - RIGHT) / 2, figure.dpi_scale_trans
    figure.text(
        middle, foot + 0.03, "\n".join(x_labels), transform=inches, ha="center", va="bottom"
    )
    return figure
