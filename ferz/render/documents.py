"""An argument as a Markdown or LaTeX document. Every text in it stays text."""

import re
from collections.abc import Iterator
from textwrap import fill

from ferz.core.deadline import NEVER
from ferz.core.errors import InputError
from ferz.formats.files import PathLike, replacing, suffix_of
from ferz.processes.loading import load
from ferz.render.latex import PORTABLE, includable, portable_text
from ferz.render.prose.argument import Argument

OPENING = r"""\documentclass{article}
\usepackage{tikz}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\begin{document}"""
FIGURE = r"""% A figure is shrunk to the line or to most of the page, if it is larger.
\providecommand{\ferzfigure}[1]{\begin{center}%
  \resizebox{!}{\ifdim\height>.7\textheight.7\textheight\else\height\fi}{%
  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}\end{center}}%
"""


def _markdown_text(text: str) -> str:
    """Only what could be markup is escaped, so that the source can be read too."""
    text = re.sub(r"[\\`*_<>\[\]&#|~$^]", r"\\\g<0>", text)
    return re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", text)


def markdown(title: str, argument: Argument) -> str:
    """Pictures are text, so the file needs no other."""
    parts = [f"# {_markdown_text(title)}"]
    for passage in argument.passages:
        if drawing := passage.drawing():
            fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", drawing)))
            parts.append(f"{fence}text\n{drawing}\n{fence}")
        for depth, text in passage.blocks():
            parts.append(("  " * (depth - 1) + "- ") * bool(depth) + _markdown_text(text))
    return "\n\n".join(parts) + "\n"


def _latex_prose(text: str) -> str:
    """A quotation mark opens at the start of a word, and else closes."""
    return portable_text(re.sub(r'(?<![^\s(])"', "\u201c", text).replace('"', "\u201d"))


def _latex_parts(argument: Argument) -> Iterator[str]:
    for passage in argument.passages:
        for pictures in passage.figures():
            figure = load("ferz.render.images", NEVER).tikz_figure(pictures)
            yield f"\\ferzfigure{{%\n{figure}}}"
        for depth, text in passage.blocks():
            words = fill(_latex_prose(text), 100, break_long_words=False, break_on_hyphens=False)
            yield f"{{\\leftskip={2 * depth}em {words}\\par}}" if depth else words


def latex(title: str, argument: Argument) -> str:
    """A document that includes this one gives it a heading of its own."""
    opening = f"{OPENING}\n\\section*{{{_latex_prose(title)}}}"
    body = "\n\n".join(_latex_parts(argument)) + "\\par"
    return includable(opening, body, FIGURE + PORTABLE * ("ferzchar" in opening + body))


WRITERS = {".md": markdown, ".tex": latex}


def check_name(path: PathLike) -> None:
    """Evidence or a document."""
    if suffix_of(path) not in (".zip", *WRITERS):
        raise InputError(f"an argument is saved as .zip, .md or .tex, and {path} is none")


def save_document(title: str, argument: Argument, path: PathLike) -> None:
    check_name(path)
    text = WRITERS[suffix_of(path)](title, argument)
    with replacing(path) as file:
        file.write(text.encode())
