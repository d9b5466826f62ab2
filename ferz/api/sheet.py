"""Many solutions of a puzzle in one picture."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from ferz.api.solution import Solution
from ferz.core.errors import InputError
from ferz.formats.files import PathLike
from ferz.render.files import save_pictures, svg_of

MAX_BOARDS = 200
# A longer notation would not fit above a board.
CAPTION = 24


class Sheet:
    """Up to 200 solutions of a puzzle in one picture, which a notebook shows.

    >>> sheet = ferz.Sheet(ferz.solutions(ferz.models.queens(4)))
    >>> sorted(each.caption for each in sheet.pictures)
    ['2413', '3142']
    """

    def __init__(self, solutions: Iterable[Solution]) -> None:
        listed = list(islice(solutions, MAX_BOARDS + 1))
        if not all(isinstance(each, Solution) for each in listed):
            raise InputError("a sheet takes a list of solutions, such as `[result.solution]`")
        if not 0 < len(listed) <= MAX_BOARDS:
            raise InputError(
                f"a sheet takes from 1 to {MAX_BOARDS} solutions; a limit keeps to that"
            )
        self.pictures = []
        for number, solution in enumerate(listed, 1):
            picture, notation = solution.picture, solution.notation
            caption = (
                notation if len(notation) <= CAPTION else f"{number} {picture.caption}".strip()
            )
            size = "" if solution.class_size is None else f" (class of {solution.class_size})"
            self.pictures.append(replace(picture, caption=caption + size))

    def save_picture(self, path: PathLike) -> None:
        """Draw the solutions as SVG, PNG, PDF or TikZ, by the file's suffix.

        >>> from pathlib import Path
        >>> ferz.Sheet(ferz.solutions(ferz.models.queens(4))).save_picture("queens.tex")
        >>> "2413" in Path("queens.tex").read_text()
        True
        """
        save_pictures(self.pictures, path)

    def _repr_svg_(self) -> str:
        return svg_of(self.pictures)
