"""A base raised to an exponent that is no constant. With a negative one it has no value."""

import numpy as np

from ferz.constraints.arithmetic import product_of
from ferz.constraints.cases import Case, Draw, as_arrays_too
from ferz.core.normal_form import Table
from ferz.core.notation import Binding, Notation, Text
from ferz.core.operations import Block, Op, Operation
from ferz.core.ragged import Ints, alike, ints
from ferz.core.rows import Rows, in_range
from ferz.core.validate import has_rows
from ferz.lowering.builder import FormBuilder, constants

# With a greater exponent, only the powers of -1, 0 and 1 are in range.
HIGHEST = 60


def _bounds(block: Block, lo: Ints, hi: Ints) -> tuple[Ints, Ints]:
    """They hold 1, which stands in where there is no value."""
    reach, most = np.maximum(-lo[::2], hi[::2]).clip(min=1), hi[1::2].clip(0, HIGHEST + 1)
    in_range(np.exp2((np.log2(reach) * most).clip(max=HIGHEST)), "a power")
    top = reach**most
    return np.where(lo[::2] < 0, -top, np.minimum(lo[::2], 1)), top


def _define(form: FormBuilder, block: Block) -> tuple[Ints, Ints]:
    results = form.results(block)
    bases, exponents = form.views(block.operand(0)), form.views(block.operand(1))
    greatest = form.bounds(exponents)[1].clip(0, HIGHEST + 1)
    lo, hi = form.bounds(bases)
    is_listed = (lo == hi) & (form.bounds(exponents)[0] >= 0) & (greatest <= HIGHEST)
    for same in alike(np.column_stack([greatest, is_listed, lo * is_listed])):
        if is_listed[same[0]]:
            listed = np.arange(greatest[same[0]] + 1)
            variables = np.column_stack([exponents.refs[same], results[same]]) >> 1
            offsets = exponents.constants[same, None] * [1, 0]
            form.add(Table(variables, offsets, np.column_stack([listed, lo[same[0]] ** listed])))
            continue
        base, power, own = bases.take(same), constants(1, len(same)), Rows.of_refs(results[same])
        for at, guards in enumerate(_cases(form, exponents.take(same), int(greatest[same[0]]))):
            power = Rows.of_refs(product_of(form, base, power)) if at else power
            form.imply_comparison(guards, Op.EQ, power - own)
    return results, form.comparison(Op.LE, -exponents)


def _cases(form: FormBuilder, exponents: Rows, greatest: int) -> list[Ints]:
    """For 0, 1, 2 and so on, the literals for the result being that power."""
    none = form.comparison(Op.LE, exponents)
    if greatest <= HIGHEST:
        return [none, *form.equals(exponents, np.arange(1, greatest + 1)).T]
    lo, hi = form.bounds(exponents)
    halves, odd = Rows.of_refs(2 * form.integers(lo // 2, hi // 2)), form.literals(len(lo))
    form.hold(Op.EQ, halves.scaled(ints([2] * len(lo))) + Rows.of_refs(odd) - exponents)
    return [none, form.both(none ^ 1, odd), form.both(none ^ 1, odd ^ 1)]


def _show(notation: Notation, node: Block) -> Text:
    base, exponent = (notation.row(node.rows, at).within(Binding.WHOLE) for at in range(2))
    return Text(f"{base} ** {exponent}", Binding.POWER)


def _random_case(draw: Draw) -> Case:
    def plain(base: int, exponent: int) -> int:
        if (exponent := exponent % 5 - 1) < 0:
            raise ZeroDivisionError
        return int((base % 5 - 2) ** exponent)

    build = as_arrays_too(draw, lambda base, exponent: (base % 5 - 2) ** (exponent % 5 - 1))
    return build, plain, *draw.simple.variables(2)


Operation(
    name=Op.POW,
    is_valid=has_rows(2),
    evaluate=lambda block, values: ints(values[::2]) ** ints(values[1::2]).clip(min=0),
    undefined=lambda block, values: values[1::2] < 0,
    bounds=_bounds,
    define=_define,
    show=_show,
    random_case=_random_case,
).register()
