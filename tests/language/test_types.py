"""The language as mypy and a reader of its signatures see it."""

import inspect
import re
import runpy
import subprocess
import sys
from dataclasses import fields
from pathlib import Path
from typing import Any, get_overloads, get_type_hints

import pytest

import ferz
from ferz.search.options import NAMES, Options

PROGRAM = Path(__file__).parent.parent / "typed_program.py"
DECLARATIONS = ["import ferz", "m = ferz.Model()", "x, b = m.int_var('x', 0, 9), m.bool_var('b')"]
MISTAKES = [
    "m.add(x + 1)",
    "m.add([x[0], x[1]])",
    "x + 0.5",
    "x / 2",
    "x & b",
    "b.implies(x)",
    "ferz.exactly_one(x)",
    "m.int_var('y', 0, 2.5)",
    "ferz.all_diferent(x)",
    "value: int = ferz.sum(x)",
    "ferz.solve(m, timelimit=3)",
    "ferz.solve(m, checkpoint='state.json')",
    "ferz.count(m, confirm='always')",
    "total: int = ferz.count(m).count",
]


def test_the_typed_program_runs(capsys):
    runpy.run_path(str(PROGRAM), run_name="__main__")
    assert capsys.readouterr().out.startswith("41 [1 3 5 0 2 4]")


def test_mypy_passes_the_program_and_every_public_name_but_no_mistake(tmp_path):
    pytest.importorskip("mypy")
    names, wrong = tmp_path / "names.py", tmp_path / "wrong.py"
    names.write_text("\n".join(["import ferz", *(f"ferz.{name}" for name in ferz.__all__)]))
    wrong.write_text("\n".join(DECLARATIONS + MISTAKES))
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent"]
    # This module exports no name, and takes mypy twice as long as all the rest.
    (empty := tmp_path / "empty.py").touch()
    command += ["--shadow-file", "ferz/language/protocols.py", empty]
    printed = subprocess.run(
        [*command, PROGRAM, names, wrong], cwd=PROGRAM.parents[1], capture_output=True, text=True
    ).stdout
    errors = set(re.findall(r"(\w+)\.py:(\d+): error", printed))
    first = len(DECLARATIONS) + 1
    assert errors == {("wrong", str(first + at)) for at in range(len(MISTAKES))}, printed


def test_nothing_public_returns_any():
    owners = [ferz, ferz.Model, ferz.Expression, ferz.Condition]
    functions = [
        function
        for owner in owners
        for name, function in inspect.getmembers(owner, inspect.isfunction)
        if not function.__name__.removeprefix("__").startswith("_")
        and function.__name__ not in ("as_array", "__getattr__", "_refuse_logic")
    ]
    assert len(functions) > 75
    for function in functions:
        for signature in get_overloads(function) or [function]:
            assert get_type_hints(signature)["return"] is not Any, function


def test_the_typed_keywords_are_the_options():
    declared = {each.name for each in fields(Options)}
    assert declared - set(NAMES) == {"under_test", "anytime", "command", "lists_only", "within"}
    assert declared >= set(NAMES)
