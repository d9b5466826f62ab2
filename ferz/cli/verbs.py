"""The verbs that put a question to a model. Each returns its exit status."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import click

from ferz.api import calls, certificate, conflict as conflicts, exchange, repair as repairs
from ferz.api.exchange import FORMATS
from ferz.api.free_cells import where_free as find_free_cells
from ferz.api.result import Result
from ferz.api.sheet import MAX_BOARDS, Sheet
from ferz.api.solution import Solution
from ferz.api.statistics import distribution
from ferz.boards.picture import Picture
from ferz.cli import reports
from ferz.cli.commands import (
    ANSWERED,
    CHECK_FAILED,
    ENCODING,
    ENUMERATING,
    JSON,
    LIMIT_REACHED,
    OVER,
    PICTURE,
    SAVE_ARGUMENT,
    SUBJECT_HELP,
    parse_encodings,
    verb,
)
from ferz.cli.competition import COMPETITION, Competition, competing
from ferz.cli.subjects import build, subject_parameters
from ferz.core.claim import Refutation
from ferz.core.errors import InputError, TimeLimitError
from ferz.formats.files import suffix_of
from ferz.language.model import Model
from ferz.models import Puzzle, pieces
from ferz.render.documents import check_name
from ferz.render.files import save_pictures


def _report(
    model: Model,
    result: Result,
    as_json: bool,
    picture: str | None,
    counting: bool = False,
    why: bool = False,
) -> int:
    if as_json:
        click.echo(json.dumps(reports.result_json(model, result, counting)))
    else:
        answer = reports.count_text(result) if counting else reports.verdict_text(result, why)
        is_told = not counting and (why or result.solution is None)
        argument = result.certificate.argument if is_told and result.certificate else None
        drawn = not counting and (result.solution or (argument and argument.picture))
        _echo(reports.heading(model, not drawn, argument), answer, reports.summary(result))
    _draw(model, result, picture, why)
    return LIMIT_REACHED if result.timed_out else ANSWERED


def _asked(call: Callable[..., Result], model: Model, options: dict[str, Any]) -> Result:
    """The search saves evidence itself, but a document is written from its certificate."""
    if not (path := options.get("save")) or suffix_of(path) == ".zip":
        return call(model, **options)
    check_name(path)
    result = call(model, **options | {"save": None})
    if result.certificate:
        result.certificate.save(path)
        if isinstance(result.certificate.grounds, Refutation):
            _echo(
                f"{path} has no argument to read: the proof is a search, which a .zip would hold.",
                err=True,
            )
    else:
        _echo(f"{path} was not written: the answer comes with no argument.", err=True)
    return result


def _echo(*parts: str, err: bool = False) -> None:
    click.echo("\n".join(filter(None, parts)), err=err)


def _draw(model: Model, result: Result, path: str | None, why: bool = False) -> None:
    if not path:
        return
    pictures = [result.solution.picture] if result.solution and isinstance(model, Puzzle) else []
    if result.certificate and (why or not pictures):
        pictures += result.certificate.argument.pictures
    _save(pictures, path)


def _save(pictures: Sequence[Picture | None], path: str | None) -> None:
    """With nothing to draw no file is written, since a bare board would pass for the answer."""
    if path and (drawn := [each for each in pictures if each]):
        save_pictures(drawn, path)
    elif path:
        _echo(f"{path} was not written: the answer has no solution or colouring to draw.", err=True)


@competing
@verb(
    "solve",
    "tiling 8x8 --piece I3 --free 1 --where-free",
    SAVE_ARGUMENT,
    PICTURE,
    click.Option(["--why"], is_flag=True, help="Show the argument that an optimum is the best."),
    click.Option(["--where-free"], is_flag=True, help="tiling: Show which cells can be left free."),
    COMPETITION,
)
def solve(
    model: Model,
    options: dict[str, Any],
    as_json: bool,
    picture: str | None,
    why: bool,
    where_free: bool,
    competition: Competition | None,
) -> int:
    """Find a solution, or establish that there is none."""
    if competition:
        watched = options | {"on_solution": competition.note}
        return competition.report(_asked(calls.solve, model, watched))
    if where_free and options["time_limit"] != 0:
        return _where_free(model, options, as_json, picture)
    return _report(model, _asked(calls.solve, model, options), as_json, picture, why=why)


def _where_free(model: Any, options: dict[str, Any], as_json: bool, picture: str | None) -> int:
    found = find_free_cells(model, **options)
    if as_json:
        click.echo(json.dumps(reports.free_cells_json(found)))
    else:
        _echo(reports.heading(model, with_board=not found.tilings), reports.free_cells_text(found))
    _save(found.pictures if picture else [], picture)
    return ANSWERED


@verb("prove", "tiling 10x10 --piece T4 --save proof.zip", SAVE_ARGUMENT, PICTURE)
def prove(model: Model, options: dict[str, Any], as_json: bool, picture: str | None) -> int:
    """Prove that there is no solution. If there is one, show it and exit with status 1."""
    result = _asked(calls.prove, model, options)
    status = _report(model, result, as_json, picture)
    if result.solution and model.has_objective:
        way = model.to_be_counted if isinstance(model, Puzzle) else ""
        _echo(
            "prove ignores the objective. For the optimum and its argument, use solve --why.",
            way and f"Or, to have no objective, {way}.",
            err=True,
        )
    return status or (CHECK_FAILED if result.solution else ANSWERED)


@verb(
    "count",
    "queens 8 --up-to-symmetry",
    *ENUMERATING,
    click.Option(
        ["--checkpoint"], metavar="FILE", help="Keep the progress here, and resume from it."
    ),
    click.Option(["--by-number"], is_flag=True, help="pieces: A count for each number of pieces."),
)
def count(model: Model, options: dict[str, Any], as_json: bool, by_number: bool) -> int:
    """Count the solutions."""
    if by_number and options["time_limit"] != 0:
        return _by_number(model, options, as_json)
    return _report(model, calls.count(model, **options), as_json, None, counting=True)


def _by_number(model: Model, options: dict[str, Any], as_json: bool) -> int:
    if not isinstance(model, pieces):
        raise InputError("--by-number applies to the puzzle `pieces` only")
    given = {name: value for name, value in options.items() if value or name == "confirm"}
    free = model.in_any_number()
    counts = distribution(free, free.occupied.sum(), **given)
    if as_json:
        click.echo(json.dumps(reports.distribution_json(counts)))
    else:
        _echo(reports.heading(free, with_board=True), reports.distribution_text(counts))
    return ANSWERED


@verb(
    "list",
    "queens 8 --sorted",
    *ENUMERATING,
    click.Option(["--limit"], type=int, metavar="N", help="Stop after this many."),
    click.Option(
        ["--sorted", "in_order"], is_flag=True, help="Wait for all, and print them in order."
    ),
    click.Option(["--draw"], is_flag=True, help="Draw each solution."),
    PICTURE,
)
def list_all(
    model: Model,
    options: dict[str, Any],
    as_json: bool,
    limit: int | None,
    in_order: bool,
    draw: bool,
    picture: str | None,
) -> int:
    """Print the solutions, one a line. The total goes to standard error."""
    if draw and as_json:
        raise InputError("--draw and --json contradict each other")
    drawn: list[Solution] = []
    options["progress"] = in_order or not sys.stdout.isatty()

    def show(solutions: Iterator[Solution]) -> None:
        for solution in solutions:
            if picture and len(drawn) < MAX_BOARDS:
                drawn.append(solution)
            if as_json:
                line = reports.listed_json(solution, found.backend)
            else:
                line = reports.listed_text(solution, draw)
            try:
                print(line, flush=bool(picture) or not in_order)
            except BrokenPipeError:
                # A reader that has had enough must not cost the picture.
                if picture:
                    drawn.extend(islice(solutions, MAX_BOARDS - len(drawn)))
                    Sheet(drawn).save_picture(picture)
                raise

    gathered: list[Solution] = []
    with calls.solutions(model, limit=limit, **options) as found, suppress(TimeLimitError):
        (gathered.extend if in_order else show)(found)
    show(iter(sorted(gathered, key=Solution.order)))
    sys.stdout.flush()
    result = found.close()
    if as_json:
        click.echo(json.dumps(reports.result_json(model, result, counting=True)), err=True)
    else:
        unusual = isinstance(model, Puzzle) and model.setting()
        board = reports.heading(model, with_board=True) if unusual else ""
        _echo(board, reports.count_text(result), reports.summary(result), err=True)
    if picture and drawn:
        Sheet(drawn).save_picture(picture)
        if len(drawn) < result.found:
            _echo(f"The picture shows the first {len(drawn)}.", err=True)
    else:
        _draw(model, result, picture)
    return LIMIT_REACHED if result.timed_out else ANSWERED


@verb("explain", "tiling 8x8 --piece domino --remove a1,h8", PICTURE)
def explain(model: Model, options: dict[str, Any], as_json: bool, picture: str | None) -> int:
    """Show a minimal set of constraints that conflict."""
    heading = "These constraints conflict, and none can be dropped:"
    return _show(model, conflicts.explain(model, **options), heading, as_json, picture)


@verb(
    "repair",
    "tiling 8x8 --piece domino --remove a1,h8",
    PICTURE,
    click.Option(["--among"], metavar="LABEL", multiple=True, help="Give up only such labels."),
)
def repair(
    model: Model,
    options: dict[str, Any],
    as_json: bool,
    picture: str | None,
    among: tuple[str, ...],
) -> int:
    """Show the fewest constraints to give up for a solution."""
    found = repairs.repair(model, among=among or None, **options)
    rules = "of those labels" if among else "constraints"
    heading = f"No fewer {rules} can be given up than these:"
    return _show(
        model, found, heading if found.positions else "Nothing need be given up.", as_json, picture
    )


def _show(
    model: Model, found: conflicts.Selection, heading: str, as_json: bool, picture: str | None
) -> int:
    _save([found.picture], picture)
    if as_json:
        fields = reports.result_json(model, found.result, False)
        click.echo(json.dumps(fields | {"constraints": found.constraints}))
    else:
        _echo(
            reports.heading(model, not found.picture),
            heading,
            str(found),
            reports.summary(found.result),
        )
    return ANSWERED


@click.command(params=[JSON], epilog="\b\nExample:\n  ferz verify proof.zip")
@click.argument("file")
def verify(file: str, as_json: bool) -> int:
    """Check saved evidence, without running a solver."""
    checked = certificate.verify(file)
    click.echo(
        json.dumps(reports.verified_json(checked)) if as_json else reports.verified_text(checked)
    )
    return ANSWERED


@click.command(
    params=[
        *subject_parameters(),
        click.Option(
            ["--output", "-o"], metavar="FILE", help="Write here, not to standard output."
        ),
        click.Option(
            ["--format"],
            metavar="NAME",
            help=", ".join(each.name for each in FORMATS if each.write)
            + "; by default, the suffix decides.",
        ),
        ENCODING,
        OVER,
    ],
    help=f"Write the model for another tool.\n\n{SUBJECT_HELP}",
    epilog="\b\nExample:\n  ferz export knight 6x6 --encoding circuit=unary -o tours.cnf",
)
def export(
    subject: str,
    size: str | None,
    output: str | None,
    format: str | None,
    encodings: tuple[str, ...],
    over: tuple[str, ...],
    **parameters: Any,
) -> int:
    model, named = build(subject, size, parameters), parse_encodings(encodings)
    if output in (None, "-"):
        sys.stdout.buffer.writelines(
            exchange.exported(model, format or FORMATS[0].name, named, over or None)
        )
        sys.stdout.flush()
    else:
        exchange.export(model, output, format, encodings=named, over=over or None)
    return ANSWERED
