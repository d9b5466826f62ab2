"""The least and greatest value of each arithmetic node, stand-ins for no value included."""

import numpy as np

from ferz.core.operations import Block, Op
from ferz.core.ragged import Ints, Mask, fold
from ferz.core.rows import in_range


def product_bounds(lo: Ints, hi: Ints, other_lo: Ints, other_hi: Ints) -> tuple[Ints, Ints]:
    left, right = np.array([lo, lo, hi, hi]), np.array([other_lo, other_hi, other_lo, other_hi])
    in_range(left * right.astype(float), "a product")
    return (left * right).min(axis=0), (left * right).max(axis=0)


def quotient_bounds(lo: Ints, hi: Ints, least: Ints, most: Ints) -> tuple[Ints, Ints]:
    """The extremes are at the ends of the divisor's range, or next to zero."""
    divisors = np.array([least, most, np.clip(-1, least, most), np.clip(1, least, most)])
    divisors[divisors == 0] = 1
    quotients = np.vstack([lo // divisors, hi // divisors])
    return quotients.min(axis=0), quotients.max(axis=0)


def remainder_bounds(least: Ints, most: Ints) -> tuple[Ints, Ints]:
    return np.minimum(least + 1, 0), np.maximum(most - 1, 0)


def node_bounds(block: Block, lo: Ints, hi: Ints) -> tuple[Ints, Ints]:
    """`lo` and `hi` are the bounds of the block's rows."""
    match block.op:
        case Op.MUL:
            return product_bounds(lo[::2], hi[::2], lo[1::2], hi[1::2])
        case Op.DIV:
            return quotient_bounds(lo[::2], hi[::2], lo[1::2], hi[1::2])
        case Op.MOD:
            return remainder_bounds(lo[1::2], hi[1::2])
        case Op.ABS:
            return np.maximum(np.maximum(lo, -hi), 0), np.maximum(-lo, hi)
        case Op.MIN | Op.MAX:
            how = np.minimum if block.op is Op.MIN else np.maximum
            return fold(how, lo, block.starts), fold(how, hi, block.starts)
        case Op.LOOKUP:
            return np.full(len(block), block.data.min()), np.full(len(block), block.data.max())
    # The first row chooses among the others.
    options = np.ones(len(lo), bool)
    options[block.starts[:-1]] = False
    starts = block.starts - np.arange(len(block) + 1)
    return fold(np.minimum, lo[options], starts), fold(np.maximum, hi[options], starts)


def decided(relation: Op, least: Ints, most: Ints) -> tuple[Mask, Mask]:
    """Where bounds alone make a comparison with zero true, and where false."""
    if relation is Op.LE:
        return most <= 0, least > 0
    equal, unequal = (least == 0) & (most == 0), (least > 0) | (most < 0)
    return (equal, unequal) if relation is Op.EQ else (unequal, equal)
