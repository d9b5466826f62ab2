"""The verbs that ask about every size at once."""

import json
from contextlib import ExitStack
from typing import Any

import click

from ferz.api import sequence as sequences, theorem as theorems
from ferz.boards.pieces import NAMES
from ferz.cli import reports
from ferz.cli.commands import (
    ANSWERED,
    CLUSTER,
    JSON,
    LIMIT_REACHED,
    MEMORY_LIMIT,
    PICTURE,
    SAVE_ARGUMENT,
    TIME_LIMIT,
    TIMED_OUT,
    VERBOSE,
    WORKERS,
    show_decisions,
)
from ferz.cli.subjects import PARAMETERS, keywords_for, offering, option
from ferz.core.errors import InputError, TimeLimitError, unknown_name
from ferz.formats.files import check_writable
from ferz.models import PUZZLES, tiling
from ferz.processes.executors import cluster
from ferz.render import documents
from ferz.render.files import picture_format
from ferz.theorems.automata import FAMILIES


@click.command(
    params=[
        click.Argument(["pieces"], nargs=-1, shell_complete=offering(NAMES, files=True)),
        click.Option(
            ["--piece"],
            metavar="NAME",
            multiple=True,
            help="A piece such as T4, I7 or 2x3, or a file that draws one.",
            shell_complete=offering(NAMES, files=True),
        ),
        *(
            click.Option([own.flag], is_flag=True, help=own.help)
            for own in (PARAMETERS["no_flip"], PARAMETERS["no_turn"])
        ),
        SAVE_ARGUMENT,
        PICTURE,
        TIME_LIMIT,
        MEMORY_LIMIT,
        WORKERS,
        CLUSTER,
        VERBOSE,
        JSON,
    ],
    epilog="\b\nExample:\n  ferz classify --piece L3 --picture table.svg",
)
def classify(
    pieces: tuple[str, ...],
    piece: tuple[str, ...],
    save: str | None,
    picture: str | None,
    address: str | None,
    verbose: bool,
    as_json: bool,
    **options: Any,
) -> int:
    """Decide which rectangles some pieces tile, for every size.

    PIECES may stand alone or follow --piece. What is not settled within the time limit, which is
    60 s by default, is stated as open.
    """
    if verbose:
        show_decisions()
    for path, check_name in (save, documents.check_name), (picture, picture_format):
        if path is not None:
            check_name(path)
            check_writable(path)
    read = tiling.keywords_from_text({"pieces": pieces + piece})["pieces"]
    with ExitStack() as stack:
        if address:
            options["executor"], threads = stack.enter_context(cluster(address))
            options["workers"] = options["workers"] or threads
        theorem = theorems.classify(read, progress=True, **options)
    if save:
        theorem.save(save)
    if picture:
        theorem.save_picture(picture)
    click.echo(
        json.dumps(reports.theorem_json(theorem)) if as_json else reports.theorem_text(theorem)
    )
    return ANSWERED if theorem.complete else LIMIT_REACHED


@click.command(
    params=[
        click.Argument(["puzzle"], shell_complete=offering(FAMILIES)),
        click.Argument(["size"]),
        *(
            option(name, own)
            for name, own in PARAMETERS.items()
            if any(own.keyword in each.keywords for each in FAMILIES.values())
        ),
        click.Option(["--terms"], type=int, metavar="K", help="Print K terms as an OEIS b-file."),
        click.Option(["--latex"], is_flag=True, help="Print the formulas in LaTeX."),
        TIME_LIMIT,
        MEMORY_LIMIT,
        JSON,
    ],
    help="Prove the recurrence of the counts on boards of one width.\n\n"
    f"PUZZLE is one of {', '.join(FAMILIES)}. SIZE is such as 3xN.",
    epilog="\b\nExample:\n  ferz sequence tiling 3xN --piece domino",
)
def sequence(
    puzzle: str, size: str, terms: int | None, latex: bool, as_json: bool, **given: Any
) -> int:
    if puzzle not in FAMILIES:
        raise unknown_name("puzzle for a sequence", puzzle, FAMILIES)
    if latex and terms is not None and not as_json:
        raise InputError("--latex and --terms each say what to print; --json has both")
    options = {name: given.pop(name) for name in ("time_limit", "memory_limit")}
    keywords = PUZZLES[puzzle].keywords_from_text(keywords_for(puzzle, given))
    try:
        found = sequences.sequence(puzzle, size, terms=terms, **options, **keywords)
    except TimeLimitError:
        if as_json:
            click.echo(json.dumps(TIMED_OUT))
        raise
    if as_json:
        click.echo(json.dumps(reports.sequence_json(found)))
    elif terms is not None:
        click.echo(found.b_file, nl=False)
    else:
        click.echo(found.latex if latex else reports.sequence_text(found))
    return ANSWERED
