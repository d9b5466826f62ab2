"""Results as text and as JSON."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from decimal import MAX_EMAX, MIN_EMIN, Context
from fractions import Fraction
from typing import Any

from ferz.api.certificate import Verified
from ferz.api.free_cells import FreeCells, excluding
from ferz.api.result import Result, Status
from ferz.api.sequence import CountSequence
from ferz.api.solution import Solution
from ferz.api.statistics import Distribution
from ferz.api.theorem import Theorem
from ferz.boards.cells import Cell
from ferz.boards.picture import Picture
from ferz.core.notation import in_decimal
from ferz.language.model import Model
from ferz.models import Puzzle
from ferz.render.prose.argument import Argument
from ferz.render.terminal import draw_part
from ferz.verification.evidence import Evidence

MEANINGS = {
    Evidence.WITNESS: "checked against the model",
    Evidence.CERTIFICATE: "an argument checked in exact integers",
    Evidence.PROOF: "a clausal proof was checked",
    Evidence.RECOUNT: "an independent counter gets the same",
    Evidence.AGREEMENT: "a second engine agrees",
    Evidence.UNCONFIRMED: "one engine's word",
}
# How many of the constraints that were added to a puzzle are printed.
ADDITIONS = 20


def _evidence_text(evidence: Evidence) -> str:
    return f"evidence: {evidence} ({MEANINGS[evidence]})"


def solutions_text(number: int) -> str:
    return f"{in_decimal(number)} solution{'s' * (number != 1)}"


def heading(model: Model, with_board: bool, argument: Argument | None = None) -> str:
    """A puzzle's title, and its board and pieces as they were read, ahead of any argument."""
    if not isinstance(model, Puzzle):
        return ""
    pictures = (each for each in model.setting() if with_board or each.board is not model.board)
    return "\n".join([model.title, *_not_in(argument, pictures)])


def _not_in(argument: Argument | None, setting: Iterable[Picture]) -> list[str]:
    """The drawings, but for those of pieces that the argument draws itself."""
    drawn = [each.marks for each in argument.pictures] if argument else []
    return [_captioned(each) for each in setting if not (each.caption and each.marks in drawn)]


def _captioned(picture: Picture) -> str:
    return f"{picture.caption}\n{draw_part(picture)}".lstrip("\n")


def _weight_text(weight: Fraction) -> str:
    # A float could not hold a count such as 1e-400.
    rounding = Context(prec=15, Emin=MIN_EMIN, Emax=MAX_EMAX)
    near = rounding.divide(weight.numerator, weight.denominator)
    beside = "" if weight.denominator == 1 else f" ({'about ' * (near != weight)}{near:g})"
    return f"weighted count: {in_decimal(weight)}{beside}"


def count_text(result: Result) -> str:
    if result.weight is not None:
        return _weight_text(result.weight)
    found = solutions_text(result.found)
    if result.class_sizes is not None:
        sizes = ", ".join(
            f"{in_decimal(number)} of size {size}" for size, number in result.class_sizes.items()
        )
        found += f" up to symmetry (classes: {sizes})" if sizes else ""
    if result.complete:
        return found
    why = "the time limit ran out" if result.timed_out else "stopped"
    return f"Count unknown: {why} after {found}."


def _in_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def verdict_text(result: Result, why: bool = False) -> str:
    if result.objective is not None:
        open_to = "" if result.bound in (None, result.objective) else f" (bound: {result.bound})"
        text = f"{result.solution}\nobjective: {result.objective}{open_to}"
        if why and result.certificate:
            return f"{text}\n\n{result.certificate.argument.text(_in_colour())}"
        return text
    if result.solution is not None:
        return str(result.solution)
    if result.certificate:
        return f"{result.certificate.argument.text(_in_colour())}\nNo solution exists."
    if result.status is Status.INFEASIBLE:
        return "No solution exists."
    return "No answer: the time limit ran out."


def listed_text(solution: Solution, draw: bool) -> str:
    size = "" if solution.class_size is None else f"  (class of {solution.class_size})"
    return f"{solution}{size}\n" if draw else solution.notation + size


def listed_json(solution: Solution, backend: str) -> str:
    checked = {"status": Status.SATISFIABLE, "evidence": Evidence.WITNESS, "backend": backend}
    size = {} if solution.class_size is None else {"class_size": solution.class_size}
    return json.dumps(checked | size | solution_json(solution))


def _named(cells: Iterable[Cell]) -> list[str]:
    return sorted(map(str, cells))


def free_cells_text(found: FreeCells) -> str:
    parts = [f"The cells that can be left free: {' '.join(_named(found.tilings)) or 'none'}"]
    parts += [f"{cell} free:\n{tiling}" for cell, tiling in found.tilings.items()]
    for at, (argument, cells) in enumerate(found.colourings):
        parts.append(f"{argument.text(_in_colour())}\nThis {excluding(cells, at)}.")
    if found.searched:
        parts.append(
            f"Excluded too, but with no colouring to show: {' '.join(_named(found.searched))}"
        )
    assert found.result.evidence is not None
    return "\n\n".join([*parts, f"no other cell: {_evidence_text(found.result.evidence)}"])


def free_cells_json(found: FreeCells) -> dict[str, Any]:
    return {
        "status": Status.SATISFIABLE if found.tilings else Status.INFEASIBLE,
        "evidence": found.result.evidence,
        "backend": found.result.backend,
        "free_cells": _named(found.tilings),
        "tilings": {str(cell): _plain(each.answer) for cell, each in found.tilings.items()},
        "colourings": [
            _argument_json(each) | {"excludes": _named(cells)} for each, cells in found.colourings
        ],
        "excluded_by_search": _named(found.searched),
    }


def distribution_text(counts: Distribution) -> str:
    lines = [
        f"{number} piece{'s' * (number != 1)}: {in_decimal(count)}"
        for number, count in counts.items()
    ]
    evidence = f"{_evidence_text(counts.evidence)}; backend: {counts.backend}"
    return "\n".join([*lines, f"{solutions_text(sum(counts.values()))} in all", evidence])


def distribution_json(counts: Distribution) -> dict[str, Any]:
    return {
        "status": Status.SATISFIABLE if counts else Status.INFEASIBLE,
        "evidence": counts.evidence,
        "backend": counts.backend,
        "count": in_decimal(sum(counts.values())),
        "complete": True,
        "by_number": {number: in_decimal(count) for number, count in counts.items()},
    }


def _argument_json(argument: Argument) -> dict[str, Any]:
    return {"argument": " ".join(argument.sentences), "cell_weights": _plain(argument.weights)}


def theorem_text(theorem: Theorem) -> str:
    return f"{theorem}\n\nstatus: {theorem.status}; {_evidence_text(theorem.evidence)}"


def theorem_json(theorem: Theorem) -> dict[str, Any]:
    names = ("status", "evidence", "statement", "complete", "primes", "possible_primes", "reasons")
    fields = {name: getattr(theorem, name) for name in names}
    fields |= {"no_flip": theorem.no_flip, "no_turn": theorem.no_turn, "backend": None}
    pieces = [each.as_argument() for each in theorem.pieces]
    return fields | {"pieces": pieces, "open": theorem.open_sizes()}


def sequence_text(found: CountSequence) -> str:
    return f"{found}\n{_evidence_text(found.evidence)}; states: {found.states:,}"


def sequence_json(found: CountSequence) -> dict[str, Any]:
    numbers = ("terms", "recurrence", "numerator", "denominator")
    fields = {
        name: getattr(found, name) for name in ("title", "evidence", "growth", "states", "latex")
    }
    fields |= {name: [*map(in_decimal, getattr(found, name))] for name in numbers}
    return fields | {"from": found.start, "status": "complete", "backend": None}


def verified_text(checked: Verified) -> str:
    if checked.theorem:
        return f"{checked.theorem}\n\nverified; {_evidence_text(checked.evidence)}"
    added, solution = checked.additions, checked.solution
    lines = [checked.claim, *(f"  {each}" for each in added[:ADDITIONS])]
    lines += [f"  and {len(added) - ADDITIONS:,} more"] * (len(added) > ADDITIONS)
    board = solution.puzzle.board if solution and solution.puzzle else None
    lines += _not_in(
        checked.argument, [each for each in checked.setting if each.board is not board]
    )
    lines += [str(solution)] if solution else []
    lines += [checked.argument.text(_in_colour())] if checked.argument else []
    return "\n".join([*lines, f"verified; {_evidence_text(checked.evidence)}"])


def verified_json(checked: Verified) -> dict[str, Any]:
    names = ("status", "evidence", "objective", "up_to_symmetry", "puzzle", "claim")
    count = None if checked.count is None else in_decimal(checked.count)
    fields = {name: getattr(checked, name) for name in names} | {"backend": None, "count": count}
    if checked.solution:
        fields["solution"] = solution_json(checked.solution)
    if checked.additions:
        fields["additions"] = checked.additions
    return fields | theorem_json(checked.theorem) if checked.theorem else fields


def summary(result: Result) -> str:
    parts = [f"status: {result.status}"]
    if result.evidence:
        parts.append(_evidence_text(result.evidence))
    if result.caveat:
        parts.append(result.caveat)
    return "; ".join([*parts, f"backend: {result.backend}", f"{result.stats['seconds']:.2f} s"])


def solution_json(solution: Solution) -> dict[str, Any]:
    fields = {"values": solution.to_dict()}
    if solution.puzzle is None:
        return fields
    return {"notation": solution.notation, "answer": _plain(solution.answer), **fields}


def result_json(model: Model, result: Result, counting: bool) -> dict[str, Any]:
    names = ("status", "evidence", "backend", "confirmed_by", "timed_out")
    fields = {name: getattr(result, name) for name in names}
    if counting:
        fields["count"] = None if result.count is None else in_decimal(result.count)
        fields |= {"found": in_decimal(result.found), "complete": result.complete}
    else:
        fields["solution"] = solution_json(result.solution) if result.solution else None
    if result.caveat:
        fields["caveat"] = result.caveat
    if isinstance(model, Puzzle):
        fields["puzzle"] = {"name": model.name, **_plain(model.arguments)}
    if result.class_sizes is not None:
        fields["class_sizes"] = result.class_sizes
    if (certificate := result.certificate) and result.evidence is Evidence.CERTIFICATE:
        argument = certificate.argument
        fields["certificate"] = _argument_json(argument) | {"modulus": argument.modulus}
    if result.objective is not None:
        fields |= {"objective": result.objective, "bound": result.bound}
    return fields | {"stats": result.stats}


def _plain(answer: Any) -> Any:
    if isinstance(answer, Cell):
        return str(answer)
    if type(answer) in (tuple, list):
        return list(map(_plain, answer))
    if hasattr(answer, "_asdict"):
        answer = answer._asdict()
    if isinstance(answer, Mapping):
        return {_plain(key): _plain(value) for key, value in answer.items()}
    return answer
