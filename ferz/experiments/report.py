"""A report's parts, and the files that they make."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os.path import abspath
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING

from ferz.core.errors import InputError
from ferz.formats.files import replacing
from ferz.render import booktabs, page, paper
from ferz.render.table import Table, as_text

if TYPE_CHECKING:
    from ferz.experiments.figures import Plot

FIGURES = "cactus|scatter|scaling|anytime|anytime-families|variables|clauses|literals"
TABLES = (
    "summary|comparison|families|instances|ranking|objectives|"
    "growth|series|variables|clauses|literals|propagation"
)
# No other name is removed: a user's copy of a table has our first line too.
OWN = re.compile(
    rf"(solve|count|prove|encode)-(({FIGURES})(-\d+)?(\.pdf|-figure\.tex)|({TABLES})\.tex)"
)


@dataclass(frozen=True, slots=True)
class Section:
    task: str
    # Those that the terminal shows too, and those that only the files have.
    tables: Sequence[Table]
    details: Sequence[Table]


@dataclass(frozen=True, slots=True)
class Report:
    title: str
    faults: Sequence[str]
    sections: Sequence[Section]
    notes: Sequence[str]
    method: str


# For each task, its figures by name.
Plots = Mapping[str, Mapping[str, "Plot"]]


def text(report: Report, runs: int) -> str:
    parts = [f"{report.title}: {runs:,} runs"]
    parts += [fill(f"FAILED: {fault}", 100) for fault in report.faults]
    for section in report.sections:
        parts.append(f"task: {section.task}")
        parts += [f"{as_text(table)}\n{fill(table.caption, 100)}" for table in section.tables]
    return "\n\n".join([*parts, *(fill(each, 100) for each in [*report.notes, report.method])])


def _html(report: Report, plots: Plots) -> str:
    parts = [page.element("p", f"Failed: {fault}", "fault") for fault in report.faults]
    for section in report.sections:
        figures = (
            page.figure(plot.svg, f"{name} plot", plot.caption)
            for name, plot in plots[section.task].items()
        )
        parts += [page.element("h2", f"Task: {section.task}"), *map(page.measures, section.tables)]
        parts += [page.gallery(figures), *map(page.measures, section.details)]
    parts += [page.element("h2", "Method"), page.element("p", report.method)]
    parts += [page.element("h2", "Notes")] * bool(report.notes)
    parts += [page.element("p", note, "note") for note in report.notes]
    return page.page(report.title, parts)


def _latex(report: Report, plots: Plots, study: str) -> Iterator[tuple[str, bytes]]:
    bare = (
        f"% task: {section.task}\n{booktabs.bare(table)}\\medskip"
        for section in report.sections
        for table in section.tables
    )
    yield "summary.tex", paper.file_of(bare)
    yield "method.tex", paper.file_of([paper.paragraph(report.method)])
    parts = [r"\input{method}"]
    for section in report.sections:
        floats = {
            table.name: booktabs.floats(table, study)
            for table in [*section.tables, *section.details]
        }
        yield from (
            (f"{name}.tex", paper.file_of(paper.spaced(own))) for name, own in floats.items()
        )
        parts += [rf"\input{{{table.name}}}" for table in section.tables]
        figures = []
        for name, plot in plots[section.task].items():
            figure = paper.figure(stem := f"{section.task}-{name}", plot.caption, study)
            yield f"{stem}-figure.tex", paper.file_of([figure])
            figures.append(rf"\input{{{stem}-figure}}")
        parts += [*paper.spaced(figures), r"\clearpage"]
        parts += [rf"\input{{{table.name}}}\clearpage" for table in section.details]
    yield "report.tex", paper.document(report.title, parts)


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline(len(paper.STAMP)) == paper.STAMP.encode()


def write(folder: Path, report: Report, plots: Plots, runs: str) -> None:
    """A LaTeX file that lacks our first line is the user's, and is left alone."""
    files = {"runs.csv": runs.encode(), "report.html": _html(report, plots).encode()}
    files |= {
        f"{task}-{name}.pdf": plot.pdf for task, own in plots.items() for name, plot in own.items()
    }
    files |= _latex(report, plots, paper.label_of(Path(abspath(folder)).name))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        present = [path for path in folder.iterdir() if path.is_file()]
        # Release 0.1.0 wrote summary.tex with no such line.
        latex = (path for path in present if path.suffix == ".tex" and path.name != "summary.tex")
        theirs = {
            path.name
            for path in latex
            if (path.name in files or OWN.fullmatch(path.name)) and not _is_ours(path)
        }
        # A part of an earlier report may show what has since been found wrong.
        for path in present:
            if OWN.fullmatch(path.name) and path.name not in theirs:
                path.unlink()
    except OSError as error:
        raise InputError(f"cannot replace {error.filename}: {error.strerror}") from None
    for name, content in files.items():
        if name not in theirs:
            with replacing(folder / name) as file:
                file.write(content)
    if clashes := sorted(theirs & files.keys()):
        logging.getLogger("ferz.experiments").warning(
            "ferz did not write %s in %s, and will not replace that. "
            "The rest of the report is written: move it away, and run the study again",
            ", ".join(clashes),
            folder,
        )
