"""The LaTeX files of a report: parts for a paper, and a document that inputs them all."""

import re
from collections.abc import Iterable, Sequence
from textwrap import fill

from ferz.render.booktabs import breakable
from ferz.render.latex import PORTABLE

STAMP = "% Written by ferz, which replaces this file.\n"
PREAMBLE = r"""\documentclass[twocolumn]{article}
\usepackage{booktabs,graphicx}
\begin{document}
\suppressfloats[t]"""
# LaTeX holds 52 floats back at most.
FLOATS_AT_ONCE = 20


def file_of(parts: Iterable[str]) -> bytes:
    text = "\n\n".join(parts)
    return f"{STAMP}{PORTABLE * ('ferzchar' in text)}{text}\n".encode()


def paragraph(text: str) -> str:
    lines = fill(breakable(text), 100, break_long_words=False, break_on_hyphens=False)
    return rf"{{\sloppy {lines}\par}}"


def spaced(floats: Sequence[str]) -> list[str]:
    """With a page break wherever too many would be waiting."""
    return [
        "\\clearpage\n" * (at > 0 and at % FLOATS_AT_ONCE == 0) + each
        for at, each in enumerate(floats)
    ]


def label_of(folder: str) -> str:
    """What a results folder's labels begin with, in characters that any label may have."""
    words = re.findall(r"\w+", folder.removesuffix(".results"))
    return "-".join(words).encode("ascii", "backslashreplace").decode().replace("\\", "")


def figure(name: str, caption: str, study: str) -> str:
    """Its PDF is looked for beside the file that is input, wherever that has been moved."""
    return "\n".join(
        [
            r"\begin{figure}[tp]\centering",
            r"\providecommand{\CurrentFilePath}{}%",
            r"\edef\ferzfolder{\if\relax\CurrentFilePath\relax\else\CurrentFilePath/\fi}%",
            r"\includegraphics[width=\linewidth,height=.85\textheight,keepaspectratio]"
            rf"{{\ferzfolder {name}.pdf}}",
            rf"\caption{{{breakable(caption)}}}\label{{fig:{study}-{name}}}",
            r"\end{figure}",
        ]
    )


def document(title: str, parts: Iterable[str]) -> bytes:
    heading = rf"\begin{{flushleft}}\Large\bfseries {breakable(title)}\end{{flushleft}}"
    return file_of([PREAMBLE, heading, *parts, r"\end{document}"])
