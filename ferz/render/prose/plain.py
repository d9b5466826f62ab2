"""Steps told in the model's own terms, which serve for any model."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import filterfalse

import numpy as np

from ferz.core.notation import listed
from ferz.core.ragged import Ints, Mask, ints
from ferz.render.prose.argument import Passage, Untold
from ferz.render.prose.grammar import both, counted, remainder, sentence
from ferz.render.prose.names import Names
from ferz.render.prose.steps import Branch, Rounding, Step, summed, times, upright

# How many kinds of weighted fact are shown, how many of each kind, and how many lines of steps.
KINDS, EACH, LINES = 12, 3, 40


def passage(names: Names, branch: Branch) -> Passage:
    facts = np.concatenate([ints([]), *(each.facts for each in branch.sums())])
    ranges = names.ranges(facts)
    opening = [f"Here {listed(ranges, '; ')}."] * bool(ranges)
    if len(branch.steps) == 1 and branch.steps[0].before and not branch.need:
        return Passage(opening + PlainSum(names, branch.steps[0]).sentences())
    if len(lines := [*_lines(names, branch)]) > LINES:
        raise Untold
    if len(lines) == 1:
        return Passage([*opening, f"So {lines[0]}"])
    return Passage([*opening, "In turn:", *(f"  {each}" for each in lines)])


def _lines(names: Names, branch: Branch) -> Iterator[str]:
    for step in filterfalse(names.reading.is_evident, branch.steps):
        yield from PlainSum(names, step).sentences() if step.before else [forced(names, step)]
    if branch.need:
        fact, cases = int(branch.need.facts[0]), counted(len(branch.options), "case")
        yield f"{names.cited(fact, names.fact(fact))} leaves {cases}."
    for column, option in branch.options:
        yield f"Take {names.bound(column, 1, True)}:"
        yield from (f"  {each}" for each in _lines(names, option))


def forced(names: Names, step: Step) -> str:
    """What a step of one fact does."""
    fact, atom = step.fact, int(names.reading.names[step.fact, 1])
    if names.is_stated(fact):
        cited = names.cited(fact, names.fact(fact))
        if step.closes or step.columns.tolist() == [atom]:
            return f"{cited} {'cannot hold' if step.closes else 'is true'}."
        return f"{cited} forces {_effects(names, step)}."
    own = str(names.ref(2 * atom))
    own = (
        f"The meaning of {own}"
        if atom > names.reading.statement.declared
        else f"That {own} has one value"
    )
    return f"{own} {'cannot then be met' if step.closes else f'forces {_effects(names, step)}'}."


def _effects(names: Names, step: Step) -> str:
    changes = zip(step.columns.tolist(), step.bounds.tolist(), step.rises.tolist(), strict=True)
    return both((names.bound(*each) for each in changes), KINDS)


class PlainSum:
    """With `drawn`, a picture gives the weights of the facts that have places."""

    def __init__(self, names: Names, step: Step, drawn: bool = False) -> None:
        assert step.before is not None
        self._names, self._step, self._known, self._drawn = names, step, step.before, drawn
        self._facts, self._equal = step.total.facts, step.before.equal[step.total.facts]
        self._rows = names.reading.rows_of(step)
        self._weighted = times(self._rows, step.total.weights)
        # What each is multiplied by as it is written, with its first term on the left.
        self.factors = step.total.weights * upright(self._rows, self._equal)[1]

    def sentences(self) -> list[str]:
        step, names = self._step, self._names
        if step.subtour:
            if not step.closes or step.roundings:
                raise Untold
            cycle = names.source(step.fact) if names.reading.label(step.fact) else "the cycle"
            nodes = both(step.subtour.nodes.tolist(), 2 * KINDS)
            return [
                f"Number the nodes of {cycle} from 0.",
                f"No edge that can be chosen joins {nodes} to the rest, so no cycle has them all.",
            ]
        lines, more = [*map(self._rounding, step.roundings[:EACH])], len(step.roundings) - EACH
        return [*lines, *[f"So too for {more:,} more."] * (more > 0), *self._sum()]

    def _sum(self) -> list[str]:
        step, whole, every = self._step, summed(self._weighted), np.ones(len(self._facts), bool)
        modulus, up = step.total.modulus, self.factors > 0
        # Two parts that bound the same expression are easier to follow than one that cancels.
        if (
            step.closes
            and not (modulus or len(whole.refs) or self._drawn)
            and 0 < up.sum() < len(up)
        ):
            first = up if up.sum() >= (~up).sum() else ~up
            lines, rest = self._part(first), self._part(~first)
            return [*lines, f"But {rest[0][0].lower()}{rest[0][1:]}", *rest[1:]]
        *lines, gives = self._part(every)
        if modulus:
            multiple, number = remainder(0, modulus), abs(whole.constants[0])
            return [*lines, gives, f"Every coefficient there is {multiple}, but {number:,} is not."]
        if step.closes:
            within = " within the variables' bounds" * bool(len(whole.refs))
            return [*lines, gives, f"That cannot hold{within}."]
        ending = [f"that forces {_effects(self._names, step)}"] if len(step.columns) else []
        if not whole.bounds(self._known.lo, self._known.hi)[0][0] and not self._equal.all():
            ending.append("nothing is to spare, so each of those inequalities is an equation")
        return [*lines, gives, *map(sentence, ending)]

    def _part(self, chosen: Mask) -> list[str]:
        """A list of some of the facts, and what they add up to."""
        names, result = self._names, summed(self._weighted.where(chosen))
        total = names.related(result, bool(self._equal[chosen].all()))
        factors = self.factors
        if not self._drawn and (factors[chosen] < 0).all():
            factors = -factors
        if chosen.sum() == 1:
            at, text = chosen.argmax(), self._text(int(chosen.argmax()))
            scaled = f", and so {total}" * bool(factors[at] != 1)
            return [f"We have {names.cited(self._facts[at], text)}{scaled}."]
        return [*self._listing(chosen, factors), f"That gives {total}."]

    def _text(self, at: int) -> str:
        """As it was written, unless steps have changed it or it is not written as a sum."""
        names, fact, own = self._names, int(self._facts[at]), self._rows.take(ints([at]))
        stated = names.reading.rows.take(ints([fact]))
        same = len(own.refs) == len(stated.refs) and own.constants[0] == stated.constants[0]
        if same and (text := names.written(fact, own)):
            return text
        return names.related(own, self._equal[at])

    def _listing(self, chosen: Mask, factors: Ints) -> list[str]:
        """A line for each fact, where a long run with one label and weight is cut short."""
        names, reading, kinds = self._names, self._names.reading, defaultdict(list)
        for at in chosen.nonzero()[0].tolist():
            fact = self._facts[at]
            shown = None if self._drawn and reading.origins.placed[fact] else factors[at]
            kinds[reading.names[fact, 0], reading.notes[fact], shown].append(at)
        plainly = {factor for _, _, factor in kinds} == {1}
        lines = ["Add these up:" if plainly else "Multiply these as shown, and add them up:"]
        for (_, _, factor), members in [*kinds.items()][:KINDS]:
            fact, opening = int(self._facts[members[0]]), "  " if plainly else f"  {factor} times: "
            if factor is None:
                lines.append(f"  the weight shown times {names.source(fact)} at each cell")
                continue
            shown = (
                members
                if len(members) <= (KINDS if len(kinds) == 1 else EACH + 1)
                else members[:EACH]
            )
            lines += [opening + names.cited(fact, self._text(at)) for at in shown]
            if more := len(members) - len(shown):
                lines.append(f"{opening}{'and ' * plainly}{more:,} more like that")
        return lines + [f"  and {len(kinds) - KINDS:,} more kinds of fact"] * (len(kinds) > KINDS)

    def _rounding(self, rounding: Rounding) -> str:
        (fact, equations, amount), names = rounding, self._names
        row, why = names.reading.rows.take(ints([fact])), "In whole numbers"
        if len(equations.facts):
            sources = both(dict.fromkeys(map(names.source, equations.facts.tolist())), EACH)
            why = f"With the remainders on division by {equations.modulus} in {sources}"
        before, after = (names.related(row.shifted(each), False) for each in (0, amount))
        return f"{why}, {before} means {after}."
