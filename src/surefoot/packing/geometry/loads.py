"""Limits on what a box carries. How a load divides cannot be known, so all of it counts on every box below."""

from surefoot.packing.geometry.kernel import kernel
from surefoot.packing.geometry.layout import Arrays
from surefoot.packing.geometry.polygons import Rect, overlap, rect_of


@kernel
def can_carry(pile: Arrays, footprint: Rect, weight: int) -> bool:
    if pile.frame[0].limited:
        for box in pile.below[: pile.frame[0].below]:
            if weight > pile.boxes[box].spare and overlap(rect_of(pile.boxes[box]), footprint):
                return False
    return True


@kernel
def record_contacts(pile: Arrays, new: int) -> None:
    end = pile.boxes[new - 1].contacts_end
    for box in pile.below[: pile.frame[0].below]:
        if overlap(rect_of(pile.boxes[box]), rect_of(pile.boxes[new])):
            pile.contacts[end] = box
            end += 1
    pile.boxes[new].contacts_end = end


@kernel
def pass_down(pile: Arrays, new: int, weight: int) -> None:
    """A box rests only on earlier ones, so one sweep down adds the load, and one sweep up finds what is spare."""
    boxes, lowest = pile.boxes, new
    boxes[new].mark = new
    for upper in range(new, 0, -1):
        if upper < lowest:
            break
        if boxes[upper].mark == new:
            boxes[upper].load += weight * (upper != new)
            for box in pile.contacts[boxes[upper - 1].contacts_end : boxes[upper].contacts_end]:
                if box:
                    boxes[box].mark, lowest = new, min(lowest, box)
    for upper in range(lowest, new + 1):
        boxes[upper].spare = boxes[upper].max_load - boxes[upper].load
        for box in pile.contacts[boxes[upper - 1].contacts_end : boxes[upper].contacts_end]:
            boxes[upper].spare = min(boxes[upper].spare, boxes[box].spare)
