"""A model as release 0.1.0 stated it, which is what a checkpoint holds a digest of.

That release had no operation for `inverse`, and wrote it as the conjunction of two expressions.
The tape now holds a node and its padding in their places.
"""

from dataclasses import replace

import numpy as np

from ferz.constraints.inverse import NAME as INVERSE
from ferz.core.operations import Block
from ferz.core.ragged import Ints
from ferz.core.recipe import VERSION_1
from ferz.core.statement import Statement
from ferz.language.arrays import IntArray, as_booleans
from ferz.language.model import Model
from ferz.language.tape import PADDING, Tape


def first_statement(model: Model) -> Statement:
    tape = model.tape.snapshot()
    if paddings := _blocks(tape, PADDING):
        model = model.copy()
        model.tape = tape
        _spell_out(tape, paddings)
    return model.statement(recipe=VERSION_1).unspelled()


def _blocks(tape: Tape, op: str) -> list[Block]:
    pages = (page for key, page in tape.pages.items() if key[1] == op)
    return [block for page in pages for block in page.blocks if len(block)]


def _spell_out(tape: Tape, paddings: list[Block]) -> None:
    """Write the two expressions of each inverse, on the atoms of its node and of its padding."""
    inverses = {int(block.atoms[0]): block for block in _blocks(tape, INVERSE)}
    written, replaced = [], set(paddings)
    for padding in paddings:
        replaced.add(block := inverses[padding.rows.refs[0] >> 1])
        first, conjuncts = tape.size, _conjuncts(tape, block, padding.data[0].tolist())
        written.append((slice(first, tape.size), conjuncts, [block.atoms, padding.atoms]))
    # The blocks of a page are in order of time, which their atoms tell.
    time, renamed = np.arange(tape.size), np.arange(tape.size)
    for span, conjuncts, atoms in written:
        time[span], renamed[conjuncts] = atoms[0][0], atoms
    for page in tape.pages.values():
        blocks = [block for block in page.blocks if len(block) and block not in replaced]
        blocks.sort(key=lambda block: time[block.atoms[0]])
        page.blocks = [replace(block, atoms=renamed[block.atoms]) for block in blocks]


def _conjuncts(tape: Tape, block: Block, depths: list[int]) -> Ints:
    """The atoms of the two expressions. The depth of constant operands is given as -1."""
    size = len(block.rows) // len(block) // 2
    shape = len(block), 2, size
    forward, backward = (
        IntArray(None if depth < 0 else tape, max(depth, 0), block.rows, shape)[:, at]
        for at, depth in enumerate(depths)
    )
    places = np.arange(size)
    there, back = forward[..., None] == places, backward[..., None, :] == places[:, None]
    within = (forward >= 0) & (forward < size) & (backward >= 0) & (backward < size)
    return as_booleans([(there == back).all((-2, -1)), within.all(-1)]).cells >> 1
