"""A trial in a process of its own, watched for time and memory. Whatever becomes of it is a row."""

import math
import resource
import sys
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import lru_cache, partial
from time import monotonic
from typing import Any

import cloudpickle
import psutil

from ferz.core.errors import InputError, VerificationError
from ferz.encodings.registry import Encoding, adopt
from ferz.experiments.anytime import Trace
from ferz.experiments.fingerprints import hardware, versions
from ferz.experiments.imports import Imports
from ferz.experiments.sources import place_of
from ferz.experiments.store import ENCODED, ENDED, Row
from ferz.experiments.trial import UNMEASURED, Trial, run_trial
from ferz.language.model import Model
from ferz.processes.children import Child, limit_cpu, started
from ferz.processes.heap import trim

# How often the watcher looks at the clock and the memory.
WATCH = 0.02
# The unit of ru_maxrss, in bytes.
RSS_UNIT = 1 if sys.platform == "darwin" else 1024
# The most seconds for finding a model's dead ends, and again for trying a formula on them.
MEASURING = 5


@lru_cache(8)
def _loaded(payload: bytes, imports: Imports) -> tuple[Model, list[Encoding], dict[int, Any]]:
    """The model, the user's encodings, and a place for the model's dead ends by seed."""
    with imports.in_force():
        model, encodings = cloudpickle.loads(payload)
    return model, encodings, {}


def isolated(payload: bytes, imports: Imports, trial: Trial, scratch: str | None) -> Row:
    """Fork from this worker, whose libraries are loaded already, and wait for the child."""
    trial.prepare()
    dead_ends = _loaded(payload, imports)[2]
    if trial.task == "encode":
        trial = replace(trial, dead_ends=dead_ends.get(trial.seed))
    row: Row = {"versions": versions(), "hardware": hardware()}
    trace = Trace(trial.time_limit)
    with ExitStack() as stack:
        if trial.configuration.command:
            # A run that is killed cannot remove an outside solver's formula and proof.
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="ferz-", dir=scratch))
        # Or the child could fill what this process has freed, and not be seen to grow.
        trim()
        child = started(partial(_run, payload, imports, trial, scratch), group=True)
        try:
            if ending := _watch(child, trial, row, trace):
                row["cpu_seconds"] = _cpu_of_programs(child)
        finally:
            remains = child.kill()
    if "dead_ends" in row:
        dead_ends[trial.seed] = row.pop("dead_ends")
    row = _completed(row, ending, remains, trial)
    return row | trace.columns(row)


def _run(payload: bytes, imports: Imports, trial: Trial, scratch: str | None, pipe: Any) -> None:
    def tell(**fields: Any) -> None:
        if fields.get("status") == ENCODED:
            fields["usage"] = resource.getrusage(resource.RUSAGE_SELF)
        pipe.send(fields)

    try:
        # Where a signal does not end an outside solver when the watcher dies, this does.
        limit_cpu(math.ceil(2 * trial.time_limit) + 10)
        tempfile.tempdir = scratch or tempfile.tempdir
        # A forked child has both already.
        trial.prepare()
        model, encodings, _ = _loaded(payload, imports)
        adopt(encodings)
        with imports.in_force():
            tell(base_bytes=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT)
            run_trial(model, trial, tell)
            tell(finished=True)
    except VerificationError as error:
        tell(status="wrong", note=str(error), finished=True)
    except MemoryError:
        tell(failure="memout", finished=True)
    except BaseException as error:
        status = "refused" if isinstance(error, InputError) else "crash"
        note = f"{type(error).__name__}: {error}{place_of(error)}"
        tell(failure=status, note=note, finished=True)


def _watch(child: Child, trial: Trial, row: Row, trace: Trace) -> str | None:
    """Gather the child's fields. Returns why it did not finish, if it did not.

    Checking a proof has the time limit over again.
    """
    looked = monotonic()
    due, ending = looked + trial.time_limit, None
    while "finished" not in row:
        # Progress that was told before a limit was passed is still read.
        if child.pipe.poll(0 if ending else WATCH):
            try:
                fields = child.pipe.recv()
            except (EOFError, OSError):
                return ending or "crash"
            if "progress" in fields:
                trace.note(*fields.pop("progress"))
            if not ending:
                row |= fields
            if fields.keys() & {"base_bytes", "status", "dead_ends"}:
                limit = MEASURING if row.get("status") == ENCODED else math.inf
                due = monotonic() + min(limit, trial.time_limit) + WATCH
        elif ending:
            return ending
        if ending and monotonic() > looked + 1:
            return ending
        if not ending and monotonic() - looked >= WATCH:
            looked = monotonic()
            row["peak_bytes"] = max(row.get("peak_bytes", 0), child.resident_bytes())
            if row["peak_bytes"] - row.get("base_bytes", math.inf) > trial.memory_limit:
                ending = "memout"
            elif looked > due:
                ending = "timeout"
    return None


def _cpu_of_programs(child: Child) -> float:
    """Of those still running, such as an outside solver. The child's own usage will lack it."""
    with suppress(psutil.Error):
        programs = psutil.Process(child.pid).children(recursive=True)
        return float(sum(sum(each.cpu_times()[:4]) for each in programs))
    return 0.0


def _completed(row: Row, ending: str | None, remains: tuple[int, Any] | None, trial: Trial) -> Row:
    row.pop("finished", None)
    status, usage = remains or ("unknown", None)
    if ending == "crash":
        row["note"] = f"the process ended with status {status}"
    failure = row.pop("failure", None)
    if "usage" in row:
        # The cost of an encoding leaves out that of measuring it.
        usage, row["peak_bytes"] = row.pop("usage"), 0
        if (ending or failure) and row.get("propagation") is None:
            row["note"] = f"{UNMEASURED}: {row.get('note') or ending or failure}"
        ending = failure = None
    peak = max(row.get("peak_bytes", 0), usage.ru_maxrss * RSS_UNIT if usage else 0)
    row["peak_bytes"] = max(0, peak - row.pop("base_bytes", 0))
    row["cpu_seconds"] = usage and usage.ru_utime + usage.ru_stime + row.get("cpu_seconds", 0)
    is_late = row.get("encode_seconds", 0) + row.get("solve_seconds", 0) > trial.time_limit
    if ending in ("timeout", "memout") and "status" in row and trial.task != "prove":
        row["note"], ending = None if is_late else f"the proof went unchecked: {ending}", None
    if not (ending := ending or failure) and row["status"] != "wrong":
        # A proof is checked after the answer, unless shortcuts mix that with the search.
        checked_later = "proof_bytes" in row and not trial.configuration.shortcuts
        if is_late:
            ending = "timeout"
        elif row["peak_bytes"] > trial.memory_limit and not checked_later:
            ending = "memout"
    if ending or row["status"] not in ENDED:
        row |= {"status": ending or row["status"], "value": None, "evidence": None}
    return row
