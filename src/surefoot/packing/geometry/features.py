"""A pile as the numbers from which a network judges it. They never decide whether a box is stable.

They say where boxes like the coming ones could go, so they do not depend on the unit, and a pile has the same
ones as its mirror image. Heights are shares of the bin's, and areas and volumes are too.
"""

import numpy as np

from surefoot.packing.geometry import raster
from surefoot.packing.geometry.kernel import kernel
from surefoot.packing.geometry.layout import DECK, MARGIN_SCALE, Arrays, Record
from surefoot.packing.geometry.polygons import Rect, area, around, common, has_area, rect_of, store
from surefoot.packing.geometry.raster import WORDS

PROBES, LEVELS = 16, 10
RECENT = 64  # boxes that an outlook is drawn from, without a catalogue
_COVERS, _STRIDE = 6, 3  # every third probe's spaces are measured together
_MOST_PAIRED, _CLIFFS = 5, 3
_FLAT = np.float32(0.85)


def _floats(shape: tuple[int, ...], *names: str) -> list[tuple[str, type, tuple[int, ...]]]:
    return [(name, np.float32, shape) for name in names]


# The boxes to expect: bases that span their range, smallest first, and likewise heights.
# `variety` is the share of those heights that differ, and `known` grows to 1 with the boxes seen.
OUTLOOK = np.dtype(_floats((PROBES,), "long", "short", "height") + _floats((), "variety", "known"))

FEATURES = np.dtype(
    _floats((), "gain", "free")  # the volume of the box just placed, and that above the height map
    + _floats((), "top", "spaces", "risk", "variety", "known", "aspect", "error")
    + _floats((4,), "long", "short", "height")
    + _floats((LEVELS,), "surface", "bearing", "widest", "walls")
    + _floats((_CLIFFS, LEVELS), "edges")  # the outline of what is open, where it rises by so many levels more
    # For each probe, the most headroom where it stands, and where it stands flat. The chance that it has a place.
    # The most that its like could fill of one space, and its support summed over the spaces.
    + _floats((PROBES,), "standing", "flat", "chance", "tiling", "choice")
    + _floats((_COVERS,), "reach", "room")  # the volume of the spaces that it stands in, and that it fits
    + _floats((LEVELS, PROBES), "support")  # the most of its base that is borne
)
WIDTH = FEATURES.itemsize // 4

WORK = np.dtype(
    [
        *_floats((PROBES,), "support", "fits"),
        ("points", np.int64, (WORDS,)),
        ("reach", np.int64, (_COVERS, WORDS)),
        ("room", np.int64, (_COVERS, WORDS)),
        ("open", np.int64, (LEVELS, WORDS)),
        ("edges", np.int64, (LEVELS, 2 * WORDS)),
    ]
)


def outlook_of(sides: np.ndarray, known: np.ndarray | float = 1) -> np.ndarray:
    """[..., box, 3] as [...] of OUTLOOK."""
    long, short = sides[..., :2].max(-1), sides[..., :2].min(-1)
    spread = np.linspace(0, sides.shape[-2] - 1, PROBES).round().astype(int)
    order = np.lexsort((sides[..., 2], long, long * short))
    outlook = np.zeros(sides.shape[:-2], OUTLOOK)
    outlook["long"], outlook["short"] = (np.take_along_axis(side, order[..., spread], -1) for side in (long, short))
    outlook["height"] = np.sort(sides[..., 2])[..., spread]
    outlook["variety"], outlook["known"] = (np.diff(outlook["height"]) != 0).mean(-1), known
    return outlook


def recent_outlook(sides: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The outlook from the latest of the boxes seen, for each of these numbers of them."""
    latest = counts[:, None] - 1 - np.arange(RECENT) % counts[:, None]
    return outlook_of(sides[latest], np.minimum(counts / RECENT, 1) ** 0.5)


@kernel
def describe(pile: Arrays, item: Record, outlook: Record, work: Record, out: Record) -> None:
    """`item` is the box just placed. `work` and `out` start as zeros."""
    frame = pile.frame[0]
    floor = area(rect_of(frame))
    out.gain = float(item.length) * item.width * item.height / (area(rect_of(pile.boxes[DECK])) * frame.height)
    out.top, out.spaces, out.error = frame.top / frame.height, frame.spaces / 32, 100 * item.error / floor**0.5
    _describe_outlook(frame, outlook, out)
    _describe_surface(pile, out)
    for space in pile.spaces[: frame.spaces]:
        raster.draw(frame, rect_of(space), work.points)
        raster.add(work.open[_level(frame, space.z)[0]], work.points)
        if frame.height - space.z >= outlook.height[0] and _try_probes(pile, item, outlook, space, work):
            _describe_space(frame, outlook, space, work, out)
    _describe_levels(work, out)
    for height in outlook.height:
        needed = np.float32(height / frame.height - 1e-6)
        for probe in range(PROBES):
            out.chance[probe] += np.float32(out.standing[probe] > needed) * np.float32(1 / PROBES)
    for chance in out.chance:
        out.risk += (1 - chance) / PROBES


@kernel
def _describe_outlook(frame: Record, outlook: Record, out: Record) -> None:
    length, width = frame.x1 - frame.x0, frame.y1 - frame.y0
    out.variety, out.known, out.aspect = outlook.variety, outlook.known, min(length, width) / max(length, width)
    for index in range(4):
        probe = index * (PROBES - 1) // 3
        out.long[index] = 2 * outlook.long[probe] / max(length, width)
        out.short[index] = 2 * outlook.short[probe] / min(length, width)
        out.height[index] = 4 * outlook.height[probe] / frame.height


@kernel
def _level(frame: Record, z: int) -> tuple[int, int, float]:
    """The levels below and above a height, and the share of it that goes to the upper. The ceiling has none."""
    place = z * LEVELS / frame.height
    lower = min(int(place), LEVELS - 1)
    return lower, min(lower + 1, LEVELS - 1), place - lower


@kernel
def _describe_surface(pile: Arrays, out: Record) -> None:
    frame = pile.frame[0]
    scale = 1 / area(rect_of(frame))
    for cell in range(frame.columns * frame.rows):
        for tile in pile.tiles[cell, : pile.tile_counts[cell]]:
            whole = scale * area(rect_of(tile))
            bearing = scale * area(common(rect_of(tile), rect_of(pile.bounds[tile.box])))
            out.free += whole * max(1 - tile.top / frame.height, 0)
            lower, upper, share = _level(frame, min(tile.top, frame.height))
            for level, weight in ((lower, 3 * (1 - share)), (upper, 3 * share * (upper > lower))):
                out.surface[level] += weight * whole
                out.bearing[level] += weight * bearing


@kernel
def _describe_levels(work: Record, out: Record) -> None:
    for level in range(LEVELS):
        raster.add(work.open[level], work.open[max(level - 1, 0)])
        raster.outline(work.open[level], work.edges[level])
        out.walls[level] = raster.along_walls(work.open[level]) / 4
        for rise in range(min(_CLIFFS, level + 1)):
            out.edges[rise, level - rise] = raster.shared_length(work.edges[level - rise], work.edges[level]) / 2


@kernel
def _try_probes(pile: Arrays, item: Record, outlook: Record, space: Record, work: Record) -> bool:
    """Fills `work.fits` and `work.support` for one space, and returns whether any probe fits."""
    length, width = np.float32(space.x1 - space.x0), np.float32(space.y1 - space.y0)
    any_fits = False
    for probe in range(PROBES):
        fits = (outlook.long[probe] <= max(length, width)) & (outlook.short[probe] <= min(length, width))
        work.fits[probe], work.support[probe] = fits, 0
        any_fits |= fits
    if not any_fits:
        return False
    tops, count = pile.pieces, 0
    for box in range(pile.frame[0].boxes):
        if pile.boxes[box].top == space.z and pile.boxes[box].corners and pile.boxes[box].spare >= 0:
            store(tops[count], common(rect_of(pile.bounds[box]), rect_of(space)))
            count += has_area(rect_of(tops[count]))
    every, total = rect_of(tops[0]), 0.0
    for first in range(count):
        top = rect_of(tops[first])
        every, total = around(every, top), total + area(top)
        _try_on(item, outlook, space, top, area(top), work)
        for second in range(first if count <= _MOST_PAIRED else 0):
            other = rect_of(tops[second])
            _try_on(item, outlook, space, around(top, other), area(top) + area(other), work)
    if count > 2:
        _try_on(item, outlook, space, every, total, work)
    return True


@kernel
def _longest(item: Record, start: int, low: int, high: int, stop: int) -> np.float32:
    """The longest side that lies from `start` to `stop` with its centre of gravity over `low` to `high`."""
    margin, error = item.margin / MARGIN_SCALE, 2.5 * item.error
    reach = (min(high - start, stop - low) - error) / (0.5 + margin)
    return np.float32(min(stop - start, reach, (high - low - error) / (2 * margin + 1e-9)) + 0.5)


@kernel
def _try_on(item: Record, outlook: Record, space: Record, top: Rect, solid: float, work: Record) -> None:
    """As if all of `top` bore, though only the area `solid` of it does."""
    most_x, most_y = (
        _longest(item, space.x0, top.x0, top.x1, space.x1),
        _longest(item, space.y0, top.y0, top.y1, space.y1),
    )
    length, width, density = np.float32(top.x1 - top.x0), np.float32(top.y1 - top.y0), np.float32(solid / area(top))
    for probe in range(PROBES):
        long, short = outlook.long[probe], outlook.short[probe]
        along = np.float32((long <= most_x) & (short <= most_y)) * min(long, length) * min(short, width)
        across = np.float32((short <= most_x) & (long <= most_y)) * min(short, length) * min(long, width)
        work.support[probe] = max(work.support[probe], max(along, across) * density / (long * short))


@kernel
def _describe_space(frame: Record, outlook: Record, space: Record, work: Record, out: Record) -> None:
    length, width = np.float32(space.x1 - space.x0), np.float32(space.y1 - space.y0)
    headroom, scale = np.float32(1 - space.z / frame.height), np.float32(1 / area(rect_of(frame)))
    lower, upper, share = _level(frame, space.z)
    below, above = np.float32(1 - share), np.float32(share * (upper > lower))
    out.widest[lower] = max(out.widest[lower], below * length * width * scale)
    out.widest[upper] = max(out.widest[upper], above * length * width * scale)
    for probe in range(PROBES):
        long, short, support = outlook.long[probe], outlook.short[probe], work.support[probe]
        standing = headroom * np.float32(support > 0)
        out.standing[probe] = max(out.standing[probe], standing)
        out.choice[probe] += np.float32(0.25) * headroom * support * support
        out.flat[probe] = max(out.flat[probe], headroom * np.float32(support > _FLAT))
        count = max(
            np.floor(length / long) * np.floor(width / short), np.floor(length / short) * np.floor(width / long)
        )
        out.tiling[probe] = max(out.tiling[probe], standing * count * long * short * scale)
    for level, weight in ((lower, below), (upper, above)):
        for probe in range(PROBES):
            out.support[level, probe] = max(
                out.support[level, probe], weight * work.support[probe] * work.support[probe]
            )
    for cover in range(_COVERS):  # spaces come lowest first, so a point counts under the first that has it
        if work.support[_STRIDE * cover]:
            out.reach[cover] += headroom * raster.add(work.reach[cover], work.points)
        if work.fits[_STRIDE * cover]:
            out.room[cover] += headroom * raster.add(work.room[cover], work.points)
