"""`ferz compare`: run a study, and report on it."""

import math
import sys
from collections import Counter
from contextlib import ExitStack, closing, nullcontext, redirect_stdout
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ferz.cli.commands import ANSWERED, CLUSTER, INTERRUPTED
from ferz.core.notation import printable
from ferz.processes.executors import cluster
from ferz.processes.program import terminating_as_interrupt

if TYPE_CHECKING:
    from ferz.experiments import Study


@click.command(
    params=[CLUSTER],
    epilog="\b\nExamples:\n  ferz compare examples/studies/at_most_one.toml\n"
    "  ferz compare old.results --output new.results\n  ferz compare old.results new.results",
)
@click.argument("file", metavar="STUDY.toml|FOLDER")
@click.argument("other", metavar="[FOLDER]", required=False)
@click.option(
    "--output", "-o", metavar="FOLDER", help="Where results go; STUDY.results by default."
)
@click.option("--workers", type=int, metavar="N", help="Runs at a time; half the cores by default.")
@click.option(
    "--dry-run", is_flag=True, help="Show the grid and the worst-case time, and run nothing."
)
def compare(
    file: str,
    other: str | None,
    output: str | None,
    workers: int | None,
    dry_run: bool,
    address: str | None,
) -> int:
    """Compare encodings and solvers on a grid of instances. Run it again to resume.

    A results folder stands for the study that it holds, whose code is then run. Two folders are
    held against each other, and nothing is run.
    """
    from ferz.experiments import Study, compare_folders
    from ferz.experiments.study import require_fork

    if other is not None:
        if output or workers is not None or dry_run or address:
            raise click.UsageError("two folders are only read, so they take no options")
        click.echo(comparison := compare_folders(file, other))
        comparison.check()
        return ANSWERED
    if not dry_run:
        require_fork()
    with redirect_stdout(sys.stderr):
        study = Study.load(file)
    folder = Path(output or (file if study.unpacked else Path(file).with_suffix(".results")))
    with closing(study.unpacked) if study.unpacked else nullcontext():
        return _run(study, folder, workers, dry_run, address)


def _run(
    study: "Study", folder: Path, workers: int | None, dry_run: bool, address: str | None
) -> int:
    from ferz.experiments.study import workers_for

    with redirect_stdout(sys.stderr):
        pending = study.pending(folder)
    if dry_run:
        for column in ("instance", "configuration", "task", "seed"):
            counts = Counter(printable(str(run.names[column])) for run in study.runs)
            click.echo("\n  ".join([f"{column}s ({len(counts)}):", *counts]))
        # A proof's check has the time limit over again.
        worst = sum(run.trial.time_limit * (1 + run.trial.wants_proof) for run in pending)
        size = workers_for(workers)
        click.echo(f"{len(study.runs):,} runs, of which {len(pending):,} are to be made")
        click.echo(
            f"worst case: {timedelta(seconds=math.ceil(worst / size))}, making {size} at a time"
        )
        return ANSWERED
    try:
        with terminating_as_interrupt(), ExitStack() as stack:
            executor, threads = stack.enter_context(cluster(address)) if address else (None, None)
            results = study.run(
                folder, workers=workers or threads, executor=executor, progress=True, check=False
            )
    except KeyboardInterrupt:
        total = len({run.key for run in study.runs})
        saved = f"{total - len(study.pending(folder)):,} of {total:,} runs are saved in {folder}"
        click.echo(f"\nferz: interrupted; {saved}, and the same command resumes", err=True)
        return INTERRUPTED
    made = "1 run was" if results.made == 1 else f"{results.made:,} runs were"
    click.echo(f"{results}\n\n{made} made. The report is {folder / 'report.html'}")
    results.check()
    return ANSWERED
