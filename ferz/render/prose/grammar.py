"""Numbers, plurals and lists in English sentences."""

import re
from collections.abc import Iterable

from ferz.core.notation import either

# By sense: 1 is a most, -1 a least, and 0 both.
BOUNDS = {1: "at most", -1: "at least", 0: "exactly"}


def plural(noun: str) -> str:
    if " or " in noun:
        return " or ".join(", ".join(map(plural, each.split(", "))) for each in noun.split(" or "))
    if "copy of " in noun:
        return noun.replace("copy of ", "copies of ")
    return noun + ("es" if re.search("(ino|s|x|ch)$", noun) else "s")


def does(verb: str) -> str:
    """The third person of a verb, which may be followed by more words."""
    first, space, rest = verb.partition(" ")
    return plural(first) + space + rest


def a(noun: str) -> str:
    return f"{'an' if re.match('[AEFHILMNORSX](?![a-z])|[8aeio]', noun) else 'a'} {noun}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else plural(noun)}"


def bounded(sense: int, number: int, noun: str) -> str:
    """Such as `at most one king`, `no king` or `at least 17 kings`."""
    if not number and sense >= 0:
        return f"no {noun}"
    return f"{BOUNDS[sense]} {f'one {noun}' if number == 1 else counted(number, noun)}"


def amount(sense: int, number: int, noun: str) -> str:
    """Like `bounded`, but plain `17 kings`."""
    return bounded(sense, number, noun) if sense or number < 2 else counted(number, noun)


def there_are(sense: int, number: int, noun: str) -> str:
    text = amount(sense, number, noun)
    return f"there {'is' if number == 1 or text.startswith('no') else 'are'} {text}"


def remainder(number: int, modulus: int) -> str:
    """What kind of number it is, such as `an odd number`."""
    if modulus == 2:
        return ("an even number", "an odd number")[number % 2]
    return (
        f"{number % modulus:,} more than " * bool(number % modulus) + f"a multiple of {modulus:,}"
    )


def both(words: Iterable[object], most: int = 60) -> str:
    """`a, b and c`. Of a very long list, only the first."""
    texts = [*map(str, words)]
    if len(texts) > most:
        return f"{', '.join(texts[:most])} and {len(texts) - most:,} more"
    return " and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))


def values(numbers: Iterable[int]) -> str:
    """`1 or 3`, or a range if they are many."""
    own = [f"{each:,}" for each in sorted(set(numbers))]
    return f"between {own[0]} and {own[-1]}" if len(own) > 5 else either(own)


def sentence(text: str) -> str:
    """A cell's name or a user's words at the start keep their case."""
    return f"{text if re.match('[a-z]+[0-9]', text) else text[0].upper() + text[1:]}."
