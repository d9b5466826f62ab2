"""Products, quotients and remainders of two rows, and the choice between two by a literal.

Every helper is a function of the operands.
"""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ferz.constraints.cases import Case, Draw, as_arrays_too
from ferz.constraints.comparisons import unordered_keys
from ferz.core.limits import MAX_MAGNITUDE
from ferz.core.linear_relaxation import NamedRows, Relaxation
from ferz.core.normal_form import Compound
from ferz.core.notation import Binding, Notation, Text, call
from ferz.core.operations import Block, Op, Operation
from ferz.core.ragged import Ints, Ragged, alike, fold, owners_of
from ferz.core.rows import Rows, in_range
from ferz.core.validate import are_literal_sums, has_rows
from ferz.language.functions import if_then_else
from ferz.lowering.builder import FormBuilder, constants


@dataclass(frozen=True, slots=True, eq=False)
class Product(Compound):
    """`targets == left * right`, row by row. A factor is one variable plus an offset."""

    name = "product"

    targets: Ints
    left: Rows
    right: Rows

    def decompose(self, form: FormBuilder) -> None:
        factors, count = Rows.stacked([self.left, self.right]), len(self.targets)
        lo, hi = form.bounds(factors)
        spans = hi - lo
        narrower = np.arange(count) + count * (spans[count:] < spans[:count])
        for same in alike(spans[narrower]):
            split, other = narrower[same], factors.take((narrower[same] + count) % (2 * count))
            targets, span = Rows.of_refs(2 * self.targets[same]), int(spans[split[0]])
            # A variable and its offset may each be too large to multiply, where their sum is not.
            reach = np.maximum(-lo[split], hi[split]).astype(float)
            if (np.abs(other.constants) * reach >= MAX_MAGNITUDE).any():
                sums = Rows.of_refs(2 * form.integers(*form.bounds(other)))
                form.hold(Op.EQ, other - sums)
                other = sums
            if span < form.recipe.factor_values:
                values = lo[split, None] + np.arange(span + 1)
                each = np.arange(len(same)).repeat(span + 1)
                differences = other.take(each).scaled(values.ravel()) - targets.take(each)
                guards = form.equals(factors.take(split), values).ravel()
                form.imply_comparison(guards, Op.EQ, differences)
                continue
            # Long multiplication: the factor is its lower bound plus some powers of two.
            width = span.bit_length()
            bits = form.literals(len(same) * width)
            powers = np.tile(1 << np.arange(width), len(same))
            runs = Ragged.of_matrix(bits.reshape(-1, width)).starts
            spelled = Rows.of_refs(bits).scaled(powers).summed(runs).shifted(lo[split])
            form.hold(Op.EQ, spelled - factors.take(split))
            rows = form.choose(bits, other.take(owners_of(runs)), constants(0, len(bits)))
            form.hold(Op.EQ, rows.scaled(powers).summed(runs) + other.scaled(lo[split]) - targets)


def _product_bounds(lo: Ints, hi: Ints, other_lo: Ints, other_hi: Ints) -> tuple[Ints, Ints]:
    left, right = np.array([lo, lo, hi, hi]), np.array([other_lo, other_hi, other_lo, other_hi])
    in_range(left * right.astype(float), "a product")
    return (left * right).min(axis=0), (left * right).max(axis=0)


def _quotient_bounds(lo: Ints, hi: Ints, least: Ints, most: Ints) -> tuple[Ints, Ints]:
    """The extremes are at the ends of the divisor's range, or next to zero."""
    divisors = np.array([least, most, np.clip(-1, least, most), np.clip(1, least, most)])
    divisors[divisors == 0] = 1
    quotients = np.vstack([lo // divisors, hi // divisors])
    return quotients.min(axis=0), quotients.max(axis=0)


def _remainder_bounds(lo: Ints, hi: Ints, least: Ints, most: Ints) -> tuple[Ints, Ints]:
    return np.minimum(least + 1, 0), np.maximum(most - 1, 0)


def choice_bounds(block: Block, lo: Ints, hi: Ints) -> tuple[Ints, Ints]:
    """The bounds of nodes whose first row chooses among the others."""
    options = np.ones(len(lo), bool)
    options[block.starts[:-1]] = False
    starts = block.starts - np.arange(len(block) + 1)
    return fold(np.minimum, lo[options], starts), fold(np.maximum, hi[options], starts)


def product_of(form: FormBuilder, left: Rows, right: Rows) -> Ints:
    """A reference to each product."""
    left, right = form.views(left), form.views(right)
    (lo, hi), (other_lo, other_hi) = form.bounds(left), form.bounds(right)
    targets = form.integers(*_product_bounds(lo, hi, other_lo, other_hi))
    scaled = other_lo == other_hi
    if scaled.any():
        multiples = left.where(scaled).scaled(other_lo[scaled])
        form.hold(Op.EQ, multiples - Rows.of_refs(2 * targets[scaled]))
    if not scaled.all():
        form.add(Product(targets[~scaled], left.where(~scaled), right.where(~scaled)))
    return 2 * targets


def _define_division(form: FormBuilder, block: Block) -> tuple[Ints, Ints]:
    """dividend = quotient * divisor + remainder, the remainder lying between 0 and the divisor."""
    dividend, divisor = block.operand(0), form.views(block.operand(1))
    defined = form.comparison(Op.NE, divisor)
    least, most = form.bounds(divisor)
    quotients = form.integers(*_quotient_bounds(*form.bounds(dividend), least, most))
    remainders = form.integers(*_remainder_bounds(*form.bounds(dividend), least, most))
    quotient, remainder = Rows.of_refs(2 * quotients), Rows.of_refs(2 * remainders)
    divisor = form.choose(defined, divisor, constants(1, len(block)))
    if (least == most).all() and least.all():
        whole = quotient.scaled(least)
    else:
        whole = Rows.of_refs(product_of(form, quotient, divisor))
    form.hold(Op.EQ, whole + remainder - dividend)
    negative = form.comparison(Op.LE, divisor)
    for flip, side, limit in ((1, remainder, divisor), (0, -remainder, -divisor)):
        form.imply_comparison(negative ^ flip, Op.LE, -side)
        form.imply_comparison(negative ^ flip, Op.LE, (side - limit).shifted(1))
    return 2 * (quotients if block.op == Op.DIV else remainders), defined


def _define_choice(form: FormBuilder, block: Block) -> Ints:
    results, conditions = form.results(block), block.operand(0).refs
    for negated in (0, 1):
        differences = block.operand(1 + negated) - Rows.of_refs(results)
        form.imply_comparison(conditions ^ negated, Op.EQ, differences)
    return results


def _product_ties(relaxation: Relaxation, block: Block) -> Iterator[NamedRows]:
    """How far two factors are from a bound each has a product of known sign."""
    sizes = block.rows.magnitudes(relaxation.lo, relaxation.hi)
    block = relaxation.only(block, block.where(sizes[::2] * sizes[1::2] < MAX_MAGNITUDE))
    left, right, products = block.operand(0), block.operand(1), Rows.of_refs(2 * block.atoms)
    ends, other_ends = (each.bounds(relaxation.lo, relaxation.hi) for each in (left, right))
    # That settles the product only while some factor is at a bound.
    relaxation.only(block, block.where(np.minimum(*np.ptp([ends, other_ends], axis=1)) <= 1))
    for part in range(4):
        end, other_end = ends[part // 2], other_ends[part % 2]
        rows = (products - left.scaled(other_end) - right.scaled(end)).shifted(end * other_end)
        yield NamedRows("envelope", block.atoms, part, rows if part in (1, 2) else -rows, False)


def _choice_ties(relaxation: Relaxation, block: Block) -> Iterator[NamedRows]:
    for negated in (0, 1):
        guards = block.operand(0).refs ^ negated
        gaps = block.operand(1 + negated) - Rows.of_refs(2 * block.atoms)
        yield relaxation.case(block.atoms, 2 * negated, guards, gaps)
        yield relaxation.case(block.atoms, 2 * negated + 1, guards, -gaps)


def _infix(sign: str, notation: Notation, node: Block) -> Text:
    left = notation.row(node.rows, 0).within(Binding.PRODUCT if sign == "*" else Binding.SIGN)
    return Text(f"{left} {sign} {notation.row(node.rows, 1).within(Binding.SIGN)}", Binding.PRODUCT)


def _binary_case(function: Callable[[Any, Any], Any], draw: Draw) -> Case:
    operands = [*draw.variables(1), draw.random.choice([*draw.simple.integers(1), draw.number()])]
    return as_arrays_too(draw, function), function, *draw.random.sample(operands, 2)


def _choice_case(draw: Draw) -> Case:
    branches = map(draw.lazy, draw.integers(2))
    return if_then_else, lambda test, a, b: a() if test else b(), *draw.booleans(1), *branches


def _register_division(op: Op, sign: str, function: Any, bounds: Callable[..., Any]) -> None:
    Operation(
        name=op,
        is_valid=has_rows(2),
        evaluate=lambda block, values: function(values[::2], values[1::2] + (values[1::2] == 0)),
        undefined=lambda block, values: values[1::2] == 0,
        bounds=lambda block, lo, hi: bounds(lo[::2], hi[::2], lo[1::2], hi[1::2]),
        define=_define_division,
        show=partial(_infix, sign),
        random_case=partial(_binary_case, function),
    ).register()


_register_division(Op.DIV, "//", operator.floordiv, _quotient_bounds)
_register_division(Op.MOD, "%", operator.mod, _remainder_bounds)
Operation(
    name=Op.MUL,
    is_valid=has_rows(2),
    evaluate=lambda block, values: values[::2] * values[1::2],
    bounds=lambda block, lo, hi: _product_bounds(lo[::2], hi[::2], lo[1::2], hi[1::2]),
    define=lambda form, block: product_of(form, block.operand(0), block.operand(1)),
    ties=_product_ties,
    keys=unordered_keys,
    show=partial(_infix, "*"),
    random_case=partial(_binary_case, operator.mul),
).register()
Operation(
    name=Op.IF,
    is_valid=lambda block, boolean: (
        has_rows(3)(block, boolean) and are_literal_sums(block.operand(0), boolean, 1)
    ),
    evaluate=lambda block, values: np.where(values[::3], values[1::3], values[2::3]),
    bounds=choice_bounds,
    define=_define_choice,
    ties=_choice_ties,
    show=lambda notation, node: call(node.op, *(notation.row(node.rows, at) for at in range(3))),
    random_case=_choice_case,
).register()
