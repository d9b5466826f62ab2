"""What boards and pieces share: each can be drawn bare."""

import os
from collections.abc import Callable
from typing import Any, ClassVar


class Drawable:
    __slots__ = ()

    # Drawing lies above this package, so `render/bare.py` supplies these.
    _save: ClassVar[Callable[[Any, Any], None]]
    _repr_svg_: ClassVar[Callable[[Any], str]]

    def save_picture(self, path: str | os.PathLike[str]) -> None:
        """Draw it with nothing on it, as SVG, PNG, PDF or TikZ, by the file's suffix.

        >>> from pathlib import Path
        >>> ferz.Board(4, remove="a1,d4").save_picture("board.tex")
        >>> "tikzpicture" in Path("board.tex").read_text()
        True
        """
        self._save(path)
