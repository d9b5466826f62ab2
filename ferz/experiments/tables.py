"""The tables of times and objectives for one task, and the runs as CSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from statistics import fmean, median

import numpy as np

from ferz.core.notation import printable
from ferz.experiments import objectives
from ferz.experiments.cells import (
    counted,
    exclusions,
    instance_cells,
    interval,
    lines_of,
    ranked,
    rounded,
    whole,
)
from ferz.experiments.inference import SIGNIFICANCE
from ferz.experiments.objectives import Progress
from ferz.experiments.statistics import (
    VIRTUAL_BEST,
    Samples,
    Summary,
    ending,
    grouped,
    seconds,
    times_by_configuration,
)
from ferz.experiments.store import COLUMNS, Row
from ferz.render.table import Cell, Line, Table

# A report adds what only the whole study shows.
REPORTED = [*COLUMNS, "family", "model", "primal_gap", "primal_integral", "excluded", "fault"]
# These are numbers, though they may be too long to be stored as such.
DECIMAL = ("value", "bound")


def _scope(drawn: Samples) -> str:
    count = len(drawn.sizes)
    if drawn.are_instances:
        return f"The samples are instances ({count:,}), each with its seeds together."
    return (
        f"The samples are single runs ({count:,}), as the instances are too few: "
        "so this speaks of these instances only."
    )


def summary(rows: list[Row], summaries: list[Summary], drawn: Samples, limit: float) -> Table:
    task, excluded, (*own, best) = rows[0]["task"], exclusions(rows), summaries

    def columns(these: list[Summary]) -> list[list[Cell]]:
        return [
            ranked((each.solved for each in these), lambda n: f"{n}/{best.runs}", max),
            ranked(each.par2 for each in these),
            [interval(each.par2_interval) for each in these],
            ranked(each.median[0] for each in these),
            [interval(each.median[1:] if each.median[1] else None) for each in these],
        ]

    remarks = {
        each.name: counted({why: n for why, n in each.failures.items() if why != "timeout"})
        for each in own
    }
    kept = columns([each for each in own if each.name not in excluded])
    total = Line(VIRTUAL_BEST, [cell for (cell,) in columns([best])], is_total=True)
    return Table(
        f"{task}-summary",
        f"Seconds to {task}",
        f"PAR-2 counts an unsolved run as twice the limit of {limit:g} s. Unsolved runs timed out "
        f"unless it says otherwise. {_scope(drawn)}",
        ["configuration", "solved", "PAR-2", "95% CI", "median", "95% CI"],
        [*lines_of([each.name for each in own], excluded, kept, remarks), total],
        spare=1,
    )


def comparison(rows: list[Row], summaries: list[Summary], drawn: Samples, baseline: str) -> Table:
    task, excluded, own = rows[0]["task"], exclusions(rows), summaries[:-1]
    kept = [each for each in own if each.name not in excluded]
    ratios = (1.0 if each.name == baseline else each.ratio or "" for each in kept)

    def p(value: float) -> str:
        return "<0.001" if value < 0.001 else rounded(value, 2, SIGNIFICANCE)

    def encoding(runs: list[Row]) -> Cell:
        shares = [row["encode_seconds"] / seconds(row) for row in runs if seconds(row) < np.inf]
        return Cell(f"{median(shares):.0%}" if shares else "")

    groups = grouped(rows, "configuration")
    columns = [
        ranked(ratios, lambda ratio: rounded(ratio, 3, 1)),
        [interval(each.ratio_interval) for each in kept],
        [Cell("" if each.p is None else p(each.p)) for each in kept],
        [Cell(each.verdict or "baseline") for each in kept],
        [encoding(groups[each.name]) for each in kept],
    ]
    ties = {each.name: f"{each.ties:,} tied" for each in kept if each.ties}
    return Table(
        f"{task}-comparison",
        f"Time to {task}, against the baseline",
        "The ratio is the Hodges-Lehmann estimate, and below 1 is faster. p is from the "
        "signed-rank test with Holm's correction; the intervals are not corrected. "
        "Enc. is the median share of a solved run's time that went on building its formula. "
        + _scope(drawn)
        + " Ties, as when neither solved one, are left out." * bool(ties),
        ["configuration", "ratio", "95% CI", "p", "verdict", "enc."],
        lines_of([each.name for each in own], excluded, columns, ties),
    )


def families(rows: list[Row], limit: float) -> Table:
    task, excluded, by_family = rows[0]["task"], exclusions(rows), grouped(rows, "family")

    def column(times: list[np.ndarray]) -> list[Cell]:
        cells = ranked(float(np.minimum(each, 2 * limit).mean()) for each in times)
        unsolved = (np.isinf(each).sum() for each in times)
        return [
            Cell(cell.text + f" ({count})" * bool(count), cell.is_best)
            for cell, count in zip(cells, unsolved, strict=True)
        ]

    columns, best = [], []
    for times in map(times_by_configuration, by_family.values()):
        columns.append(column([own for name, own in times.items() if name not in excluded]))
        best += column([np.min(list(times.values()), axis=0)])
    lines = lines_of(grouped(rows, "configuration"), excluded, columns)
    return Table(
        f"{task}-families",
        f"PAR-2 seconds to {task}, by family",
        "In brackets is the number of unsolved runs.",
        ["configuration", *map(printable, by_family)],
        [*lines, Line(VIRTUAL_BEST, best, is_total=True)],
    )


def _answer(rows: list[Row]) -> str:
    """A configuration at fault is not believed, even where nobody contradicts it."""
    answers = (
        row["value"] or row["status"] if row["evidence"] else "disputed"
        for row in rows
        if (row["evidence"] and not row["fault"]) or row["status"] == "disputed"
    )
    return ", ".join(
        "/".join(whole(Decimal(part)) for part in each.split("/")) if each[-1].isdigit() else each
        for each in dict.fromkeys(answers)
    )


def instances(rows: list[Row]) -> Table:
    task, excluded = rows[0]["task"], exclusions(rows)

    def time(own: list[Row]) -> float | str:
        if (middle := median(map(seconds, own))) < np.inf:
            return middle
        return Counter(ending(row) for row in own if seconds(row) == np.inf).most_common()[0][0]

    return Table(
        f"{task}-instances",
        f"Seconds to {task}, by instance",
        "The median over the seeds, or how the runs ended if half or more are unsolved.",
        ["instance", "answer", *map(printable, grouped(rows, "configuration"))],
        [
            Line(
                printable(name), [Cell(_answer(own)), *ranked(instance_cells(own, excluded, time))]
            )
            for name, own in grouped(rows, "instance").items()
        ],
    )


def ranking(runs: list[Progress], excluded: dict[str, str], limit: float) -> Table:
    groups = objectives.grouped_runs(runs, "configuration")
    kept = {name: own for name, own in groups.items() if name not in excluded}
    scores = objectives.borda_scores(kept, limit) if kept else {}
    order = sorted(kept, key=lambda name: -scores[name])
    own = [kept[name] for name in order]

    def percent(gaps: Iterable[float]) -> float:
        return 100 * fmean(gaps)

    columns = [
        ranked((scores[name] for name in order), best=max),
        ranked((sum(run.finished < np.inf for run in each) for each in own), str, max),
        ranked((sum(run.is_best for run in each) for each in own), str, max),
        ranked(percent(run.primal_gap for run in each) for each in own),
        ranked(percent(run.proved_gap for run in each) for each in own),
        ranked(fmean(run.primal_integral(limit) for run in each) for each in own),
    ]
    lacking = {name: sum(not run.steps for run in each) for name, each in kept.items()}
    remarks = {name: f"{count:,} with no solution" for name, count in lacking.items() if count}
    return Table(
        "solve-ranking",
        "Optimisation, ranked by Borda score",
        f"Of the {len(runs) // len(groups):,} runs of each, how many were proved, and how many "
        "reached the best known objective. Then come means: the gaps in percent to that objective "
        "and to the run's own bound, which are 100 with no solution, and the primal integral (PI) "
        "in seconds.",
        ["configuration", "score", "proved", "best", "gap", "own", "PI"],
        lines_of([*order, *excluded], excluded, columns, remarks),
    )


def _objective_lines(runs: list[Progress], excluded: dict[str, str]) -> Iterator[Line]:
    by_row = {id(run.row): run for run in runs}

    def objective(own: list[Row]) -> int | str:
        these = sorted((by_row[id(row)] for row in own), key=lambda run: run.merit)
        # Of two in the middle the worse is taken, since their mean may be no solution's objective.
        middle = these[(len(these) - 1) // 2]
        if middle.objective is None:
            return "infeasible" if middle.steps else "none"
        return middle.objective

    for name, own in grouped((run.row for run in runs), "instance").items():
        sense = max if own[0]["maximize"] else min
        cells = ranked(instance_cells(own, excluded, objective), whole, sense)
        for at, seeds in enumerate(grouped(own, "configuration").values()):
            proved = sum(row["status"] == "optimal" and not row["fault"] for row in seeds)
            cells[at] = Cell(cells[at].text + "*" * (2 * proved > len(seeds)), cells[at].is_best)
        yield Line(printable(name), [Cell(sense.__name__), *cells])


def objective_values(runs: list[Progress], excluded: dict[str, str]) -> Table:
    return Table(
        "solve-objectives",
        "Objectives, by instance",
        "The best that the median seed found in time. A star means that it was proved optimal.",
        ["instance", "aim", *map(printable, objectives.grouped_runs(runs, "configuration"))],
        list(_objective_lines(runs, excluded)),
    )


def runs_csv(rows: Iterable[Row]) -> str:
    def guarded(name: str, value: object) -> object:
        """A spreadsheet would run a text that begins like a formula."""
        risky = isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r\n"))
        is_number = name in DECIMAL and re.fullmatch(r"-\d+(/\d+)?", str(value))
        return f"'{value}" if risky and not is_number else value

    text = io.StringIO()
    csv.writer(text).writerows(
        [REPORTED, *([guarded(name, row.get(name)) for name in REPORTED] for row in rows)]
    )
    return text.getvalue()
