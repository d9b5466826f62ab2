"""A table as plain data, which the terminal, a page and LaTeX each show in their way."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from os.path import commonprefix

from ferz.render.terminal import table as aligned


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    is_best: bool = False


@dataclass(frozen=True, slots=True)
class Line:
    name: str
    # With no cells, the remark stands in their place.
    cells: Sequence[Cell]
    remark: str = ""
    # Neighbouring lines of one group stand under it as a heading.
    group: str = ""
    # Whether it sums up the lines above, and so is set apart.
    is_total: bool = False


@dataclass(frozen=True, slots=True)
class Table:
    # For a file's name and a label, so it holds nothing of the user's.
    name: str
    title: str
    caption: str
    # For the lines' names, and then for each cell.
    header: Sequence[str]
    lines: Sequence[Line]
    # How many of the last columns a printed page does without.
    spare: int = 0


def as_text(table: Table) -> str:
    """With the title, and the remarks as a last column."""
    blank = [""] * (len(table.header) - 1)
    rows = [
        [line.name, *([cell.text for cell in line.cells] or blank), line.remark]
        for line in table.lines
    ]
    head, *body = aligned([*table.header, ""], rows).split("\n")
    parts, texts = [table.title, head], iter(body)
    for group, own in groups(table.lines):
        parts += [*[f"{group}:"] * bool(group), *islice(texts, len(own))]
    return "\n".join(parts)


def shared_start(every: Iterable[str]) -> str:
    """The words that begin each of two or more names, such as `sat amo=`."""
    names = set(every)
    start = re.sub(r"[^ =]*$", "", commonprefix([name[:-1] for name in names]))  # noqa: RUF071
    # Under `sum n=...`, the name `8 k=2` would be a riddle.
    if any("=" in name.removeprefix(start).partition(" ")[2] for name in names):
        start = start[: start.rfind(" ") + 1]
    return start if len(names) > 1 else ""


def groups(lines: Sequence[Line]) -> Iterator[tuple[str, list[Line]]]:
    return ((group, list(own)) for group, own in groupby(lines, lambda line: line.group))
