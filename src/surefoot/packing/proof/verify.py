"""`verify`: whether a plan, ours or another tool's, can be built and will stand."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from surefoot.errors import BadInput
from surefoot.packing import plan_reading, units
from surefoot.packing.boxes import check_number
from surefoot.packing.plans import Bin, OrderPlan, Plan
from surefoot.packing.proof.checks import Inspector

MOST_MOVEMENT_MM = 10


@dataclass(frozen=True)
class Fault:
    """`bin` and `box` count from 1, in loading order. `index` is the box's own in the plan."""

    order: str
    bin: int
    box: int
    index: int
    id: str
    kind: str
    message: str


@dataclass(frozen=True)
class Verification:
    """`faults` holds the first of each bin that has one. `movement_mm` is the largest in the physics run."""

    safe: bool
    bins: int
    boxes: int
    faults: list[Fault]
    movement_mm: float | None = None


def _fault(order: OrderPlan, number: int, place: int, kind: str, problem: str) -> Fault:
    step = order.bins[number - 1].steps[place]
    placed = step.placement
    name = f"box {place + 1}" + (f" ({placed.box.id})" if placed.box.id else "")
    message = (
        f"Order {order.id}, bin {number}: {name} at {', '.join(f'{value:g}' for value in placed.position)} {problem}."
    )
    return Fault(order.id, number, place + 1, step.index, placed.box.id, kind, message)


def verify(
    plan: str | os.PathLike[str] | Plan,
    bin: str | None = None,
    *,
    physics: bool = False,
    tilt: float = 0,
    unit: str = "mm",
    **limits: float | str,
) -> Verification:
    """Check every bin under the plan's limits, or under the `limits` given here instead.

    With `physics`, or a `tilt` in degrees, each pile is also built in MuJoCo, and no box may move 10 mm.
    """
    check_number("tilt", tilt, 0, 89)
    if not isinstance(plan, Plan):
        plan = plan_reading.read(Path(plan), bin, unit)
    rules = replace(plan.limits, **units.amounts(limits, plan.limits.unit, plan.limits.weight_unit)).settled()
    bins = [
        (order, number, Bin(units.parse_bin(bin, rules.unit), one.steps) if bin else one)
        for order, number, one in plan.bins()
    ]
    faults, moved = [], None
    if physics or tilt:
        from surefoot.packing.proof import physics as simulation

        if any(len(one.steps) > simulation.MOST_BOXES for *_, one in bins):
            raise BadInput(f"The physics run takes up to {simulation.MOST_BOXES:,} boxes in a bin.")
    for order, number, one in bins:
        if number == 1:
            counts = Counter(order.indices)
        twice = next((place for place, step in enumerate(one.steps) if counts[step.index] > 1), None)
        found = (
            Inspector(one, rules).first_problem()
            if twice is None
            else (twice, ("repeated", "is listed more than once"))
        )
        if (physics or tilt) and one.steps:
            distances = simulation.movements(one, rules, tilt)
            moved = max(moved or 0, float(distances.max()))
            if not found and distances.max() > MOST_MOVEMENT_MM:
                place = int((distances > MOST_MOVEMENT_MM).argmax())
                found = (
                    place,
                    (
                        "moved",
                        f"moves {distances[place]:.0f} mm or more" + f" under a tilt of {tilt:g} degrees" * bool(tilt),
                    ),
                )
        if found:
            faults.append(_fault(order, number, found[0], *found[1]))
    return Verification(not faults, len(bins), sum(len(one.steps) for *_, one in bins), faults, moved)
