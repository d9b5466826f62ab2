"""Pictures as SVG, PNG, PDF and TikZ files."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise
from textwrap import wrap
from typing import Any

import networkx as nx
import numpy as np
from matplotlib import rc_context
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from ferz.boards.board import Board
from ferz.boards.cells import file_name
from ferz.boards.lattices import CUBIC, SQUARE, TRIANGULAR
from ferz.boards.picture import Picture
from ferz.core.ragged import Floats, ints
from ferz.render.layout import THICKNESS, Layout, in_a_row
from ferz.render.palette import DARK, HOLE, INK, LIGHT, PATH, SEAMS, TILES, shade_colours
from ferz.render.tikz import tikz_picture, write_tikz

# Past this many cells a side, marks and names are left out. Past the second, so are single cells.
LABELLED, OUTLINED = 32, 150
GLYPHS = dict(zip("KQRBNL", "\u265a\u265b\u265c\u265d\u265e\u25c6", strict=True))
# In inches: a cell at its largest, the widest figure, and the margins round a board.
CELL, WIDTH, MARGIN, TITLE = 0.5, 12, 0.35, 0.25
# The letters of a caption in an inch, and how many are never wrapped.
LETTERS, SHORT = 13, 24
# What each format is told so that it holds no date.
UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}
# How bright a cube's right and front faces are, by the sides of its top.
FACES = {0: 0.68, 3: 0.84}
# The size of a name within its cell, as a share of a square's side, and the least in points.
NAME, LEGIBLE = 0.19, 3.5


def image(pictures: Sequence[Picture], file: Any, format: str) -> None:
    write(_figure(pictures), file, format)


def tikz_figure(pictures: Sequence[Picture]) -> str:
    return tikz_picture(_figure(pictures))


def _figure(pictures: Sequence[Picture]) -> Figure:
    """The pictures in a grid that is about as wide as it is high."""
    across = in_a_row(len(pictures))
    down, layouts = -(-len(pictures) // across), [Layout(each.board) for each in pictures]
    sizes = [np.ptp(each.box, axis=0) for each in layouts]
    inch = min(CELL, max(WIDTH / across, 2) / np.max(sizes))
    letters = int(LETTERS * (inch * np.max(sizes, axis=0)[0] + MARGIN))
    captions = [
        wrap(each.caption, max(letters, SHORT), break_on_hyphens=False) for each in pictures
    ]
    titled = max(map(len, captions))
    width, height = inch * np.max(sizes, axis=0) + (MARGIN, MARGIN + TITLE * titled) + MARGIN / 2
    figure = Figure((across * width, down * height), dpi=150)
    for at, (picture, layout, size) in enumerate(zip(pictures, layouts, sizes, strict=True)):
        left, bottom = at % across * width + MARGIN, (down - 1 - at // across) * height + MARGIN
        box = np.array([left, bottom, *inch * size]) / np.tile(figure.get_size_inches(), 2)
        _draw(figure.add_axes(tuple(box)), picture, layout, 72 * inch, "\n".join(captions[at]))
    return figure


def write(figure: Figure, file: Any, format: str) -> None:
    if format == "tex":
        write_tikz(figure, file)
        return
    with rc_context({"svg.hashsalt": "ferz", "pdf.fonttype": 42}):
        figure.savefig(file, format=format, metadata=UNDATED.get(format))


def tones(picture: Picture) -> dict[int, int]:
    """A colour's number for each tile, unlike those of its neighbours, across seams too.

    In a box, the tiles of a small set all differ, so that each can be followed through the layers.
    """
    board, touching, tiles = picture.board, nx.Graph(), picture.regions()
    touching.add_nodes_from(tiles[tiles >= 0].tolist())
    if board.lattice is CUBIC and len(touching) <= len(TILES):
        return {tile: at for at, tile in enumerate(sorted(touching))}
    pairs = tiles[board.pairs(board.lattice.steps)]
    touching.add_edges_from(pairs[(pairs >= 0).all(axis=1) & (pairs[:, 0] != pairs[:, 1])].tolist())
    return dict(nx.greedy_color(touching, "smallest_last"))


def _fills(picture: Picture) -> Floats:
    """For each cell in order, and last for a hole."""
    board, colours = picture.board, shade_colours(picture)
    chequered = board.lattice in (SQUARE, CUBIC) and not picture.overlapping
    dark = (board.places.sum(axis=1) % 2 == 0) & chequered
    for cell, times in Counter(chain(*picture.overlapping)).items():
        dark[board.numbers[cell]] = times > 1
    fills = np.vstack([np.where(dark[:, None], to_rgb(DARK), to_rgb(LIGHT)), to_rgb(HOLE)])
    for cell, shade in (picture.shades or {}).items():
        fills[board.numbers[cell]] = to_rgb(colours[shade])
    if picture.tiles is not None:
        tone, palette = tones(picture), np.array([*map(to_rgb, (*TILES, HOLE))])
        fills = palette[
            [tone[at] % len(TILES) if at >= 0 else -1 for at in picture.regions().tolist()]
        ]
    return fills


def draw_tiles(axes: Any, picture: Picture, layout: Layout, points: float) -> None:
    """The cells and the outlines, where a square's side is so many points."""
    board, regions, fills = picture.board, picture.regions(), _fills(picture)
    side, own = max(board.sides) / board.lattice.period[1], regions[:-1, None]
    plain = picture.tiles is None and (board.lattice is not SQUARE or picture.shades)
    faint = (0, 0, 0, 0.4 if plain else 0.12)
    grid = {"edgecolors": faint, "linewidth": 0.4} if side <= LABELLED else {"linewidth": 0}
    ink = {"color": INK, "linewidth": points / 20, "solid_capstyle": "round", "clip_on": False}
    if board.lattice is CUBIC:
        _draw_faces(axes, layout, regions, fills, grid, ink)
    if board.lattice is SQUARE and side > OUTLINED:
        axes.pcolormesh(fills[board.numbers], rasterized=True)
    else:
        style = {"rasterized": side > OUTLINED, "clip_on": False, "zorder": 2, **grid}
        axes.add_collection(PolyCollection(layout.corners, facecolors=fills[:-1], **style))  # type: ignore[arg-type]
    # A side between two tiles is drawn by the one with the greater number.
    beyond = regions[layout.beside]
    _draw_segments(axes, layout.sides((own > beyond) | (layout.beside < 0)), zorder=2.1, **ink)
    axes.set(xlim=layout.box[:, 0], ylim=layout.box[:, 1])
    axes.set_axis_off()


def _draw_faces(
    axes: Any, layout: Layout, regions: Any, fills: Floats, grid: Any, ink: Any
) -> None:
    """Those of the cubes that can be seen. The tops are drawn over them."""
    beside, down = layout.beside, np.array([0, -THICKNESS])
    for side, brightness in FACES.items():
        seen = (beside < 0) & (np.arange(4) == side)
        tops, cells = layout.sides(seen), seen.any(axis=1)
        faces = np.hstack([tops, tops[:, ::-1] + down])
        colours = brightness * fills[:-1][cells]
        axes.add_collection(PolyCollection(faces, facecolors=colours, clip_on=False, **grid))  # type: ignore[arg-type]
        lines = [tops + down]
        for end, along in enumerate((side - 1, (side + 1) % 4)):
            other = beside[cells, along]
            goes_on = (regions[other] == regions[:-1][cells]) & cells[other]
            lines.append(tops[~goes_on, end, None] + [(0, 0), down])
        _draw_segments(axes, np.concatenate(lines), zorder=1.5, **ink)


def _draw(axes: Any, picture: Picture, layout: Layout, points: float, caption: str) -> None:
    board = picture.board
    draw_tiles(axes, picture, layout, points)
    _draw_seams(axes, board, points)
    _draw_moves(axes, picture, points)
    _draw_overlapping(axes, picture, layout, points)
    if max(board.sides) <= LABELLED * board.lattice.period[1] and not picture.is_piece:
        _draw_marks(axes, picture, layout, points)
        if board.lattice in (SQUARE, CUBIC):
            _draw_coordinates(axes, layout, points)
        elif picture.tiles is None and not picture.overlapping:
            _draw_cell_names(axes, layout, points)
    if board.lattice is CUBIC:
        _draw_layer_names(axes, layout, points)
    axes.set_title(caption, size=10, parse_math=False, y=1)


def _draw_segments(axes: Any, ends: Any, **style: Any) -> None:
    """Pairs of (x, y) points, as one line with gaps: far quicker to draw than many."""
    axes.plot(*np.insert(np.asarray(ends, float), 2, np.nan, axis=1).reshape(-1, 2).T, **style)


def _lettering(points: float) -> dict[str, Any]:
    return {"color": INK, "size": min(10, max(5, points * 0.45))}


def _draw_coordinates(axes: Any, layout: Layout, points: float) -> None:
    """Files below and ranks on the left, for a board of squares or for each layer of a box."""
    board, gap, style = layout.board, 5 / points, _lettering(points)
    below = style | {"ha": "center", "va": "top"}
    beside = style | {"ha": "right", "va": "center_baseline"}
    if board.lattice is SQUARE:
        (left, bottom), (right, top) = layout.box.round().astype(int)
        for column in range(left, right):
            axes.text(column + 0.5, bottom - gap, file_name(column), **below)
        for row in range(bottom, top):
            axes.text(left - gap, row + 0.5, row + 1, **beside)
    # A layer's ranks are foreshortened, and in a small figure their numbers would run together.
    elif points > 2 * LEGIBLE:
        places = np.argwhere(np.ones(board.sides))
        places = places[places[:, :2].min(axis=1) == 0]
        for (row, column, _), (x, y) in zip(
            places.tolist(), layout.centres_of(places), strict=True
        ):
            if not row:
                axes.text(x - 0.3, y - THICKNESS - 0.35, file_name(column), **below)
            if not column:
                axes.text(x - 0.85, y, row + 1, **beside)


def _draw_layer_names(axes: Any, layout: Layout, points: float) -> None:
    board = layout.board
    backs = layout.centres_of(ints([(board.rows - 1, 0, at) for at in range(board.sides[2])]))
    for at, (x, y) in enumerate(np.add(backs, ((board.columns - 1) / 2, 0.5)), 1):
        axes.text(x, y, f"layer {at}", ha="center", **_lettering(points))


def _draw_cell_names(axes: Any, layout: Layout, points: float) -> None:
    """Files of triangles and hexagons lean, so each cell bears its own name, beside any mark."""
    board, size = layout.board, NAME * points
    style = {"color": INK, "alpha": 0.7, "size": size, "ha": "center", "va": "center_baseline"}
    for cell, (x, y) in zip(board.cells, layout.centres, strict=True) if size >= LEGIBLE else ():
        points_down = board.lattice is TRIANGULAR and cell.column % 2
        away = 0.27 if board.lattice is TRIANGULAR else 0.31
        axes.text(x, y + (away if points_down else -away), str(cell), **style)


def _draw_seams(axes: Any, board: Board, points: float) -> None:
    """Edges that are glued share a colour and an arrowhead, and meet with the heads alike."""
    top, right, surface = board.rows, board.columns, board.surface
    left_edge, top_edge = ((0, 0), (0, top)), ((0, top), (right, top))
    right_edge = ((right, 0), (right, top))[:: -1 if surface.twists else 1]
    glued = [[left_edge, right_edge]] * surface.wraps[1]
    glued += [[top_edge, ((0, 0), (right, 0))]] * surface.wraps[0]
    glued += [[left_edge, top_edge[::-1]]] * surface.has_apex
    heads = {(0, 1): "^", (0, -1): "v", (1, 0): ">", (-1, 0): "<"}
    for colour, edges in zip(SEAMS, glued, strict=False):
        style = {"color": colour, "clip_on": False, "zorder": 2.2}
        for edge in np.array(edges):
            axes.plot(*edge.T, linewidth=max(1, points / 12), **style)
            head = heads[tuple(np.sign(edge[1] - edge[0]))]
            axes.plot(*edge.mean(axis=0).round(), marker=head, markersize=8, **style)


def _draw_moves(axes: Any, picture: Picture, points: float) -> None:
    moves = chain(pairwise(picture.path), picture.links)
    legs = [leg for move in moves for leg in _legs(picture, *move)]
    ends = np.reshape(legs, (-1, 2, 2))[..., ::-1] + 0.5
    _draw_segments(axes, ends, color=PATH, linewidth=points / 28, zorder=2.3)
    if picture.arrows:
        tails, heads = np.array(picture.arrows)[..., ::-1].transpose(1, 0, 2) + 0.5
        way = heads - tails
        # Two pawns that change places each keep to their own side.
        starts = tails + 0.15 * way + 0.1 * way[:, ::-1] * (1, -1)
        style = {"color": INK, "units": "xy", "scale": 1, "width": 0.05, "zorder": 2.3}
        axes.quiver(*starts.T, *(0.7 * way).T, **style)


def _legs(picture: Picture, here: Any, there: Any) -> list[Any]:
    """A move across a seam is drawn from each of its ends, out to the edge."""
    board, steps = picture.board, picture.steps
    if not (board.surface.is_glued and steps) or (there[0] - here[0], there[1] - here[1]) in steps:
        return [(here, there)]
    legs = []
    for one, other in (here, there), (there, here):
        step = next(s for s in steps if (board.step(one, s) or [None])[0] == other)
        room = zip(one, board.sides, step, strict=True)
        share = min((side * (by > 0) - 0.5 - at) / by for at, side, by in room if by)
        legs.append((one, np.add(one, np.multiply(step, share))))
    return legs


def _draw_overlapping(axes: Any, picture: Picture, layout: Layout, points: float) -> None:
    """Each tile is a thick line through its cells, a little apart from others on the same cells."""
    board, sharing = picture.board, nx.Graph()
    tiles = [board.numbers[*ints(each).T] for each in picture.overlapping]
    for at, cells in enumerate(tiles):
        near = {*cells.tolist(), *layout.beside[cells].ravel().tolist()} - {-1}
        sharing.add_edges_from((at, ("cell", each)) for each in near)
    crowding = Counter(chain.from_iterable(each.tolist() for each in tiles))
    tone = nx.greedy_color(nx.bipartite.projected_graph(sharing, range(len(tiles))))
    for at, cells in enumerate(tiles):
        one, side = np.isin(layout.beside[cells], cells).nonzero()
        links = np.column_stack([[*cells, *cells[one]], [*cells, *layout.beside[cells[one], side]]])
        shift = 0.13 * np.array([math.cos(2.4 * tone[at]), math.sin(2.4 * tone[at])])
        style = {"solid_capstyle": "round", "zorder": 2.4}
        for colour, width in (INK, 0.25), (TILES[tone[at] % len(TILES)], 0.19):
            ends = layout.centres[links] + shift + [(0, 0), (1e-3, 0)]
            _draw_segments(axes, ends, color=colour, linewidth=width * points, **style)
        # The parts of a tile that a seam or a layer divides share a letter.
        components = nx.connected_components(nx.Graph(links.tolist()))
        parts = [min(sorted(each), key=crowding.__getitem__) for each in components]
        for x, y in layout.centres[parts if len(parts) > 1 else []] + shift:
            axes.scatter(x, y, (0.36 * points) ** 2, colour, edgecolors=INK, zorder=2.5, lw=0.6)
            text = {"ha": "center", "va": "center_baseline", "color": INK, "size": 0.24 * points}
            axes.text(x, y, file_name(at).upper(), **text)


def _draw_marks(axes: Any, picture: Picture, layout: Layout, points: float) -> None:
    board = picture.board
    marks = {cell: mark for cell, mark in picture.marks.items() if mark != "."}
    for tail, _ in picture.arrows:
        del marks[tail]
    if picture.overlapping:
        return
    style: dict[str, Any] = {"color": INK, "ha": "center", "va": "center_baseline"}
    size = min(0.3 if picture.path else 0.45, 1.1 / max(map(len, marks.values()), default=1))
    size *= 0.8 if board.lattice in (CUBIC, TRIANGULAR) else 1
    if picture.chessmen:
        marks, size = {cell: GLYPHS[mark] for cell, mark in marks.items()}, 0.85
    if picture.path:
        rows, columns = np.array(picture.path).T + 0.5
        axes.scatter(columns, rows, (0.6 * points) ** 2, "white", edgecolors=PATH, zorder=2.5)
    for cell, mark in marks.items():
        x, y = layout.centres[board.numbers[cell]]
        axes.text(x, y, mark, size=points * size, parse_math=False, **style)
