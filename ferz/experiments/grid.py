"""The tables of a study, spelled out as instances and configurations."""

import inspect
import math
import shlex
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from ferz.api.exchange import load
from ferz.api.scope import as_model
from ferz.core.errors import InputError, unknown_name
from ferz.core.limits import check_size, whole_number
from ferz.encodings.parameters import parsed, spelled
from ferz.encodings.registry import FAMILIES, named
from ferz.experiments.sources import Sources, users
from ferz.language.model import Model
from ferz.models import PUZZLES
from ferz.search.options import Options
from ferz.solvers.engines import ENGINES, SAT
from ferz.solvers.sat_solvers import DEFAULT, SAT_SOLVERS

TASKS = ("solve", "count", "prove", "encode")
KINDS = {bool: "true or false", int: "a whole number", str: "a text", list: "a text or a list"}
SOURCES = ("puzzle", "function", "files")
MAX_RUNS = 1_000_000
# The functions that state a problem, by name. With the name "", an instance states its own.
Formulations = dict[str, Any]


@dataclass(frozen=True, slots=True, eq=False)
class Instance:
    name: str
    # As the study names it, or else the name without the parameter that is the scale.
    family: str
    scale: Any
    tasks: tuple[str, ...]
    # Those that tell it apart in a plot, and what its name there begins with, if not as its own.
    parameters: Mapping[str, Any]
    source: str | None
    # By the name of the formulation.
    builders: Mapping[str, Callable[[], Model]]

    def build(self, formulation: str = "") -> Model:
        what = f"{formulation} on {self.name}" if formulation else self.name
        model: Model = users(what, lambda: as_model(self.builders[formulation]()))
        return model


@dataclass(frozen=True, slots=True, eq=False)
class Configuration:
    name: str
    backend: str
    solver: str | None = None
    # An outside solver's command line, to which the paths of the CNF and the proof are added.
    command: tuple[str, ...] = ()
    encodings: Mapping[str, str] = field(default_factory=dict)
    # Whether certificates, symmetry, splitting and the usual confirmation are allowed.
    shortcuts: bool = False
    # The name of the formulation, if the configuration has its own.
    model: str = ""
    # Whether the user gave the name.
    is_named: bool = False
    # The command as the user wrote it, which is the same wherever the study is run.
    written: str | None = None

    @property
    def has_proofs(self) -> bool:
        proves = self.backend in ENGINES and ENGINES[self.backend].proves
        return proves and bool(self.command or SAT_SOLVERS[self.solver or DEFAULT].proofs)


def check_keys(table: Any, known: list[str], what: str) -> None:
    if not isinstance(table, Mapping):
        raise InputError(f"expected a table with an entry for each {what}, not {table!r}")
    for key in table:
        if key not in known:
            raise unknown_name(what, key, known)


def alternatives(value: Any, name: str) -> list[Any]:
    """A list, a range, a table with `from` and `to`, or one value."""
    if isinstance(value, Mapping):
        check_keys(value, ["from", "to", "step"], "range key")
        first, last = (whole_number(value.get(end), f"`{end}` in {name}") for end in ("from", "to"))
        value = range(first, last + 1, whole_number(value.get("step", 1), f"`step` in {name}", 1))
    if not isinstance(value, list | tuple | range):
        return [value]
    check_size(len(value), MAX_RUNS, f"values of {name}")
    if not value:
        raise InputError(f"{name} has no value")
    return list(value)


def _combinations(table: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    lists = [alternatives(value, name) for name, value in table.items()]
    check_size(math.prod(map(len, lists)), MAX_RUNS, "combinations")
    return (dict(zip(table, values, strict=True)) for values in product(*lists))


def tasks_of(value: Any) -> tuple[str, ...]:
    for task in (tasks := alternatives(value, "tasks")):
        if task not in TASKS:
            raise unknown_name("task", task, TASKS)
    return tuple(dict.fromkeys(tasks))


def instances(
    table: Mapping[str, Any], tasks: tuple[str, ...], sources: Sources, formulations: Formulations
) -> Iterator[Instance]:
    given = dict(table)
    kinds = [key for key in SOURCES if key in given]
    if len(kinds) > 1 or (not kinds and "" in formulations):
        stray = next((key for key in given if get_close_matches(key, SOURCES)), None)
        if stray and not kinds:
            raise unknown_name("key", stray, SOURCES)
        unless = ", unless every configuration has a model" * (not kinds)
        raise InputError(f"an instance needs just one of: {', '.join(SOURCES)}{unless}")
    kind, tasks = "".join(kinds), tasks_of(given.pop("tasks", tasks))
    source = given.pop(kind, None)
    own: Any = sources.function(source) if kind == "function" else None
    family = _family(given, [own, *formulations.values()])
    # The first words of the instance's name and of its family's, and what comes before keywords.
    starts: list[tuple[str, str, tuple[Path, ...]]] = [("", "", ())]
    if kind == "files":
        own, patterns = load, map(str, alternatives(source, "files"))
        starts = [(f, each, (sources.path(f),)) for each in patterns for f in sources.matches(each)]
        check_keys(given if "" in formulations else {}, ["files", "tasks"], "key")
    elif kind == "puzzle":
        check_keys(given, [*_puzzle_keys(source), "tasks"], f"parameter of {source}")
        own, starts = partial(_puzzle, source, sources.folder), [(source, source, ())]
    elif kind == "function":
        starts = [(title := _title(own), title, ())]
        _check_keywords(given, title, own)
    for name, function in formulations.items():
        if function:
            _check_keywords(given, name, function)
    varying = [key for key, value in given.items() if len(alternatives(value, key)) > 1]
    scaled = "size" if "size" in varying else varying[-1] if varying else ""
    if family:
        scaled = family.get("size", "size")
    for (title, group, arguments), values in product(starts, _combinations(given)):
        words = {
            key: str(value) if key == "size" and title and not at else f"{key}={value}"
            for at, (key, value) in enumerate(values.items())
        }
        name, rest = (
            " ".join([first, *(w for key, w in words.items() if key != left)]).strip() or unnamed
            for first, left, unnamed in [(title, "", "instance"), (group, scaled, "instances")]
        )
        keywords = {key: sources.keyword(value) for key, value in values.items()}
        builders = {
            model: partial(function or own, *arguments, **keywords)
            for model, function in formulations.items()
        }
        label, scale = family.get("name"), values.get(scaled)
        plotted = {key: value for key, value in values.items() if key == scaled or not family}
        yield Instance(name, label or rest, scale, tasks, plotted, label, builders)


def _family(given: dict[str, Any], functions: list[Any]) -> Mapping[str, str]:
    """It takes the key `family` out of a table, unless that is meant for one of the functions."""
    value = given.get("family")
    is_ours = isinstance(value, Mapping) and "from" not in value
    if value is None or (not is_ours and any(_takes(f, "family") for f in functions if f)):
        return {}
    del given["family"]
    family: Mapping[str, Any] = value if isinstance(value, Mapping) else {"name": value}
    check_keys(family, ["name", "size"], "key of family")
    if not (isinstance(family.get("name"), str) and family["name"]):
        raise InputError('a family needs one name, as in family = { name = "cover", size = "n" }')
    if "size" in family and family["size"] not in list(given):
        raise unknown_name("size of the family", family["size"], given)
    return family


def _takes(function: Any, keyword: str) -> bool:
    known = inspect.signature(function).parameters
    return keyword in known or any(each.kind is each.VAR_KEYWORD for each in known.values())


def _title(function: Any) -> str:
    while isinstance(function, partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__))


def _check_keywords(given: Mapping[str, Any], title: str, function: Any) -> None:
    if not all(_takes(function, key) for key in given):
        known = inspect.signature(function).parameters
        check_keys(given, [*known, "tasks"], f"parameter of {title}")


def _puzzle_keys(name: Any) -> list[str]:
    if not isinstance(name, str) or name not in PUZZLES:
        raise unknown_name("puzzle", name, PUZZLES)
    return ["size", *(each.keyword for each in PUZZLES[name].parameters)]


def _puzzle(name: str, folder: Path, size: Any = None, **parameters: Any) -> Model:
    if size is None:
        raise InputError("a puzzle needs a size")
    for declared in (each for each in PUZZLES[name].parameters if each.keyword in parameters):
        key, value = declared.keyword, parameters[declared.keyword]
        if declared.kind is list and isinstance(value, str):
            parameters[key] = [value]
        elif type(value) is not declared.kind:
            raise InputError(f"{key} must be {KINDS[declared.kind]}, not {value!r}")
    with chdir(folder):
        return PUZZLES[name].from_text(str(size), **parameters)


def configurations(
    table: Mapping[str, Any], sources: Sources, formulations: Formulations
) -> Iterator[Configuration]:
    """It adds the table's formulations to those that are known."""
    spelled_here = ["name", "model", "encodings"]
    check_keys(table, [*spelled_here, "backend", "solver", "command", "shortcuts"], "key")
    given = {key: value for key, value in table.items() if key not in spelled_here}
    models = _models(table.get("model"), sources, formulations)
    check_keys(families := table.get("encodings", {}), list(FAMILIES), "encoding family")
    texts = {family: _encodings(family, value) for family, value in families.items()}
    factors: tuple[list[Any], ...] = models, list(_combinations(given)), list(_combinations(texts))
    check_size(size := math.prod(map(len, factors)), MAX_RUNS, "configurations")
    for model, values, encodings in product(*factors):
        backend, shortcuts = values.get("backend", SAT.name), values.get("shortcuts", False)
        solver, command = values.get("solver"), values.get("command")
        unknown = isinstance(solver, str) and solver not in SAT_SOLVERS
        if command is None and unknown and shutil.which(str(solver)):
            command, solver = solver, None
        Options(backend=backend, solver=solver, encodings=encodings)
        if not isinstance(shortcuts, bool) or (backend == "auto" and not shortcuts):
            raise InputError("shortcuts is true or false, and the backend auto needs it true")
        if command is not None and (solver or shortcuts or backend != SAT.name):
            raise InputError("a command goes with no solver, shortcuts or other backend")
        choices = {"model": model, **encodings} if model else encodings
        words = [str(command or solver or backend), *(f"{f}={n}" for f, n in choices.items())]
        name = " ".join(words) + " with shortcuts" * shortcuts
        if "name" in table:
            name = f"{table['name']} ({name})" if size > 1 else str(table["name"])
        line = _command(command, sources)
        yield Configuration(
            name, backend, solver, line, encodings, shortcuts, model, "name" in table, command
        )


def _encodings(family: str, value: Any) -> list[str]:
    """From texts, and from tables of a `name` and the values of its parameters."""
    texts = []
    for each in [value] if isinstance(value, Mapping) else alternatives(value, family):
        if not isinstance(each, Mapping):
            texts.append(each)
            continue
        values = dict(each)
        if "name" not in values:
            example = '{ name = "commander", group = [2, 3] }'
            raise InputError(f"a table in encodings.{family} needs a name, as in {example}")
        for name in alternatives(values.pop("name"), "name"):
            if values and named(family, name).origin:
                raise InputError(f"give the parameters of {name} in its name or in keys, not both")
            texts += [spelled(name, chosen) for chosen in _combinations(values)]
    return list(dict.fromkeys(named(family, each).name for each in texts))


def in_full(family: str, text: str) -> str:
    """With every parameter, so that `commander` is known to be `commander(group=3)`."""
    origin = (chosen := named(family, text)).origin or chosen
    values = {key: each.default for key, each in origin.parameters.items()}
    return spelled(origin.name, values | (parsed(chosen.name) if chosen.origin else {}))


def _models(value: Any, sources: Sources, formulations: Formulations) -> list[str]:
    """From functions, or from a table of them by name."""
    if value is None:
        formulations[""] = None
        return [""]
    if isinstance(value, Mapping) and value:
        pairs = [(str(name), sources.function(each)) for name, each in value.items()]
    else:
        functions = map(sources.function, alternatives(value or [], "model"))
        pairs = [(_title(each), each) for each in functions]
    for name, function in pairs:
        if not name or formulations.setdefault(name, function) != function:
            raise InputError(
                f"each model needs a name of its own, which {name!r} is not; name them as in "
                'model = { direct = "a.py:model", order = "b.py:model" }'
            )
    return list(dict(pairs))


def _command(text: Any, sources: Sources) -> tuple[str, ...]:
    """It is split into words, and never given to a shell."""
    if text is None:
        return ()
    program, *arguments = users("the command", shlex.split, str(text)) or [""]
    return (sources.program(program), *map(sources.argument, arguments))
