"""The summary as cells of text, and as LaTeX and CSV. Names always stay text."""

import csv
import io
import math
from collections.abc import Iterable, Sequence

from ferz.core.notation import printable
from ferz.experiments.statistics import Summary
from ferz.experiments.store import COLUMNS, Row

HEADER = [
    "configuration",
    "solved",
    "PAR-2",
    "median",
    "95% interval",
    "time ratio",
    "p",
    "verdict",
    "unsolved",
]
METHOD = (
    "Times are in seconds, for encoding plus solving. PAR-2 is their mean, with an unsolved run "
    "counted as twice the limit. The virtual best takes the quickest configuration for each "
    "instance and seed. The time ratio is the geometric mean against the baseline, on PAR-2 times. "
    "p is from Wilcoxon's signed-rank test, paired by instance and seed, with Holm's correction; "
    "at 0.05 or more the difference cannot be told from noise. It speaks of these instances only."
)
LATEX = {
    **{mark: "\\" + mark for mark in "#$%&_{}"},
    **{mark: "{" + mark + "}" for mark in "[]*-"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def shown(seconds: float) -> str:
    return (
        "limit" if math.isinf(seconds) else f"{seconds:.3g}" if seconds < 100 else f"{seconds:.0f}"
    )


def cells(summary: Summary, baseline: str) -> list[str]:
    median, low, high = map(shown, summary.median)
    return [
        printable(summary.name),
        f"{summary.solved}/{summary.runs}",
        shown(summary.par2),
        median,
        f"{low} to {high}",
        "" if summary.ratio is None else f"{summary.ratio:.3g}",
        "" if summary.p is None else f"{summary.p:.2g}",
        "baseline" if summary.name == baseline else summary.verdict,
        ", ".join(f"{number} {status}" for status, number in summary.failures.items()),
    ]


def latex_table(task: str, rows: Iterable[Sequence[str]]) -> str:
    header, *body = (
        " & ".join(each.translate(str.maketrans(LATEX)) for each in row) + r" \\"
        for row in [HEADER, *rows]
    )
    lines = [f"% task: {task}", r"\begin{tabular}{lrrrrrrll}", r"\hline", header, r"\hline"]
    return "\n".join([*lines, *body[:-1], r"\hline", body[-1], r"\hline", r"\end{tabular}", ""])


def runs_csv(rows: Iterable[Row]) -> str:
    def guarded(name: str, value: object) -> object:
        """A spreadsheet would run a text that begins like a formula."""
        risky = (
            name != "value"
            and isinstance(value, str)
            and value.lstrip(" ").startswith(tuple("=+-@\t\r\n"))
        )
        return f"'{value}" if risky else value

    text = io.StringIO()
    csv.writer(text).writerows(
        [COLUMNS, *([guarded(name, row[name]) for name in COLUMNS] for row in rows)]
    )
    return text.getvalue()
