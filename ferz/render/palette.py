"""Okabe and Ito's colours, which suit colour-blind readers, lightened to take dark text."""

from itertools import cycle

from ferz.boards.picture import Picture

LIGHT, DARK, HOLE, BLANK = "#f4ecd8", "#c8b48c", "#ffffff", "#eeeeee"
INK, PATH, SEAMS = "#222222", "#0072b2", ("#d55e00", "#009e73")
TILES = ("#f0c566", "#89c9f0", "#66c5ab", "#f6ef8e", "#e0afca", "#e69e66", "#b3b3b3")


def shade_colours(picture: Picture) -> dict[int, str]:
    """A colour for each weight. Zero has none to speak of.

    They are dealt from 1 up, so numbered tiles keep theirs as more are laid.
    """
    shades = sorted(set((picture.shades or {}).values()) - {0}, key=lambda n: (n < 0, abs(n)))
    return {0: BLANK} | dict(zip(shades, cycle(TILES)))
