"""Constraints that users define, by a meaning in plain Python and a decomposition in the language.

A node's rows are the elements of the arguments that are not constant. The data is a column: a
digest of the decomposition, and then for each argument its kind, its number of axes, its shape, and
its elements if it is constant. By the digest, files and checkpoints tell two of one name apart.
"""

import hashlib
import math
from collections.abc import Callable
from dataclasses import astuple, dataclass
from inspect import signature
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from ferz.core.errors import InputError, VerificationError
from ferz.core.evaluate import by_column, row_values
from ferz.core.notation import Notation, Text, call, few
from ferz.core.operations import Block, Operation, OwnName
from ferz.core.ragged import Ints, Mask, ints
from ferz.core.rows import Rows
from ferz.core.statement import Statement
from ferz.core.validate import are_literal_sums
from ferz.language.arrays import BoolArray, as_array
from ferz.language.expression import Condition, Conditions
from ferz.language.functions import concatenate
from ferz.language.model import Model
from ferz.lowering import lower_into
from ferz.lowering.builder import FormBuilder

# The bits of an argument's kind.
BOOLEAN, CONSTANT = 1, 2
# Each time that some nodes are decomposed, about so many assignments test that against the meaning.
SPOT_CHECKS = 200


def constraint(
    name: str, meaning: Callable[..., Any], decomposition: Callable[..., Conditions]
) -> Callable[..., Condition]:
    """Register a constraint of your own, and return the function that states it.

    Both functions get its arguments: `meaning` as numbers and numpy arrays, to say whether it
    holds, and `decomposition` as expressions, to return whatever `Model.add` takes.

    >>> wide = ferz.constraint("wide", lambda x: max(x) - min(x) > 2, lambda x: np.ptp(x) > 2)
    >>> m = ferz.Model()
    >>> x = m.int_var("x", 0, 3, shape=2)
    >>> m.add(wide(x))
    >>> sorted(each[x].tolist() for each in ferz.solutions(m))
    [[0, 3], [3, 0]]
    """
    if not isinstance(name, str) or not name.isidentifier():
        raise InputError(f"a constraint's name comes first, and is an identifier, not {name!r}")
    if not (callable(meaning) and callable(decomposition)):
        raise InputError(f"the meaning and the decomposition of {name} must be functions")
    own = _Definition(name, meaning, decomposition)
    op = OwnName.registered(
        Operation(
            name=f"own {name}",
            is_valid=own.is_valid,
            evaluate=by_column(own.holds),
            require=own.require,
            define=own.define,
            show=own.show,
            random_case=None,
        )
    )

    def stated(*arguments: Any, **keywords: Any) -> Condition:
        try:
            given = signature(decomposition).bind(*arguments, **keywords)
        except TypeError as error:
            raise InputError(f"{name}(): {error}") from None
        if given.kwargs:
            raise InputError(f"{name}() takes {min(given.kwargs)} only by position")
        given.apply_defaults()
        listed, layout, varying = list(given.args), list[int](), []
        # An argument that is None by default, and is left so, is not passed on.
        defaults = [each.default for each in given.signature.parameters.values()]
        while listed and listed[-1] is None and defaults[len(listed) - 1 :][:1] == [None]:
            listed.pop()
        for part in map(as_array, listed):
            layout += [BOOLEAN * isinstance(part, BoolArray) + CONSTANT * (part.tape is None)]
            layout += [part.ndim, *part.shape, *(() if part.tape else part.constants().flat)]
            varying += [part] if part.tape else []
        operands = as_array(concatenate(varying, axis=None))
        known, key = operands.tape.digests if operands.tape else {}, (op, *layout)
        if key not in known:
            known[key] = own.digest(layout, operands.size)
        data = ints([known[key], *layout])
        return operands.along(None).constraint(op, data[:, None])

    stated.__name__, stated.__doc__ = name, meaning.__doc__ or decomposition.__doc__
    return stated


class _Argument(NamedTuple):
    is_boolean: bool
    shape: tuple[int, ...]
    # Its elements if it is constant, and else the positions of its rows in a node.
    is_constant: bool
    elements: Ints

    def plain(self, values: Ints) -> Any:
        """Given the values of a node's rows."""
        own = self.elements if self.is_constant else values[self.elements]
        own = own.astype(bool if self.is_boolean else np.int64).reshape(self.shape)
        return own if self.shape else own.item()


def _arguments(block: Block) -> list[_Argument]:
    return _laid_out(block.data[1:, 0], int(block.sizes[0]))


def _laid_out(data: Ints, operands: int) -> list[_Argument]:
    """Raises `ValueError` if the data is malformed."""
    at, rows, found = 0, 0, []
    while at < len(data):
        kind, axes = data[at : at + 2].tolist()
        shape, at = tuple(data[at + 2 : at + 2 + axes].tolist()), at + 2 + axes
        size = math.prod(shape)
        if len(shape) != axes or min(shape, default=0) < 0 or size > len(data) + operands:
            raise ValueError
        if kind & CONSTANT:
            elements, at = data[at : at + size].reshape(size), at + size
        else:
            elements, rows = rows + np.arange(size), rows + size
        found.append(_Argument(bool(kind & BOOLEAN), shape, bool(kind & CONSTANT), elements))
    if rows != operands:
        raise ValueError
    return found


def _booleans(block: Block) -> Mask:
    """The rows that are literals."""
    varying = (each for each in _arguments(block) if not each.is_constant)
    own = [each.is_boolean for each in varying for _ in each.elements]
    return np.tile(np.array(own, bool), len(block))


@dataclass(frozen=True, slots=True, eq=False)
class _Definition:
    name: str
    meaning: Callable[..., Any]
    decomposition: Callable[..., Conditions]

    def digest(self, layout: list[int], operands: int) -> int:
        """Of the nodes that the decomposition writes for such arguments."""
        model, arguments = Model(), _laid_out(ints(layout), operands)
        variables = model.int_var("integers", 0, 1, operands), model.bool_var("booleans", operands)
        model.add(self._applied(model, arguments, variables, np.arange(operands)))
        hashed = hashlib.sha256(repr([*model.roots]).encode())
        for (_, op, _), page in sorted(model.tape.pages.items(), key=itemgetter(0)):
            block = page.block(op)
            numbers = block.atoms, block.starts, *astuple(block.rows), block.data
            hashed.update(repr((str(op), *(each.tolist() for each in numbers))).encode())
        return int.from_bytes(hashed.digest()[:7])

    def is_valid(self, block: Block, boolean: Mask) -> bool:
        try:
            (digest, *layout), size = block.data.ravel().tolist(), int(block.sizes[0])
            fits = block.data.shape[1] == 1 and (block.sizes == size).all()
            literals = fits and are_literal_sums(block.rows.where(_booleans(block)), boolean, 1)
            return bool(literals and digest == self.digest(layout, size))
        except (ValueError, TypeError, LookupError, AttributeError):
            # The decomposition is the user's code, and these arguments may not suit it.
            return False

    def _applied(
        self, model: Model, arguments: list[_Argument], variables: tuple[Any, Any], places: Ints
    ) -> Condition:
        """The decomposition, where each row is at its place among the integers or the Booleans."""
        given = (
            each.plain(ints([]))
            if each.is_constant
            else variables[each.is_boolean][places[each.elements].reshape(each.shape)]
            for each in arguments
        )
        holds: Condition = model.conditions(self.decomposition(*given)).all()
        return holds

    def holds(self, block: Block, values: Ints) -> Ints:
        arguments = _arguments(block)
        truths = [
            np.asarray(self.meaning(*(e.plain(case) for e in arguments))) for case in values.T
        ]
        for truth in truths:
            if truth.dtype != bool and truth.size:
                raise InputError(
                    f"the meaning of {self.name} must return True or False, not {truth}"
                )
        return np.array([truth.all() for truth in truths], bool)

    def require(self, form: FormBuilder, block: Block) -> None:
        statement, refs = self._decomposed(form, block)
        lower_into(form, statement, refs, required=True)

    def define(self, form: FormBuilder, block: Block) -> Ints:
        return lower_into(form, *self._decomposed(form, block), required=False)

    def _decomposed(self, form: FormBuilder, block: Block) -> tuple[Statement, Ints]:
        """A statement with a constraint for each node, and what its variables are in the form."""
        digest, *layout = block.data[:, 0].tolist()
        if digest != self.digest(layout, int(block.sizes[0])):
            raise InputError(
                f"the decomposition of {self.name} has changed since the constraint was stated; "
                "make whatever varies one of its arguments"
            )
        is_literal, model = _booleans(block), Model()
        views = form.views(block.rows.where(~is_literal))
        atoms, literals = views.refs >> 1, block.rows.where(is_literal).refs
        integers = model.int_var("integers", form.lo[atoms], form.hi[atoms]) + views.constants
        booleans = model.bool_var("booleans", shape=len(literals))
        places = np.where(is_literal, is_literal.cumsum(), (~is_literal).cumsum()) - 1
        arguments = _arguments(block)
        for first in block.starts[:-1]:
            model.add(self._applied(model, arguments, (integers, booleans), places[first:]))
        statement = model.statement(form.deadline, form.recipe)
        operands = Rows.of_refs(2 + 2 * (places + len(atoms) * is_literal))
        offsets = np.zeros(len(operands), np.int64)
        offsets[~is_literal] = views.constants
        self._spot_check(statement, block.over(operands.shifted(offsets)))
        return statement, np.append(2 * atoms, literals)

    def _spot_check(self, statement: Statement, block: Block) -> None:
        own, cases = slice(1, statement.declared + 1), 1 + SPOT_CHECKS // len(block)
        points = np.random.default_rng(0).integers(
            statement.lo[own], statement.hi[own], (cases, statement.declared), endpoint=True
        )
        values = row_values(block.rows, np.vstack([np.ones(cases, np.int64), points.T]))
        meant = block.operation.evaluate(block, values)
        for node, case in np.argwhere(meant == statement.judge(points)[0])[:1]:
            operands = values[block.starts[node] : block.starts[node + 1], case]
            shown = few(np.asarray(each.plain(operands)).tolist() for each in _arguments(block))
            raise VerificationError(
                f"{self.name}({shown}) is {meant[node, case]} by its meaning, "
                "but not by its decomposition"
            )

    def show(self, notation: Notation, node: Block) -> Text:
        def shown(each: _Argument) -> object:
            rows = (
                Rows.of_constants(each.elements)
                if each.is_constant
                else node.rows.take(each.elements)
            )
            return (
                notation.sequence(rows).removesuffix(".ravel()")
                if each.shape
                else notation.row(rows)
            )

        return call(self.name, *map(shown, _arguments(node)))
