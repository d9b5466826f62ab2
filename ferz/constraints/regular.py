"""Words that an automaton accepts. A node has a row for each symbol; the data is the automaton."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import Any

import numpy as np

from ferz.constraints.cases import Case, Draw
from ferz.constraints.nondeterministic import Choices, accepted, determinised
from ferz.core.errors import InputError
from ferz.core.evaluate import by_column
from ferz.core.limits import MAX_TERMS, check_size, whole_number
from ferz.core.normal_form import Runs, Table
from ferz.core.notation import Notation, Text, call
from ferz.core.operations import Block, Operation
from ferz.core.ragged import Ints, Mask, Ragged, ints, ranges
from ferz.core.rows import Rows
from ferz.language.arrays import Array
from ferz.language.expression import Condition, Operand
from ferz.language.functions import sequence, whole_numbers
from ferz.lowering.builder import FormBuilder

NAME = "regular"
# An automaton is made deterministic, unless that takes more than so many times the states.
GROWTH = 3


def regular(
    word: Operand,
    transitions: Iterable[Any] | Mapping[Any, Any],
    start: Hashable,
    accepting: Iterable[Hashable],
) -> Condition:
    """An automaton accepts the word.

    `transitions` lists (state, symbol, next state), or maps (state, symbol) to the next state or to
    a set or list of them. States have any names, and symbols are whole numbers. A missing
    transition rejects. Where there are several for one state and symbol, any may be taken.

    >>> m = ferz.Model()
    >>> days = m.int_var("days", 0, 1, shape=5)
    >>> rota = [("fresh", 0, "fresh"), ("fresh", 1, "tired"), ("tired", 0, "fresh")]
    >>> m.add(ferz.regular(days, rota, start="fresh", accepting=["fresh", "tired"]))
    >>> ferz.count(m).count  # the words with no two 1s in a row
    13
    """
    if isinstance(accepting, str) or not np.iterable(accepting):
        raise InputError(f"`accepting` must be a list of states, such as [{accepting!r}]")
    accepting = list(accepting)
    if isinstance(transitions, Mapping):
        transitions = list(_listed(transitions, {start, *accepting}))
    states: dict[Hashable, int] = {start: 0}
    choices: Choices = {}
    for transition in transitions:
        if not hasattr(transition, "__len__") or len(transition) != 3:
            raise InputError(f"a transition is (state, symbol, next state), not {transition!r}")
        state, symbol, target = transition
        key = states.setdefault(state, len(states)), whole_number(symbol, "a symbol")
        choices.setdefault(key, set()).add(states.setdefault(target, len(states)))
    read, last = sequence(word, NAME), {states[state] for state in accepting if state in states}
    if all(len(each) == 1 for each in choices.values()):
        return _deterministic(
            read, {key: min(each) for key, each in choices.items()}, last, len(states)
        )
    on_sets = determinised(choices, last, GROWTH * len(states))
    return _deterministic(read, *on_sets) if on_sets else accepted(read, choices, last)


def _listed(moves: Mapping[Any, Any], named: set[Hashable]) -> Iterator[tuple[Any, ...]]:
    for key in moves:
        if not isinstance(key, tuple) or len(key) != 2:
            raise InputError(f"a dict of transitions has the keys (state, symbol), not {key!r}")
    named = named | {state for state, _ in moves}
    for key, each in moves.items():
        if isinstance(each, frozenset) and each not in named and each & named:
            raise InputError(
                f"{each!r} names one state, which leads nowhere; for several give a set"
            )
        several = isinstance(each, set | list)
        yield from ((*key, target) for target in (sorted(each, key=repr) if several else [each]))


def _deterministic(
    word: Array, targets: dict[tuple[int, int], int], accepting: Iterable[int], states: int
) -> Condition:
    symbols = whole_numbers(sorted({symbol for _, symbol in targets}), "the symbols")
    check_size(states * len(symbols), MAX_TERMS, "transitions")
    moves = np.full((states + 1, len(symbols)), states)
    sources, read = ints(list(targets)).reshape(-1, 2).T
    moves[sources, np.searchsorted(symbols, read)] = list(targets.values())
    accepts = np.zeros(len(moves), bool)
    accepts[list(accepting)] = True
    return word.along(-1).constraint(NAME, Automaton(symbols, accepts, moves).to_data())


@dataclass(frozen=True, slots=True, eq=False)
class Automaton:
    """It starts in state 0. The last state accepts nothing, and unknown symbols lead there."""

    symbols: Ints
    accepting: Mask
    # The next state, by state and by the position of the symbol among the sorted `symbols`.
    moves: Ints

    def to_data(self) -> Ints:
        return np.vstack([[0, *self.symbols], np.column_stack([self.accepting, self.moves])])

    @staticmethod
    def of_block(block: Block) -> "Automaton":
        return Automaton(block.data[0, 1:], block.data[1:, 0] == 1, block.data[1:, 1:])


def _is_valid(block: Block, boolean: Mask) -> bool:
    if len(block.data) < 3:
        return False
    automaton = Automaton.of_block(block)
    moves, dead = automaton.moves, len(automaton.moves) - 1
    inside = ((moves >= 0) & (moves <= dead)).all() and (np.diff(automaton.symbols) > 0).all()
    return bool(inside and (moves[dead] == dead).all() and not automaton.accepting[dead])


def _holds(block: Block, values: Ints) -> Ints:
    automaton = Automaton.of_block(block)
    symbols, dead = automaton.symbols, len(automaton.accepting) - 1
    moves = np.column_stack([automaton.moves, np.full(dead + 1, dead)])
    states = np.zeros(values.shape[1], np.int64)
    for read in np.where(np.isin(values, symbols), np.searchsorted(symbols, values), len(symbols)):
        states = moves[states, read]
    return automaton.accepting[states]


def _run(
    form: FormBuilder, block: Block, read: Rows, moves: Ints, runs: Runs | None = None
) -> Rows:
    """The last state of each node's run, where `moves` lists (state, what is read, next state)."""
    sizes, last = block.sizes, int(moves[:, ::2].max(initial=0))
    states = ranges(np.zeros(len(block), np.int64), sizes + 1)
    variables = form.integers(0 * states.items, last * (states.items > 0))
    before = np.delete(np.arange(len(variables)), states.starts[1:] - 1)
    if len(before):
        steps = np.column_stack([variables[before], read.refs >> 1, variables[before + 1]])
        form.add(Table(steps, read.constants[:, None] * [0, 1, 0], moves, runs))
    return Rows.of_refs(2 * variables[states.starts[1:] - 1])


def _moves(next_states: Ints, symbols: Ints) -> Ints:
    state, symbol = np.indices(next_states.shape).reshape(2, -1)
    return np.column_stack([state, symbols[symbol], next_states.ravel()])


def _require(form: FormBuilder, block: Block) -> None:
    automaton = Automaton.of_block(block)
    moves = _moves(automaton.moves, automaton.symbols)
    moves = moves[moves[:, 2] < len(automaton.moves) - 1]
    if not len(moves):
        form.require(_define(form, block))
        return
    runs = Runs(block.starts, automaton.accepting.nonzero()[0])
    last = _run(form, block, form.views(block.rows), moves, runs)
    form.clauses(Ragged.of_matrix(form.equals(last, runs.accepting)))


def _define(form: FormBuilder, block: Block) -> Ints:
    """Each value is first replaced by its symbol's number, or by 0 if it is no symbol."""
    automaton = Automaton.of_block(block)
    symbols, states = len(automaton.symbols), len(automaton.moves)
    is_symbol = form.equals(form.views(block.rows), automaton.symbols)
    is_other = form.any_of(Ragged.of_matrix(is_symbol)) ^ 1
    zeros = np.zeros(len(block.rows), np.int64)
    numbers = Rows.of_refs(2 * form.integers(zeros, zeros + symbols))
    guards = np.column_stack([is_other, is_symbol])
    is_number = form.equals(numbers, np.arange(symbols + 1))
    form.clauses(Ragged.of_matrix(np.column_stack([guards.ravel() ^ 1, is_number.ravel()])))
    next_states = np.column_stack([np.full(states, states - 1), automaton.moves])
    last = _run(form, block, numbers, _moves(next_states, np.arange(symbols + 1)))
    return form.any_of(Ragged.of_matrix(form.equals(last, automaton.accepting.nonzero()[0])))


def _show(notation: Notation, node: Block) -> Text:
    return call(NAME, notation.sequence(node.rows), f"<automaton of {len(node.data) - 2:,} states>")


def _random_case(draw: Draw) -> Case:
    choice, sample, word = draw.random.choice, draw.random.sample, draw.integers(0, 3)
    keys = list(product("abc", sorted({0, *draw.near(word), *draw.near(word), *draw.near(word)})))
    moves = {key: choice("abc") for key in sample(keys, len(keys) * choice([0, 7, 11]) // 12)}
    accepting = sample("abc", choice([0, 1, 2, 2]))

    def holds(symbols: list[int]) -> bool:
        return reduce(lambda state, read: moves.get((state, read), ""), symbols, "a") in accepting

    return lambda symbols: regular(symbols, moves, "a", accepting), holds, word


Operation(
    name=NAME,
    is_valid=_is_valid,
    evaluate=by_column(_holds),
    require=_require,
    define=_define,
    show=_show,
    random_case=_random_case,
).register()
