"""Kernels over many piles, whose arrays have a leading axis for the slot. They share the room to work in.

Those that place boxes start at `start`, and return how far they came before the arrays were too small.
"""

import numpy as np

from surefoot.packing.geometry import candidates, features, heuristics, placing, skyline
from surefoot.packing.geometry.kernel import kernel, variable
from surefoot.packing.geometry.layout import Arrays, Record, Records
from surefoot.packing.geometry.placing import ARRAYS_TOO_SMALL
from surefoot.packing.geometry.polygons import Rect, grown, rect_of, within

_SPARE = -1  # the slot in which a place is tried out
_SNUG = variable(heuristics.SNUG)


@kernel
def _pile_at(piles: Arrays, slot: int) -> Arrays:
    return Arrays(
        piles.frame[slot],
        piles.boxes[slot],
        piles.polygons[slot],
        piles.bounds[slot],
        piles.contacts[slot],
        piles.tiles[slot],
        piles.tile_counts[slot],
        piles.spaces[slot],
        piles.below,
        piles.level,
        piles.pieces,
        piles.points,
        piles.lines,
    )


@kernel
def _copy_whole(source: Arrays, target: Arrays) -> None:
    placing.copy(source, target)
    count = source.frame[0].boxes
    for box in range(count):
        target.bounds[box] = source.bounds[box]
        for corner in range(source.boxes[box].corners):
            for axis in range(2):
                target.polygons[box, corner, axis] = source.polygons[box, corner, axis]
    for contact in range(source.boxes[count - 1].contacts_end):
        target.contacts[contact] = source.contacts[contact]


@kernel
def load(piles: Arrays, slot: int, pile: Arrays) -> None:
    _copy_whole(pile, _pile_at(piles, slot))


@kernel
def grow(piles: Arrays, start: int, sources: np.ndarray, targets: np.ndarray, items: Records, options: Records) -> int:
    """Each target becomes its source with one more box. An option whose turn is negative adds none."""
    for index in range(start, len(sources)):
        pile = _pile_at(piles, targets[index])
        if sources[index] != targets[index]:
            _copy_whole(_pile_at(piles, sources[index]), pile)
        if options[index].turn >= 0 and placing.take(pile, items[index], options[index]) == ARRAYS_TOO_SMALL:
            return index
    return len(sources)


@kernel
def outcomes(
    piles: Arrays,
    start: int,
    slots: np.ndarray,
    items: Records,
    outlooks: Records,
    options: Records,
    ends: np.ndarray,
    described: tuple[Records, np.ndarray],
    work: tuple[Records, np.ndarray],
) -> int:
    """The snuggest places for each item, and the features of the pile after each, one row after another.

    `described` and `work` are each the same memory twice: as records, and as rows of words to be cleared.
    """
    spare = _pile_at(piles, _SPARE)
    for index in range(start, len(slots)):
        pile, item, row = _pile_at(piles, slots[index]), items[index], ends[index]
        found = candidates.usual_places(pile, item, _SNUG, options[index])
        _copy_whole(pile, spare)
        for option in options[index, :found]:
            placing.copy(pile, spare)
            if placing.take(spare, item, option) == ARRAYS_TOO_SMALL:
                return index
            described[1][row] = 0
            work[1][0] = 0
            features.describe(spare, item, outlooks[index], work[0][0], described[0][row])
            row += 1
        ends[index + 1] = row
    return len(slots)


@kernel
def spaces(piles: Arrays, slots: np.ndarray, items: Records, corners: np.ndarray, options: Records) -> None:
    """GOPT's candidates: the lowest spaces, and an option at the minimum corner of each for each upright turn.

    `corners` is [pile, space, 6], and `options` is [pile, turn, space]. An option that is not sound has turn -1.
    If there are too many spaces, those that the item cannot use are left out first.
    """
    most = corners.shape[1]
    for index in range(len(slots)):
        pile, count = _pile_at(piles, slots[index]), 0
        frame = pile.frame[0]
        for number in range(frame.spaces):
            if count == most:
                break
            space, usable = pile.spaces[number], False
            for turn in range(2):
                usable |= _try_corner(pile, items[index], space, turn, options[index, turn, count])
            if usable or frame.spaces - number <= most - count:
                for axis, value in enumerate((space.x0, space.y0, space.z, space.x1, space.y1, frame.height)):
                    corners[index, count, axis] = value
                count += 1


@kernel
def _try_corner(pile: Arrays, item: Record, space: Record, turn: int, option: Record) -> bool:
    length, width, height = placing.turned(item, turn)
    footprint = Rect(space.x0, space.y0, space.x0 + length, space.y0 + width)
    if not within(footprint, rect_of(space)):
        return False
    z = skyline.resting_height(pile, grown(footprint, pile.frame[0].gap))
    if not candidates.is_sound(pile, item, footprint, z, z + height):
        return False
    option.x, option.y, option.z, option.turn = space.x0, space.y0, z, turn
    return True
