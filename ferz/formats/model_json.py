"""A statement as JSON. docs/formats.md describes the fields.

Evidence is checked against what is read here, so nothing is taken on trust: a block that the
language could not have made is refused.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np

from ferz.core.declarations import Bound, Declaration, as_bound
from ferz.core.errors import InputError
from ferz.core.limits import MAX_MAGNITUDE, MAX_VARIABLES, check_size
from ferz.core.operations import OPERATIONS, Block, OwnName
from ferz.core.ragged import Ints, ints
from ferz.core.rows import Rows
from ferz.core.statement import Note, Objective, Statement, assemble
from ferz.core.symmetry import Symmetry
from ferz.core.validate import Validator, are_starts

# A model that has nothing new in version 2 is written as version 1, which digests depend on.
VERSION = 2
Number = Annotated[int, msgspec.Meta(gt=-MAX_MAGNITUDE, lt=MAX_MAGNITUDE)]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**40)]


class _Strict(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class _Variable(_Strict):
    name: Annotated[str, msgspec.Meta(min_length=1)]
    shape: Annotated[tuple[Count, ...], msgspec.Meta(max_length=32)]
    lo: Number | tuple[Number, ...]
    hi: Number | tuple[Number, ...]
    boolean: bool


class _Rows(_Strict):
    starts: list[Count]
    refs: list[Count]
    coefs: list[Number]
    constants: list[Number]


class _Block(_Strict):
    op: str
    starts: list[Count]
    rows: _Rows
    columns: Annotated[int, msgspec.Meta(ge=1, le=2**40)]
    data: list[Number]
    spellings: list[Number] | None = None


class _Note(_Strict):
    first: Count
    last: Count
    label: str | None
    encodings: dict[str, str]
    places: list[Annotated[list[Number], msgspec.Meta(min_length=2, max_length=3)]] | None


class _Objective(_Strict):
    cost: _Rows
    maximize: bool
    later: _Rows | None = None


class _Symmetry(_Strict):
    name: str
    proposed: bool
    # Each is a column and a value, then the column and value that they become.
    pairs: list[tuple[Count, Number, Count, Number]]


class Weights(_Strict, omit_defaults=True):
    """Its numbers are fractions as text, which `ferz_json` reads."""

    factor: str
    # Each is a column, its weight when false, and its weight when true.
    pairs: list[tuple[Count, str, str]]
    # The columns whose weights were dropped, which are therefore not to be counted.
    unshown: list[Count] = msgspec.field(default_factory=list)


class Soft(_Strict):
    """Soft constraints that share a label. The file's objective does not count them."""

    constraints: Annotated[list[Count], msgspec.Meta(min_length=1)]
    weights: list[Annotated[int, msgspec.Meta(ge=0, lt=MAX_MAGNITUDE)]]
    label: str | None


class Contents(NamedTuple):
    statement: Statement
    # The columns that it is counted over, if not all.
    over: Ints | None
    symmetries: list[Symmetry]
    # Any reason why the model is not to be counted.
    uncountable: str | None
    weights: Weights | None
    soft: list[Soft]


class _Header(msgspec.Struct):
    format: Literal["ferz-model"]
    version: int


class _File(_Header, forbid_unknown_fields=True, omit_defaults=True):
    variables: list[_Variable]
    blocks: list[_Block]
    constraints: list[Count]
    notes: list[_Note]
    objective: _Objective | None
    over: list[Count] | None
    symmetries: list[_Symmetry]
    uncountable: str | None = None
    weights: Weights | None = None
    soft: list[Soft] = msgspec.field(default_factory=list)


def write_model(
    statement: Statement,
    over: Ints | None,
    symmetries: Sequence[Symmetry],
    uncountable: str | None = None,
    weights: Weights | None = None,
    soft: Sequence[Soft] = (),
) -> bytes:
    objective = statement.objective
    is_new = (
        any(each.spellings is not None for each in statement.blocks)
        or not all(each.is_uniform for each in statement.declarations)
        or (objective and objective.later is not None)
        or weights is not None
        or soft
    )
    file = _File(
        "ferz-model",
        VERSION if is_new else 1,
        [_Variable(v.name, v.shape, v.lo, v.hi, v.boolean) for v in statement.declarations],
        list(map(_saved_block, statement.blocks)),
        statement.roots.tolist(),
        list(map(_saved_note, statement.notes)),
        _saved_objective(objective) if objective else None,
        None if over is None else over.tolist(),
        [
            _Symmetry(s.name, s.proposed, np.hstack([s.sources, s.targets]).tolist())
            for s in symmetries
        ],
        uncountable,
        weights,
        [*soft],
    )
    return msgspec.json.encode(file) + b"\n"


def _saved_rows(rows: Rows) -> _Rows:
    return _Rows(*(each.tolist() for each in (rows.starts, rows.refs, rows.coefs, rows.constants)))


def _saved_block(block: Block) -> _Block:
    columns, data = block.data.shape[1], block.data.ravel().tolist()
    spellings = None if block.spellings is None else block.spellings.tolist()
    rows = _saved_rows(block.rows)
    return _Block(str(block.op), block.starts.tolist(), rows, columns, data, spellings)


def _saved_objective(objective: Objective) -> _Objective:
    later = None if objective.later is None else _saved_rows(objective.later)
    return _Objective(_saved_rows(objective.cost), objective.maximize, later)


def _saved_note(note: Note) -> _Note:
    places = None if note.places is None else note.places.tolist()
    return _Note(note.first, note.last, note.label, dict(note.encodings), places)


def read_model(text: str | bytes) -> tuple[Statement, Ints | None, list[Symmetry]]:
    """The statement, the columns that it is counted over if not all, and its symmetries."""
    file = read_file(text)
    _expect(not file.soft, "in evidence, the objective must count the soft constraints")
    return file.statement, file.over, file.symmetries


def read_file(text: str | bytes) -> Contents:
    try:
        version = msgspec.json.decode(text, type=_Header).version
        _expect(1 <= version <= VERSION, f"version {version} needs a later ferz")
        file = msgspec.json.decode(text, type=_File)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise InputError(f"not a ferz model: {error}") from None
    declarations = _declarations(file.variables)
    validator, blocks = Validator(declarations, sum(len(each.starts) for each in file.blocks)), []
    declared = validator.atoms - 1
    for at, each in enumerate(file.blocks):
        is_own = each.op.startswith("own ")
        _expect(
            is_own or each.op in OPERATIONS,
            f"block {at} has the unknown operation {each.op[:80]!r}",
        )
        _expect(len(each.data) % each.columns == 0, f"the data of block {at} is not a matrix")
        atoms = validator.atoms + np.arange(len(each.starts) - 1)
        data = ints(each.data).reshape(-1, each.columns)
        spellings = None if each.spellings is None else ints(each.spellings)
        block = Block(each.op, atoms, ints(each.starts), _rows(each.rows), data, spellings)
        if is_own:
            block = _as_registered(block, validator)
        else:
            _expect(validator.admit(block), f"block {at} is not a valid {each.op}")
        blocks.append(block)
    roots = ints(file.constraints)
    _expect(validator.are_literals(roots), "a constraint is not Boolean")
    ends = ints([0, *(end for note in file.notes for end in (note.first, note.last)), len(roots)])
    _expect(are_starts(ends, len(roots)), "the notes are out of order")
    wished = ints([literal for each in file.soft for literal in each.constraints])
    _expect(validator.are_literals(wished), "a soft constraint is not Boolean")
    fit = all(len(each.constraints) == len(each.weights) for each in file.soft)
    _expect(fit, "each soft constraint needs one weight")
    objective = None
    if file.objective:
        later = None if file.objective.later is None else _rows(file.objective.later)
        objective = Objective(cost := _rows(file.objective.cost), file.objective.maximize, later)
        _expect(validator.are_rows(cost) and len(cost) == 1, "the objective is not a row")
        _expect(later is None or validator.are_rows(later), "the later objectives are not rows")
    over = None if file.over is None else np.unique(ints(file.over))
    _expect(over is None or (over < declared).all(), "`over` names a variable that does not exist")
    weighted = [column for column, *_ in file.weights.pairs] if file.weights else []
    weighted += file.weights.unshown if file.weights else []
    _expect(
        len({*weighted}) == len(weighted)
        and max(weighted, default=-1) < declared
        and validator.are_literals(2 * ints(weighted) + 2),
        "the weights are not of distinct Boolean variables",
    )
    notes, symmetries = [], []
    for note in file.notes:
        width, *others = {*map(len, note.places or [[0, 0]])}
        if others:
            raise InputError("the places of a note must all be pairs, or all triples")
        places = None if note.places is None else ints(note.places).reshape(-1, width)
        notes.append(Note(note.first, note.last, note.label, note.encodings, places))
    for symmetry in file.symmetries:
        sources, targets = np.hsplit(ints(symmetry.pairs).reshape(-1, 4), 2)
        symmetries.append(Symmetry(sources, targets, symmetry.name, symmetry.proposed))
    statement = assemble(declarations, blocks, roots, notes, objective)
    return Contents(statement, over, symmetries, file.uncountable, file.weights, file.soft)


def _as_registered(block: Block, validator: Validator) -> Block:
    for name in OwnName.every.get(block.op, []):
        if validator.admit(own := replace(block, op=name)):
            return own
    raise InputError(
        f"register the constraint {block.op[4:80]!r} with ferz.constraint first, "
        "with the decomposition that it was saved with"
    )


def _declarations(variables: list[_Variable]) -> list[Declaration]:
    _expect(len({each.name for each in variables}) == len(variables), "two variables share a name")
    declarations, first = [], 1
    for each in variables:
        size = math.prod(each.shape)
        check_size(first - 1 + math.prod(filter(None, each.shape)), MAX_VARIABLES, "variables")
        lo, hi = (_bound(bound, each.name, size) for bound in (each.lo, each.hi))
        sound = (lo, hi) == (0, 1) if each.boolean else np.less_equal(lo, hi).all()
        _expect(sound, f"the bounds of {each.name!r} are impossible")
        declarations.append(Declaration(each.name, each.shape, lo, hi, each.boolean, first, size))
        first += size
    return declarations


def _bound(saved: Bound, name: str, size: int) -> Bound:
    _expect(isinstance(saved, int) or len(saved) == size, f"the bounds of {name!r} do not fit it")
    return saved if isinstance(saved, int) else as_bound(ints(saved))


def _rows(rows: _Rows) -> Rows:
    return Rows(ints(rows.starts), ints(rows.refs), ints(rows.coefs), ints(rows.constants))


def _expect(condition: bool | np.bool_, problem: str) -> None:
    if not condition:
        raise InputError(f"not a valid ferz model: {problem}")
