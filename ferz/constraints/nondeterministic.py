"""Words that an automaton with several choices accepts. A node has a row for each symbol.

It starts in state 0. A row of the data is a state, a symbol and a next state, or else an accepting
state, 0 and ACCEPTS.
"""

from collections import defaultdict
from collections.abc import Collection
from itertools import product

import numpy as np

from ferz.constraints.cases import Case, Draw
from ferz.core.evaluate import by_column
from ferz.core.limits import MAX_VARIABLES, check_size
from ferz.core.notation import Notation, Text, call
from ferz.core.operations import Block, Operation
from ferz.core.ragged import Ints, Mask, Ragged, by_size, fold
from ferz.core.rows import FALSE, TRUE
from ferz.language.arrays import Array
from ferz.language.expression import Condition
from ferz.language.functions import sequence, whole_numbers
from ferz.lowering.builder import FormBuilder

NAME = "nondeterministic"
ACCEPTS = -1
# The next states, by state and symbol.
Choices = dict[tuple[int, int], set[int]]


def accepted(word: Array, choices: Choices, accepting: Collection[int]) -> Condition:
    moves = [(*key, target) for key, targets in choices.items() for target in sorted(targets)]
    data = whole_numbers(moves + [(each, 0, ACCEPTS) for each in sorted(accepting)], "the symbols")
    return word.along(-1).constraint(NAME, data.reshape(-1, 3))


def determinised(
    choices: Choices, accepting: set[int], most: int
) -> tuple[dict[tuple[int, int], int], list[int], int] | None:
    """The automaton on sets: its moves, accepting states and size. None if that is past `most`."""
    by_state = defaultdict(list)
    for (state, symbol), targets in choices.items():
        by_state[state].append((symbol, targets))
    sets, numbers, moves = [frozenset([0])], {frozenset([0]): 0}, {}
    for number, states in enumerate(sets):
        reached = defaultdict[int, set[int]](set)
        for symbol, targets in (each for state in states for each in by_state[state]):
            reached[symbol] |= targets
        for symbol in sorted(reached):
            following = frozenset(reached[symbol])
            moves[number, symbol] = numbers.setdefault(following, len(sets))
            sets += [following] * (len(numbers) > len(sets))
        if len(sets) > most:
            return None
    return moves, [at for at, states in enumerate(sets) if states & accepting], len(sets)


def _read(block: Block) -> tuple[Ints, Ints, Ragged, Ints]:
    """The source and the symbol of each move, the moves into each state, and those that accept."""
    accepts = block.data[:, 2] == ACCEPTS
    sources, symbols, targets = block.data[~accepts].T
    entering = Ragged.grouped(
        np.arange(len(targets)), targets, 1 + block.data[:, ::2].max(initial=0)
    )
    return sources, symbols, entering, block.data[accepts, 0]


def _is_valid(block: Block, boolean: Mask) -> bool:
    states = block.data[:, ::2]
    return block.data.shape[1] == 3 and bool(
        ((states >= [0, ACCEPTS]) & (states < MAX_VARIABLES)).all()
    )


def _holds(block: Block, values: Ints) -> Ints:
    sources, symbols, entering, accepting = _read(block)
    reached = np.zeros((len(entering), values.shape[1]), bool)
    reached[0] = True
    for read in values:
        taken = reached[sources] & (symbols[:, None] == read)
        reached = fold(np.logical_or, taken[entering.items], entering.starts)
    return np.asarray(reached[accepting].any(axis=0))


def _define(form: FormBuilder, block: Block) -> Ints:
    """After each symbol, a literal for each state says whether some run has reached it."""
    (sources, symbols, entering, accepting), holds = _read(block), np.full(len(block), FALSE)
    check_size(len(block.rows) * len(sources), MAX_VARIABLES, "moves of an automaton")
    distinct, which = np.unique(symbols, return_inverse=True)
    reads = form.equals(form.views(block.rows), distinct)
    for nodes, at in by_size(block.starts):
        reached = np.full((len(nodes), len(entering)), FALSE)
        reached[:, 0], every = TRUE, entering.take(np.tile(np.arange(len(entering)), len(nodes)))
        owners = np.arange(len(nodes)).repeat(len(sources))
        for places in at.T:
            ways = reached[owners, sources[every.items]], reads[places[owners], which[every.items]]
            reached = form.any_of(every.holding(form.both(*ways))).reshape(reached.shape)
        holds[nodes] = form.any_of(Ragged.of_matrix(reached[:, accepting]))
    return holds


def _show(notation: Notation, node: Block) -> Text:
    states = len(_read(node)[2])
    return call("regular", notation.sequence(node.rows), f"<automaton of {states:,} states>")


def _random_case(draw: Draw) -> Case:
    sample, word = draw.random.sample, draw.integers(0, 3)
    keys = product(range(3), sorted({0, *draw.near(word), *draw.near(word)}))
    choices = {key: set(sample(range(3), draw.random.randint(0, 2))) for key in keys}
    accepting = sample(range(3), draw.random.choice([0, 1, 1, 2]))

    def holds(symbols: list[int], state: int = 0) -> bool:
        if not symbols:
            return state in accepting
        return any(holds(symbols[1:], each) for each in choices.get((state, symbols[0]), ()))

    return lambda symbols: accepted(sequence(symbols, NAME), choices, accepting), holds, word


Operation(
    name=NAME,
    is_valid=_is_valid,
    evaluate=by_column(_holds),
    define=_define,
    show=_show,
    random_case=_random_case,
).register()
