"""Keeping a model clear of what CP-SAT gets wrong.

Large variables are shifted to start at 0, and common factors are divided out. Each part of CP-SAT
that fails on what is left is then switched off, or gets linear rows in place of its constraint.
Every limit here is well below the least size at which a fault was seen against brute force.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ferz.constraints.arithmetic import Product
from ferz.constraints.cumulative import Schedule
from ferz.constraints.inverse import Inverse
from ferz.constraints.rectangles import Rectangles
from ferz.core.deadline import Deadline
from ferz.core.errors import TooLargeError
from ferz.core.normal_form import (
    AllDifferent,
    Compound,
    Indicators,
    Linear,
    NormalForm,
    Primitive,
    Table,
)
from ferz.core.operations import Op
from ferz.core.ragged import Ints, Mask, fold, totals
from ferz.core.rows import FALSE, TRUE, Rows
from ferz.lowering import expand, lower
from ferz.lowering.builder import FormBuilder
from ferz.solvers.engines import CPSAT

# Some parts of CP-SAT hold coefficients and their sums in 32 bits.
NARROW = 2**30
# Its linear programmes are in floats, and it needs all bounds to add up within 63 bits.
LARGEST, ALL_BOUNDS = CPSAT.most_values, 2**62
# It multiplies a schedule's times by its demands. Cuts do so in floats, which fail from 2**19.
CUT_SCHEDULES, LARGEST_SCHEDULE = 2**14, 2**26
# It multiplies sides too, and these keep the areas narrow.
LARGEST_RECTANGLES = 2**14


@dataclass(frozen=True, slots=True, eq=False)
class Fitted:
    form: NormalForm
    # By column: what to add to the value that CP-SAT gives.
    shifts: Ints
    # The parameters that make CP-SAT safe for the form.
    parameters: dict[str, int]


def fitted(form: NormalForm, deadline: Deadline) -> Fitted:
    """A form with the same solutions, less the shifts. Raises `TooLargeError` if none will do."""
    statement, form = form.statement, expand(form, deadline, CPSAT.takes)
    shifts = np.zeros(len(form.lo), np.int64)
    if _largest(form) >= NARROW:
        form, shifts = _shifted(form)
    elif statement and any(block.op in CPSAT.operations for block in statement.blocks):
        form = lower(statement, deadline, form.recipe, CPSAT.operations)
        form = expand(form, deadline, CPSAT.takes)
    form = expand(_with_optional_tasks(form), deadline, CPSAT.takes)
    form = expand(form, deadline, partial(is_safe, form))
    parameters, largest = {}, _largest(form)
    if largest >= NARROW:
        # Neighbourhood searches presolve their parts whatever they are told.
        unsafe = ("cp_model_presolve", "use_lns", "auto_detect_greater_than_at_least_one_of")
        parameters = dict.fromkeys(unsafe, 0)
    if largest >= LARGEST:
        largest = _largest(form := _with_narrow_products(form))
    if largest >= LARGEST or np.maximum(-form.lo, form.hi).sum(dtype=float) >= ALL_BOUNDS:
        raise TooLargeError(
            "CP-SAT cannot be trusted with a product, or the range of a variable or sum, of 2**53 "
            'or more, nor with ranges of 2**62 in all; use backend="sat"'
        )
    schedules = (each for each in form.constraints if isinstance(each, Schedule))
    if any(_magnitude(each, form) >= CUT_SCHEDULES for each in schedules):
        parameters["cut_level"] = 0
    if any(isinstance(each, Rectangles) for each in form.constraints):
        # A precaution: with these relations its presolve loses optima of optional rectangles.
        parameters["no_overlap_2d_boolean_relations_limit"] = 0
    return Fitted(form, shifts[1 : form.declared + 1], parameters)


def is_safe(form: NormalForm, compound: Compound) -> bool:
    if isinstance(compound, Rectangles):
        # At any size it loses solutions where a rectangle may be absent.
        is_present = bool((compound.present == TRUE).all())
        return is_present and _magnitude(compound, form) < LARGEST_RECTANGLES
    if not isinstance(compound, Schedule) or compound.is_exclusive(form.lo, form.hi):
        return True
    # At any size it loses solutions where a demand varies, or an absent task would not fit.
    least, most = compound.demands.bounds(form.lo, form.hi)
    fits = (compound.present <= FALSE) | (most <= compound.capacity.bounds(form.lo, form.hi)[0])
    return bool((fits & (least == most)).all()) and _magnitude(compound, form) < LARGEST_SCHEDULE


@dataclass(frozen=True, slots=True, eq=False)
class _Switched(Compound):
    """A schedule with demands of 0 or 1. CP-SAT is safe with those tasks as optional ones."""

    name = "switched schedule"

    schedule: Schedule
    switches: Mask

    def decompose(self, form: FormBuilder) -> None:
        own, wanted = self.schedule, np.full(len(self.switches), TRUE)
        wanted[self.switches] = form.comparison(Op.LE, own.demands.where(self.switches)) ^ 1
        # A constant is an offset on variable 0, which is 1.
        refs, offsets = own.demands.refs * ~self.switches, own.demands.constants * ~self.switches
        present, chosen = (form.both(each, wanted) for each in (own.present, own.chosen))
        demands = Rows.of_refs(refs).shifted(offsets)
        form.add(replace(own, demands=demands, present=present, chosen=chosen))


def _with_optional_tasks(form: NormalForm) -> NormalForm:
    def switched(primitive: Primitive) -> Primitive:
        if not isinstance(primitive, Schedule):
            return primitive
        least, most = primitive.demands.bounds(form.lo, form.hi)
        switches = (least == 0) & (most == 1)
        return _Switched(primitive, switches) if switches.any() else primitive

    return replace(form, constraints=tuple(map(switched, form.constraints)))


def _with_narrow_products(form: NormalForm) -> NormalForm:
    """A product that must equal a constant has that for its bounds, however wide its factors."""
    lo, hi, is_product = form.lo.copy(), form.hi.copy(), np.zeros(len(form.lo), bool)
    for each in form.constraints:
        if isinstance(each, Product):
            is_product[each.targets] = True
        elif isinstance(each, Linear) and each.relation is Op.EQ:
            rows = each.rows.where((each.guards == TRUE) & (each.rows.sizes == 1))
            rows = rows.where(is_product[rows.refs >> 1])
            lo[rows.refs >> 1] = hi[rows.refs >> 1] = -rows.constants // rows.coefs
    return replace(form, lo=lo.clip(form.lo, form.hi), hi=hi.clip(form.lo, form.hi))


def _largest(form: NormalForm) -> float:
    inner = (_magnitude(each, form) for each in form.constraints + form.ties)
    return float(max(-form.lo.min(), form.hi.max(), *inner))


def _magnitude(primitive: Primitive, form: NormalForm) -> float:
    """A bound on the numbers that a primitive holds or computes."""
    listed = 0
    match primitive:
        case Linear(rows=rows) | Inverse(views=rows) | Rectangles(views=rows):
            pass
        case Indicators(variables=variables):
            rows = Rows.of_refs(2 * variables)
        case AllDifferent(variables, offsets):
            rows = Rows.of_refs(2 * variables.items).shifted(offsets)
        case Table(variables, offsets, allowed):
            rows = Rows.of_refs(2 * variables.ravel()).shifted(offsets.ravel())
            listed = np.abs(allowed).max()
        case Product(targets, left, right):
            rows = Rows.stacked([Rows.of_refs(2 * targets), left, right])
        case Schedule(starts, durations, ends, demands, capacity):
            rows = Rows.stacked([starts, durations, ends, demands, capacity])
        case _:
            return 0
    return float(rows.magnitudes(form.lo, form.hi).max(initial=listed))


def _shifted(form: NormalForm) -> tuple[NormalForm, Ints]:
    """With each variable that stays away from 0 moved there, and by how much."""
    shifts = np.where((form.lo > 1) | (form.hi < 0), form.lo, 0)
    for each in form.constraints:
        # A product's target has no offset.
        if isinstance(each, Product):
            shifts[each.targets] = 0
    objective = form.objective
    moved = replace(
        form,
        lo=form.lo - shifts,
        hi=form.hi - shifts,
        constraints=tuple(_moved(each, shifts) for each in form.constraints),
        ties=tuple(_moved(each, shifts) for each in form.ties),
        objective=objective and (objective[0], objective[1] + int(shifts[objective[0]])),
    )
    return moved, shifts


def _moved(primitive: Primitive, shifts: Ints) -> Primitive:
    """The primitive on shifted variables, less what all its values have in common."""

    def moved(rows: Rows) -> Rows:
        return rows.shifted(totals(rows.coefs * shifts[rows.refs >> 1], rows.starts))

    match primitive:
        case Linear(relation, guards, rows):
            return Linear(relation, guards, _divided(relation, moved(rows)))
        case Indicators(variables=variables, values=values):
            return replace(primitive, values=values - shifts[variables])
        case AllDifferent(lists, offsets):
            offsets = offsets + shifts[lists.items]
            least = fold(np.minimum, offsets, lists.starts)
            return AllDifferent(lists, offsets - least.repeat(lists.sizes))
        case Table(variables, offsets, allowed):
            offsets = offsets + shifts[variables]
            return replace(primitive, offsets=offsets - offsets[0], allowed=allowed - offsets[0])
        case Product(targets, left, right):
            return Product(targets, moved(left), moved(right))
        case Inverse(views=views) | Rectangles(views=views):
            return replace(primitive, views=moved(views))
        case Schedule(starts, durations, ends, demands, capacity, present, chosen):
            starts, durations, ends, demands, capacity = map(
                moved, (starts, durations, ends, demands, capacity)
            )
            starts, ends = (each.shifted(-starts.constants.min()) for each in (starts, ends))
            return Schedule(starts, durations, ends, demands, capacity, present, chosen)
    return primitive


def _divided(relation: Op, rows: Rows) -> Rows:
    factors = np.abs(fold(np.gcd, rows.coefs, rows.starts))
    if relation is not Op.LE:
        factors = np.gcd(factors, rows.constants)
    coefs = rows.coefs // factors.repeat(rows.sizes)
    return Rows(rows.starts, rows.refs, coefs, -(-rows.constants // factors))
