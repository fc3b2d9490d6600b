"""Boxes and bins as the geometry takes them. Every rounding is on the safe side."""

from collections.abc import Container, Sequence
from functools import lru_cache
from math import radians, sin

import numpy as np

from surefoot.packing.boxes import Box, Limits, Placement
from surefoot.packing.geometry.layout import FRAGILE, ITEM, MARGIN_SCALE, UNLIMITED, Record, Records
from surefoot.packing.geometry.pile import Frame, Option, Pile
from surefoot.packing.geometry.placing import ROTATIONS
from surefoot.packing.units import SCALE, WEIGHT_SCALE, Size, down, shown, up


def frame_of(size: Size, limits: Limits) -> Frame:
    max_weight = UNLIMITED if limits.max_weight is None else down(limits.max_weight, WEIGHT_SCALE)
    grain = SCALE if limits.unit in ("mm", "cell") else 1
    length, width, height = map(down, size)
    return Frame(length, width, height, down(limits.overhang), up(limits.gap), max_weight, grain)


def item_of(box: Box, limits: Limits) -> Record:
    margin = limits.cog_margin if box.cog_margin is None else box.cog_margin
    max_load = UNLIMITED if box.max_load is None else down(box.max_load, WEIGHT_SCALE)
    if box.fragile or box.max_load == 0:
        max_load = FRAGILE
    sides = up(box.length), up(box.width), up(box.height)
    rules = up(margin, MARGIN_SCALE), up(limits.placement_error or 0), up(box.weight or 0, WEIGHT_SCALE), max_load
    return record(*sides, 6 if box.tips else 2, *rules)


@lru_cache(4096)
def record(*fields: int) -> Record:
    return np.array([fields], ITEM)[0]


def joined(items: Sequence[Record]) -> Records:
    """Items, or arrays of them, as one array. Through bytes, since NumPy copies records field by field."""
    return np.frombuffer(bytearray().join(item.tobytes() for item in items), ITEM)


def sides_of(items: Records) -> np.ndarray:
    """[..., 3]"""
    return np.stack([items[side] for side in ("length", "width", "height")], axis=-1).astype(float)


def volume_of(items: Records) -> np.ndarray:
    return items["length"].astype(float) * items["width"] * items["height"]


def placement_of(box: Box, option: Option) -> Placement:
    rotation = ROTATIONS[option.turn]
    sides = {"l": box.length, "w": box.width, "h": box.height}
    length, width, height = (shown(up(sides[letter])) for letter in rotation)
    return Placement(box, (shown(option.x), shown(option.y), shown(option.z)), (length, width, height), rotation)


def stand_all(pile: Pile, placements: Sequence[Placement], limits: Limits, weak: Container[int] = ()) -> list[int]:
    """Add boxes that stand there already, sound or not, and return each one's verdict. The `weak` carry nothing."""
    verdicts, measured = [], any(placement.angle is not None for placement in placements)
    for index, placement in enumerate(placements):
        length, width, height = map(up, placement.size)
        x, y, z = (round(value * SCALE) for value in placement.position)
        *_, margin, error, weight, max_load = item_of(placement.box, limits).item()
        # Turned by a small angle, a box takes the room of the rectangle around it and bears on one within it.
        swing = up(max(placement.size[:2]) / 2 * abs(sin(radians(placement.angle or 0))))
        rules = margin, error + 2 * swing, weight, FRAGILE if index in weak else max_load
        # A measured box and one that is within its error of its place can seem to overlap by that much.
        tolerance = min(error + 2 * swing, min(length, width) // 4) if measured else 0
        item = record(length + 2 * swing, width + 2 * swing, height, 2, *rules)
        verdicts.append(pile.find(item, Option(x - swing, y - swing, z, 0), tolerance))
    return verdicts
