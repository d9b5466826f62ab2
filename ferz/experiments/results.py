"""The rows of a finished study, and its report."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from statistics import median
from textwrap import fill
from typing import TYPE_CHECKING

from ferz.core.deadline import NEVER
from ferz.core.errors import InputError, VerificationError
from ferz.core.notation import printable
from ferz.experiments import faults, statistics, tables
from ferz.experiments.grid import TASKS
from ferz.experiments.statistics import Summary, grouped
from ferz.experiments.store import COLUMNS, DATABASE, REPORTED, Row, stored_rows
from ferz.formats.files import PathLike, replacing
from ferz.processes.loading import load
from ferz.render import page
from ferz.render.terminal import table

if TYPE_CHECKING:
    from pandas import DataFrame

CAPTIONS = {
    "cactus": "Each configuration's solved runs, quickest first. Lower and longer is better.",
    "scatter": "Each run's seconds against the baseline's, for the first 12 configurations. "
    "Past the dotted line a run is unsolved.",
    "scaling": "The median over seeds, by size, for the first 12 families. "
    "Above the dotted line half the runs or more are unsolved.",
}
MOST_TROUBLES = 10


def _frame(rows: list[Row], columns: Iterable[str]) -> "DataFrame":
    from pandas import DataFrame

    return DataFrame(rows, columns=list(columns))


def stored_runs(output: PathLike) -> "DataFrame":
    """Every run in a results folder as a pandas frame, those of earlier grids and versions too."""
    if (stored := stored_rows(Path(output) / DATABASE)) is None:
        raise InputError(f"there is no {DATABASE} in {output}")
    return _frame(list(stored.values()), COLUMNS)


@dataclass(frozen=True)
class Results:
    """Printing it gives the report."""

    name: str
    rows: list[Row] = field(repr=False)
    time_limit: float
    baseline: str
    # How many of the runs had to be made; the others were stored already.
    made: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "rows", faults.judged(self.rows))

    @cached_property
    def _by_task(self) -> dict[str, list[Row]]:
        return grouped(self.rows, "task")

    @cached_property
    def summaries(self) -> dict[str, list[Summary]]:
        """For each task, a summary of each configuration and then of the virtual best."""
        return {
            task: statistics.summaries(rows, self.time_limit, self.baseline)
            for task, rows in self._by_task.items()
        }

    @cached_property
    def faults(self) -> list[str]:
        return list(map(printable, faults.described(self.rows)))

    def check(self) -> None:
        if self.faults:
            more = f"; the report lists {len(self.faults) - 3} more" * (len(self.faults) > 3)
            raise VerificationError(f"the study failed: {'; '.join(self.faults[:3])}{more}")

    def to_frame(self) -> "DataFrame":
        """A pandas frame with one row a run."""
        return _frame(self.rows, REPORTED)

    def _cells(self, task: str) -> list[list[str]]:
        return [tables.cells(each, self.baseline) for each in self.summaries[task]]

    def _notes(self) -> list[str]:
        notes = [
            f"{name} is left out of the times, the virtual best and the figures: "
            f"it gave a {own[0]['fault']} answer."
            for name, own in grouped(self.rows, "configuration").items()
            if own[0]["fault"]
        ]
        if len({row["hardware"] for row in self.rows}) > 1:
            notes.append("The runs were made on different machines, so the times may not compare.")
        troubles = dict.fromkeys(
            f"{row['configuration']}, {row['status']}: {row['note']}"
            for row in self.rows
            if row["note"] and row["status"] not in faults.FAULTS
        )
        notes += [*statistics.identical_formulas(self.rows), *list(troubles)[:MOST_TROUBLES]]
        if len(troubles) > MOST_TROUBLES:
            notes.append(f"runs.csv has {len(troubles) - MOST_TROUBLES:,} more such notes.")
        machines = (f"Measured with {row['versions']} on {row['hardware']}." for row in self.rows)
        limit = f"The time limit is {self.time_limit:g} s."
        return list(map(printable, [*notes, f"{limit} {tables.METHOD}", *dict.fromkeys(machines)]))

    def __str__(self) -> str:
        parts = [f"{printable(self.name)}: {len(self.rows):,} runs"]
        parts += [fill(f"FAILED: {fault}", 100) for fault in self.faults]
        parts += [
            f"task: {task}\n{table(tables.HEADER, self._cells(task))}" for task in self._by_task
        ]
        return "\n\n".join([*parts, *(fill(note, 100) for note in self._notes())])

    def _instance_table(self, rows: list[Row]) -> str:
        names = list(dict.fromkeys(row["configuration"] for row in rows))
        lines = []
        for instance, own in grouped(rows, "instance").items():
            answers = dict.fromkeys(
                row["value"] or row["status"] if row["evidence"] else "disputed"
                for row in own
                if row["evidence"] or row["status"] == "disputed"
            )
            times = (
                each[0]["fault"] or tables.shown(median(map(statistics.seconds, each)))
                for each in grouped(own, "configuration").values()
            )
            lines.append([instance, ", ".join(answers), *times])
        return page.table(["instance", "answer", *names], lines)

    def _files(self) -> Iterator[tuple[str, bytes]]:
        yield "runs.csv", tables.runs_csv(self.rows).encode()
        summaries = (tables.latex_table(task, self._cells(task)) for task in self._by_task)
        yield "summary.tex", "\n".join(summaries).encode()
        parts = [page.element("p", f"Failed: {fault}", "fault") for fault in self.faults]
        for task, rows in self._by_task.items():
            parts.append(page.element("h2", f"Task: {task}"))
            parts.append(page.table(tables.HEADER, self._cells(task)))
            figures = load("ferz.experiments.figures", NEVER).figures
            for name, formats in figures(rows, self.time_limit, self.baseline).items():
                parts.append(page.figure(formats["svg"], f"{name} plot", CAPTIONS[name]))
                yield f"{task}-{name}.pdf", formats["pdf"]
            parts += [page.element("h3", "Median seconds by instance"), self._instance_table(rows)]
        parts.append(page.element("h2", "Notes"))
        parts += [page.element("p", note, "note") for note in self._notes()]
        yield "report.html", page.page(self.name, parts).encode()

    def write(self, folder: PathLike) -> None:
        """Write report.html, runs.csv, summary.tex and the figures as PDF into a folder."""
        # A figure of an earlier report may show what has since been found wrong.
        for task, figure in product(TASKS, CAPTIONS):
            try:
                Path(folder, f"{task}-{figure}.pdf").unlink(missing_ok=True)
            except OSError as error:
                raise InputError(f"cannot replace {error.filename}: {error.strerror}") from None
        for name, content in self._files():
            with replacing(Path(folder) / name) as file:
                file.write(content)
