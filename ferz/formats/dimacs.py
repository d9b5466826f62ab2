"""DIMACS CNF, with CryptoMiniSat's XOR lines and those of the model counting competition."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from ferz.constraints import any as any_of, parity
from ferz.core.claim import Proof
from ferz.core.ragged import Ints, Ragged, pieces, places_of, sizes_of, totals
from ferz.encodings.cnf import whole_cnf
from ferz.formats.clauses import Numbers, clause_lines, variable_lines
from ferz.formats.dimacs_weights import OLD_WEIGHT, directive, read_weights, weight_lines
from ferz.formats.files import at_line
from ferz.formats.format import Export, Format, Holds
from ferz.language.arrays import Groups, as_booleans
from ferz.language.expression import Condition
from ferz.language.model import Model

# These begin at the line break before them, which is found far sooner than `^` is.
COMMENT = re.compile(rf"\n[ \t]*+(?:c|{OLD_WEIGHT}).*")
XOR = re.compile(r"\n[ \t]*+x")
# SATLIB's files end with a line of `%`, a line of `0`, and nothing else.
ENDING = re.compile(r"\n[ \t]*+%\s*+0?\s*+\Z")
SHOW = directive(r"p show\b|ind(?= -?\d)")
HEADER = re.compile(
    r"p[ \t]+[cx]nf[ \t]+(\d{1,18})[ \t]+(\d{1,18})(?:[ \t]+(\d{1,18}))?[ \t]*$",
    re.MULTILINE | re.ASCII,
)


def read_dimacs(source: str) -> Model:
    """Variable `v` becomes `x[v - 1]`."""
    text = COMMENT.sub("\n", f"\n{source}").rstrip().removesuffix("\x1a")
    text = XOR.sub("\nx ", ENDING.sub("", text))[1:]
    start = len(text) - len(text.lstrip())
    if not (header := HEADER.match(text, start)):
        raise at_line(text, start, "expected the header `p cnf VARIABLES CLAUSES`")
    for other in HEADER.finditer(text):
        if other.groups() != header.groups():
            raise at_line(text, other.start(), "a second header differs from the first; delete one")
    variables, promised, model = int(header[1]), int(header[2]), Model()
    x = model.bool_var("x", shape=variables)
    numbers, xors = _apart(_literals(HEADER.sub("", text), variables))
    ends, xor_ends = (numbers == 0).nonzero()[0], (xors == 0).nonzero()[0]
    if len(numbers) and numbers[-1]:
        ends = np.append(ends, len(numbers))
    # Some writers count the XOR lines in the header, and some do not.
    expected = promised, promised - len(xor_ends)
    # Some of SATLIB's files end with a lone 0, which their header does not count as a clause.
    if len(ends) not in expected and len(ends) - 1 in expected and not numbers[-2:].any():
        ends = ends[:-1]
    if len(ends) not in expected:
        found = f"{len(ends):,}" + f" and {len(xor_ends):,} XOR lines" * bool(len(xor_ends))
        raise at_line(text, start, f"the header promises {promised:,} clauses, but {found} follow")
    model.add(any_of(_groups(x, numbers, ends)))
    if len(xor_ends):
        model.add(parity(_groups(x, xors, xor_ends)))
    shown = _shown(source, variables)
    if header[3] and (shown is None or len(shown) != int(header[3])):
        raise at_line(text, start, "a third number in the header must count the shown variables")
    if shown is not None:
        model.decisions = [x[shown - 1]]
    read_weights(source, model, variables, shown)
    return model


def _literals(text: str, variables: int) -> Numbers:
    numbers = Numbers.of(text, "x", "is not a literal")
    if (outside := np.abs(numbers.values) > variables).any():
        at = int(outside.argmax())
        raise numbers.refusal(at, f"{numbers.word(at)} is past the header's {variables} variables")
    return numbers


def _apart(numbers: Numbers) -> tuple[Ints, Ints]:
    """The numbers of the clauses, and those of the XOR lines."""
    values, lines, lettered = numbers.values, numbers.lines, numbers.lettered
    if not lettered.any():
        return values, values[:0]
    # The letter has the value 0 too.
    wrong = lettered & ((totals(values == 0, lines) != 2) | (values[lines[1:] - 1] != 0))
    if wrong.any():
        raise numbers.refusal(lines[wrong.argmax()], "an XOR line has its literals, and then one 0")
    in_xor = lettered.repeat(sizes_of(lines))
    return values[~in_xor], values[in_xor & (places_of(lines) > 0)]


def _groups(x: Condition, numbers: Ints, ends: Ints) -> Groups:
    literals = numbers[numbers != 0]
    members = as_booleans(x[np.abs(literals) - 1]).negated_where(literals < 0)
    return Groups(members, np.append(0, ends - np.arange(len(ends))), (len(ends),))


def _shown(source: str, variables: int) -> Ints | None:
    # Each keeps its line, for the sake of errors.
    kept, end = [], 0
    for line in SHOW.finditer(source):
        if not line[1].strip():
            raise at_line(source, line.start(), "`c p show` needs its variables, and then a 0")
        kept += ["\n" * source.count("\n", end, line.start()), "0 ", line[1]]
        end = line.end()
    return np.setdiff1d(np.abs(_literals("".join(kept), variables).values), 0) if kept else None


def steps_text(proof: Proof) -> Iterator[bytes]:
    """Text DRAT, which for steps that delete nothing is also the body of a CNF."""
    ends = (proof.literals == 0).nonzero()[0] + 1
    clauses = Ragged(proof.literals, np.append(0, ends))
    for at in pieces(clauses.starts):
        part = clauses.take(at)
        sizes, deleted = part.sizes.tolist(), proof.deletions[at].tolist()
        lines = "".join(
            "d " * d + "%d " * (size - 1) + "%d\n" for size, d in zip(sizes, deleted, strict=True)
        )
        yield (lines % tuple(part.items.tolist())).encode()


def formula_text(variables: int, formula: Ints) -> Iterator[bytes]:
    count = len(formula) - np.count_nonzero(formula)
    yield b"p cnf %d %d\n" % (variables, count)
    yield from steps_text(Proof(formula, np.zeros(count, bool)))


def write_dimacs(export: Export) -> Iterator[str]:
    """The formula has as many assignments to the shown variables as the model has to `over`."""
    statement, cnf = export.statement, whole_cnf(export.statement, export.encodings)
    mapping, over = cnf.mapping, export.over
    # Weights that cannot be written are refused before anything is.
    weighted, kind = [*weight_lines(export, mapping)], "pwmc" if export.model.weighting else "pmc"
    yield f"c t {kind}\np cnf {cnf.variables} {len(cnf.clauses)}\n"
    shown = (mapping.variables if over is None else mapping.variables.take(over)).items.tolist()
    yield f"c p show {' '.join(map(str, [*shown, 0]))}\n"
    yield from weighted
    yield f"c encodings {json.dumps(cnf.encodings)}\n"
    yield from variable_lines(statement, mapping)
    yield from map(clause_lines, cnf.clauses.pieces())


def assignment(values: dict[str, Any]) -> str:
    literals = (v if true else -v for v, true in enumerate(values["x"], 1))
    return " ".join(map(str, [*literals, 0]))


HOLDS = Holds.PROJECTION | Holds.ENCODINGS | Holds.WEIGHTS
SUFFIXES = ".cnf", ".dimacs", ".xnf", ".xcnf"
FORMAT = Format("dimacs", "DIMACS", SUFFIXES, HOLDS, read_dimacs, write_dimacs, assignment)
