"""A bin and the boxes that come to it. A policy's file names its task by these arguments."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from surefoot.errors import BadInput, unknown
from surefoot.packing import generators, units
from surefoot.packing.boxes import Box, Limits, check_size
from surefoot.packing.geometry import heuristics
from surefoot.packing.geometry.candidates import CORNERS
from surefoot.packing.geometry.features import outlook_of, recent_outlook
from surefoot.packing.geometry.layout import Records
from surefoot.packing.geometry.pile import Pile
from surefoot.packing.items import frame_of, item_of, joined, sides_of, volume_of
from surefoot.packing.learned import mixture

MOST_IN_A_BIN = 400  # boxes of the mean volume
_MIXED_LENGTH, _MIXED_HISTORY = 192, 64
_SAMPLE = 512  # boxes that stand for a generator's


def _cut(random: np.random.Generator, count: int) -> list[Box]:
    return [box for box, _ in generators.cut(random)]


_SIDES = {"rs64": range(2, 6), "rs125": range(1, 6)}
_GENERATED: dict[str, Callable[[np.random.Generator, int], list[Box]]] = {
    "cut": _cut,
    "grocery": generators.grocery,
    "parcels": generators.parcels,
}
ON_THE_GRID = (*_SIDES, "cut")
NAMES = (*_SIDES, *_GENERATED, "mixed")


class Stream(NamedTuple):
    """An empty pile, the boxes that will come, and what is expected at each of them."""

    pile: Pile
    items: Records
    outlooks: Records


class Task:
    """`items` is a name, or a list of orders, each a list of boxes. An order can also be one box alone.

    A box is three sides, or a table of `Box`'s arguments. Orders are drawn with replacement, and keep their sequence.
    """

    def __init__(
        self,
        bin: Sequence[float] | str | None = None,
        items: str | Sequence[Any] = "rs64",
        margin: float = 0.1,
        unit: str | None = None,
        **limits: Any,
    ) -> None:
        if isinstance(items, str) and items not in NAMES:
            raise unknown("set of items", items, NAMES)
        self.name = items if isinstance(items, str) else None
        if self.name == "mixed" and (bin or unit or limits):
            raise BadInput("The mixed items come with bins and limits of their own.")
        unit = unit or ("cell" if self.name in ON_THE_GRID else "mm")
        for name in limits.keys() - vars(Limits()).keys() | limits.keys() & {"cog_margin"}:
            raise unknown(
                "argument", name, ("bin", "items", "margin", "places", *vars(Limits()).keys() - {"cog_margin"})
            )
        self.limits = Limits(unit=unit, cog_margin=margin, **limits).settled()
        bin = bin or ("10x10x10" if self.limits.unit == "cell" else "euro")
        self.size: Any = units.parse_bin(bin, self.limits.unit) if isinstance(bin, str) else tuple(bin)
        check_size("A bin", self.size)
        self.frame = frame_of(self.size, self.limits)
        if self.name in _SIDES:
            items = list(product(_SIDES[self.name], repeat=3))
        self._orders = [] if isinstance(items, str) else self._read(items)

    def _read(self, orders: Any) -> list[Records]:
        try:
            listed = [[order] if _is_box(order) else order for order in orders]
            made = [[Box(**box) if isinstance(box, Mapping) else Box(*box) for box in order] for order in listed]
        except (TypeError, LookupError) as error:
            raise BadInput(f"items must be a name, or a list of boxes or of orders: {error}.") from None
        if not (made and all(made)):
            raise BadInput("The catalogue is empty, or an order in it is.")
        return [self._records(order) for order in made]

    def _records(self, boxes: Sequence[Box]) -> Records:
        return joined([item_of(box, self.limits) for box in boxes])

    @cached_property
    def catalogue(self) -> Records | None:
        """The boxes to expect, each as often as it comes. None if they must be learned from those seen."""
        if self.name in _GENERATED:
            random = np.random.default_rng(0)
            made = [box for _ in range(16) for box in _GENERATED[self.name](random, _SAMPLE // 16)]
            return self._records(made)
        return joined(self._orders) if self._orders else None

    def check_bin(self, name: str, size: units.Size, limits: Limits) -> None:
        if self.name != "mixed" and (tuple(size), limits.unit) != (self.size, self.limits.unit):
            own, given = units.spell_size(self.size, self.limits.unit), units.spell_size(size, limits.unit)
            raise BadInput(
                f"{name} was trained for a bin of {own}, and this one is {given}. Use auto, or fit a policy to it."
            )

    def check(self) -> None:
        """Refuse a task on which nothing could be learned."""
        if self.catalogue is None:
            return
        for item in np.unique(self.catalogue):
            if not _empty(self.frame).best_places(item, heuristics.LOWEST, CORNERS):
                sides = units.spell_size(sides_of(item) / units.SCALE, self.limits.unit)
                raise BadInput(f"A box of {sides} has no place even in the empty bin.")
        if self.capacity > MOST_IN_A_BIN:
            raise BadInput(
                f"About {self.capacity:,} of these boxes fill the bin, and a policy can be trained for up to "
                f"{MOST_IN_A_BIN}. The default policy packs such bins without training."
            )

    @cached_property
    def capacity(self) -> int:
        return int(self.frame.volume / volume_of(self.catalogue).mean())

    @cached_property
    def longest(self) -> int:
        """The most boxes in a stream."""
        return _MIXED_LENGTH if self.catalogue is None else 2 * self.capacity + 32

    @cached_property
    def _outlooks(self) -> Records:
        return np.repeat(outlook_of(sides_of(self.catalogue)), self.longest)

    def stream(self, random: np.random.Generator) -> Stream:
        if self.catalogue is None:
            return self._mixed(random)
        if self.name in _GENERATED:
            items = self._records(_GENERATED[self.name](random, self.longest))
        elif len(self._orders) == len(self.catalogue):
            items = self.catalogue.take(random.integers(len(self._orders), size=self.longest))
        else:
            chosen = random.integers(len(self._orders), size=self.longest)
            enough = np.searchsorted(np.cumsum([len(self._orders[order]) for order in chosen]), self.longest) + 1
            items = joined([self._orders[order] for order in chosen[:enough]])
        return Stream(_empty(self.frame), items[: self.longest], self._outlooks)

    def _mixed(self, random: np.random.Generator) -> Stream:
        """Half of the streams are a packer's first bin, and in the others it has seen boxes before."""
        before = _MIXED_HISTORY * int(random.integers(2))
        size, limits, sides = mixture.draw(random, before + _MIXED_LENGTH)
        items = joined([item_of(Box(1, 1, 1, cog_margin=self.limits.cog_margin), limits)]).repeat(len(sides))
        items["length"], items["width"], items["height"] = sides.T * units.SCALE
        frame = frame_of(size, limits)
        end = before + 1 + int(np.searchsorted(volume_of(items[before:]).cumsum(), frame.volume))
        outlooks = recent_outlook(sides_of(items), np.arange(before, min(end, len(items))) + 1)
        return Stream(_empty(frame), items[before:end], outlooks)


def _is_box(entry: Any) -> bool:
    return isinstance(entry, Mapping) or (len(entry) > 0 and not isinstance(entry[0], Mapping | Sequence))


_empty = lru_cache(64)(Pile)
