"""The measure of an online policy: how full one bin is at the first box that has no place."""

from collections.abc import Iterable
from itertools import islice
from math import prod

from surefoot.packing.boxes import Box
from surefoot.packing.packer import Packer


def fill_until_misfit(packer: Packer, boxes: Iterable[Box], preview: int = 0, buffer: int = 1) -> float:
    coming = iter(boxes)
    sight = list(islice(coming, buffer + preview))
    while placed := packer.choose(sight[:buffer], sight[buffer:]):
        sight.remove(placed.box)
        sight += islice(coming, 1)
    return sum(placed.box.volume for placed in packer.placements) / prod(packer.size)
