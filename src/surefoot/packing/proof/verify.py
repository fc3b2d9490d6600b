"""`verify`: whether a plan, ours or another tool's, can be built and will stand."""

import os
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, replace
from pathlib import Path

from surefoot.errors import BadInput
from surefoot.packing import plan_reading, units
from surefoot.packing.boxes import Limits, check_number
from surefoot.packing.plans import Bin, OrderPlan, Plan
from surefoot.packing.proof.checks import Inspector, box_name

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


def _fault(order: str, number: int, bin: Bin, place: int, kind: str, problem: str) -> Fault:
    step = bin.steps[place]
    placed = step.placement
    position = ", ".join(f"{value:g}" for value in placed.position)
    message = f"Order {order}, bin {number}: {box_name(place, placed)} at {position} {problem}."
    return Fault(order, number, place + 1, step.index, placed.box.id, kind, message)


def repeated_in(order: OrderPlan) -> set[int]:
    return {index for index, count in Counter(order.indices).items() if count > 1}


def first_fault(order: str, number: int, bin: Bin, limits: Limits, repeated: Container[int]) -> Fault | None:
    """Of an order's bin with this number. `repeated` are the indices that the order lists more than once."""
    if (twice := next((place for place, step in enumerate(bin.steps) if step.index in repeated), None)) is not None:
        return _fault(order, number, bin, twice, "repeated", "is listed more than once")
    found = Inspector(bin, limits).first_problem()
    return found and _fault(order, number, bin, found[0], *found[1])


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
            repeated = repeated_in(order)
        fault = first_fault(order.id, number, one, rules, repeated)
        if (physics or tilt) and one.steps:
            distances = simulation.movements(one, rules, tilt)
            moved = max(moved or 0, float(distances.max()))
            if not fault and distances.max() > MOST_MOVEMENT_MM:
                place = int((distances > MOST_MOVEMENT_MM).argmax())
                problem = f"moves {distances[place]:.0f} mm or more" + f" under a tilt of {tilt:g} degrees" * bool(tilt)
                fault = _fault(order.id, number, one, place, "moved", problem)
        if fault:
            faults.append(fault)
    return Verification(not faults, len(bins), sum(len(one.steps) for *_, one in bins), faults, moved)
