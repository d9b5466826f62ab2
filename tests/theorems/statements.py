"""A reader of the conditions that theorems print, and random sets of pieces."""

import random
import re

NUMBERS = r"\d+(?:(?:, | or )\d+)*"


def _numbers(text):
    return [int(each) for each in re.findall(r"\d+", text)]


def _rules(m, n):
    """Each clause, with a judge that takes its numbers."""
    return {
        r"\(m mod \d+, n mod \d+\) is (?:\(\d+, \d+\)(?:, (?=\(\d+,)| or )?)+": (
            lambda p, q, *pairs: (m % p, n % q) in zip(pairs[::2], pairs[1::2], strict=True)
        ),
        r"\(\d+ divides m or \d+ divides n\)": lambda a, b: m % a == 0 or n % b == 0,
        r"\d+ divides mn": lambda a: m * n % a == 0,
        r"\d+ divides m": lambda a: m % a == 0,
        r"\d+ divides n": lambda a: n % a == 0,
        r"\d+ divides a side": lambda a: m % a == 0 or n % a == 0,
        r"\d+ divides both sides": lambda a: m % a == n % a == 0,
        r"both sides are at least \d+": lambda a: min(m, n) >= a,
        r"m is at least \d+": lambda a: m >= a,
        r"n is at least \d+": lambda a: n >= a,
        rf"neither side is {NUMBERS}": lambda *sides: m not in sides and n not in sides,
        rf"m is not {NUMBERS}": lambda *sides: m not in sides,
        rf"n is not {NUMBERS}": lambda *sides: n not in sides,
    }


def _in_family(text, *size):
    *sides, rule = re.fullmatch(r"(\{.*?\}|\w+) x (\{.*?\}|\w+) ?(.*)", text).groups()

    def fits(name, side):
        if name not in ("m", "n"):
            return {"any": True, "odd": side % 2 == 1}.get(name, side in _numbers(name))
        first, *rest = _numbers(rule)
        if rule.startswith("where"):
            return side % first > 0
        return side >= first and (not rest or side % rest[0] in rest[1:])

    return all(map(fits, sides, size))


def meets(condition, m, n, turned):
    """With `turned`, a family of sizes stands for its turned form too."""

    def among(families):
        sizes = [(m, n), (n, m)] if turned else [(m, n)]
        return any(_in_family(each, *size) for each in families.split("; ") for size in sizes)

    condition = re.sub("(^|, and )the size is none of", ", except", condition)
    if condition.startswith("the size is "):
        return among(condition.removeprefix("the size is "))
    condition, _, besides = condition.partition("; or else the size is ")
    clauses, _, exceptions = condition.partition(", except ")
    holds, rules = True, _rules(m, n)
    while clauses:
        match, judge = next((x, j) for rule, j in rules.items() if (x := re.match(rule, clauses)))
        holds &= judge(*_numbers(match[0]))
        clauses = re.sub("^(, | and )", "", clauses[match.end() :])
    return bool((holds and not (exceptions and among(exceptions))) or (besides and among(besides)))


def stated(theorem, m, n):
    """What its statement says of a size: True, False or None."""
    text, turned = theorem.statement, not theorem.no_turn
    if text.endswith(("no rectangle.", "every rectangle.")):
        return "every" in text
    if exact := re.search(r"exactly when (.*)\.", text):
        return meets(exact[1], m, n, turned)
    enough, needed = (re.search(rf"{each} (.*?)\.", text) for each in ("n if", "necessary that"))
    if enough and meets(enough[1], m, n, turned):
        return True
    return None if not needed or meets(needed[1], m, n, turned) else False


def random_pieces(seed):
    """The keywords of a tiling by up to three pieces, of which some are not connected."""
    draw, pieces = random.Random(seed), []
    for _ in range(draw.choice([1, 2, 2, 3])):
        cells, size, reach = {(0, 0)}, draw.choice([2, 3, 4, 4, 5, 5, 6]), draw.random() < 0.1
        while len(cells) < size:
            (row, column), (up, right) = draw.choice(sorted(cells)), draw.choice([(0, 1), (1, 0)])
            step = draw.choice([-1, 1, 1 + reach])
            cells.add((row + step * up, column + step * right))
        pieces.append(sorted(cells))
    return {"pieces": pieces, "no_flip": draw.random() < 0.3, "no_turn": draw.random() < 0.25}
