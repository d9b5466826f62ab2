"""The model: declared variables, and the constraints on them."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, Self, cast

import numpy as np

from ferz.core.deadline import NEVER, Deadline
from ferz.core.declarations import Bound, Declaration
from ferz.core.errors import InputError, unknown_name
from ferz.core.limits import (
    MAX_MAGNITUDE,
    MAX_VARIABLES,
    check_listed,
    check_size,
    overflow,
    whole_number,
)
from ferz.core.notation import listed
from ferz.core.ragged import Ints, ints, owners_of, starts_of
from ferz.core.recipe import DEFAULT, Recipe
from ferz.core.rows import FALSE, TRUE, Rows
from ferz.core.statement import Note, Statement
from ferz.core.symmetry import Symmetry
from ferz.language.arrays import Array, BoolArray, IntArray, as_booleans
from ferz.language.declaring import Shape, by_element, check_name, lengths, values_label
from ferz.language.expression import (
    Condition,
    Conditions,
    Expression,
    Numbers,
    Operand,
    not_boolean,
)
from ferz.language.functions import whole_numbers
from ferz.language.labels import as_label
from ferz.language.objectives import Aim
from ferz.language.scalars import Bool, Int
from ferz.language.soft import Preference, Wish, Wishes, joined
from ferz.language.symmetry import PairMap, declared_symmetry
from ferz.language.tape import Tape, foreign, freeze, write_nodes
from ferz.language.weighting import Weighting, pairs_of

# How many variables, and how many constraints, printing a model shows.
PRINTED = 50
VALUED = "the objective has a value"


class Model:
    """Variables and constraints. Solving never changes a model.

    `m["x"]` gives a variable by name, iterating gives the names, and `m += c` is `m.add(c)`.

    >>> m = ferz.Model()
    >>> x, y = m.int_var("x", 0, 9), m.int_var("y", 0, 9)
    >>> m.add(x + y == 10, x - y == 4)
    >>> list(m), m.has_objective
    (['x', 'y'], False)
    >>> print(ferz.solve(m).solution)
    x = 7
    y = 3
    """

    def __init__(self) -> None:
        self.tape = Tape()
        self.declarations: list[Declaration] = []
        self.variables: dict[str, Expression] = {}
        self._declared = 0
        self._roots = array("q")
        self._notes: list[Note] = []
        self._aim: Aim | None = None
        self.preferences: list[Preference] = []
        self._symmetries: list[Symmetry] = []
        # The variables that counts and listings are over, unless a call says otherwise.
        self.decisions: list[Any] | None = None
        # Why a plain count would answer another question than the model's file asks, if it would.
        self.uncountable: str | None = None
        # If there is one, a count adds up the weights of the solutions.
        self.weighting: Weighting | None = None

    def bool_var(self, name: str, shape: Shape = ()) -> Condition:
        """Declare a Boolean variable, or an array of them.

        >>> m = ferz.Model()
        >>> m.bool_var("b", shape=3)
        [b[0], b[1], b[2]]
        >>> ferz.count(m).count
        8
        """
        return cast(Condition, self._declare(name, shape, 0, 1, boolean=True))

    def int_var(
        self, name: str, lo: Numbers, hi: Numbers | None = None, shape: Shape = ()
    ) -> Expression:
        """Declare an integer variable in `lo..hi`, both included, or an array of them.

        The bounds may be arrays, which broadcast and give the shape if none is named.
        In place of the two bounds, `lo` may list the values.

        >>> m = ferz.Model()
        >>> load, size = m.int_var("load", 0, [1, 2]), m.int_var("size", [1, 2, 4])
        >>> values = ferz.possible_values(m)
        >>> values[load], values[size]
        ([[0, 1], [0, 1, 2]], [1, 2, 4])
        """
        check_name(name)
        if hi is None and isinstance(lo, range) and lo and abs(lo.step) == 1:
            lo, hi = sorted((lo[0], lo[-1]))
        if hi is None:
            check_listed(lo, f"listed values of {name!r}")
            given = lo if np.iterable(lo) else ()
            values = {whole_number(each, f"a value of {name!r}") for each in given}
            if not values:
                raise InputError(f"{name!r} needs two bounds, or a list of its values")
            before = self._extent()
            try:
                variable = self.int_var(name, min(values), max(values), shape)
                if len(values) <= max(values) - min(values):
                    self.add(variable.isin(values), label=values_label(name))
            except BaseException:
                self._cut_back(*before)
                raise
            return variable
        if not type(lo) is type(hi) is int and (np.iterable(lo) or np.iterable(hi)):
            return self._declare(name, *by_element(name, lo, hi, shape), boolean=False)
        lo = whole_number(lo, f"the lower bound of {name!r}")
        hi = whole_number(hi, f"the upper bound of {name!r}", lo)
        if max(-lo, hi) >= MAX_MAGNITUDE:
            raise overflow(f"a bound of {name!r}")
        return self._declare(name, shape, lo, hi, boolean=False)

    def _declare(self, name: str, shape: Shape, lo: Bound, hi: Bound, boolean: bool) -> Expression:
        check_name(name)
        if name in self.variables:
            raise InputError(f"a variable named {name!r} is already declared; choose another name")
        shape = lengths(name, shape)
        tape, size = self.tape, math.prod(shape)
        check_size(self._declared + size, MAX_VARIABLES, "variables")
        first = tape.take(size)
        variable: Expression
        if not shape:
            variable = Bool(tape, 0, 2 * first) if boolean else Int(tape, 0, [2 * first, 1], 0)
        elif boolean:
            variable = BoolArray(tape, 0, 2 * np.arange(first, first + size).reshape(shape))
        else:
            variable = IntArray(tape, 0, Rows.of_refs(2 * np.arange(first, first + size)), shape)
        declaration = Declaration(name, shape, lo, hi, boolean, first, size)
        tape.declare(declaration)
        before = self._extent()
        try:
            self.declarations.append(declaration)
            self.variables[name] = variable
            self._declared += size
        except BaseException:
            self._cut_back(*before)
            raise
        return variable

    def __getitem__(self, name: str) -> Expression:
        """The variable or array declared under a name."""
        if name not in self.variables:
            raise unknown_name("variable", name, self.variables)
        return self.variables[name]

    def __iter__(self) -> Iterator[str]:
        """The names of the variables."""
        return iter(self.variables)

    def add(
        self,
        *constraints: Conditions,
        label: str | None = None,
        encodings: Mapping[str, str] | None = None,
        at: Numbers | None = None,
    ) -> None:
        """Require Boolean expressions: single ones, arrays, or iterables of these.

        `label` names them in messages and explanations, and `encodings` apply to them alone. `at`
        gives each a (row, column), which lets ferz look for colourings; a matrix of constraints has
        its indices by default. If any constraint is refused, none is added.

        >>> m = ferz.Model()
        >>> x = m.int_var("x", 0, 3, shape=3)
        >>> m.add(x[:-1] < x[1:], x.sum() == 5, label="rising to five")
        >>> ferz.solve(m).solution[x]
        array([0, 2, 3])
        """
        if encodings is not None and not isinstance(encodings, Mapping):
            raise InputError(f"encodings must be a dict of names by family, not {encodings!r}")
        roots, places = array("q"), None
        for constraint in constraints:
            self._gather(constraint, roots)
        if at is not None:
            places = _places(at, len(roots))
        elif len(constraints) == 1 and getattr(constraints[0], "ndim", 0) == 2:
            places = np.indices(cast(Array, constraints[0]).shape).reshape(2, -1).T
        if label is None and not encodings and places is None:
            self._roots += roots
            return
        before, first = self._extent(), len(self._roots)
        label = as_label(label)
        try:
            self._roots += roots
            self._notes.append(Note(first, len(self._roots), label, dict(encodings or {}), places))
        except BaseException:
            self._cut_back(*before)
            raise

    def prefer(
        self, *constraints: Conditions, weight: Numbers = 1, label: str | None = None
    ) -> None:
        """Add soft constraints. `solve` makes the total weight of the broken ones least.

        Each element counts on its own, and there may be a weight for each. The total is added to an
        objective, or taken from one that is maximised. `label` names them in `broken`.

        >>> m = ferz.Model()
        >>> x = m.int_var("x", 0, 9)
        >>> m.prefer(x == 2, x == 7, weight=[1, 3])
        >>> result = ferz.solve(m)
        >>> result.solution[x], result.objective
        (7, 1)
        """
        literals, weights = self.conditions(constraints), whole_numbers(weight, "a weight")
        if (weights < 0).any():
            raise InputError("a weight cannot be negative; prefer the negated constraint instead")
        shape = getattr(constraints[0], "shape", None) if len(constraints) == 1 else None
        try:
            if weights.size != literals.size or (shape and weights.ndim > 1):
                weights = np.broadcast_to(weights, shape or literals.shape)
        except ValueError:
            raise InputError(
                f"weights of shape {weights.shape} do not fit {literals.size:,} constraints"
            ) from None
        new = Preference(literals.cells, weights.flatten(), as_label(label), literals.depth)
        if literals.size:
            self.preferences.append(new)

    @property
    def penalty(self) -> Expression:
        """The total weight of the broken soft constraints, of those that have been added so far.

        This model's objective counts it already. To use it in another way, take it from this model
        and give it to `without_objective()`, whose own penalty is 0.

        >>> m = ferz.Model()
        >>> m.prefer(m.bool_var("b", shape=3), weight=[1, 2, 4])
        >>> good = m.without_objective()
        >>> good.add(m.penalty <= 2)
        >>> ferz.count(good).count
        3
        """
        wished, weights = joined(self.tape, self.preferences)
        terms = np.column_stack([wished.cells ^ 1, weights]).ravel().tolist()
        return Int(self.tape, wished.depth, terms, 0)

    def broken(self, solution: Any) -> Wishes:
        """The soft constraints that a solution breaks, each with `label`, `weight`, `constraint`.

        The list prints as a line for each label. The solution may be of a copy of this model.

        >>> m = ferz.Model()
        >>> x = m.int_var("x", 0, 9)
        >>> m.prefer(x < 3, weight=2, label="early")
        >>> m.prefer(x > 6, weight=5, label="late")
        >>> print(m.broken(ferz.solve(m).solution))
        weight 2: early: x < 3
        """
        if not hasattr(solution, "to_dict"):
            raise InputError(f"broken takes a solution, such as result.solution, not {solution!r}")
        wished, weights = joined(self.tape, given := self.preferences)
        at = np.flatnonzero(~solution[wished])
        owners = owners_of(starts_of(ints([len(each.literals) for each in given])))
        found = (each[at].tolist() for each in (owners, weights, wished.cells))
        return Wishes(
            Wish(given[owner].label, weight, Bool(self.tape, given[owner].depth, literal))
            for owner, weight, literal in zip(*found, strict=True)
        )

    def weigh(self, variables: Condition, true: Any, false: Any = None) -> None:
        """Give Boolean variables weights, which `count` multiplies within a solution and adds up.

        By default `false` is `1 - true`. Weights are exact, may be arrays, and replace a variable's
        earlier ones.

        >>> m = ferz.Model()
        >>> rain = m.bool_var("rain", shape=2)
        >>> m.weigh(rain, "0.3")
        >>> m.add(rain.any())
        >>> ferz.count(m).count  # the chance of rain on one day at least
        Fraction(51, 100)
        """
        literals = as_booleans(variables)
        if literals.tape is not self.tape and literals.tape is not None:
            raise foreign(repr(variables))
        pairs = pairs_of(literals, true, false, self.declarations)
        self.weighting = self.weighting or Weighting()
        self.weighting.pairs.update(pairs)

    def conditions(self, constraints: Any) -> BoolArray:
        """Whatever `add` takes, as one flat array."""
        literals = array("q")
        depth = self._gather(constraints, literals)
        return BoolArray(self.tape, depth, np.array(literals, np.int64))

    def _extent(self) -> tuple[int, int, int, int]:
        return self._declared, len(self.declarations), len(self._roots), len(self._notes)

    def _cut_back(self, declared: int, declarations: int, roots: int, notes: int) -> None:
        """Undo a change of several steps that an error or Ctrl-C has cut short."""
        for each in self.declarations[declarations:]:
            self.variables.pop(each.name, None)
        del self.declarations[declarations:], self._roots[roots:], self._notes[notes:]
        self._declared = declared

    def __iadd__(self, constraint: Conditions) -> Self:
        self.add(constraint)
        return self

    def _gather(self, constraint: Any, roots: array[int]) -> int:
        """Append the literals, and return the greatest depth."""
        if isinstance(constraint, Expression):
            depth = constraint.depth
            if constraint.tape is not self.tape and constraint.tape is not None:
                raise foreign(repr(constraint))
            if isinstance(constraint, Bool):
                roots.append(constraint.terms[0])
            elif isinstance(constraint, BoolArray):
                roots.frombytes(constraint.cells.tobytes())
            elif not isinstance(constraint, Array) or constraint.size:
                raise not_boolean(constraint)
            return depth
        if isinstance(constraint, bool | np.bool_):
            roots.append(TRUE if constraint else FALSE)
            return 0
        if isinstance(constraint, Iterable) and not isinstance(constraint, str | bytes | dict):
            return max([self._gather(each, roots) for each in constraint], default=0)
        raise InputError(f"a constraint must be a Boolean expression, not {constraint!r}")

    def minimize(self, objective: Operand) -> None:
        """Have `solve` find an expression's least value. This replaces any earlier objective.

        In a list such as `[cost, time]`, each breaks the ties of those before it.

        >>> m = ferz.Model()
        >>> x = m.int_var("x", 0, 5, shape=2)
        >>> m.add(x.sum() >= 7)
        >>> m.minimize([x[0], x[1]])
        >>> ferz.solve(m).objective
        (2, 5)
        """
        self._aim = Aim.of(objective, False, self.tape)

    def maximize(self, objective: Operand) -> None:
        """As `minimize`, for the greatest value.

        >>> m = ferz.Model()
        >>> taken = m.bool_var("taken", shape=3)
        >>> m.add(taken @ [4, 3, 3] <= 6)
        >>> m.maximize(taken @ [6, 5, 4])
        >>> ferz.solve(m).objective
        9
        """
        self._aim = Aim.of(objective, True, self.tape)

    @property
    def has_objective(self) -> bool:
        """Whether there is an objective or a soft constraint."""
        return self._aim is not None or bool(self.preferences)

    @property
    def aim(self) -> Aim | None:
        """The objective, with the weight of the broken soft constraints."""
        if not self.preferences:
            return self._aim
        penalty = cast(Int, self.penalty)
        return self._aim.penalised(penalty) if self._aim else Aim((penalty,), False, False)

    def without_objective(self) -> Self:
        """A copy with the same solutions, and with neither objective nor soft constraints.

        >>> m = ferz.Model()
        >>> m.minimize(m.int_var("x", 0, 9))
        >>> ferz.count(m.without_objective()).count
        10
        """
        twin = self.copy()
        twin._aim, twin.preferences = None, []
        if self._aim and self._aim.defined != TRUE:
            twin.add(Bool(self.tape, 0, self._aim.defined), label=VALUED)
        return twin

    def symmetry(
        self,
        variables: Operand,
        images: Operand | None = None,
        *,
        values: Mapping[int, int] | None = None,
        pairs: PairMap | None = None,
    ) -> None:
        """Declare that giving the variables the values of `images` keeps a solution a solution.

        `values` then renames values. Or `pairs(index, value)` says what becomes of each value of
        each variable. It is checked before it is used.

        >>> m = ferz.Model()
        >>> bead = m.bool_var("bead", shape=4)
        >>> m.symmetry(bead, np.roll(bead, 1))
        >>> ferz.count(m, up_to_symmetry=True).count  # the necklaces of four beads
        6
        """
        name = f"symmetry {len(self._symmetries) + 1}"
        given = (variables, images, values, pairs)
        symmetry = declared_symmetry(self.tape, self.declarations, *given, name, False)
        self._symmetries.append(symmetry)

    def symmetries(
        self, proposed: bool = True, every: bool = False, deadline: Deadline = NEVER
    ) -> list[Symmetry]:
        """Those declared, and those that are only proposed and may be false.

        With `every`, their products are proposed too, since one may be true where they are not.
        """
        return [each for each in self._symmetries if proposed or not each.proposed]

    def doubt_symmetries(self) -> None:
        """From now on those declared are only proposed, and are left out where they are false."""
        self._symmetries = [replace(each, proposed=True) for each in self._symmetries]

    @property
    def roots(self) -> Sequence[int]:
        """The literal of each constraint, on the tape."""
        return self._roots

    def notes_from(self, first: int) -> list[Note]:
        return self._notes[bisect_left(self._notes, first, key=lambda each: each.first) :]

    def copy(self) -> Self:
        """A model with the same variables and constraints. What is added later is not shared.

        >>> m = ferz.Model()
        >>> x = m.int_var("x", 0, 9)
        >>> twin = m.copy()
        >>> twin.add(x > 6)
        >>> ferz.count(m).count, ferz.count(twin).count
        (10, 3)
        """
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        twin.declarations, twin.variables = self.declarations.copy(), self.variables.copy()
        twin._roots, twin._notes = self._roots[:], self._notes.copy()
        twin._symmetries, twin.preferences = self._symmetries.copy(), self.preferences.copy()
        twin.weighting = self.weighting.copy() if self.weighting else None
        return twin

    __copy__ = copy

    def statement(self, deadline: Deadline = NEVER, recipe: Recipe = DEFAULT) -> Statement:
        """The model as it stands now, as plain data."""
        roots, notes, aim = np.array(self._roots, np.int64), self._notes, self.aim
        if aim and aim.defined != TRUE:
            note = Note(len(roots), len(roots) + 1, VALUED, {}, None)
            roots, notes = np.append(roots, aim.defined), [*notes, note]
        objective = aim.stated() if aim else None
        return freeze(self.tape, self.declarations, roots, notes, objective, deadline, recipe)

    @staticmethod
    def of(
        statement: Statement,
        over: Ints | None = None,
        symmetries: Iterable[Symmetry] = (),
        defined: int = TRUE,
    ) -> Model:
        """A model that makes the statement, and can be added to. For `defined`, see `Aim`."""
        model = Model()
        model.tape.loaded = len(statement.blocks)
        for each in statement.declarations:
            model._declare(each.name, each.shape, each.lo, each.hi, each.boolean)
        for depth, block in enumerate(statement.blocks, 1):
            write_nodes(
                model.tape, depth, block.op, block.starts, block.rows, block.data, block.spellings
            )
        model._roots.frombytes(statement.roots.tobytes())
        model._notes, model._symmetries = list(statement.notes), list(symmetries)
        if objective := statement.objective:
            costs = objective.costs
            listing = IntArray(model.tape, len(statement.blocks), costs, (len(costs),))
            model._aim = Aim(
                tuple(listing), objective.maximize, objective.later is not None, defined
            )
        if over is not None:
            model.decisions = [IntArray(model.tape, 0, Rows.of_refs(2 * (over + 1)), over.shape)]
        return model

    def __repr__(self) -> str:
        variables = f"{self._declared:,} variables ({listed(iter(self.variables))})"
        return f"<{type(self).__name__}: {variables}, {len(self._roots):,} constraints>"

    def __str__(self) -> str:
        statement = self.statement()
        lines = [str(each) for each in self.declarations[:PRINTED]]
        lines += map(statement.describe, range(min(len(self._roots), PRINTED)))
        lines += islice((s for each in self.preferences for s in each.lines(self.tape)), PRINTED)
        soft = sum(len(each.literals) for each in self.preferences)
        if self.weighting:
            lines.append(f"counted with weights on {len(self.weighting.pairs):,} variables")
        if max(len(self.declarations), len(self._roots), soft) > PRINTED:
            lines.append(f"... of {self!r}")
        return "\n".join([*lines, *([str(self._aim)] if self._aim else [])])


def _places(at: Any, constraints: int) -> Ints:
    places = whole_numbers(at, "the places in at=")
    width = 3 if places.shape[-1:] == (3,) else 2
    if (places.size and places.shape[-1:] != (width,)) or constraints not in (
        1,
        places.size // width,
    ):
        raise InputError(
            f"at= needs a (row, column) for each of {constraints} constraints, not {places.shape}"
        )
    return places.reshape(-1, width)
