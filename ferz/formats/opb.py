"""OPB, the format of the pseudo-Boolean competitions."""

import json
import operator
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ferz.constraints import all as all_of
from ferz.core.errors import InputError
from ferz.core.normal_form import AtMostOne, Clauses, Linear, Primitive
from ferz.core.operations import Op
from ferz.core.ragged import ranges, totals
from ferz.core.rows import TRUE, Rows
from ferz.encodings.integers import bit_lengths
from ferz.formats.files import at_line, uncountable_at
from ferz.formats.format import Export, Format, Holds
from ferz.language.functions import sum as sum_of
from ferz.language.model import Model
from ferz.lowering import lower

NAME = r"[A-Za-z_][\w\[\]]*"
COMMENT = re.compile(r"^[ \t]*\*.*", re.MULTILINE)
HEADER = re.compile(
    r"^[ \t]*\*[ \t]*#variable=[ \t]*(\d{1,18})(?:[ \t]*#constraint=[ \t]*(\d{1,18}))?",
    re.MULTILINE,
)
# What pseudo-Boolean model counters read in comments.
NOT_PLAIN = re.compile(
    r"^[ \t]*\*[ \t]*(?:p[ \t]+(?:show|weight)\b|(?:ind|w)[ \t]+[-~]?x?\d).*", re.MULTILINE
)
# `1e+06 x1` must not pass for `1 e +6 x1`.
TERM = re.compile(rf"\s*+([+-]?)\s*+(\d{{1,30}})(?![eE][+-]?\d)\s*+\*?((?:\s*+~?{NAME})++)")
OPENING = re.compile(r"(min|max)\s*:")
OPENINGS = re.compile(rf";\s*+{OPENING.pattern}")
CLOSING = re.compile(r"\s*+(?:(>=|<=|=|>|<)\s*+([+-]?\d{1,30})\s*+)?;\s*")
RELATIONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "=": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
}


def read_opb(source: str) -> Model:
    """Variable `xN` becomes `x[N - 1]`. If any is named otherwise, all keep their names."""
    text, header, model = COMMENT.sub("", source), HEADER.search(source), Model()
    if not header and not text.strip():
        raise at_line(source, 0, "the file has no header and no constraint")
    model.uncountable = uncountable_at(NOT_PLAIN.search(source), "a weighted or projected count")
    names = dict.fromkeys(re.findall(NAME, OPENINGS.sub(";", f";{text}")))
    if all(re.fullmatch(r"x[1-9]\d{0,17}", name) for name in names):
        x = model.bool_var(
            "x", max([int(header[1]) if header else 0, *(int(n[1:]) for n in names)])
        )
        variables = {name: x[int(name[1:]) - 1] for name in names}
    else:
        variables = {name: model.bool_var(name) for name in names}
        if header and int(header[1]) > len(names):
            problem = f"the header promises {header[1]} variables, but {len(names)} are named"
            model.uncountable = str(at_line(source, header.start(), problem))
    at, constraints = len(text) - len(text.lstrip()), 0
    while at < len(text):
        try:
            at, is_constraint = _read_statement(model, variables, text, at)
        except InputError as error:
            raise at_line(text, at, str(error)) from None
        constraints += is_constraint
    if header and header[2] and int(header[2]) != constraints:
        problem = f"the header promises {header[2]} constraints, but {constraints} follow"
        raise at_line(source, header.end(), problem)
    return model


def _read_statement(
    model: Model, variables: dict[str, Any], text: str, at: int
) -> tuple[int, bool]:
    opening, terms = OPENING.match(text, at), []
    at = opening.end() if opening else at
    while term := TERM.match(text, at):
        names = re.findall(rf"(~?)({NAME})", term[3])
        factors = [~variables[name] if negated else variables[name] for negated, name in names]
        terms.append(int(term[1] + term[2]) * (all_of(factors) if factors[1:] else factors[0]))
        at = term.end()
    closing = CLOSING.match(text, at)
    if not closing or bool(closing[1]) == bool(opening):
        expected = "`;`" if opening else "a comparison and a `;`, as in `>= 1 ;`,"
        raise InputError(
            f"expected a term such as `+2 x1` or {expected} at {text[at : at + 30].strip()!r}"
        )
    if not opening:
        model.add(RELATIONS[closing[1]](sum_of(terms), int(closing[2])))
    elif model.has_objective:
        raise InputError("there is a second objective")
    else:
        (model.minimize if opening[1] == "min" else model.maximize)(sum_of(terms))
    return closing.end(), not opening


def write_opb(export: Export) -> Iterator[str]:
    """Each integer is its lower bound plus some bits."""
    statement = export.statement
    form, objective = lower(replace(statement, objective=None)), statement.objective
    if len(form.lo) > form.declared + 1 or (
        objective and (objective.cost.refs > 2 * form.declared + 1).any()
    ):
        raise _not_linear()
    spans = form.hi - form.lo
    bits = ranges(1 + bit_lengths(spans).cumsum() - bit_lengths(spans), bit_lengths(spans))
    powers = 1 << ranges(0 * spans, bits.sizes).items

    def spelled(rows: Rows, compared: bool = True) -> tuple[list[str], list[int]]:
        rows = rows.merged(form.lo, form.hi)
        terms = zip((rows.refs >> 1).tolist(), rows.coefs.tolist(), strict=True)
        words = [
            " ".join(f"{coef << place:+d} x{bit}" for place, bit in enumerate(own[variable]))
            for variable, coef in terms
        ]
        lists = rows.terms.holding(np.arange(len(words))).tolist()
        constants = rows.constants + totals(rows.coefs * form.lo[rows.refs >> 1], rows.starts)
        sizes = np.abs(rows.coefs).astype(object) * tops[rows.refs >> 1]
        magnitudes.append(
            (totals(sizes, rows.starts) + np.abs(constants) * compared).max(initial=1)
        )
        return [" ".join(words[at] for at in each) or "+0 x1" for each in lists], constants.tolist()

    # The competition's `intsize` is the bits of the largest sum of a line's magnitudes.
    own, tops, magnitudes = bits.tolist(), totals(powers, bits.starts), [1]
    loose = (tops > spans).nonzero()[0]
    inequalities = [(">=", (-Rows.of_refs(2 * loose)).shifted(form.hi[loose]))]
    lines = [
        f"{left} {relation} {-constant} ;\n"
        for relation, rows in [*inequalities, *map(_against_zero, form.constraints)]
        for left, constant in zip(*spelled(rows), strict=True)
    ]
    if not len(powers):
        raise InputError("OPB needs at least one variable with two values")
    (cost,), (offset,) = spelled(objective.cost, False) if objective else ([""], [0])
    equalities = sum(" = " in line for line in lines)
    yield (
        f"* #variable= {len(powers)} #constraint= {len(lines)} "
        f"#equal= {equalities} intsize= {int(max(magnitudes)).bit_length()}\n"
    )
    for name, lo, variables in zip(statement.names(), form.lo[1:].tolist(), own[1:], strict=True):
        terms = "".join(f" + {1 << place}*x{bit}" for place, bit in enumerate(variables))
        yield f"* var {json.dumps(name)} = {lo}{terms}\n"
    if objective:
        sign = "-" if objective.maximize else "+"
        yield f"* objective = {objective.value(offset)} {sign} min\n"
        yield f"min: {cost} ;\n"
    yield from lines


def _against_zero(primitive: Primitive) -> tuple[str, Rows]:
    match primitive:
        case Clauses(literals):
            return ">=", Rows.of_sums(literals).shifted(-1)
        case AtMostOne(literals, exactly):
            return "=" if exactly else ">=", (-Rows.of_sums(literals)).shifted(1)
        case Linear(relation, guards, rows) if relation is not Op.NE and (guards == TRUE).all():
            return ">=" if relation is Op.LE else "=", -rows
    raise _not_linear()


def _not_linear() -> InputError:
    return InputError(
        "OPB holds only clauses and unconditional linear comparisons other than `!=`; "
        "export this model to another format"
    )


FORMAT = Format("opb", "OPB", (".opb",), Holds.OBJECTIVE, read_opb, write_opb)
