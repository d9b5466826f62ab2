"""Tables for a paper, at 8 pt and never scaled.

The numbers take the width that they need, and the names wrap in the rest of the line. Columns that
would leave the names too little go on in another tabular, and lines past a page in another float.
Widths are estimated from Computer Modern, which is wider than Times and Libertine.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import count, product
from math import ceil
from statistics import fmean
from string import ascii_uppercase
from unicodedata import normalize

from ferz.render.latex import portable_text
from ferz.render.table import Cell, Line, Table, groups, shared_start
from ferz.render.wrapping import elided, pieces, wrapped

# In points: one of article's two columns and both, and the room that long names are given in each.
COLUMN, PAGE = 229.0, 469.0
NAMES = {COLUMN: 58.0, PAGE: 130.0}
# Between columns, and before each further line of a name.
GAP, INDENT = 6, 6
# The lines of text in a float, which leave room on the page for a long caption.
MOST_LINES = 44
LONGEST_NAME = 200
# A heading is stacked in up to so many lines, of this width or its cells', or else is a letter.
STACK, STACK_WIDTH = 3, 48.0
WIDTHS = {
    **dict.fromkeys(" .,:;!'|[]il", 2.9),
    **dict.fromkeys("()-fjrstI", 3.6),
    **dict.fromkeys("0123456789/acegoz", 4.3),
    **dict.fromkeys('bdhknpquvxy_^*{}\\$"`?', 4.8),
    **dict.fromkeys("MW\u2014→Ææ", 8.8),
}
# Of any other character, of one that is shown as its code, and the factor for bold.
USUAL, CODE, BOLD = 7.2, 46.0, 1.16
# Without booktabs the rules are plain ones, so a document that lacks the package still compiles.
OPENING = r"""\begingroup\fontsize{8}{9.5}\selectfont\setlength{\tabcolsep}{3pt}\hyphenpenalty=10000
\ifdefined\toprule\else\let\toprule\hline\let\midrule\hline\let\bottomrule\hline\fi"""


@dataclass(frozen=True, slots=True)
class Column:
    at: int
    heading: Sequence[str]
    width: float
    # What the heading stands for, if it is only a letter.
    key: str


@dataclass(frozen=True, slots=True)
class Band:
    """The columns of one tabular, and the least width of line that it may be given."""

    columns: Sequence[Column]
    width: float

    @property
    def taken(self) -> int:
        return ceil(sum(each.width for each in self.columns))

    @property
    def room(self) -> float:
        """For a line of a name."""
        return self.width - self.taken - INDENT

    @property
    def key(self) -> str:
        return "; ".join(each.key for each in self.columns if each.key)


@cache
def _advance(character: str) -> float:
    is_code = "ferzchar" in portable_text(character)
    return CODE if is_code else WIDTHS.get(normalize("NFD", character)[0], USUAL)


def _width(text: str) -> float:
    return sum(map(_advance, text))


def _height(text: str, room: float) -> int:
    return len(wrapped(text, room, _width))


def _label(line: Line) -> str:
    return f"{line.name} ({line.remark})" if line.remark and line.cells else line.name


def breakable(text: str, room: float = COLUMN / 2) -> str:
    """Portable text in which a word wider than this may be broken: at a mark, or else anywhere."""

    def piece(whole: str) -> str:
        fits = _width(whole) <= room
        return portable_text(whole) if fits else r"\penalty999 ".join(map(portable_text, whole))

    def word(whole: str) -> str:
        return r"\penalty100 ".join(map(piece, [whole] if _width(whole) <= room else pieces(whole)))

    return " ".join(map(word, normalize("NFC", text).split(" ")))


def _cell(cell: Cell) -> str:
    text = portable_text(cell.text).replace(r"\textasciitilde{}", r"$\sim$").replace("{-}", "$-$")
    return f"\\textbf{{{text}}}" if cell.is_best else text


def _cell_width(cell: Cell) -> float:
    return _width(cell.text.replace("-", "+")) * (BOLD if cell.is_best else 1)


def _columns(table: Table) -> Iterator[Column]:
    headings = table.header[1 : len(table.header) - table.spare]
    cells = [{line.cells[at] for line in table.lines if line.cells} for at in range(len(headings))]
    widths = [max(map(_cell_width, own), default=0) for own in cells]
    rooms = [max(each, STACK_WIDTH) for each in widths]
    stacks = [wrapped(text, room, _width) for text, room in zip(headings, rooms, strict=True)]
    unfit = (
        len(stack) > STACK or any(_width(each.strip()) > room for each in pieces(text))
        for text, stack, room in zip(headings, stacks, rooms, strict=True)
    )
    lettered = any(unfit)
    letters = ("".join(each) for size in count(1) for each in product(ascii_uppercase, repeat=size))
    for at, stack in enumerate(stacks):
        key = ""
        if lettered and len(stack) > 1:
            stack = [next(letters)]
            key = f"{stack[0]}: {elided(headings[at], LONGEST_NAME)}"
        yield Column(at, stack, max(widths[at], *map(_width, stack)) + GAP, key)


def _bands(table: Table, columns: list[Column], width: float) -> list[Band]:
    """As few as leave the names their room, and as even as can be."""
    widest = max(map(_width, [table.header[0], *map(_label, table.lines)]))
    for number in range(1, len(columns) + 1):
        size = ceil(len(columns) / number)
        bands = [Band(columns[at : at + size], width) for at in range(0, len(columns), size)]
        if all(each.taken <= width - min(widest + INDENT, NAMES[width]) for each in bands):
            break
    return bands


def _name(text: str, band: Band, wraps: bool) -> str:
    return rf"\raggedright\hangindent={INDENT}pt\relax " * wraps + breakable(text, band.room)


def _row(line: Line, band: Band, wraps: bool) -> str:
    name = _name(line.name, band, wraps)
    if line.cells:
        name += rf" \textit{{({breakable(line.remark, band.room)})}}" * bool(line.remark)
        return " & ".join([name, *(_cell(line.cells[each.at]) for each in band.columns)]) + r" \\"
    width = band.taken - GAP
    remark = (
        rf"\parbox[t]{{{width}pt}}{{\raggedleft\itshape {breakable(line.remark, width)}\strut}}"
    )
    return rf"{name} & \multicolumn{{{len(band.columns)}}}{{r@{{}}}}{{\llap{{{remark}}}}} \\"


def _heading(stack: Sequence[str]) -> str:
    text = r"\\".join(map(portable_text, stack))
    return text if len(stack) == 1 else rf"\begin{{tabular}}[b]{{@{{}}r@{{}}}}{text}\end{{tabular}}"


def _tabular(corner: str, lines: Sequence[Line], band: Band) -> str:
    wraps = any(_width(text) > band.room for text in [corner, *map(_label, lines)])
    names = rf"p{{\dimexpr\linewidth-{band.taken}pt\relax}}" if wraps else "l"
    shape = rf"@{{\extracolsep{{\fill}}}}{names}{'r' * len(band.columns)}@{{}}"
    parts = [rf"\noindent\begin{{tabular*}}{{\linewidth}}{{{shape}}}", r"\toprule"]
    headings = [_name(corner, band, wraps), *(_heading(each.heading) for each in band.columns)]
    parts.append(" & ".join(headings) + r" \\")
    for group, own in groups(lines):
        parts.append(r"\midrule")
        if group:
            text = rf"\raggedright\itshape {breakable(group)}\strut"
            box = rf"\rlap{{\parbox[t]{{{band.width:g}pt}}{{{text}}}}}"
            parts.append(rf"\multicolumn{{1}}{{@{{}}l}}{{{box}}} \\")
        for at, line in enumerate(own):
            parts += [*[r"\midrule"] * (line.is_total and at > 0), _row(line, band, wraps)]
    parts += [r"\bottomrule", r"\end{tabular*}\par"]
    parts += [rf"{{\smallskip\raggedright {breakable(band.key)}\par}}"] * bool(band.key)
    return "\n".join(parts)


def _tabulars(table: Table, bands: Sequence[Band]) -> Iterator[tuple[str, int]]:
    """Each fits a page, and comes with its height in lines. A group is split only if it must be."""
    short = [
        replace(line, name=elided(line.name, LONGEST_NAME), group=elided(line.group, LONGEST_NAME))
        for line in table.lines
    ]
    for band in bands:
        frame = 2 + max(len(each.heading) for each in band.columns) + _height(band.key, band.width)
        lines: list[Line] = []
        height = frame
        for group, own in groups(short):
            heights = [_height(_label(line), band.room) for line in own]
            head = (1 + _height(group, band.width)) * bool(group)
            for at, line in enumerate(own):
                needed = heights[at] if at else head + sum(heights)
                if lines and height + needed > MOST_LINES:
                    yield _tabular(table.header[0], lines, band), height
                    lines, height = [], frame
                height += heights[at] + head * (not at or not lines)
                lines.append(line)
        yield _tabular(table.header[0], lines, band), height


def _body(tabulars: Sequence[str]) -> str:
    return "\n".join([OPENING, "\\medskip\n".join(tabulars), r"\endgroup"])


def bare(table: Table) -> str:
    """With no float or caption. It fits a column, and stretches to a wider line."""
    bands = _bands(table, list(_columns(table)), COLUMN)
    return _body([text for text, _ in _tabulars(table, bands)])


def _factored(table: Table) -> Table:
    """With the words that begin every name, such as `sat amo=`, moved into the heading."""
    start = shared_start(line.name for line in table.lines if not line.is_total)
    if not 0 < _width(start) < COLUMN / 2:
        return table
    lines = [replace(line, name=line.name.removeprefix(start)) for line in table.lines]
    return replace(table, header=[f"{start}...", *table.header[1:]], lines=lines)


def _fitted(table: Table) -> tuple[Table, list[Band], str]:
    """In one column, unless that would split it or wrap many names."""
    columns = list(_columns(table))
    for each, most in [(table, 1), (_factored(table), 1.5)]:
        band, *more = _bands(each, columns, COLUMN)
        if not more and fmean(_height(_label(line), band.room) for line in each.lines) <= most:
            return each, [band], "table"
    return table, _bands(table, columns, PAGE), "table*"


def _labels(study: str, name: str) -> str:
    """The label that lacks the study's name goes to the first table of a document to ask for it."""
    taken = rf"\csname ferz:{name}\endcsname"
    short = rf"\label{{tab:{name}}}\expandafter\gdef{taken}{{}}"
    return rf"\label{{tab:{study}-{name}}}\expandafter\ifx{taken}\relax{short}\fi"


def floats(table: Table, study: str) -> list[str]:
    table, bands, kind = _fitted(table)
    pages: list[list[str]] = []
    used = MOST_LINES
    for text, height in _tabulars(table, bands):
        if used + height > MOST_LINES:
            pages.append([])
            used = 0
        pages[-1].append(text)
        used += height
    found = []
    for at, page in enumerate(pages):
        caption = f"{table.title}, continued." if at else f"{table.title}. {table.caption}"
        labels = _labels(study, table.name + f"-{at + 1}" * bool(at))
        head = rf"\caption{{{breakable(caption)}}}{labels}\smallskip"
        found.append("\n".join([rf"\begin{{{kind}}}[tp]", head, _body(page), rf"\end{{{kind}}}"]))
    return found
