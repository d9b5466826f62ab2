"""Lowering, in two passes over a statement's blocks.

Going down from the constraints, each literal is marked *forced* if every solution makes it true,
and *relied on* if some constraint can be met by its being true. Going up, a forced node becomes a
constant and any other gets a helper. The helper implies the node where that is relied on; the other
direction only ties the helper down.
"""

from collections.abc import Callable, Container, Mapping
from dataclasses import replace
from functools import cache
from typing import TypeGuard

import numpy as np

from ferz.core.deadline import NEVER, Deadline
from ferz.core.errors import InputError
from ferz.core.normal_form import Compound, Nodes, NormalForm, Primitive
from ferz.core.operations import Block, Op
from ferz.core.ragged import Ints, Mask, Ragged, alike
from ferz.core.recipe import DEFAULT, Recipe
from ferz.core.rows import FALSE, TRUE, Rows, renumbered
from ferz.core.statement import Objective, Statement
from ferz.lowering.builder import OPEN, FormBuilder


def lower(
    statement: Statement,
    deadline: Deadline = NEVER,
    recipe: Recipe = DEFAULT,
    native: Container[str] = (),
) -> NormalForm:
    """Nodes of a `native` operation stay whole, unless they may be false or have no value."""
    own = slice(statement.declared + 1)
    form = FormBuilder(statement.lo[own], statement.hi[own], deadline, recipe)
    lowering, (choices, choice_of) = _Lowering(form, statement, native), _choices(statement)
    for block in statement.blocks:
        deadline.check()
        if choice_of is None:
            lowering.add(block)
            continue
        for same in alike(choice_of[block.atoms]):
            form.choice = choices[choice_of[block.atoms[same[0]]]]
            lowering.add(block.take(same))
    form.choice = {}
    form.require(renumbered(statement.roots, lowering.image))
    objective = None
    if statement.objective:
        cost = statement.objective.cost
        cost = form.views(cost.naming(renumbered(cost.refs, lowering.image)))
        objective = int(cost.refs[0]) >> 1, int(cost.constants[0])
    return replace(form.finished(statement.declared, objective), statement=statement)


def lower_into(form: FormBuilder, statement: Statement, variables: Ints, required: bool) -> Ints:
    """A literal for each constraint of a statement, whose variables are in a form already."""
    roots = statement.roots
    if not required:
        # A cost relies on its terms both ways, and requires nothing.
        cost = Rows.of_sums(Ragged.of_matrix(roots[None]))
        statement = replace(statement, roots=roots[:0], objective=Objective(cost, False))
    lowering = _Lowering(form, statement, ())
    lowering.image[1 : statement.declared + 1] = variables
    for block in statement.blocks:
        lowering.add(block)
    form.require(renumbered(statement.roots, lowering.image))
    return renumbered(roots, lowering.image)


def expand(
    form: NormalForm, deadline: Deadline, is_native: Callable[[Compound], bool]
) -> NormalForm:
    """The form with every compound primitive decomposed, but for the native ones."""

    def is_foreign(primitive: Primitive) -> TypeGuard[Compound]:
        return isinstance(primitive, Compound) and not is_native(primitive)

    # One decomposition may bring other compounds.
    while any(map(is_foreign, form.constraints)):
        builder = FormBuilder(form.lo, form.hi, deadline, form.recipe)
        for at, primitive in enumerate(form.constraints):
            builder.choice = form.choices.get(at, {})
            if is_foreign(primitive):
                primitive.decompose(builder)
            else:
                builder.add(primitive)
        expanded = builder.finished(form.declared, form.objective)
        form = replace(expanded, ties=form.ties + expanded.ties)
    return form


def _relied_on(statement: Statement, deadline: Deadline) -> Mask:
    relied_on = np.zeros(2 * len(statement.lo), bool)
    relied_on[statement.roots] = True
    if statement.objective:
        costed = statement.objective.cost.refs
        relied_on[costed] = relied_on[costed ^ 1] = True
    for block in reversed(statement.blocks):
        deadline.check()
        inputs = block.rows.refs
        if block.op in (Op.AND, Op.OR):
            parents = (2 * block.atoms).repeat(block.rows.sizes)
            relied_on[inputs[relied_on[parents]]] = True
            relied_on[inputs[relied_on[parents ^ 1]] ^ 1] = True
        else:
            relied_on[inputs] = relied_on[inputs ^ 1] = True
    return relied_on


def _choices(statement: Statement) -> tuple[list[Mapping[str, str]], Ints | None]:
    """The distinct sets of encodings named for constraints, and which one each atom comes under."""
    choices: list[Mapping[str, str]] = [{}]
    notes = [note for note in statement.notes if note.encodings]
    if not notes:
        return choices, None
    choice_of = np.zeros(len(statement.lo), np.int64)

    def spread(atoms: Ints, chosen: Ints) -> None:
        nodes = (atoms > statement.declared) & (chosen > 0)
        atoms, chosen, before = atoms[nodes], chosen[nodes], choice_of[atoms[nodes]]
        choice_of[atoms] = chosen
        if ((choice_of[atoms] != chosen) | (before != chosen) & (before > 0)).any():
            raise InputError(
                "one expression is given two sets of encodings; build it once for each"
            )

    for note in notes:
        if note.encodings not in choices:
            choices.append(note.encodings)
        atoms = statement.roots[note.first : note.last] >> 1
        spread(atoms, np.full(len(atoms), choices.index(note.encodings)))
    for block in reversed(statement.blocks):
        spread(block.rows.refs >> 1, choice_of[block.atoms].repeat(block.terms.sizes))
    return choices, choice_of


class _Lowering:
    def __init__(self, form: FormBuilder, statement: Statement, native: Container[str]) -> None:
        self.form, self.native, self.valued = form, native, cache(statement.valued)
        self.forced, self.relied_on = statement.forced(), _relied_on(statement, form.deadline)
        # For each atom: its reference in the normal form, and the literal for its having a value.
        self.image = 2 * np.arange(len(statement.lo))
        self.defined = np.full(len(statement.lo), TRUE)

    def add(self, block: Block) -> None:
        form, operation, terms = self.form, block.operation, self.defined[block.rows.refs >> 1]
        block = block.over(block.rows.naming(renumbered(block.rows.refs, self.image)))
        defined = _operands_defined(form, block, terms)
        if block.op in self.native and (kept := self._settled(block)).any():
            whole = block.where(kept)
            results = form.results(whole) if operation.bounds else np.full(len(whole), TRUE)
            form.add(Nodes(whole.over(form.views(whole.rows)), results))
            self.image[whole.atoms] = results
            form.require(defined[kept])
            block, defined = block.where(~kept), defined[~kept]
            if not len(block):
                return
        if operation.bounds:
            made = operation.define(form, block)
            self.image[block.atoms], own = made if isinstance(made, tuple) else (made, TRUE)
            self.defined[block.atoms] = form.both(*np.broadcast_arrays(defined, own))
            return
        nodes, total = 2 * block.atoms, defined == TRUE
        true, false = self.forced[nodes], self.forced[nodes ^ 1] & total
        values = (
            self._by_halves(block, true, false) if operation.imply else self._whole(block, true)
        )
        self.image[block.atoms] = values if total.all() else form.both(values, defined)

    def _settled(self, block: Block) -> Mask:
        """The nodes that are true, or that have a value, in every solution."""
        return (
            self.valued()[block.atoms] if block.operation.bounds else self.forced[2 * block.atoms]
        )

    def _whole(self, block: Block, forced: Mask) -> Ints:
        require = block.operation.require
        values, rest = np.full(len(block), TRUE), ~forced | (require is None)
        if require and forced.any():
            require(self.form, block.where(forced))
        if rest.any():
            values[rest] = block.operation.define(self.form, block.where(rest))
        return values

    def _by_halves(self, block: Block, true: Mask, false: Mask) -> Ints:
        form, nodes, imply = self.form, 2 * block.atoms, block.operation.imply
        assert imply
        values, free = np.where(true, TRUE, FALSE), ~(true | false)
        unmade = np.ones(len(block), bool)
        if free.any():
            values[free] = block.operation.define(form, block.where(free))
            unmade = ~free | (values == OPEN)
            values[values == OPEN] = form.literals(int((values == OPEN).sum()))
        for negated in (0, 1):
            guards, needed = values ^ negated, self.relied_on[nodes ^ negated]
            for tying, chosen in ((True, free & ~needed), (False, needed)):
                chosen = chosen & unmade & (guards != FALSE)
                if chosen.any():
                    with form.tying(tying):
                        imply(form, block.where(chosen), guards[chosen], negated)
        return values


def _operands_defined(form: FormBuilder, block: Block, atoms: Ints) -> Ints:
    """Whether the operands that each node reads have values, given that literal for each term."""
    if (atoms == TRUE).all():
        return np.full(len(block), TRUE)
    if block.op != Op.IF:
        return form.all_of(block.terms.holding(atoms))
    rows, conditions = form.all_of(block.rows.terms.holding(atoms)), block.operand(0).refs
    return form.both(
        form.both(conditions, rows[1::3] ^ 1) ^ 1, form.both(conditions ^ 1, rows[2::3] ^ 1) ^ 1
    )
