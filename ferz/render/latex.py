"""Text that stays text in LaTeX, and files that compile alone or as part of another."""

from functools import cache
from unicodedata import normalize

ESCAPES = str.maketrans(
    {
        **{mark: "\\" + mark for mark in "#$%&_{}"},
        **{mark: "{" + mark + "}" for mark in "[]*-"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "`": r"\textasciigrave{}",
        "|": r"\textbar{}",
    }
)
COMBINING = "\u0300\u0301\u0302\u0303\u0306\u0308\u030a\u030b\u030c\u0327"
ACCENTS = dict(zip(COMBINING, "`'^~u\"rHvc", strict=True))
MATHEMATICAL = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi mathit{o} pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi "
    "Omega leq geq neq to times in notin sum prod infty pm cdot div approx equiv wedge vee neg "
    "forall exists Rightarrow Leftrightarrow leftarrow leftrightarrow cup cap subset subseteq "
    "emptyset surd oplus lfloor rfloor lceil rceil"
)
SIGNS = [*map(chr, range(0x3B1, 0x3CA)), *"ΓΔΘΛΞΠΣΦΨΩ≤≥≠→\xd7"]
SIGNS += "∈∉∑∏∞±·÷≈≡∧\u2228¬∀∃⇒⇔←↔\u222a∩⊂⊆∅√⊕⌊⌋⌈⌉"
SYMBOLS = {
    **{sign: f"$\\{name}$" for sign, name in zip(SIGNS, MATHEMATICAL.split(), strict=True)},
    **{sign: f"$^{at}$" for at, sign in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **{sign: f"$_{at}$" for at, sign in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    "\u2212": "$-$",
    "°": r"$^\circ$",
    "…": r"{\ldots}",
    "§": r"{\S}",
    "£": r"{\pounds}",
    "€": r"{\texteuro}",
    "œ": r"{\oe}",
    "ß": r"{\ss}",
    "æ": r"{\ae}",
    "ø": r"{\o}",
    "Ø": r"{\O}",
    "ł": r"{\l}",
    "Ł": r"{\L}",
    "\u2013": "{--}",
    "\u2014": "{---}",
    "\u2018": "{`}",
    "\u2019": "'",
    "\u201c": "{``}",
    "\u201d": "{''}",
    # Under some languages of babel, a quotation mark is a command.
    '"': r"\texttt{\char34}",
}
# Any other character is itself where the engine and the font have it, and else its code.
PORTABLE = r"""\providecommand{\ferzchar}[2]{\ifdefined\Umathcode
  \iffontchar\font`#2 #2\else[U+#1]\fi\else[U+#1]\fi}%
"""
# LaTeX makes \@nodocument do nothing once a document has begun.
EITHER_WAY = r"""%% Compile this file alone, or input it into a document that loads tikz.
%s\expandafter\ifx\csname @nodocument\endcsname\relax\else
%s
\def\ferzalone{}\fi
%s%%
\ifdefined\ferzalone\else\expandafter\endinput\fi
\end{document}
"""


def includable(opening: str, body: str, definitions: str = "") -> str:
    """A whole document, whose opening and end are skipped if another one has begun."""
    return EITHER_WAY % (definitions, opening, body)


def latex_text(text: str) -> str:
    return text.translate(ESCAPES)


def portable_text(text: str) -> str:
    """Text that pdflatex sets in any script and with no package. It may need `PORTABLE` first."""
    return "".join(map(_portable, normalize("NFC", text)))


@cache
def _portable(character: str) -> str:
    if character in SYMBOLS:
        return SYMBOLS[character]
    letter, *marks = list(normalize("NFD", character))
    if letter.isascii() and not marks:
        return latex_text(letter)
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in ACCENTS:
        return f"\\{ACCENTS[marks[0]]}{{{letter}}}"
    return f"\\ferzchar{{{ord(character):04X}}}{{{character}}}"
