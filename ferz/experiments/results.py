"""The rows of a finished study, and its report."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ferz.core.deadline import NEVER
from ferz.core.errors import InputError, VerificationError
from ferz.core.notation import printable
from ferz.experiments import faults, objectives, report, size_tables, statistics, tables
from ferz.experiments.cells import exclusions
from ferz.experiments.method import paragraph
from ferz.experiments.notes import busy_machine, first_faults, notes
from ferz.experiments.objectives import Progress
from ferz.experiments.report import Report, Section
from ferz.experiments.statistics import Summary, grouped
from ferz.experiments.store import COLUMNS, DATABASE, Row, stored_rows
from ferz.formats.files import PathLike
from ferz.processes.loading import load

if TYPE_CHECKING:
    from pandas import DataFrame


def _frame(rows: list[Row], columns: Iterable[str]) -> "DataFrame":
    from pandas import DataFrame

    return DataFrame(rows, columns=list(columns))


def stored_runs(output: PathLike) -> "DataFrame":
    """Every run in a results folder as a pandas frame, those of earlier grids and versions too.

    >>> study = ferz.experiments.Study(instances=[{"puzzle": "queens", "size": 4}], tasks="encode")
    >>> results = study.run("small.results")
    >>> ferz.experiments.stored_runs("small.results")[["instance", "clauses"]].values.tolist()
    [['queens 4', 84]]
    """
    if (stored := stored_rows(Path(output) / DATABASE)) is None:
        raise InputError(f"there is no {DATABASE} in {output}")
    return _frame(list(stored.values()), COLUMNS)


@dataclass(frozen=True)
class Results:
    """The runs of a study, as `Study.run` gives them. Printing it gives the report.

    `made` is how many runs had to be made; the others were stored already.

    >>> study = ferz.experiments.Study(instances=[{"puzzle": "queens", "size": 4}], tasks="encode")
    >>> results = study.run("small.results")
    >>> results.to_frame()[["instance", "variables", "clauses"]].values.tolist()
    [['queens 4', 16, 84]]
    >>> results.faults, results.check(), results.summaries
    ([], None, {})
    >>> results.write("paper")
    """

    name: str
    rows: list[Row] = field(repr=False)
    time_limit: float
    baseline: str
    made: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "rows", faults.judged(self.rows))
        for own in grouped(self.rows, "task", "configuration").values():
            why = statistics.why_excluded(own)
            for row in own:
                row.update(excluded=why, primal_gap=None, primal_integral=None)
        for run in (run for run in self._progress if not run.row["excluded"]):
            integral = run.primal_integral(self.time_limit)
            run.row.update(primal_gap=run.primal_gap, primal_integral=integral)

    @cached_property
    def _by_task(self) -> dict[str, list[Row]]:
        return grouped(self.rows, "task")

    @cached_property
    def summaries(self) -> dict[str, list[Summary]]:
        """For each task that solves, a summary of each configuration, then the virtual best."""
        return {
            task: statistics.summaries(rows, self.time_limit, self.baseline)
            for task, rows in self._by_task.items()
            if task != "encode"
        }

    @cached_property
    def faults(self) -> list[str]:
        """A line for each answer that is wrong, or that conflicts with another."""
        return list(map(printable, faults.described(self.rows)))

    def check(self) -> None:
        """Raise `VerificationError` if there are any `faults`."""
        if self.faults:
            more = f"; runs.csv shows {len(self.faults) - 3} more" * (len(self.faults) > 3)
            raise VerificationError(f"the study failed: {'; '.join(self.faults[:3])}{more}")

    def to_frame(self) -> "DataFrame":
        """A pandas frame with one row a run."""
        return _frame(self.rows, tables.REPORTED)

    @cached_property
    def _progress(self) -> list[Progress]:
        return list(objectives.progress(self.rows, self.time_limit))

    def _timed(self, task: str, rows: list[Row]) -> Section:
        summaries, limit = self.summaries[task], self.time_limit
        drawn, excluded = statistics.samples(rows, self.baseline), exclusions(rows)
        leading, details = [tables.summary(rows, summaries, drawn, limit)], []
        if len(grouped(rows, "configuration")) > 1:
            leading.append(tables.comparison(rows, summaries, drawn, self.baseline))
        if len(grouped(rows, "family")) > 1:
            details.append(tables.families(rows, limit))
        if task == "solve" and self._progress:
            leading.append(tables.ranking(self._progress, excluded, limit))
            details.append(tables.objective_values(self._progress, excluded))
        return Section(task, leading, [*details, tables.instances(rows)])

    @cached_property
    def _report(self) -> Report:
        sections = [
            size_tables.section(rows) if task == "encode" else self._timed(task, rows)
            for task, rows in self._by_task.items()
        ]
        method = paragraph(self.rows, self.time_limit, self.baseline, bool(self._progress))
        noted = [*busy_machine(self.rows, self.time_limit), *notes(self.rows)]
        return Report(printable(self.name), first_faults(self.rows), sections, noted, method)

    def __str__(self) -> str:
        return report.text(self._report, len(self.rows))

    def write(self, folder: PathLike) -> None:
        """Write report.html, runs.csv, the tables as LaTeX and the figures as PDF into a folder."""
        figures = load("ferz.experiments.figures", NEVER).figures
        plots = {
            task: figures(rows, self._progress * (task == "solve"), self.time_limit, self.baseline)
            for task, rows in self._by_task.items()
        }
        report.write(Path(folder), self._report, plots, tables.runs_csv(self.rows))
