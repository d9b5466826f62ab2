"""A theorem and its reasons, as a person would state them."""

from collections.abc import Iterable, Iterator
from textwrap import fill

import numpy as np

from ferz.core.sizes import NO_SIZE, Size, Sizes, common_form
from ferz.theorems.conditions import cases, condition, joined, smallest
from ferz.verification.theorem import Argument, Findings, Reason
from ferz.verification.theorem.bands import Band
from ferz.verification.theorem.colouring import Colouring
from ferz.verification.theorem.corner import Corner

# In sizes, and in letters.
SHOWN, LONGEST_CONCLUSION, LONGEST_STATEMENT = 12, 160, 800
SEE_REASONS = "The reasons that follow exclude too many kinds of size to name."
TURNED = "A tiling can be turned a quarter, so the same holds with m and n exchanged."
GLUING = (
    "Gluing. Any size that is said to be tiled, and is not listed{}, has a straight cut into two "
    "smaller such sizes, as a table of them shows until it repeats, and so it is glued from those "
    "listed."
)
# By the quarter turns that bring it to the bottom, or to the bottom left.
EDGES = ("bottom", "left", "top", "right")
CORNERS = ("bottom left", "top left", "top right", "bottom right")


def gluing(findings: Findings) -> str:
    return GLUING.format(" either way round" * findings.turn)


def sizes_text(sizes: Iterable[Size]) -> str:
    return ", ".join(f"{rows}x{columns}" for rows, columns in sizes)


def statement(subject: str, plural: bool, findings: Findings) -> str:
    tiles, turn = "tile" if plural else "tiles", findings.turn
    if not ~findings.excluded:
        return f"{subject} {tiles} no rectangle."
    if not ~findings.tileable:
        return f"{subject} {tiles} every rectangle."
    enough = _within(findings.tileable, turn, LONGEST_STATEMENT)
    if not findings.open:
        sizes = f"m x n exactly when {enough}" if enough else "just what is glued from the primes"
        return f"{subject} {tiles} {sizes}."
    sentences = [f"No rectangle was found that {subject} {tiles}."]
    if findings.tileable:
        sizes = f"m x n if {enough}" if enough else "what is glued from the rectangles listed"
        sentences = [f"{subject} {tiles} {sizes}."]
    if findings.excluded:
        needed = _within(~findings.excluded, turn, LONGEST_STATEMENT, demand=True)
        sentences.append(f"For a tiling it is necessary that {needed}." if needed else SEE_REASONS)
    first = smallest(findings.open, SHOWN + 1, turn)
    rest = " and more" * (len(first) > SHOWN or findings.open.is_infinite)
    sentences.append(f"What is left is open: {sizes_text(first[:SHOWN])}{rest}.")
    return " ".join(sentences)


def _within(sizes: Sizes, turn: bool, letters: int, demand: bool = False) -> str | None:
    """The condition, if there is one that is short enough to read."""
    return text if sizes and len(text := condition(sizes, turn, demand)) <= letters else None


def title(argument: Argument, turn: bool) -> str:
    match argument:
        case Colouring([[1]]):
            return f"Area mod {argument.modulus}"
        case Colouring():
            return f"Colouring mod {argument.modulus}"
        case Corner():
            return "Corner" if turn else f"{CORNERS[argument.turns].capitalize()} corner"
        case Band(edge=True):
            return "Edge" if turn else f"{EDGES[argument.turns].capitalize()} edge"
    return "Strips"


def reasons(findings: Findings) -> Iterator[str]:
    """A paragraph for each, but one for all the strips. Those name only what the others leave."""
    settled, strips, shown, turn = NO_SIZE, NO_SIZE, NO_SIZE, findings.turn
    for reason in (each for each in findings.reasons if each.excluded):
        argument, excluded = reason.argument, findings.both_ways(reason.excluded)
        if isinstance(argument, Band) and not argument.edge:
            strips, shown = strips | excluded, shown | excluded & ~settled
        else:
            steps = " ".join(_conclusion(reason, excluded, settled, turn))
            yield f"{title(argument, turn)}. {_why(argument)} {steps}{_weights(argument)}"
            settled |= excluded
    if shown:
        if len(listed := cases(shown, strips | settled, turn)) > LONGEST_STATEMENT:
            listed = f"{sizes_text(smallest(shown, SHOWN, turn))} and more sizes"
        yield (
            "Strips. A strip of fixed width is tiled column by column in every way, until its "
            f"profiles repeat or the length is passed. That rules out {listed}."
        )


def wrapped(text: str) -> str:
    """Only the first line is prose. A size is never broken across lines."""
    prose, *table = text.replace(" x ", "\0x\0").split("\n")
    return "\n".join([fill(prose, 80), *table]).replace("\0", " ")


def _why(argument: Argument) -> str:
    match argument:
        case Colouring([[1]], modulus):
            return f"The number of cells in every piece is a multiple of {modulus}."
        case Colouring(_, modulus):
            return (
                "Repeat these weights over the board from its bottom left corner. Wherever a piece "
                f"lies it covers a multiple of {modulus}, and so must the board."
            )
        case Corner(period, reach, _, stages):
            return (
                "Copies of a tiled rectangle tile a quadrant. By induction on the diagonals from "
                f"its corner, {sum(map(len, stages))} of the ways to place a piece modulo {period} "
                "never occur: with the earlier ones gone, each leaves no way to cover the cells "
                f"within {reach} steps of it. The corner of every copy obeys these bans too."
            )
    lines = "line" if argument.rows == 1 else f"{argument.rows} lines"
    return f"The first {lines} of cells along a side must be covered, whatever lies beyond."


def _conclusion(reason: Reason, excluded: Sizes, settled: Sizes, turn: bool) -> Iterator[str]:
    """The plainest condition that follows, alone or with what is `settled`, and the steps to it.

    `excluded` has the reason's own sizes, and with `turn` their turned forms.
    """
    argument, own = reason.argument, reason.excluded
    options = [(_so(excluded, each, turn), each) for each in (NO_SIZE, settled)]
    last, earlier = min(options, key=lambda each: _awkwardness(each[0]))
    if isinstance(argument, Colouring) and argument.weights != [[1]]:
        yield _failures(argument, own, earlier)
    # An edge is told of any side.
    if not isinstance(argument, Band) and (own | earlier) != (excluded | earlier):
        if not any(_awkwardness(first := _so(own, earlier, False))[:2]):
            yield first
        yield TURNED
    rows, columns = excluded.periods
    yield last or (
        f"That fails for {sizes_text(smallest(excluded, SHOWN // 2, turn))} and more sizes, in a "
        f"pattern that repeats every {rows} rows and {columns} columns."
    )


def _so(excluded: Sizes, earlier: Sizes, turn: bool) -> str:
    """What a size must meet to be in neither set, or nothing if that is long."""
    so = "So, with the reasons above," if earlier else "So"
    if not (left := ~(excluded | earlier)):
        return f"{so} every size fails."
    necessary = _within(left, turn, LONGEST_CONCLUSION, demand=True)
    return f"{so} {necessary}." if necessary else ""


def _awkwardness(conclusion: str) -> tuple[bool, bool, int]:
    """Any is better than none, and divisors are better than a list of remainders."""
    return not conclusion, " mod " in conclusion, len(conclusion.rpartition("above,")[2])


def _failures(colouring: Colouring, own: Sizes, earlier: Sizes) -> str:
    """The boards of one period that the weights exclude, each with its total."""
    (rows, columns), periods = common_form(own, earlier)
    table, weights = (own & ~earlier).up_to(rows, columns), np.array(colouring.weights)
    if symmetric := np.array_equal(table, table.T):
        table = np.triu(table)
    sizes, totals = np.argwhere(table) + 1, []
    for m, n in sizes[: SHOWN // 2 if len(sizes) > SHOWN else None].tolist():
        under = weights[np.arange(m) % len(weights)][:, np.arange(n) % weights.shape[1]]
        totals.append(f"{m}x{n} (total {under.sum():,})")
    more = [f"{len(sizes) - len(totals):,} more"] * (len(totals) < len(sizes))
    turned = ", either way round" * bool(symmetric and table.sum() > table.trace())
    return (
        "With m rows and n columns, whether the board does depends only on "
        "m mod {} and n mod {}. ".format(*periods)
        + f"Of the sizes up to {rows}x{columns}{' that the reasons above allow' * bool(earlier)}, "
        f"it fails for {joined(totals + more) or 'none'}{turned}."
    )


def _weights(argument: Argument) -> str:
    if not isinstance(argument, Colouring) or argument.weights == [[1]]:
        return ""
    width = len(str(argument.modulus - 1))
    rows = (" ".join(f"{each:{width}}" for each in row) for row in reversed(argument.weights))
    return "".join(f"\n    {row}" for row in rows)
