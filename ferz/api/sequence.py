"""The counts of a puzzle on boards of one width and every length."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from textwrap import fill
from typing import Any

from ferz.api import calls
from ferz.core.deadline import NEVER, Allowance, Deadline
from ferz.core.errors import InputError, expect, unknown_name
from ferz.core.limits import check_size, whole_number
from ferz.core.notation import either, in_decimal
from ferz.models import PUZZLES, Puzzle
from ferz.processes.loading import load
from ferz.search.memory import memory_budget
from ferz.search.options import Options
from ferz.theorems.automata import FAMILIES
from ferz.verification.evidence import Evidence
from ferz.verification.transfer import Matrix, check_fraction, checked_counts, continued

ALGEBRA = "ferz.theorems.recurrences"
DEFAULT_TERMS, MOST_TERMS, MOST_WIDTH = 12, 10_000, 100
# A solver lists the puzzle's own model too: up to so many lengths, solutions and seconds.
LISTED_LENGTHS, LISTED_SOLUTIONS, LISTING_SECONDS = 12, 50, 0.5


@dataclass(frozen=True, eq=False, repr=False)
class CountSequence:
    r"""a(n) is the count where N is n. Printing it gives the recurrence and what follows from it.

    - `terms`: a(1), a(2) and so on
    - `numerator`, `denominator`: of a(1) x + a(2) x^2 + ..., in lowest terms and by rising powers
    - `growth`: the upper limit of the nth root of a(n)
    - `states`: the size of the transfer matrix

    >>> s = ferz.sequence("tiling", "2xN", pieces="domino", terms=3)
    >>> s.recurrence, s.start, round(s.growth, 3)
    ([1, 1], 3, 1.618)
    >>> print(s.b_file, end="")
    1 1
    2 2
    3 3
    >>> print(s.latex)
    \[ a_n = a_{n-1} + a_{n-2} \qquad (n \ge 3) \]
    \[ \sum_{n \ge 1} a_n x^n = \frac{x + x^{2}}{1 - x - x^{2}} \]
    """

    title: str
    terms: list[int]
    numerator: list[int]
    denominator: list[int]
    growth: float
    states: int
    evidence = Evidence.CERTIFICATE

    @property
    def recurrence(self) -> list[int]:
        """c1 to ck of the shortest a(n) = c1 a(n - 1) + ... + ck a(n - k)."""
        return [-each for each in self.denominator[1:]]

    @property
    def start(self) -> int:
        """The first n past k from which the recurrence holds."""
        return max(len(self.numerator), len(self.denominator))

    @property
    def latex(self) -> str:
        """The recurrence and the generating function, as two displayed formulas."""
        recurrence = _sum((c, f"a_{{n-{at}}}") for at, c in enumerate(self.recurrence, 1))
        series = self._fraction("x^{{{}}}", "\\frac{{{}}}{{{}}}")
        return (
            f"\\[ a_n = {recurrence} \\qquad (n \\ge {self.start}) \\]\n"
            f"\\[ \\sum_{{n \\ge 1}} a_n x^n = {series} \\]"
        )

    def _fraction(self, power: str, quotient: str) -> str:
        above, below = (
            _sum((c, power.format(at) if at > 1 else "x" * at) for at, c in enumerate(each))
            for each in (self.numerator, self.denominator)
        )
        return above if below == "1" else quotient.format(above, below)

    @property
    def b_file(self) -> str:
        """The terms as the OEIS takes them: n and a(n) on each line."""
        return "".join(f"{n} {in_decimal(term)}\n" for n, term in enumerate(self.terms, 1))

    def __str__(self) -> str:
        recurrence = _sum((c, f"a(n-{at})") for at, c in enumerate(self.recurrence, 1))
        lines = (
            f"a(1), a(2), ... = {''.join(f'{in_decimal(each)}, ' for each in self.terms)}...",
            f"a(n) = {recurrence} for n >= {self.start}",
            f"generating function: {self._fraction('x^{}', '({}) / ({})')}",
            f"growth rate: {self.growth:.12g}",
        )
        keep: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False}
        wrapped = (fill(line, 80, subsequent_indent="    ", **keep) for line in lines)
        return "\n".join([self.title, *wrapped])

    def __repr__(self) -> str:
        return f"<CountSequence: {self.title}>"

    def _repr_latex_(self) -> str:
        return self.latex


def _sum(terms: Iterable[tuple[int, str]]) -> str:
    text = " ".join(
        f"{'-' if c < 0 else '+'} {'' if abs(c) == 1 and name else in_decimal(abs(c))}{name}"
        for c, name in terms
        if c
    )
    return re.sub(r"^\+ |(?<=^-) ", "", text) or "0"


def sequence(
    puzzle: str | type[Puzzle],
    size: str | int,
    *,
    terms: int | None = None,
    time_limit: float | None = None,
    memory_limit: int | str | None = None,
    **keywords: Any,
) -> CountSequence:
    """Count a puzzle on 3xN, say, for every N, and prove the recurrence.

    The puzzle is `tiling`, `pieces` or `knight`, and the keywords are its own. `terms` is how many
    counts to give. A limit raises `TimeLimitError` or `MemoryLimitError`.

    >>> s = ferz.sequence("tiling", "3xN", pieces="domino", terms=6)
    >>> s.terms, s.recurrence
    ([0, 3, 0, 11, 0, 41], [0, 4, 0, -1])
    """
    options = Options(time_limit=time_limit, memory_limit=memory_limit)
    deadline = NEVER.within(options.time_limit)
    if terms is not None:
        check_size(whole_number(terms, "the number of terms", 0), MOST_TERMS, "terms")
    name, (width, upright) = _family(puzzle, keywords), _width(size)

    def on(length: int) -> Puzzle:
        rows, columns = (length, width) if upright else (width, length)
        return PUZZLES[name].from_arguments({"rows": rows, "columns": columns, **keywords})

    example = on(1)
    automaton = FAMILIES[name].automaton(example, width, upright)
    matrix = Matrix(automaton, Allowance(deadline, memory_budget(options.memory_limit)))
    algebra = load(ALGEBRA, deadline)
    polynomial = algebra.matrix_polynomial(matrix, deadline)
    counts = checked_counts(matrix, polynomial)

    def all_counts() -> Iterator[int]:
        for each in continued(counts, polynomial):
            deadline.check()
            yield each

    numerator, denominator = algebra.generating_function(counts, polynomial)
    check_fraction(all_counts(), len(polynomial) - 1, numerator, denominator)
    growth = algebra.growth_rate(denominator, deadline)
    if terms is None:
        # Enough to show more than zeros.
        terms = max(DEFAULT_TERMS, 2 * next((at for at, each in enumerate(numerator) if each), 0))
    first = [*islice(all_counts(), max(terms, LISTED_LENGTHS))]
    _compare_with_listings(on, first[:LISTED_LENGTHS], deadline)
    title = example.title.replace(str(example.board), f"Nx{width}" if upright else f"{width}xN", 1)
    return CountSequence(title, first[:terms], numerator, denominator, growth, len(matrix))


def _family(puzzle: Any, keywords: dict[str, Any]) -> str:
    name = puzzle.name if isinstance(puzzle, type) and issubclass(puzzle, Puzzle) else puzzle
    if isinstance(name, Puzzle):
        raise InputError(f"a sequence has boards of every length, so give just {name.name!r}")
    if not isinstance(name, str) or name not in FAMILIES:
        raise unknown_name("puzzle for a sequence", name, FAMILIES)
    for keyword in sorted(keywords.keys() - FAMILIES[name].keywords):
        taken = either(FAMILIES[name].keywords)
        raise InputError(f"a sequence of {name} takes {taken}, and not {keyword}")
    return name


def _width(size: Any) -> tuple[int, bool]:
    """The fixed side, and whether that is the number of columns."""
    match = re.fullmatch(
        r"(\d{1,18})(?:\s*[x\u00d7*]\s*n)?|n\s*[x\u00d7*]\s*(\d{1,18})", str(size).strip().lower()
    )
    if not match:
        raise InputError(f"{size!r} is not a size with one fixed side; write it as 3xN or Nx3")
    width = whole_number(int(match[1] or match[2]), "the width", 1)
    check_size(width, MOST_WIDTH, "cells across")
    return width, not match[1]


def _compare_with_listings(
    on: Callable[[int], Puzzle], counts: Iterable[int], deadline: Deadline
) -> None:
    """The automaton and the model state the rules apart, so each is a check on the other."""
    deadline = deadline.within(LISTING_SECONDS)
    for length, count in enumerate(counts, 1):
        if count <= LISTED_SOLUTIONS and (seconds := deadline.remaining) > 0:
            puzzle = on(length)
            listed = calls.count(
                puzzle, backend="sat", confirm=False, workers=1, time_limit=seconds
            )
            expect(
                listed.count in (count, None),
                f"{puzzle.title} has {listed.count} solutions, but its matrix gives {count}",
            )
