"""The normal form as a CP-SAT model.

The model is written in protobuf text, which CP-SAT parses several times faster than its Python
classes can be filled. Those classes would also wrap large coefficients silently.
"""

from collections.abc import Iterable, Iterator
from copy import copy
from functools import partial
from typing import Any, Self, assert_never

import numpy as np
from ortools.sat.python import cp_model_helper as native

from ferz.constraints.arithmetic import Product
from ferz.constraints.cumulative import Schedule
from ferz.constraints.cycle import Loop
from ferz.constraints.inverse import Inverse
from ferz.constraints.rectangles import Rectangles
from ferz.core.deadline import NEVER, Deadline
from ferz.core.errors import SolverError
from ferz.core.limits import PIECE
from ferz.core.normal_form import (
    AllDifferent,
    AtMostOne,
    Circuit,
    Clauses,
    Compound,
    Indicators,
    Linear,
    Nodes,
    NormalForm,
    Primitive,
    Runs,
    Table,
)
from ferz.core.operations import Op
from ferz.core.ragged import Ints, Ragged, by_size
from ferz.core.rows import TRUE, Rows
from ferz.core.statement import Statement
from ferz.lowering import expand
from ferz.solvers.cpsat_range import is_safe
from ferz.solvers.engines import CPSAT

LOWEST, HIGHEST = -(2**63), 2**63 - 1
# The linear domain for each relation, with the numbers to add to the right side to fill it.
DOMAINS = {
    Op.LE: (f"{LOWEST},%d", [0]),
    Op.EQ: ("%d,%d", [0, 0]),
    Op.NE: (f"{LOWEST},%d,%d,{HIGHEST}", [-1, 1]),
}
VIEW = "{vars:%d coeffs:1 offset:%d}"


def _columns(*views: Rows) -> list[Ints]:
    return [column for each in views for column in (each.refs >> 1, each.constants)]


def _slots(count: int) -> str:
    return "[" + ",".join(["%d"] * count) + "]"


def _literals(refs: Ints) -> Ints:
    """CP-SAT writes the negation of variable v as ~v."""
    return (refs >> 1) ^ -(refs & 1)


def _filled(pattern: str, *columns: Ints) -> Iterator[str]:
    """The pattern once for each row of the columns, in pieces."""
    table = np.column_stack(columns)
    step = 1 + PIECE // (1 + table.shape[1])
    for first in range(0, len(table), step):
        part = table[first : first + step]
        yield (pattern * len(part)) % tuple(part.ravel().tolist())


def _lists(kind: str, literals: Ragged) -> Iterator[str]:
    for _, at in by_size(literals.starts):
        pattern = f"constraints{{{kind}{{literals:{_slots(at.shape[1])}}}}}"
        yield from _filled(pattern, _literals(literals.items[at]))


def _views(variables: Ints, offsets: Ints) -> tuple[str, Ints]:
    pattern = f"exprs{VIEW}" * variables.shape[1]
    return pattern, np.dstack([variables, offsets]).reshape(len(variables), -1)


def _nodes(nodes: Nodes) -> Iterator[str]:
    block, negated = nodes.block, VIEW.replace("coeffs:1", "coeffs:-1")
    for which, at in by_size(block.starts):
        variables, offsets = block.rows.refs[at] >> 1, block.rows.constants[at]
        (views, numbers), results = _views(variables, offsets), nodes.results[which] >> 1
        match block.op:
            case Op.ELEMENT:
                pattern = f"element{{linear_target{{vars:%d coeffs:1}} linear_index{views[5:]}}}"
            case Op.MAX:
                pattern = f"lin_max{{target{{vars:%d coeffs:1}} {views}}}"
            case Op.MIN:
                pattern = f"lin_max{{target{{vars:%d coeffs:-1}} {views.replace(VIEW, negated)}}}"
                numbers = _views(variables, -offsets)[1]
            case _:
                assert block.op == Op.ABS
                pattern = f"lin_max{{target{{vars:%d coeffs:1}} {views} exprs{negated}}}"
                numbers = np.column_stack([numbers, variables, -offsets])
        yield from _filled(f"constraints{{{pattern}}}", results, numbers)


class CpSatModel:
    def __init__(self, form: NormalForm, tied: bool, deadline: Deadline) -> None:
        """With `tied`, every helper is a function of the declared variables."""
        self.proto: Any = native.CpModelProto()
        self._tied, self._deadline = tied, deadline
        # The bounds of every variable of the proto.
        self.lo, self.hi = form.lo[:0], form.hi[:0]
        self.add(form)
        if form.objective:
            self._write([f"objective{{vars:{form.objective[0]} coeffs:1}}"])

    def copy(self, deadline: Deadline) -> Self:
        twin = copy(self)
        twin.proto, twin._deadline = native.CpModelProto(), deadline
        twin.proto.copy_from(self.proto)
        return twin

    def add(self, form: NormalForm) -> None:
        """Add the constraints of a form whose first variables are those that are here."""
        self._declare(form.lo[len(self.lo) :], form.hi[len(self.lo) :])
        for primitive in form.constraints + (form.ties if self._tied else ()):
            self._write(self._text(primitive))

    def _write(self, texts: Iterable[str]) -> None:
        for text in texts:
            self._deadline.check()
            if not self.proto.merge_text_format(text):
                raise SolverError(f"CP-SAT could not parse the model, near {text[:80]!r}")

    def _declare(self, lo: Ints, hi: Ints) -> Ints:
        self._write(_filled("variables{domain:[%d,%d]}", lo, hi))
        self.lo, self.hi = np.append(self.lo, lo), np.append(self.hi, hi)
        return np.arange(len(self.lo) - len(lo), len(self.lo))

    def _text(self, primitive: Primitive) -> Iterator[str]:
        match primitive:
            case Clauses(literals):
                yield from _lists("bool_or", literals)
            case AtMostOne(literals, exactly):
                yield from _lists("exactly_one" if exactly else "at_most_one", literals)
            case Linear():
                yield from self._linear(primitive)
            case AllDifferent(variables, offsets):
                for _, at in by_size(variables.starts):
                    if at.shape[1] > 1:
                        views, numbers = _views(variables.items[at], offsets[at])
                        yield from _filled(f"constraints{{all_diff{{{views}}}}}", numbers)
            case Table(variables, offsets, allowed, Runs(starts, accepting)) if not self._tied:
                tails, labels, heads = allowed.T.tolist()
                moves = f"transition_tail:{tails} transition_label:{labels} transition_head:{heads}"
                for _, at in by_size(starts):
                    if at.shape[1]:
                        views, numbers = _views(variables[at, 1], offsets[at, 1])
                        pattern = f"automaton{{{views} {moves} final_states:{accepting.tolist()}}}"
                        yield from _filled(f"constraints{{{pattern}}}", numbers)
            case Table(variables, offsets, allowed):
                views, numbers = _views(variables, offsets)
                pattern = f"constraints{{table{{{views} values:{allowed.ravel().tolist()}}}}}"
                for some in np.array_split(numbers, 1 + len(numbers) * allowed.size // PIECE):
                    yield from _filled(pattern, some)
            case Indicators(relation, helpers, variables, values):
                rows = Rows.of_refs(2 * variables).shifted(-values)
                converse = (Op.NE, rows) if relation is Op.EQ else (Op.LE, (-rows).shifted(1))
                yield from self._linear(Linear(relation, 2 * helpers, rows))
                yield from self._linear(Linear(converse[0], 2 * helpers + 1, converse[1]))
            case Product(targets, left, right):
                pattern = f"int_prod{{target{{vars:%d coeffs:1}} exprs{VIEW} exprs{VIEW}}}"
                yield from _filled(f"constraints{{{pattern}}}", targets, *_columns(left, right))
            case Schedule():
                yield from self._schedule(primitive)
            case Rectangles():
                yield from self._rectangles(primitive)
            case Circuit() | Loop():
                yield from self._circuit(primitive)
            case Inverse():
                yield from self._inverse(primitive)
            case Nodes():
                yield from _nodes(primitive)
            case Compound():
                raise SolverError(f"CP-SAT has no {primitive.name}; expand the form first")
            case _:
                assert_never(primitive)

    def _linear(self, linear: Linear) -> Iterator[str]:
        rows, (domain, ends) = linear.rows, DOMAINS[linear.relation]
        for guarded in (False, True):
            chosen = (linear.guards > 0) == guarded
            some, guards = rows.where(chosen), _literals(linear.guards[chosen, None])
            for which, at in by_size(some.starts):
                slots = _slots(at.shape[1])
                yield from _filled(
                    f"constraints{{enforcement_literal:{_slots(guarded)} "
                    f"linear{{vars:{slots} coeffs:{slots} domain:[{domain}]}}}}",
                    guards[which, : int(guarded)],
                    some.refs[at] >> 1,
                    some.coefs[at],
                    ends - some.constants[which, None],
                )

    def _intervals(self, present: Ints, *starts_sizes_ends: Rows) -> list[int]:
        """One of no size is not present, or CP-SAT would keep it from lying within another."""
        first, columns = len(self.proto.constraints), _columns(*starts_sizes_ends)
        pattern = f"enforcement_literal:%d interval{{start{VIEW} size{VIEW} end{VIEW}}}"
        self._write(_filled(f"constraints{{{pattern}}}", _literals(present), *columns))
        return list(range(first, first + len(present)))

    def _rectangles(self, rectangles: Rectangles) -> Iterator[str]:
        assert (rectangles.present == TRUE).all()
        count = len(rectangles.present)
        own = self._intervals(np.full(2 * count, TRUE), *rectangles.intervals)
        yield f"constraints{{no_overlap_2d{{x_intervals:{own[:count]} y_intervals:{own[count:]}}}}}"

    def _schedule(self, schedule: Schedule) -> Iterator[str]:
        own = self._intervals(schedule.present, schedule.starts, schedule.durations, schedule.ends)
        intervals = f"intervals:{own}"
        if schedule.is_exclusive(self.lo, self.hi):
            yield f"constraints{{no_overlap{{{intervals}}}}}"
            return
        demands = "".join(_filled(f"demands{VIEW}", *_columns(schedule.demands)))
        capacity = "".join(_filled(f"capacity{VIEW}", *_columns(schedule.capacity)))
        yield f"constraints{{cumulative{{{capacity} {intervals} {demands}}}}}"

    def _inverse(self, inverse: Inverse) -> Iterator[str]:
        """CP-SAT takes bare variables. Any other operand, or one that repeats, gets a copy."""
        views, last = inverse.views, inverse.size - 1
        variables = views.refs >> 1
        _, which, uses = np.unique(variables, return_inverse=True, return_counts=True)
        lo, hi = views.bounds(self.lo, self.hi)
        copied = (uses[which] > 1) | (views.constants != 0) | (lo < 0) | (hi > last)
        if count := int(copied.sum()):
            variables[copied] = self._declare(np.zeros(count, np.int64), np.full(count, last))
            gaps = views.where(copied) - Rows.of_refs(2 * variables[copied])
            yield from self._linear(Linear(Op.EQ, np.full(count, TRUE), gaps))
        slots = _slots(inverse.size)
        pattern = f"constraints{{inverse{{f_direct:{slots} f_inverse:{slots}}}}}"
        yield from _filled(pattern, variables.reshape(-1, 2 * inverse.size))

    def _circuit(self, circuit: Circuit | Loop) -> Iterator[str]:
        graph, edges = circuit.graph, circuit.literals
        tails, heads, arcs = graph.tails, graph.heads, _literals(edges)
        if not graph.directed:
            tails, heads = np.concatenate([tails, heads]), np.concatenate([heads, tails])
            arcs = self._declare(np.zeros(len(tails), np.int64), np.ones(len(tails), np.int64))
            ways = np.column_stack([*arcs.reshape(2, -1), _literals(edges ^ 1)])
            yield from _filled(f"constraints{{exactly_one{{literals:{_slots(3)}}}}}", ways)
            # One direction only: the cycle leaves a node by an earlier edge than it returns by.
            # For a loop that holds only if it is there, so a node that it must visit is best.
            node = np.append(graph.tails[edges == TRUE], 0)[0] if isinstance(circuit, Loop) else 0
            at = ((tails == node) | (heads == node)).nonzero()[0]
            ranks = np.unique(at % len(edges), return_inverse=True)[1] + 1
            coefs = np.where(tails[at] == node, ranks, -ranks)
            yield (
                f"constraints{{linear{{vars:{arcs[at].tolist()} coeffs:{coefs.tolist()} "
                f"domain:[{LOWEST},{0 if isinstance(circuit, Loop) else -1}]}}}}"
            )
        if isinstance(circuit, Loop):
            # An arc from a node to itself leaves it out.
            nodes, visited = np.arange(graph.nodes), circuit.visited
            skips = (
                self._declare(0 * nodes, 0 * nodes + 1)
                if visited is None
                else _literals(visited ^ 1)
            )
            tails, heads, arcs = (
                np.append(tails, nodes),
                np.append(heads, nodes),
                np.append(arcs, skips),
            )
        yield (
            f"constraints{{circuit{{tails:{tails.tolist()} heads:{heads.tolist()} "
            f"literals:{arcs.tolist()}}}}}"
        )


def text_proto(form: NormalForm, statement: Statement) -> str:
    """The model for CP-SAT's own tools, with the user's names and objective value."""
    # Rectangles are safe only with a parameter, which a model cannot hold.
    form = expand(form, NEVER, lambda each: CPSAT.takes(each) and not isinstance(each, Rectangles))
    proto = CpSatModel(expand(form, NEVER, partial(is_safe, form)), True, NEVER).proto
    for at, name in enumerate(statement.names(), 1):
        proto.variables[at].name = name
    if statement.objective and form.objective:
        proto.objective.offset = form.objective[1]
        proto.objective.scaling_factor = statement.objective.value(1)
    return str(proto)
