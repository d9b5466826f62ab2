"""Two results folders held against each other. None of the code that they hold is run."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from msgspec.structs import asdict

from ferz.core.errors import InputError, VerificationError
from ferz.core.notation import printable
from ferz.experiments.archive import identity, listed_runs, settings_of
from ferz.experiments.faults import disagreeing, judged, said
from ferz.experiments.statistics import SHORTEST, grouped, summaries
from ferz.experiments.store import DATABASE, ENDED, NAMED, Row, stored_rows
from ferz.formats.files import PathLike
from ferz.render.prose.grammar import counted
from ferz.render.terminal import table

# The most lines of one kind that are printed.
SHOWN = 10
RATIOS = """A time ratio below 1 means that the second folder's runs are quicker. It is a geometric
mean over the runs that ended in both, so it leaves out any that timed out in either."""


class RunName(NamedTuple):
    instance: str
    task: str
    configuration: str
    seed: int

    def __str__(self) -> str:
        return f"{self.task} {self.instance} by {self.configuration}, seed {self.seed}"


class Difference(NamedTuple):
    run: RunName
    first: str
    second: str

    def __str__(self) -> str:
        return f"{self.run}: {self.first}, against {self.second}"


class Verdicts(NamedTuple):
    task: str
    configuration: str
    baseline: str
    first: str
    second: str

    def __str__(self) -> str:
        who = f"{self.task} by {self.configuration}, against {self.baseline}"
        return f"{who}: {self.first} became {self.second}"


class Timing(NamedTuple):
    task: str
    configuration: str
    # The runs that are in both folders, and how many of them ended in each.
    runs: int
    ended: tuple[int, int]
    # The second's seconds over the first's: the geometric mean for the runs that ended in both.
    ratio: float | None


@dataclass(frozen=True)
class Comparison:
    """What `compare_folders` found, which it prints. A pair has the first folder's value first.

    - `shared`, `only_in`: the number of runs that are in both, and the runs that are in just one
    - `answers`: those that cannot both be right, and runs whose answer failed its check in just one
    - `statuses`: other runs that ended in different ways, such as one that timed out in just one
    - `models`, `formulas`: runs whose instance is another model, and others whose formula differs
    - `verdicts`: configurations that the two reports judge differently against one baseline
    - `times`, `versions`, `hardware`: how the times compare, and what they were measured with
    """

    folders: tuple[str, str]
    shared: int
    answers: list[Difference]
    statuses: list[Difference]
    models: list[Difference]
    formulas: list[Difference]
    verdicts: list[Verdicts]
    times: list[Timing]
    versions: tuple[list[str], list[str]]
    hardware: tuple[list[str], list[str]]
    only_in: tuple[list[RunName], list[RunName]]

    def check(self) -> None:
        """Raise `VerificationError` if any answers differ, and `InputError` if no run is shared."""
        if not self.shared:
            raise InputError(
                "{} and {} have no run in common: runs are paired by instance, task, "
                "configuration and seed".format(*self.folders)
            )
        if self.answers:
            first = printable(str(self.answers[0]))
            raise VerificationError(f"answers differ in {_runs(len(self.answers))}, as in {first}")

    def __str__(self) -> str:
        first, second = self.folders
        parts = [[f"{first} against {second}: {_runs(self.shared)} in both"]]
        for what in ("answers", "statuses", "models", "formulas"):
            if found := getattr(self, what):
                parts.append(_listed(f"The {what} differ in {_runs(len(found))}:", found))
            elif self.shared:
                parts[0].append(f"No {what} differ.")
        if self.verdicts:
            heading = f"{counted(len(self.verdicts), 'verdict')} changed:"
            parts.append(_listed(heading, self.verdicts))
        for folder, own in zip(self.folders, self.only_in, strict=True):
            parts += [_listed(f"Only {folder} has {_runs(len(own))}:", own)] * bool(own)
        if self.times:
            header = ["task", "configuration", "runs", "ended in first", "in second", "time ratio"]
            cells = [
                [printable(str(each)) for each in (*names, runs, *ended)]
                + [f"{ratio:.3g}" if ratio else ""]
                for *names, runs, ended, ratio in self.times
            ]
            parts.append(table(header, cells).splitlines())
            parts.append(RATIOS.splitlines())
        for what, (one, other) in [("versions", self.versions), ("hardware", self.hardware)]:
            sides = (
                [("both", one)] if one == other else zip(self.folders, (one, other), strict=True)
            )
            parts.append([f"The {what} of {name}: {'; '.join(own)}" for name, own in sides if own])
        return "\n\n".join("\n".join(map(printable, part)) for part in parts if part)


def _runs(number: int) -> str:
    return counted(number, "run")


def _listed(heading: str, items: Sequence[object]) -> list[str]:
    more = [f"  and {len(items) - SHOWN:,} more"] * (len(items) > SHOWN)
    return [heading, *(f"  {each}" for each in items[:SHOWN]), *more]


def compare_folders(first: PathLike, second: PathLike) -> Comparison:
    """Pair the runs of two results folders by instance, task, configuration and seed.

    >>> from shutil import copytree
    >>> study = ferz.experiments.Study(instances=[{"puzzle": "queens", "size": 4}], tasks="encode")
    >>> results = study.run("laptop.results")
    >>> other = copytree("laptop.results", "cluster.results")
    >>> comparison = ferz.experiments.compare_folders("laptop.results", other)
    >>> comparison.shared, comparison.answers, comparison.formulas, comparison.check()
    (1, [], [], None)
    """
    ones, others = sides = _rows(Path(first)), _rows(Path(second))
    # An instance that only the second names may be one of the first's, spelled in another way.
    mine, theirs = ({name.instance for name in each} for each in sides)
    spelled = {identity(str(each)): each for each in theirs - mine}
    renamed = {each: spelled.pop(identity(str(each)), each) for each in mine - theirs}
    ones = {
        name._replace(instance=renamed.get(name.instance, name.instance)): row
        for name, row in ones.items()
    }
    before, after = _verdicts(Path(first), ones), _verdicts(Path(second), others)
    pairs = {name: (row, others[name]) for name, row in ones.items() if name in others}

    def differing(
        differ: Callable[[Row, Row], object], shown: Callable[[Row], str]
    ) -> list[Difference]:
        return [Difference(name, *map(shown, two)) for name, two in pairs.items() if differ(*two)]

    def seen(column: str) -> tuple[list[str], list[str]]:
        one, other = (sorted({str(row[column]) for row in own.values()}) for own in sides)
        return one, other

    return Comparison(
        folders=(str(first), str(second)),
        shared=len(pairs),
        answers=differing(_conflict, _answer),
        statuses=differing(
            lambda a, b: a["status"] != b["status"] and not _conflict(a, b),
            lambda row: row["status"],
        ),
        models=differing(_unlike("statement"), lambda row: f"digest {row['statement'][:8]}"),
        formulas=differing(
            lambda a, b: _unlike("formula")(a, b) and not _unlike("statement")(a, b), _formula
        ),
        verdicts=[
            Verdicts(*who, verdict, after[who])
            for who, verdict in before.items()
            if pairs and after.get(who, verdict) != verdict
        ],
        times=_timings(pairs),
        versions=seen("versions"),
        hardware=seen("hardware"),
        only_in=([e for e in ones if e not in others], [e for e in others if e not in ones]),
    )


def _rows(folder: Path) -> dict[RunName, Row]:
    """Those of the study that was last run there. Without its list, the latest of each name."""
    if (stored := stored_rows(folder / DATABASE)) is None:
        raise InputError(f"{folder} is not a results folder: there is no {DATABASE} in it")
    if (listed := listed_runs(folder)) is None:
        rows = [row | {"statement": None, "maximize": None} for row in stored.values()]
    else:
        rows = [stored[each.key] | asdict(each) for each in listed if each.key in stored]
    return {RunName._make(map(row.get, NAMED)): row for row in rows}


def _verdicts(folder: Path, runs: dict[RunName, Row]) -> dict[tuple[str, str, str], str]:
    """By task, configuration and baseline. A study that was cut short has none."""
    settings = settings_of(folder)
    limit, named = settings.get("time_limit"), settings.get("baseline")
    if not (isinstance(limit, int | float) and limit > 0):
        return {}
    if len(runs) != len(listed_runs(folder) or ()):
        return {}
    rows = judged([row | {"model": row["statement"], "backend": None} for row in runs.values()])
    found = {}
    for task, own in grouped(rows, "task").items():
        baseline = str(named or own[0]["configuration"])
        if task != "encode" and baseline in grouped(own, "configuration"):
            for each in summaries(own, limit, baseline):
                if each.verdict:
                    found[task, each.name, baseline] = each.verdict
    return found


def _unlike(column: str) -> Callable[[Row, Row], bool]:
    return lambda a, b: bool(a[column] and b[column] and a[column] != b[column])


def _conflict(a: Row, b: Row) -> bool:
    if "wrong" in (a["status"], b["status"]):
        return bool(a["status"] != b["status"])
    senses = {a["maximize"], b["maximize"]} - {None}
    if len(senses) != 1:
        # With no telling which way is better, only final answers can be held together.
        a, b = (row | {"bound": None, "incumbents": None} for row in (a, b))
    return bool(disagreeing([row | {"maximize": any(senses)} for row in (a, b)]))


def _answer(row: Row) -> str:
    return said(row) if row["status"] != "wrong" and said(row) else str(row["status"])


def _formula(row: Row) -> str:
    return f"{row['variables']} variables and {row['clauses']} clauses ({str(row['formula'])[:8]})"


def _seconds(row: Row) -> float:
    return float(max(SHORTEST, row["encode_seconds"] + (row["solve_seconds"] or 0)))


def _timings(pairs: dict[RunName, tuple[Row, Row]]) -> list[Timing]:
    groups = defaultdict(list)
    for name, pair in pairs.items():
        groups[name.task, name.configuration].append(pair)
    timings = []
    for (task, configuration), own in groups.items():
        first, second = (sum(pair[at]["status"] in ENDED for pair in own) for at in (0, 1))
        both = [(a, b) for a, b in own if a["status"] in ENDED and b["status"] in ENDED]
        ratios = [_seconds(b) / _seconds(a) for a, b in both if not _conflict(a, b)]
        ratio = geometric_mean(ratios) if ratios else None
        timings.append(Timing(task, configuration, len(own), (first, second), ratio))
    return timings
