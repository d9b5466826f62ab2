"""Print the named suites, or all, and renew those of their rows that docs/benchmarks.md quotes."""

import platform
import re
import subprocess
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import psutil

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
COLUMNS = "| Job | ferz | Against | Result | Target | |\n|---|---|---|---|---|---|"
LIBRARIES = ("ortools", "python-sat", "numba", "cpmpy", "graphillion", "pyganak", "xcover")
SUITES = [
    "certificates",
    "arguments",
    "proof_checking",
    "agreement",
    "listing",
    "sweep",
    "counting",
    "theorems",
    "coverings",
    "survey",
    "maxsat",
    "minizinc",
    "flatzinc",
    "sessions",
    "solving",
    "loading",
    "encoders",
    "tiny_models",
    "startup",
    "studies",
    "interfaces",
    "growth",
    "corners",
    "stopping",
    "defaults",
]


def measured(suite):
    """Each suite has a process of its own, so that none inherits threads or memory."""
    print(f"\n## {suite}\n\n{import_module(f'benchmarks.{suite}').__doc__.strip()}\n\n{COLUMNS}")
    code = f"from benchmarks import measure, {suite}\nmeasure.warm_up()\n"
    code += f"for row in {suite}.rows(): print(row, flush=True)"
    rows = []
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as run:
        # Past its range, HiGHS prints lines of its own.
        for row in (line for line in run.stdout if line.startswith("|")):
            rows.append(row[1:].split("|"))
            print(row, end="", flush=True)
    return None if run.returncode else rows


def machine():
    size = f"{psutil.cpu_count()} cores and {psutil.virtual_memory().total / 2**30:.0f} GiB"
    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    system = f"{platform.machine()} {platform.system()} with {size}"
    return f"Measured on {system}: Python {platform.python_version()}, {libraries}."


def record(suite, rows):
    """Of rows with the same job, the page has the first."""
    cells = {row[0]: "|".join(row[:4]) for row in reversed(rows)}

    def renewed(line):
        if line[1] not in cells:
            sys.exit(f"{PAGE.name} quotes '{line[1].strip()}', which {suite} does not measure")
        return f"| {suite} |{cells[line[1]]}|"

    text = re.sub(rf"^\| {suite} \|(.*?)\|.*", renewed, PAGE.read_text(), flags=re.M)
    PAGE.write_text(re.sub(r"^Measured on .*", machine(), text, flags=re.M))


if unknown := set(sys.argv[1:]) - set(SUITES):
    sys.exit(f"there is no suite {min(unknown)}; choose from {', '.join(SUITES)}")
print(machine())
failed = []
for suite in sys.argv[1:] or SUITES:
    if (rows := measured(suite)) is None:
        failed.append(suite)
    else:
        record(suite, rows)
sys.exit(f"these suites broke off: {', '.join(failed)}" if failed else 0)
