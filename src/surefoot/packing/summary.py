"""What a plan achieves."""

from dataclasses import dataclass
from math import prod
from statistics import fmean

from surefoot.packing.boxes import Limits
from surefoot.packing.plans import Bin, OrderPlan
from surefoot.packing.proof.solids import Neighbours, Patch, exact, solid_of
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


def summarise_bin(bin: Bin) -> BinSummary:
    placements = bin.placements
    deck = Patch(0, 0, exact(bin.size[0]), exact(bin.size[1]))
    solids = list(map(solid_of, placements))
    neighbours = Neighbours(solids, 0)
    supports, interlocked = [], []
    for index, (placed, solid) in enumerate(zip(placements, solids, strict=True)):
        level = [other for other in neighbours.near(solid.base) if solids[other].top == solid.bottom]
        under = [other for other in level if solid.base.meet(solids[other].base)]
        tops = [solids[other].base for other in under] if solid.bottom else [deck]
        supports.append(sum(patch.area for top in tops if (patch := solid.base.meet(top))) / solid.base.area)
        if under:
            interlocked.append(len(under) > 1 or placements[under[0]].rotation != placed.rotation)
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
