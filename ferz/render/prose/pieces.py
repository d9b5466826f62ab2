"""Nouns for pieces. A name that was made for typing, such as `1x2x2` or `triangle:2`, is none."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from ferz.boards.cells import file_name
from ferz.boards.picture import Picture
from ferz.boards.pieces import BRICK
from ferz.boards.regions import REGIONS
from ferz.models.vocabulary import Kind


def nouns(names: Sequence[str]) -> Iterator[str]:
    """For the tiles of each of a puzzle's pieces.

    >>> [*nouns(["T4", "1x2x2", "triangle:2"])]
    ['T4', 'copy of the 1x2x2 brick', 'copy of the triangle of size 2']
    """
    for name, own in zip(names, _told_apart(names), strict=True):
        word, colon, numbers = name.partition(":")
        if not colon and not name[0].isdigit():
            yield name
        elif BRICK.fullmatch(name):
            yield f"copy of the {name} brick"
        elif len(names) == 1:
            yield "copy of the piece"
        elif word in REGIONS:
            shape = "Aztec diamond" if word == "aztec" else word
            yield f"copy of the {shape} of size {numbers.replace(',', ' by ')}"
        elif colon:
            yield f"copy of {word} {numbers}"
        else:
            yield f"copy of {'the ' * (own == name)}{own}"


def _told_apart(names: Sequence[str]) -> Iterator[str]:
    """Drawn pieces of one size have one name, so they get letters in the order given."""
    for at, name in enumerate(names):
        letter = file_name(names[:at].count(name)).upper()
        yield f"{name} {letter}" if names.count(name) > 1 else name


def in_english(kinds: Sequence[Kind]) -> list[Kind]:
    """With nouns for those that are pieces, and captions that go with them."""
    pieces = [each for each in kinds if each.draw]
    names = [each.noun for each in pieces]
    worded = {
        kind: replace(kind, noun=noun, draw=partial(_captioned, kind, caption))
        for kind, noun, caption in zip(pieces, nouns(names), _told_apart(names), strict=True)
    }
    return [worded.get(each, each) for each in kinds]


def _captioned(kind: Kind, caption: str) -> Picture:
    assert kind.draw is not None
    return replace(kind.draw(), caption=caption)
