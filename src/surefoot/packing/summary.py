"""What a plan achieves."""

from dataclasses import dataclass
from math import prod
from statistics import fmean

from surefoot.packing.boxes import Limits, Placement
from surefoot.packing.plans import Bin, OrderPlan
from surefoot.packing.proof.solids import Neighbours, solid_of
from surefoot.packing.units import shown


@dataclass(frozen=True)
class BinSummary:
    """`centre_of_mass` is by volume unless every box has a weight. The last three are BED-BPP's figures."""

    boxes: int
    fill: float  # of the bin's volume
    height: float
    weight: float | None
    centre_of_mass: tuple[float, ...]
    volume_utilisation: float  # of the deck's area times the pile's height
    support: float  # the mean share of a box's base that touches something
    interlocking: float | None  # of the boxes off the deck, the share on several boxes or on one that is turned


@dataclass(frozen=True)
class OrderSummary:
    id: str
    boxes: int
    unplaced: int
    unplaced_share: float
    bins: list[BinSummary]


def _contact(upper: Placement, lower: Placement) -> float:
    (x, y, _), (length, width, _) = upper.position, upper.size
    (other_x, other_y, _), (other_length, other_width, _) = lower.position, lower.size
    along = min(x + length, other_x + other_length) - max(x, other_x)
    across = min(y + width, other_y + other_width) - max(y, other_y) if along > 1e-6 else 0
    return along * across if across > 1e-6 else 0


def summarise_bin(bin: Bin) -> BinSummary:
    placements = bin.placements
    deck = Placement(placements[0].box, (0, 0, 0), (*bin.size[:2], 0))
    solids = list(map(solid_of, placements))
    neighbours = Neighbours(solids, 0)
    supports, interlocked = [], []
    for index, (placed, solid) in enumerate(zip(placements, solids, strict=True)):
        level = [placements[other] for other in neighbours.near(solid.base) if solids[other].top == solid.bottom]
        contacts = [(area, lower) for lower in (level if solid.bottom else [deck]) if (area := _contact(placed, lower))]
        supports.append(sum(area for area, _ in contacts) / prod(placed.size[:2]))
        if placed.position[2] and contacts:
            interlocked.append(len(contacts) > 1 or contacts[0][1].rotation != placed.rotation)
        neighbours.add(index, solid.base)
    volumes, weights = [prod(placed.size) for placed in placements], [placed.box.weight or 0 for placed in placements]
    masses, height = weights if all(weights) else volumes, shown(max(0, *(solid.top for solid in solids)))
    centre = (
        fmean([placed.position[axis] + placed.size[axis] / 2 for placed in placements], masses) for axis in range(3)
    )
    return BinSummary(
        boxes=len(placements),
        fill=sum(volumes) / prod(bin.size),
        height=height,
        weight=round(sum(weights), 6) if all(weights) else None,
        centre_of_mass=tuple(round(value, 3) for value in centre),
        volume_utilisation=sum(volumes) / prod(bin.size[:2]) / (height or 1),
        support=fmean(supports),
        interlocking=fmean(interlocked) if interlocked else None,
    )


def summarise(order: OrderPlan) -> OrderSummary:
    bins = [summarise_bin(bin) for bin in order.bins if bin.steps]
    boxes = sum(bin.boxes for bin in bins) + len(order.unplaced)
    return OrderSummary(order.id, boxes, len(order.unplaced), len(order.unplaced) / max(boxes, 1), bins)


def describe(bin: BinSummary, limits: Limits) -> str:
    weight = "" if bin.weight is None else f", {bin.weight:,.5g} {limits.weight_unit}"
    centre = ", ".join(f"{value:.4g}" if value < 1000 else f"{value:.0f}" for value in bin.centre_of_mass)
    interlocking = "" if bin.interlocking is None else f", interlocking {bin.interlocking:.0%}"
    return (
        f"{bin.boxes:,} boxes, {bin.fill:.1%} full, {bin.height:,g} {limits.unit} high{weight}, "
        f"centre of mass ({centre}); volume utilisation {bin.volume_utilisation:.1%}, "
        f"support {bin.support:.0%}{interlocking}"
    )
