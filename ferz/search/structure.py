"""Measuring what a model offers to the counters, and finding its independent parts."""

import numpy as np

from ferz.constraints.graphs import components
from ferz.constraints.hamiltonian import DIRECTED, UNDIRECTED
from ferz.core.normal_form import AllDifferent, AtMostOne, Clauses, Indicators, Linear, NormalForm
from ferz.core.operations import Graph
from ferz.core.ragged import Ints, fold, ints
from ferz.core.rows import TRUE
from ferz.core.statement import Statement
from ferz.search.context import Context
from ferz.search.policy import tuning
from ferz.search.situation import Structure
from ferz.verification.parts import FREE

# Each part takes a run of its own, so past this many the lesser are lumped together: the sweep
# takes them one after the other. A lump has about so many terms.
MOST_PARTS, LUMP = 32, 20_000


def survey(context: Context) -> Structure:
    request, statement, over = context.request, context.question.statement, context.question.over
    # The encodings that a model names go with its notes, which a part has not.
    whole = context.options.within == "parts" or any(note.encodings for note in statement.notes)
    form = None if request.backend or request.terms > tuning.SYMMETRY_TERMS else context.form
    return Structure(
        divisible=request.is_plain and not whole and _is_divisible(statement, over),
        cover=bool(form and _is_cover(form)),
        clausal=bool(form and all(isinstance(each, Clauses) for each in form.constraints)),
        circuits=any(block.op in (DIRECTED, UNDIRECTED) for block in statement.blocks),
    )


def parts_of(statement: Statement) -> Ints:
    """A label for each column. The parts with the fewest assignments come first."""
    columns = np.arange(1, statement.declared + 1)
    # Each node is joined to what it reads, and stands for one of those variables, or for none.
    stands_for, tails, heads = np.arange(len(statement.lo)), [ints([])], [ints([])]
    for block in statement.blocks:
        read = stands_for[block.rows.refs >> 1]
        stands_for[block.atoms] = own = fold(np.maximum, read, block.terms.starts)
        tails.append(read[read > 0])
        heads.append(own.repeat(block.terms.sizes)[read > 0])
    graph = Graph(len(columns) + 1, np.concatenate(tails), np.concatenate(heads), False)
    leaders = components(graph, np.ones((len(graph.tails), 1), bool))[:, 0]
    terms = np.bincount(
        leaders[np.append(graph.tails, stands_for[statement.roots >> 1])], minlength=len(leaders)
    )
    terms[0], leaders = 0, leaders[columns]
    bits = np.bincount(
        leaders, np.log2(statement.hi[columns] - statement.lo[columns] + 1), len(terms)
    )
    parts = terms.nonzero()[0]
    parts = parts[bits[parts].argsort(kind="stable")]
    lumps = np.arange(len(parts))
    if len(parts) > MOST_PARTS:
        lesser = len(parts) - MOST_PARTS // 2
        lumps += terms.sum()
        lumps[:lesser] = terms[parts[:lesser]].cumsum() // LUMP
    labels = np.full(len(terms), FREE)
    labels[parts] = np.unique(lumps, return_inverse=True)[1]
    found: Ints = labels[leaders]
    return found


def _is_divisible(statement: Statement, over: Ints) -> bool:
    labels = parts_of(statement)
    free = over[labels[over] == FREE] + 1
    return bool(labels.max(initial=0) > 0 or (statement.lo[free] < statement.hi[free]).any())


def _is_cover(form: NormalForm) -> bool:
    """Whether it is mostly exactly-ones and all_differents, with few sums and long clauses."""
    covered, read, sides = np.zeros(len(form.lo), bool), [ints([0])], 0
    for each in form.constraints + form.ties:
        match each:
            case AtMostOne():
                covered[each.literals.items >> 1] |= each.exactly
                read.append(each.literals.items >> 1)
            case AllDifferent():
                covered[each.variables.items] = True
            case Indicators():
                pass
            case Clauses():
                sides += int((each.literals.sizes > 2).sum())
                read.append(each.literals.items >> 1)
            case Linear():
                sides += int(((each.rows.sizes > 2) | (each.guards != TRUE)).sum())
                read.append(each.rows.refs >> 1)
            case _:
                return False
    used = covered.copy()
    used[np.concatenate(read)] = True
    return sides <= tuning.MOST_SIDES and covered.sum() > tuning.LEAST_COVERED * (used.sum() - 1)
