"""A plan: where each box goes, in what order, and under which limits."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from surefoot.packing.boxes import Box, Limits, Placement
from surefoot.packing.units import Size


@dataclass(frozen=True, slots=True)
class Step:
    """`index` is the box's place in its order, and `step` its turn in the loading, across bins. Both start at 0."""

    index: int
    step: int
    placement: Placement


@dataclass(frozen=True, slots=True)
class Unplaced:
    """`reason` is "too_large", "too_heavy" or "no_room"."""

    index: int
    box: Box
    reason: str


@dataclass
class Bin:
    size: Size
    steps: list[Step] = field(default_factory=list)

    @property
    def placements(self) -> list[Placement]:
        return [step.placement for step in self.steps]


@dataclass
class OrderPlan:
    id: str
    bins: list[Bin] = field(default_factory=list)
    unplaced: list[Unplaced] = field(default_factory=list)

    @property
    def steps(self) -> list[Step]:
        return [step for bin in self.bins for step in bin.steps]

    @property
    def indices(self) -> list[int]:
        """Of all its boxes, placed or not."""
        return [step.index for step in self.steps] + [entry.index for entry in self.unplaced]


@dataclass
class Plan:
    """`method` records the policy and its options."""

    limits: Limits
    orders: list[OrderPlan]
    method: dict[str, object] = field(default_factory=dict)

    def bins(self) -> Iterator[tuple[OrderPlan, int, Bin]]:
        """Each with its order and its number there, from 1."""
        return ((order, number, bin) for order in self.orders for number, bin in enumerate(order.bins, 1))
