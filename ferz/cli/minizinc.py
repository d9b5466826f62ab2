"""`ferz minizinc`: the configuration by which MiniZinc finds this ferz."""

import hashlib
import json
from importlib import import_module
from pathlib import Path

import click

from ferz.core.errors import InputError
from ferz.formats import flatzinc
from ferz.formats.files import replacing

EXAMPLE = """\b
Example:
  ferz minizinc ~/.minizinc/solvers

\b
Or, for this shell alone:
  export MZN_SOLVER_PATH=$(ferz minizinc)
  minizinc --solver ferz model.mzn data.dzn"""


@click.command(epilog=EXAMPLE)
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
def minizinc(folder: Path | None) -> int:
    """Print the folder that lets MiniZinc use ferz as a solver.

    It writes ferz.msc there: in FOLDER, or else among your settings. That file has the whole path
    of fzn-ferz, which need not be on the PATH.
    """
    installed = import_module("importlib.metadata").distribution("ferz")
    scripts = [each.locate() for each in installed.files or () if each.stem == "fzn-ferz"]
    if not scripts:
        raise InputError("fzn-ferz is not installed; install ferz again")
    script = Path(scripts[0]).resolve()
    if folder is None:
        installation = hashlib.sha256(bytes(script)).hexdigest()[:12]
        folder = Path(click.get_app_dir("ferz"), f"minizinc-{installation}")
    configuration = {
        "id": "ferz",
        "name": "ferz",
        "description": "Constraint solving with checked answers",
        "version": installed.version,
        "mznlib": str(Path(flatzinc.__file__).with_name("library")),
        "executable": str(script),
        "tags": ["cp", "int", "set"],
        "stdFlags": ["-a", "-f", "-i", "-n", "-p", "-r", "-s", "-t", "-v"],
        "extraFlags": [["--no-confirm", "Take the engine's word that it is done", "bool", "false"]],
    }
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / "ferz.msc") as file:
        file.write(json.dumps(configuration, indent=2, ensure_ascii=False).encode() + b"\n")
    click.echo(folder.resolve())
    return 0
