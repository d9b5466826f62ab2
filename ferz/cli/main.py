"""The entry point: every error becomes one line and an exit status."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

import click

from ferz.cli import theorems, verbs
from ferz.cli.catalogue import encodings
from ferz.cli.check import check
from ferz.cli.commands import ANSWERED, BAD_INPUT, CHECK_FAILED, INTERRUPTED, LIMIT_REACHED
from ferz.cli.compare import compare
from ferz.cli.demo import demo
from ferz.cli.minizinc import minizinc
from ferz.core.errors import FerzError, InputError, MemoryLimitError, TimeLimitError
from ferz.processes.program import leave

EXAMPLES = [
    ("count queens 8", "How many solutions are there?"),
    ("prove tiling 10x10 --piece T4", "Why is there none?"),
    ("solve knight 8x8 --picture tour.svg", "Find one, and draw it."),
]


class _Verbs(click.Group):
    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """One screen of 24 lines, with the examples first."""
        formatter.write_text(self.help or "")
        with formatter.section("Examples"):
            formatter.write_dl([(f"ferz {line}", gloss) for line, gloss in EXAMPLES], col_max=42)
        formatter.write_paragraph()
        formatter.write_text("Usage: ferz VERB ..., ferz VERB --help, or ferz --version")
        verbs = [(name, each.get_short_help_str(200)) for name, each in self.commands.items()]
        with formatter.indentation():
            formatter.write_dl(verbs)

    def invoke(self, ctx: click.Context) -> Any:
        # A reader that has had enough, as `head` has, is no failure. Click would exit with 1.
        with suppress(BrokenPipeError):
            return super().invoke(ctx)
        return ANSWERED


@click.group(
    cls=_Verbs,
    commands=[
        verbs.solve,
        verbs.count,
        verbs.list_all,
        verbs.prove,
        verbs.explain,
        verbs.repair,
        theorems.classify,
        theorems.sequence,
        check,
        verbs.verify,
        verbs.export,
        encodings,
        compare,
        minizinc,
        demo,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="ferz", prog_name="ferz")
def ferz() -> None:
    """Solve, count and refute combinatorial problems, with every answer checked."""


def run(arguments: Sequence[str] | None = None, command: click.Command = ferz) -> int:
    try:
        return int(command.main(arguments, command.name, "_FERZ_COMPLETE", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        with suppress(OSError):
            click.echo(error.format_message(), err=True)
        return BAD_INPUT
    except click.ClickException as error:
        return _failed(error.format_message(), BAD_INPUT)
    except InputError as error:
        return _failed(str(error), BAD_INPUT)
    except TimeLimitError as error:
        return _failed(str(error), LIMIT_REACHED)
    except MemoryLimitError as error:
        return _failed(f"{error}; --memory-limit raises it", LIMIT_REACHED)
    except FerzError as error:
        return _failed(str(error), CHECK_FAILED)
    except MemoryError:
        return _failed("out of memory", LIMIT_REACHED)
    except OSError as error:
        return _failed(
            f"{error.filename or 'input or output failed'}: {error.strerror or error}", BAD_INPUT
        )
    except (click.Abort, KeyboardInterrupt):
        return _failed("interrupted", INTERRUPTED)


def _failed(message: str, status: int) -> int:
    with suppress(OSError):
        click.echo(f"ferz: {' '.join(message.split())}", err=True)
    return status


def main(command: click.Command = ferz) -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # Numba and large models make many objects and little garbage, so collecting often is waste.
    gc.set_threshold(100_000)
    status = run(command=command)
    gc.freeze()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            # Verbs flush what they write, so `run` has met this. Python would try again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    leave(status)
