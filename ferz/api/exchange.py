"""Models to and from files, and the table of formats that the command line reads too."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ferz.api.scope import Over, as_model
from ferz.core.errors import InputError, unknown_name
from ferz.core.notation import either
from ferz.encodings.cnf import Cnf, whole_cnf
from ferz.formats import dimacs, dlx, ferz_json, flatzinc, opb, wbo, wcnf, xcsp
from ferz.formats.files import PathLike, read_text, replacing, suffix_of
from ferz.formats.format import Export, Format, Holds
from ferz.language.model import Model
from ferz.language.reader import Reader
from ferz.solvers import cpsat_format

# The first is written where nothing names a format.
FORMATS = [
    dimacs.FORMAT,
    opb.FORMAT,
    wcnf.FORMAT,
    wcnf.OLD_FORMAT,
    wbo.FORMAT,
    dlx.FORMAT,
    flatzinc.FORMAT,
    xcsp.FORMAT,
    ferz_json.FORMAT,
    cpsat_format.FORMAT,
]


def format_of(path: PathLike) -> Format | None:
    return next((each for each in FORMATS if suffix_of(path) in each.suffixes), None)


def readable_suffixes(*others: str) -> str:
    return either([*others, *(each.suffixes[0] for each in FORMATS if each.read)])


def encode(model: Model, encodings: Mapping[str, str] | None = None) -> Cnf:
    """The whole CNF of a model's constraints, with `encodings` naming one for any family.

    It has `clauses`, which PySAT loads, the number of `variables`, and the `mapping` from the
    model's variables to those.

    >>> m = ferz.Model()
    >>> m.add(ferz.at_most_one(m.bool_var("b", shape=3)))
    >>> cnf = ferz.encode(m, {"amo": "pairwise"})
    >>> cnf.variables, sorted(cnf.clauses)
    (3, [[-2, -3], [-1, -3], [-1, -2]])
    """
    return whole_cnf(as_model(model).statement(), encodings or {}, plain=False)


def load(path: PathLike) -> Model:
    r"""Read a model in the format that the file's suffix names. The file may be compressed.

    docs/formats.md lists the formats.

    >>> from pathlib import Path
    >>> _ = Path("either.cnf").write_text("p cnf 2 1\n1 2 0\n")
    >>> ferz.count(ferz.load("either.cnf")).count
    3
    """
    format = format_of(path)
    if not (format and format.read):
        raise InputError(f"cannot tell the format of {path}; name it {readable_suffixes()}")
    text = read_text(path)
    with naming(path):
        return format.read(text)


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """An error in the input says which file that is."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None


def export(
    model: Model,
    path: PathLike,
    format: str | None = None,
    *,
    encodings: Mapping[str, str] | None = None,
    over: Over = None,
) -> None:
    """Write a model in the format given, or else the one that the file's suffix names.

    `encodings` are for formats that hold clauses, and `over` names the variables that are counted.
    A format that cannot hold all of the model refuses it. docs/formats.md lists them.

    >>> ferz.export(ferz.models.queens(5), "queens.cnf", encodings={"amo": "sequential"})
    >>> ferz.count(ferz.load("queens.cnf")).count
    10
    """
    if not format:
        if not (found := format_of(path)):
            suffixes = ", ".join(s for each in FORMATS if each.write for s in each.suffixes)
            raise InputError(f"cannot tell the format of {path}; end it in one of {suffixes}")
        format = found.name
    with replacing(path) as file:
        file.writelines(exported(model, format, encodings, over))


def exported(
    model: Model, name: str, encodings: Mapping[str, str] | None, over: Over
) -> Iterator[bytes]:
    format = next((each for each in FORMATS if each.name == name), None)
    if not (format and format.write):
        raise unknown_name("format", name, [each.name for each in FORMATS if each.write])
    statement, over = as_model(model).statement(), model.decisions if over is None else over
    columns = None if over is None else Reader(model).columns(over)
    if encodings:
        _require(format, Holds.ENCODINGS, "take encodings")
    if reason := model.uncountable:
        _require(format, Holds.UNCOUNTABLE, f"say that a model is not to be counted ({reason})")
    if model.weighting:
        _require(format, Holds.WEIGHTS, "hold the weights of a count")
    if columns is not None and len(columns) < statement.declared:
        _require(format, Holds.PROJECTION, "say that only some of the variables are counted")
    if statement.objective:
        _require(format, Holds.OBJECTIVE, "hold an objective")
    if statement.objective and statement.objective.later:
        _require(format, Holds.OBJECTIVES, "hold a list of objectives")
    return map(str.encode, format.write(Export(model, statement, columns, encodings or {})))


def _require(format: Format, needed: Holds, what: str) -> None:
    if needed not in format.holds:
        able = either(each.title for each in FORMATS if each.write and needed in each.holds)
        raise InputError(f"{format.title} cannot {what}; export to {able}")
