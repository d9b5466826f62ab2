"""Every error that ferz raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class FerzError(Exception):
    """The base of all errors raised by ferz."""


class InputError(FerzError, ValueError):
    """A model, puzzle, option or file that cannot be used as given."""


class BadIndexError(InputError, IndexError):
    """An index that does not fit an array of expressions."""


class NotANumberError(InputError, TypeError):
    """An expression was used where Python needs a number."""


class TooLargeError(InputError):
    """A number, board, model or formula past one of the stated limits."""


class TimeLimitError(FerzError, TimeoutError):
    """The time limit ran out."""


class MemoryLimitError(FerzError, MemoryError):
    """The work needs more memory than it may use."""


class UnsupportedError(InputError):
    """The chosen engine cannot take this model or question."""


class SolverError(FerzError):
    """A solver failed without giving an answer."""


class VerificationError(FerzError):
    """An answer failed its check, or two engines disagreed."""


def expect(condition: object, problem: str) -> None:
    """For checkers."""
    if not condition:
        raise VerificationError(problem)


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one if any is close."""
    names = list(known)
    by_case = {each.lower(): each for each in names}
    close = get_close_matches(str(name).lower(), by_case, n=1, cutoff=0.7)
    hint = f" (did you mean {by_case[close[0]]!r}?)" if close else ""
    return InputError(f"unknown {kind} {name!r}{hint}; choose from: {', '.join(names)}")
