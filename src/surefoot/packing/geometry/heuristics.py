"""Scores of stable places. Lower is better, and ties go to the least y and then x."""

import numpy as np

from surefoot.packing.geometry.kernel import kernel
from surefoot.packing.geometry.layout import DECK, Arrays, Record
from surefoot.packing.geometry.polygons import Rect, area, common, grown, rect_of
from surefoot.packing.geometry.skyline import cells

LOWEST, LEAST_GROWTH, BEST_FIT, RANDOM, SNUG = range(5)

# Snug's weights, relative to 1 for the height of the place as a share of the bin's. They are from a search on
# generated grocery cases, but for a larger _LEFTOVER, which loads of one size need.
_HOLLOW, _UNSUPPORTED, _LEFTOVER, _EXPOSED, _UNEVEN, _OVERHANG = 0.4, 0.09, 0.1, 0.07, 0.4, 0.1
_MOST_SPACES = 64  # more than a pallet has; a container has thousands


@kernel
def has_seen_enough(pile: Arrays, heuristic: int, z: int, spaces: int, score_to_beat: float) -> bool:
    """After the lowest `spaces` that the item fits, of which the next is at `z`."""
    if heuristic not in (LOWEST, SNUG):
        return False
    return z / pile.frame[0].height > score_to_beat or spaces > _MOST_SPACES


@kernel
def score(pile: Arrays, heuristic: int, space: Record, footprint: Rect, top: int, seed: int) -> float:
    height = pile.frame[0].height
    if heuristic == LOWEST:
        return space.z / height
    if heuristic == BEST_FIT:
        return area(rect_of(space)) * (height - space.z)
    if heuristic == RANDOM:
        return _scrambled(footprint, top, seed)
    hollow, unsupported, exposed, uneven = _surroundings(pile, footprint, space.z, top)
    if heuristic == LEAST_GROWTH:
        return hollow + 1e-6 * top / height
    gap = pile.frame[0].gap
    kept = _usable(space.x0, footprint.x0, footprint.x1, space.x1, gap) * _usable(
        space.y0, footprint.y0, footprint.y1, space.y1, gap
    )
    overhang = 1 - area(common(footprint, rect_of(pile.boxes[DECK]))) / area(footprint)
    shape = _UNSUPPORTED * unsupported + _LEFTOVER * (1 - kept) + _EXPOSED * exposed + _UNEVEN * uneven
    return (space.z + 0.1 * (top - space.z) + _HOLLOW * hollow) / height + shape + _OVERHANG * overhang


@kernel
def _usable(start: int, low: int, high: int, stop: int, gap: int) -> float:
    """The share of a space's side that boxes like this one could fill, with this one in place."""
    pitch = high - low + gap
    return (1 + (low - start) // pitch + (stop - high) // pitch) * pitch / (stop - start + gap)


@kernel
def _surroundings(pile: Arrays, footprint: Rect, z: int, top: int) -> tuple[float, float, float, float]:
    """The mean depth of air under the box and the share of its base over air. Then, of a rim around it, the
    share that is neither wall nor higher box, and the share that is not level with its top."""
    frame = pile.frame[0]
    rim = grown(footprint, frame.gap + max(min(footprint.x1 - footprint.x0, footprint.y1 - footprint.y0) // 10, 1))
    reach = cells(frame, rim)
    hollow = unsupported = exposed = level = 0.0
    for column in range(reach.x0, reach.x1):
        for cell in range(column * frame.rows + reach.y0, column * frame.rows + reach.y1):
            for index in range(pile.tile_counts[cell]):
                tile = pile.tiles[cell, index]
                under = area(common(rect_of(tile), footprint))
                beside = area(common(rect_of(tile), rim)) - under
                hollow += under * (z - tile.top)
                unsupported += under * (tile.top < z)
                exposed += beside * (tile.top <= z)
                level += beside * (tile.top == top)
    base, ring = area(footprint), area(rim) - area(footprint)
    return max(hollow, 0) / base, unsupported / base, exposed / ring, 1 - min(level / ring, 1)


@kernel
def _scrambled(footprint: Rect, top: int, seed: int) -> float:
    """The same for a place however often it is found, so the least is a uniform draw."""
    mixed = np.uint64(seed)
    for value in (footprint.x0, footprint.y0, footprint.x1, top):
        mixed = (mixed + np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return float(mixed >> np.uint64(11))
