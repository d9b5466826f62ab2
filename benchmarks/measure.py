"""Timing, and the rows of the tables."""

import gc
import multiprocessing
import os
import re
import resource
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from time import perf_counter

from ferz import TooLargeError, UnsupportedError
from ferz.core.deadline import NEVER
from ferz.solvers import sweep
from ferz.verification.completeness import compile_checker


def warm_up():
    """Leave the process as some earlier calls would, with these kernels loaded."""
    compile_checker(NEVER)
    sweep.warm_up()


def seconds(job, repeats=5, warm=True):
    """The median time of a job, after one run to warm it."""
    times = []
    for _ in range(repeats + warm):
        started = perf_counter()
        job()
        times.append(perf_counter() - started)
    return median(times[warm:])


def limited(job, limit):
    """The time and the answer of a job, in a fork of this process. A short one runs five times.

    A job that passes the limit, or that an engine refuses, takes the limit and has no answer.
    """
    ours, theirs = multiprocessing.Pipe()

    def run():
        os.setpgrp()
        # Or else each collection would go through all that the benchmarks have imported.
        gc.freeze()
        for _ in range(5):
            started = perf_counter()
            try:
                answer = job()
            except (TooLargeError, UnsupportedError):
                answer = None
            theirs.send((limit if answer is None else perf_counter() - started, answer))

    child, runs = multiprocessing.get_context("fork").Process(target=run), []
    child.start()
    theirs.close()
    while len(runs) < 5 and sum(time for time, _ in runs) < 1 and ours.poll(limit):
        runs.append(ours.recv())
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
    child.join()
    return (median(time for time, _ in runs), runs[0][1]) if runs else (limit, None)


def command(line, check=True, **options):
    words = [sys.executable, "-m", "ferz", *line.split()]
    return subprocess.run(words, capture_output=True, text=True, check=check, **options)


def shown(time):
    return f"{time:.3g} s" if time >= 0.1 else f"{1000 * time:.3g} ms"


@dataclass(frozen=True)
class Row:
    job: str
    ours: str
    against: str
    result: str
    target: str = ""
    met: bool | None = None

    def __str__(self):
        verdict = {True: "met", False: "**missed**", None: ""}[self.met]
        cells = (self.job, self.ours, self.against, self.result, self.target, verdict)
        return f"| {' | '.join(cells)} |"


def faster(job, ours, peer, theirs, at_least=None):
    ratio = theirs / ours
    target, met = (f"{at_least:g}x", ratio >= at_least) if at_least else ("", None)
    return Row(job, shown(ours), f"{peer}, {shown(theirs)}", f"{ratio:.3g}x as fast", target, met)


def peak_bytes():
    """The peak memory of this process, plus that of its largest child. Linux counts in KiB."""
    own = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return 1024 * (own + resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
