"""What the verbs share: their options, the building of their subject, and the exit statuses."""

import json
import logging
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from time import monotonic
from typing import Any

import click

from ferz.api.exchange import readable_suffixes
from ferz.cli.subjects import PARAMETERS, build, offering, subject_parameters
from ferz.core.errors import InputError, TimeLimitError
from ferz.encodings.registry import FAMILIES
from ferz.formats.files import check_writable
from ferz.language.model import Model
from ferz.models import PUZZLES, Puzzle
from ferz.processes.executors import cluster
from ferz.processes.program import limited_to
from ferz.render.files import picture_format
from ferz.search.options import NAMES, Options
from ferz.solvers.engines import ENGINES
from ferz.solvers.sat_solvers import DEFAULT, SAT_SOLVERS

ANSWERED, CHECK_FAILED, BAD_INPUT, LIMIT_REACHED, INTERRUPTED = 0, 1, 2, 3, 130

# For a question of several searches, which has no result when it is cut short.
TIMED_OUT = {"status": "unknown", "evidence": None, "backend": None, "timed_out": True}

SUBJECT_HELP = (
    f"SUBJECT is a puzzle ({', '.join(PUZZLES)}), a Python file that defines `model`, or a "
    f"{readable_suffixes()} file. A puzzle's SIZE is such as 8x8, a box such as 3x4x5, a region "
    "such as triangle:6, or a file that draws the board."
)
ENCODING = click.Option(
    ["--encoding", "encodings"],
    metavar="FAMILY=NAME",
    multiple=True,
    help="A CNF encoding, such as amo=ladder or 'amo=commander(group=4)'; see `ferz encodings`.",
    shell_complete=offering(
        [f"{family}={name}" for family in FAMILIES for name in FAMILIES[family]]
    ),
)
JSON = click.Option(["--json", "as_json"], is_flag=True, help="Print JSON.")
TIME_LIMIT = click.Option(
    ["--time-limit"], type=float, metavar="SECONDS", help="Give up after this long."
)
MEMORY_LIMIT = click.Option(
    ["--memory-limit"], metavar="SIZE", help="For tables of states, such as 4GB."
)
WORKERS = click.Option(["--workers"], type=int, metavar="N", help="Use at most this many cores.")
VERBOSE = click.Option(["--verbose"], is_flag=True, help="Show each decision of the search.")
SEARCH_OPTIONS = [
    click.Option(
        ["--backend"],
        metavar="NAME",
        help=f"auto (default), {', '.join(ENGINES)}.",
        shell_complete=offering(["auto", *ENGINES]),
    ),
    click.Option(
        ["--solver"],
        metavar="NAME",
        help=f"The SAT solver; {DEFAULT} by default.",
        shell_complete=offering(SAT_SOLVERS),
    ),
    ENCODING,
    TIME_LIMIT,
    MEMORY_LIMIT,
    click.Option(["--seed"], type=int, metavar="N", help="Vary the search."),
    WORKERS,
    click.Option(["--no-confirm"], is_flag=True, help="Take the engine's word that it is done."),
    click.Option(["--require-confirm"], is_flag=True, help="Confirm, however long it takes."),
    VERBOSE,
    JSON,
]
OVER = click.Option(
    ["--over"], metavar="NAME", multiple=True, help="Tell solutions apart by this variable only."
)

SAVE = click.Option(["--save"], metavar="FILE.zip", help="Save evidence for `ferz verify`.")
SAVE_ARGUMENT = click.Option(
    ["--save"], metavar="FILE", help="Save evidence as .zip, or the argument as .md or .tex."
)
PICTURE = click.Option(
    ["--picture"], metavar="FILE", help="Draw the answer as .svg, .png, .pdf or .tex."
)
CLUSTER = click.Option(
    ["--cluster", "address"], metavar="ADDRESS", help="Run on this Dask scheduler."
)
ENUMERATING = (
    OVER,
    SAVE,
    click.Option(["--up-to-symmetry"], is_flag=True, help="Take one solution of each class."),
    click.Option(["--optimal"], is_flag=True, help="Take only the best solutions."),
    CLUSTER,
)

Verb = Callable[..., int]


def verb(name: str, example: str, *own: click.Option) -> Callable[[Verb], click.Command]:
    """Make a command of `function(model, options, as_json, **own options)`."""

    def decorate(function: Verb) -> click.Command:
        def run(subject: str, size: str | None, **given: Any) -> int:
            if given.pop("verbose"):
                show_decisions()
            options = _options(given)
            limit, started = options["time_limit"], monotonic()
            parameters, over = {each: given.pop(each) for each in PARAMETERS}, given.pop("over", ())
            try:
                with limited_to(limit):
                    model = build(subject, size, parameters)
            except TimeLimitError:
                # With no time left, any model gives the usual report of an unknown answer.
                model, over, limit = Model(), (), 0
            if given.get("picture") and model.variables and not isinstance(model, Puzzle):
                raise InputError("--picture draws puzzles only")
            with ExitStack() as stack:
                if address := given.pop("address", None):
                    options["executor"], threads = stack.enter_context(cluster(address))
                    options["workers"] = options["workers"] or threads
                if limit is not None:
                    options["time_limit"] = max(0, limit - (monotonic() - started))
                try:
                    return function(model, options | ({"over": over} if over else {}), **given)
                except TimeLimitError:
                    if given["as_json"]:
                        click.echo(json.dumps(TIMED_OUT))
                    raise

        return click.Command(
            name,
            callback=run,
            params=[*subject_parameters(), *own, *SEARCH_OPTIONS],
            help=f"{function.__doc__}\n\n{SUBJECT_HELP}",
            epilog=f"\b\nExample:\n  ferz {name} {example}",
        )

    return decorate


def show_decisions() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("ferz").setLevel(logging.INFO)


def _options(given: dict[str, Any]) -> dict[str, Any]:
    """Take the search options out of what was given, and check them before anything is built."""
    skip, require = given.pop("no_confirm"), given.pop("require_confirm")
    if skip and require:
        raise InputError("--no-confirm and --require-confirm contradict each other")
    given |= {"confirm": "require" if require else not skip, "progress": True}
    options = {name: given.pop(name) for name in NAMES if name in given}
    # A model file may register encodings, so their names are checked only once it has run.
    Options.of(options | {"encodings": None})
    options["encodings"] = parse_encodings(options["encodings"])
    if given.get("picture"):
        picture_format(given["picture"])
        check_writable(given["picture"])
    return options


def parse_encodings(texts: Iterable[str]) -> dict[str, str]:
    encodings: dict[str, str] = {}
    for text in texts:
        family, equals, name = (part.strip() for part in text.partition("="))
        if not equals:
            raise InputError(f"--encoding takes FAMILY=NAME, such as amo=sequential, not {text!r}")
        if encodings.setdefault(family, name) != name:
            raise InputError(f"two encodings were given for {family}")
    return encodings
