"""Labels, and how constraints that share one are printed."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ferz.core.errors import InputError

# A line for one label ends after so many constraints, or once they are so wide.
SHOWN, WIDTH = 3, 60


def as_label(label: Any) -> str | None:
    """A tuple is one label, as it is one key of a dict."""
    if label is None or type(label) is str:
        return label
    if np.iterable(label) and not isinstance(label, str | tuple):
        raise InputError(
            f"a label is one text for all the constraints of a call, not a {type(label).__name__}; "
            "make a call for each label"
        )
    return str(label)


def by_label(labels: Iterable[str | None]) -> list[list[int]]:
    """The positions that share each label. One that has none is alone."""
    positions: dict[str | int, list[int]] = {}
    for at, label in enumerate(labels):
        positions.setdefault(label or at, []).append(at)
    return [*positions.values()]


def summary(label: str | None, positions: list[int], text: Callable[[int], str]) -> str:
    """One line for the constraints that share a label: their number, and the first few."""
    shown: list[str] = []
    for at in positions[:SHOWN]:
        if sum(map(len, shown)) < WIDTH:
            shown.append(text(at))
    number = f" ({len(positions):,} constraints)" * (len(positions) > 1)
    texts = "; ".join(shown + ["..."] * (len(shown) < len(positions)))
    return f"{label}{number}: {texts}" if label else texts
