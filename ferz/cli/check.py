"""`ferz check`: hold an answer that someone typed against a puzzle's rules."""

import json
import os
import sys
from typing import Any

import click

from ferz.cli.commands import ANSWERED, CHECK_FAILED, JSON
from ferz.cli.subjects import build, subject_parameters
from ferz.core.errors import InputError
from ferz.formats.files import read_text
from ferz.models import Puzzle, knight, pieces


@click.command(
    params=[
        *subject_parameters(),
        click.Argument(["answer"], nargs=-1),
        click.Option(["--bertrand"], is_flag=True, help="knight: List what Bertrand's rule gives."),
        JSON,
    ],
    epilog="\b\nExample:\n  ferz check queens 8 68241753",
)
def check(
    subject: str,
    size: str | None,
    answer: tuple[str, ...],
    bertrand: bool,
    as_json: bool,
    **parameters: Any,
) -> int:
    """Check a typed answer, and name a rule that it breaks.

    It takes queens, knight, pieces and blocking. ANSWER is the answer itself, a file that holds it,
    or - for standard input.
    """
    text, puzzle = _text(answer), build(subject, size, parameters)
    if not isinstance(puzzle, Puzzle):
        raise InputError("only the answer to a puzzle can be checked")
    if bertrand:
        if not isinstance(puzzle, knight):
            raise InputError("Bertrand's rule is for a knight's path")
        paths = [puzzle.notation(each) for each in puzzle.bertrand(text)]
        lines = (
            "\n".join(paths) or "The last cell is a move from no earlier one but the one before."
        )
        click.echo(json.dumps({"paths": paths}) if as_json else lines)
        return ANSWERED
    fault = puzzle.check(text)
    title = puzzle.in_any_number().title if isinstance(puzzle, pieces) else puzzle.title
    verdict = f"{title}\n{f'Wrong: {fault}.' if fault else 'Right: it breaks no rule.'}"
    click.echo(json.dumps({"right": not fault, "broken_rule": fault}) if as_json else verdict)
    return CHECK_FAILED if fault else ANSWERED


def _text(words: tuple[str, ...]) -> str:
    if not words:
        raise InputError("give the answer after the size, as in `check queens 8 68241753`")
    if words == ("-",):
        return sys.stdin.read()
    text = " ".join(words)
    is_file = os.path.isfile(text) or (len(words) == 1 and text.endswith((".txt", ".csv")))
    return read_text(text) if is_file else text
