"""WCNF, the format of the MaxSAT Evaluation: with `h` lines as since 2022, or with a header."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ferz.core.errors import InputError, TooLargeError
from ferz.core.limits import MAX_MAGNITUDE, MAX_VARIABLES, overflow
from ferz.core.operations import Op
from ferz.core.ragged import Ints, Mask, Ragged, by_size, pieces
from ferz.core.rows import FALSE, TRUE, Rows
from ferz.core.statement import Statement
from ferz.encodings.cnf import whole_cnf
from ferz.formats.clauses import Numbers, clause_lines, gates, variable_lines
from ferz.formats.conditions import Penalties, disjuncts, objective_line
from ferz.formats.files import at_line
from ferz.formats.format import Export, Format, Holds
from ferz.language.arrays import BoolArray, IntArray, as_booleans
from ferz.language.model import Model

# From the line break before it, which is found far sooner than `^` is.
COMMENT = re.compile(r"\n[ \t]*+c.*")
OPENING = re.compile(r"\s*+(p.*)?")
HEADER = re.compile(r"p\s+wcnf\s+(\d{1,18})\s+(\d{1,18})(?:\s+(\d{1,30}))?\s*", re.ASCII)


def read_wcnf(source: str) -> Model:
    """Variable `v` becomes `x[v - 1]`.

    With no soft clause the objective is 0, so that every file has a least cost to report.
    """
    text = COMMENT.sub("\n", f"\n{source}")[1:]
    opening = OPENING.match(text)
    assert opening
    header = opening[1] and HEADER.fullmatch(opening[1])
    if opening[1] and not header:
        raise at_line(text, opening.end(), "expected the header `p wcnf VARIABLES CLAUSES [TOP]`")
    top = int(header[3]) if header and header[3] else None
    body = text.replace(header[0], "", 1) if header else text
    if top and top >= MAX_MAGNITUDE:
        # Such a weight is compared a clause at a time, and most that there are equal the top.
        body = re.sub(rf"\n[ \t]*+{top}(?=[ \t])", "\nh", body)
    numbers = Numbers.of(body, "h", "is not a weight or a literal")
    clauses = _clauses(numbers, int(header[1]) if header else None)
    if header and int(header[2]) != len(clauses):
        problem = f"the header promises {int(header[2]):,} clauses, but {len(clauses):,} follow"
        raise at_line(text, opening.end(), problem)
    weights, hard = _weights(numbers, top)

    model, variables = Model(), np.abs(clauses.items)
    x = as_booleans(model.bool_var("x", int(header[1]) if header else variables.max(initial=0)))
    holds = gates(Op.OR, x[variables - 1].negated_where(clauses.items < 0), clauses.starts)
    model.add(holds[hard])
    model.prefer(holds[~hard], weight=weights[~hard])
    if not model.has_objective:
        model.minimize(0)
    return model


def _clauses(numbers: Numbers, variables: int | None) -> Ragged:
    """The literals on each line, between its weight and its 0."""
    values, firsts, lasts = numbers.values, numbers.lines[:-1], numbers.lines[1:] - 1
    if (unended := (values[lasts] != 0) | (firsts == lasts)).any():
        problem = "a clause needs its weight or `h`, its literals and a 0, all on one line"
        raise numbers.refusal(lasts[unended.argmax()], f"{problem}; is the file cut short?")
    inner = np.ones(len(values), bool)
    inner[firsts] = inner[lasts] = False
    literals = values[inner]
    if not literals.all():
        at = int((inner & (values == 0)).argmax())
        raise numbers.refusal(at, "a clause goes on after its 0; give each a line of its own")
    most = MAX_VARIABLES if variables is None else variables
    if max(literals.max(initial=0), -literals.min(initial=0)) > most:
        at = int((inner & (np.abs(values) > most)).argmax())
        whose, kind = ("limit of", TooLargeError) if variables is None else ("header's", InputError)
        raise numbers.refusal(
            at, f"{numbers.word(at)} is past the {whose} {most:,} variables", kind
        )
    return Ragged(literals, numbers.lines - 2 * np.arange(len(numbers.lines)))


def _weights(numbers: Numbers, top: int | None) -> tuple[Ints, Mask]:
    """Each clause's weight, and whether it is hard."""
    firsts = numbers.lines[:-1]
    weights, hard = numbers.values[firsts], numbers.lettered.copy()
    # A number past 64 bits may have lost its sign.
    negative = np.frombuffer(numbers.data, np.uint8)[numbers.places[firsts]] == ord("-")
    if negative.any():
        at = firsts[negative.argmax()]
        raise numbers.refusal(at, f"the weight {numbers.word(at)} is negative")
    if top in (0, 1) and (heavier := weights > top).any():
        # Such a top is a mistake, and to obey it would ignore every weight.
        problem = f"the header's top of {top} makes every clause hard, yet this one weighs more"
        way_out = "correct the top, or delete it if every clause is soft"
        raise numbers.refusal(firsts[heavier.argmax()], f"{problem}; {way_out}")
    if top is not None and top <= MAX_MAGNITUDE:
        hard |= weights >= top
    elif top is not None:
        huge = weights == MAX_MAGNITUDE
        hard[huge] = [int(numbers.word(at)) >= top for at in firsts[huge].tolist()]
    if (past := np.cumsum(weights * ~hard, dtype=float) >= MAX_MAGNITUDE).any():
        error = overflow("the sum of the soft clauses' weights")
        raise numbers.refusal(firsts[past.argmax()], error, TooLargeError)
    return weights, hard


def write_wcnf(export: Export, old: bool = False) -> Iterator[str]:
    """A soft clause stays one. Any other soft constraint is implied by a soft variable."""
    statement = export.statement
    penalties = Penalties.of(statement)
    soft = disjuncts(statement, penalties.wanted)
    soft = soft.keep(soft.items != FALSE)
    named, literals, integers = _named(statement, soft.items, penalties.integers)
    cnf = whole_cnf(named, export.encodings)
    mapping, spelling = cnf.mapping, cnf.mapping.variables
    own = spelling.items[spelling.starts[(literals >> 1) - 1]]
    offset, bits, weights = penalties.spelled(
        mapping.lo[integers],
        spelling.take(integers),
        spelling.holding(mapping.weights).take(integers),
    )
    soft = Ragged.stacked(
        [soft.holding(own * (1 - 2 * (literals & 1))), Ragged.of_matrix(bits[:, None])]
    )
    weights = np.append(penalties.weights, weights)
    if cnf.variables and (empty := soft.sizes == 0).any():
        # RC2 fails on an empty soft clause, and two that contradict each other cost the same.
        soft = Ragged.stacked([soft.take((~empty).nonzero()[0]), Ragged.of_lists([[1], [-1]])])
        weights = np.append(weights[~empty], [weights[empty].sum()] * 2)

    hard, top = list(cnf.clauses.pieces()), sum(weights.tolist()) + 1
    if old:
        yield f"p wcnf {cnf.variables} {len(cnf.clauses) + len(soft)} {top}\n"
    elif cnf.variables > max(np.abs(each).max(initial=0) for each in [*hard, soft.items]):
        # With no header, only a clause can tell how many variables there are.
        hard.append(np.array([[cnf.variables, -cnf.variables]]))
    yield f"c {objective_line(statement, offset)}"
    yield f"c encodings {json.dumps(cnf.encodings)}\n"
    match statement.declarations:
        case [only] if only.boolean and only.size > 1:
            yield f"c the elements of {json.dumps(only.name)} are v1 to v{only.size}\n"
        case _:
            yield from variable_lines(statement, mapping)
    yield from (clause_lines(matrix, f"{top if old else 'h'} ") for matrix in hard)
    for at in pieces(soft.starts):
        part = soft.take(at).prefixed(weights[at])
        yield from (clause_lines(part.items[each]) for _, each in by_size(part.starts))


def _named(statement: Statement, literals: Ints, integers: Ints) -> tuple[Statement, Ints, Ints]:
    """The constraints, with a variable for each of some literals and integers that is not one.

    A new literal implies the old. Also returned: the literals, and the columns of the integers.
    """
    model, depth = Model.of(replace(statement, objective=None)), len(statement.blocks)
    spare, first = max(model, key=len, default=""), statement.declared + 1
    literals, integers = literals.copy(), integers.copy()
    nested, computed = (literals >= 2 * first) | (literals == TRUE), integers >= first
    nodes, which = np.unique(literals[nested], return_inverse=True)
    guards = model.bool_var(f"{spare} guards", len(nodes))
    model.add(guards.implies(BoolArray(model.tape, depth, nodes)))
    literals[nested] = 2 * (first + which)
    if len(atoms := integers[computed]):
        values = model.int_var(f"{spare} values", statement.lo[atoms], statement.hi[atoms])
        model.add(values == IntArray(model.tape, depth, Rows.of_refs(2 * atoms), atoms.shape))
        integers[computed] = first + len(nodes) + np.arange(len(atoms))
    return model.statement(), literals, integers - 1


def assignment(values: dict[str, Any]) -> str:
    return "".join("1" if each else "0" for each in values["x"])


HOLDS = Holds.OBJECTIVE | Holds.ENCODINGS
FORMAT = Format("wcnf", "WCNF", (".wcnf",), HOLDS, read_wcnf, write_wcnf, assignment)
# It is read as the other is, and written only when asked for by name.
OLD_FORMAT = Format("wcnf-old", "old WCNF", (), HOLDS, None, partial(write_wcnf, old=True))
