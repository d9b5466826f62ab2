"""An odd number of literals are true. A node has one row, their sum."""

from typing import Any

import numpy as np

from ferz.core.notation import call
from ferz.core.operations import Block, Op, Operation
from ferz.core.ragged import Ints, Ragged, ints, places_of
from ferz.core.rows import FALSE, Rows
from ferz.core.validate import are_literal_sums, has_rows
from ferz.language.arrays import Groups
from ferz.language.expression import Axis, Condition, Conditions
from ferz.language.functions import grouped
from ferz.lowering.builder import FormBuilder


def parity(*conditions: Conditions | Groups, axis: Axis = None) -> Condition:
    """An odd number of the conditions hold. For an even number write `~parity(b)`.

    >>> m = ferz.Model()
    >>> b = m.bool_var("b", shape=3)
    >>> m.add(ferz.parity(b), b[0], b[1])
    >>> ferz.solve(m).solution[b[2]]
    True
    """
    return grouped(Op.PARITY, conditions, axis).gate(Op.PARITY)


def _define(form: FormBuilder, block: Block) -> Ints:
    """Each literal but a node's first has a helper, for the parity so far."""
    literals = block.rows.terms
    so_far, later = literals.items.copy(), places_of(literals.starts).nonzero()[0]
    so_far[later] = form.literals(len(later))
    triples = np.column_stack([so_far[later - 1], literals.items[later], so_far[later]])
    signs: Any = ints([(0, 0, 1), (0, 1, 0), (1, 0, 0), (1, 1, 1)])
    form.clauses(Ragged.of_matrix((triples[:, None] ^ signs).reshape(-1, 3)))
    return np.where(literals.sizes, np.append(FALSE, so_far)[literals.starts[1:]], FALSE)


Operation(
    name=Op.PARITY,
    is_valid=lambda block, boolean: (
        has_rows(1)(block, boolean) and are_literal_sums(block.rows, boolean)
    ),
    evaluate=lambda block, values: values % 2 == 1,
    define=_define,
    show=lambda notation, node: call(node.op, notation.operands(Rows.of_refs(node.rows.refs))),
    random_case=lambda draw: (parity, lambda truths: sum(truths) % 2 == 1, draw.booleans(0, 5)),
).register()
