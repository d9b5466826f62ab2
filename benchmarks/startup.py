"""Whole processes, with Python's bytecode compiled as an installation leaves it.

A first run has an empty cache for numba. A refusal runs with its memory capped at 2 GiB.
"""

import compileall
import os
import resource
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import ferz
from benchmarks.measure import Row, command, seconds, shown

CPMPY = """
import cpmpy, numpy
q, i = cpmpy.intvar(0, 7, shape=8), numpy.arange(8)
assert cpmpy.Model([cpmpy.AllDifferent(each) for each in (q, q + i, q - i)]).solveAll() == 92
"""
REFUSED = [
    "solve queens 1000000",
    "solve tiling 1000x1000 --piece pentominoes",
    "solve pieces 1000x1000 --piece queen --dominate",
    "solve trillion.cnf",
    "verify terabytes.zip",
]


def python(code):
    return seconds(partial(subprocess.check_call, [sys.executable, "-c", code]), 11)


def first_run(line):
    with TemporaryDirectory() as folder:
        command(line, env=os.environ | {"NUMBA_CACHE_DIR": folder})


def refused(line, folder):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    assert "the limit" in command(line, cwd=folder, preexec_fn=cap, check=False).stderr


def rows():
    compileall.compile_dir(Path(ferz.__file__).parent, quiet=1)
    numpy, cpmpy = ("import numpy", python("import numpy")), ("CPMpy", python(CPMPY))
    for line, (peer, theirs), factor in (
        ("--help", numpy, 3),
        ("count queens 8 --no-confirm", cpmpy, 1),
        ("count queens 8", cpmpy, 2),
    ):
        time = seconds(partial(first_run, line), 11)
        against, result = f"{peer}, {shown(theirs)}", f"{time / theirs:.2f}x the time"
        yield Row(
            f"`ferz {line}`, first run",
            shown(time),
            against,
            result,
            f"{factor}x",
            time <= factor * theirs,
        )
    for line in ("count queens 12", "count knight 6x8", "demo"):
        time = seconds(partial(first_run, line), 1, False)
        yield Row(f"`ferz {line}`, first run", shown(time), "", "")
    with TemporaryDirectory() as folder:
        Path(folder, "trillion.cnf").write_text("p cnf 1000000000000 1\n1 0\n")
        with zipfile.ZipFile(Path(folder, "terabytes.zip"), "w") as archive:
            for at in range(3000):
                archive.writestr(str(at), "")
                archive.filelist[-1].file_size = 1 << 30
        for line in REFUSED:
            time = seconds(partial(refused, line, folder), 3)
            yield Row(f"refuse `ferz {line}`", shown(time), "", "", "1 s", time < 1)
