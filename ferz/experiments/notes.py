"""What a report says besides its tables. A sweep must not turn one finding into pages."""

import re
from collections.abc import Iterator

from ferz.core.notation import printable
from ferz.experiments.faults import FAULTS, described
from ferz.experiments.statistics import grouped, starved
from ferz.experiments.store import Row
from ferz.render.prose.grammar import both, counted

MOST_NOTES, MOST_NAMES, FAULTS_EACH = 10, 8, 2


def _names(rows: list[Row]) -> str:
    return both(grouped(rows, "configuration"), MOST_NAMES)


def first_faults(rows: list[Row]) -> list[str]:
    """The first few of each configuration, and how many are left."""
    faulty = [row for row in rows if row["status"] in FAULTS]
    groups = grouped(faulty, "configuration").values()
    lines = list(dict.fromkeys(line for own in groups for line in described(own)[:FAULTS_EACH]))
    more = len(described(faulty)) - len(lines)
    return [*map(printable, lines), *[f"{more:,} more, which runs.csv shows"] * (more > 0)]


def _identical_formulas(rows: list[Row]) -> Iterator[str]:
    """A line for each set of configurations that are linked by giving one formula."""
    sets: list[tuple[set[str], list[list[Row]]]] = []
    for same in grouped((row for row in rows if row["formula"]), "instance", "formula").values():
        # Two solvers are meant to get the same formula.
        first = same[0].get("model"), same[0]["encodings"]
        if all((row.get("model"), row["encodings"]) == first for row in same):
            continue
        names, cases = {row["configuration"] for row in same}, [same]
        for linked in [each for each in sets if each[0] & names]:
            sets.remove(linked)
            names, cases = names | linked[0], linked[1] + cases
        sets.append((names, cases))
    total = len(grouped(rows, "instance"))
    for names, cases in sets:
        who = _names([row for row in rows if row["configuration"] in names])
        some = len({same[0]["instance"] for same in cases})
        every = sum(len(grouped(same, "configuration")) == len(names) for same in cases)
        said = f"gave the identical formula on {some:,} of {total:,} instances"
        if every == len(cases):
            yield f"{who} {said}."
        else:
            yield f"Two or more of {who} {said}, and all on {every:,}. runs.csv shows which."


def _troubles(rows: list[Row]) -> Iterator[str]:
    """Crashes first. Refusals that differ only in the size that they name are one trouble."""
    noted = (
        row | {"kind": re.sub(r"(TooLargeError): .*", r"\1", row["note"])}
        for row in sorted(rows, key=lambda row: row["status"] != "crash")
        if row["note"] and row["status"] not in FAULTS
    )
    for (status, _), own in grouped(noted, "status", "kind").items():
        example = "such as " * (len(grouped(own, "note")) > 1)
        yield f"{_names(own)}, {status}: {example}{own[0]['note']}"


def busy_machine(rows: list[Row], limit: float) -> Iterator[str]:
    if kept_waiting := starved(rows, limit):
        late = sum(row["status"] == "timeout" for row, _ in kept_waiting)
        among = f", including {counted(late, 'time-out')}," * bool(late)
        yield (
            f"The machine seems to have been busy: {counted(len(kept_waiting), 'run')}{among} got "
            "much less CPU time than wall time. Before you trust the times, run the study into a "
            "new folder on an idle machine, or with fewer workers."
        )


def notes(rows: list[Row]) -> list[str]:
    found = []
    if len(grouped(rows, "hardware")) > 1:
        found.append("The runs were made on different machines, so the times may not compare.")
    for own in (list(_identical_formulas(rows)), list(_troubles(rows))):
        more = len(own) - MOST_NOTES
        found += own[:MOST_NOTES] + [f"runs.csv shows {more:,} more of this kind."] * (more > 0)
    return list(map(printable, found))
