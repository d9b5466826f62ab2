"""A figure in TikZ, with a path for each of its own."""

from collections.abc import Iterator
from typing import IO, Any

from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.path import Path

from ferz.core.limits import check_size
from ferz.render.latex import includable, latex_text

# TeX's memory gave out at about twice as many, and it measures nothing longer than 16,384 points.
MAX_CORNERS, MAX_POINTS = 40_000, 16_000
# A text counts as so many corners.
NODE = 8
CAPS = {"butt": "butt", "round": "round", "projecting": "rect"}
ANCHORS = {"left": "base west", "center": "base", "right": "base east"}


def write_tikz(figure: Figure, file: IO[bytes]) -> None:
    opening = "\\documentclass[tikz]{standalone}\n\\begin{document}"
    file.write(includable(opening, tikz_picture(figure)).encode())


def tikz_picture(figure: Figure) -> str:
    figure.set_dpi(72)
    width, height = figure.bbox.size
    check_size(max(width, height), MAX_POINTS, "points for a side of a TikZ picture")
    figure.patch.set_visible(False)
    figure.draw(renderer := _Renderer(width, height))
    frame = f"\\useasboundingbox (0,0) rectangle ({width:.2f},{height:.2f});\n"
    colours = (
        f"\\definecolor{{{name}}}{{HTML}}{{{own}}}\n" for own, name in renderer.colours.items()
    )
    opening = "\\begin{tikzpicture}[x=1bp, y=1bp, inner sep=0pt, line join=round]\n"
    return "".join([opening, *colours, frame, *renderer.lines, "\\end{tikzpicture}"])


class _Renderer(RendererBase):
    """matplotlib brings all but text down to `draw_path`. Nothing of ours needs clipping."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__()
        self._size, self._corners = (width, height), 0
        self.lines: list[str] = []
        self.colours: dict[str, str] = {}

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self._size

    def flipy(self) -> bool:
        return False

    def _paint(self, role: str, colour: Any) -> str:
        code = "".join(f"{round(255 * each):02X}" for each in colour[:3])
        name = self.colours.setdefault(code, f"ferz{len(self.colours)}")
        opacity = colour[3] if len(colour) > 3 else 1
        return f"{role}={name}" + f", {role} opacity={opacity:.2f}" * int(opacity < 1)

    def draw_path(self, gc: Any, path: Any, transform: Any, rgbFace: Any = None) -> None:
        self._corners += len(path.vertices)
        check_size(
            self._corners, MAX_CORNERS, "corners or more in a TikZ picture", "save it as .pdf"
        )
        style = [] if rgbFace is None else [self._paint("fill", rgbFace)]
        if gc.get_linewidth() and gc.get_rgb()[3]:
            style += self._paint("draw", gc.get_rgb()), f"line width={gc.get_linewidth():.2f}bp"
            style.append(f"line cap={CAPS[gc.get_capstyle()]}")
        if style:
            self.lines.append(f"\\path[{', '.join(style)}]{''.join(_route(path, transform))};\n")

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: Any,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        """Plain text takes the document's font. The chess pieces are drawn as outlines."""
        if angle or not s.isascii():
            super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)
            return
        self._corners += NODE
        size, side = prop.get_size_in_points(), mtext.get_ha() if mtext else "left"
        x += [*ANCHORS].index(side) / 2 * self.get_text_width_height_descent(s, prop, False)[0]
        font = f"font=\\fontsize{{{size:.1f}}}{{{size:.1f}}}\\selectfont"
        style = f"anchor={ANCHORS[side]}, {self._paint('text', gc.get_rgb())}, {font}"
        self.lines.append(f"\\node[{style}] at ({x:.2f},{y:.2f}) {{{latex_text(s)}}};\n")


def _route(path: Any, transform: Any) -> Iterator[str]:
    here: Any = None
    for numbers, code in path.iter_segments(transform, simplify=False):
        points = numbers.reshape(-1, 2)
        if code == Path.CURVE3:
            points = [(here + 2 * points[0]) / 3, (points[1] + 2 * points[0]) / 3, points[1]]
        *controls, end = (f"({x:.2f},{y:.2f})" for x, y in points)
        if controls:
            yield f" .. controls {controls[0]} and {controls[1]} .. {end}"
        else:
            yield {Path.MOVETO: f"\n  {end}", Path.LINETO: f" -- {end}"}.get(code, " -- cycle")
        here = points[-1]
