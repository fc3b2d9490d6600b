"""The stability rules of earlier work, for the benchmarks. None of them proves anything for unknown masses."""

from typing import NamedTuple

import numpy as np

from surefoot.packing.geometry import placing, skyline, stability
from surefoot.packing.geometry.kernel import kernel
from surefoot.packing.geometry.layout import MOST_CORNERS, Arrays, Record, Records
from surefoot.packing.geometry.polygons import (
    Rect,
    append,
    append_corners,
    area,
    common,
    corners,
    holds,
    hull,
    point,
    rect_of,
    trim,
    within,
)

RULES = ("lbcp", "support-rules", "one-layer-hull", "stacking-tree")
LBCP, SUPPORT_RULES, ONE_LAYER_HULL, STACKING_TREE = range(4)

# A downward force and its two moments about the origin.
FORCE = np.dtype([("weight", np.float64), ("x", np.float64), ("y", np.float64)])


class Tree(NamedTuple):
    """The adaptive stacking tree (Zhao et al., 2022). Masses are volumes. The first axis of `totals` and
    `passed` is 0 for the pile as it stands, and 1 for a trial."""

    totals: Records  # [2, box] of FORCE: its own weight and all that it carries
    passed: Records  # [2, contact] of FORCE: what goes down through each contact
    hulls: np.ndarray  # [box, corner, 2]: of each box's contacts
    corners: np.ndarray  # [box]
    reached: np.ndarray  # [box]: whether the trial has changed its load


def empty_tree(pile: Arrays) -> Tree:
    boxes = len(pile.boxes)
    forces = np.zeros((2, boxes), FORCE), np.zeros((2, len(pile.contacts)), FORCE)
    return Tree(*forces, np.zeros_like(pile.polygons), np.zeros(boxes, np.int64), np.zeros(boxes, np.bool))


@kernel
def support_rules(pile: Arrays, footprint: Rect) -> bool:
    """Zhao et al., 2021: over 60% of the base and four corners, or 80% and three, or 95%."""
    supported, held = 0.0, 0
    for box in pile.below[: pile.frame[0].below]:
        supported += area(common(footprint, rect_of(pile.boxes[box]))) / area(footprint)
        bit = 1
        for x, y in corners(footprint):
            held |= bit * within(Rect(x, y, x, y), rect_of(pile.boxes[box]))
            bit *= 2
    count = (held & 1) + (held >> 1 & 1) + (held >> 2 & 1) + (held >> 3)
    return supported > 0.95 or (supported > 0.8 and count >= 3) or (supported > 0.6 and count == 4)


@kernel
def _contact_hull(pile: Arrays, footprint: Rect) -> int:
    count = 0
    for box in pile.below[: min(pile.frame[0].below, len(pile.points[0]) // 4)]:
        count = append_corners(pile.points[0], count, common(footprint, rect_of(pile.boxes[box])))
    return hull(pile.points[0], count, pile.points[1])


@kernel
def one_layer_hull(pile: Arrays, footprint: Rect) -> bool:
    """Ramos et al., 2016: the centre lies in the hull of the contacts."""
    x, y = (footprint.x0 + footprint.x1) // 2, (footprint.y0 + footprint.y1) // 2
    reach = Rect(x + 1, y + 1, x - 1, y - 1)
    for box in pile.below[: pile.frame[0].below]:  # the same two short cuts as the LBCP check has
        top = rect_of(pile.boxes[box])
        if within(Rect(x, y, x, y), top):
            return True
        reach = Rect(min(reach.x0, top.x0), min(reach.y0, top.y0), max(reach.x1, top.x1), max(reach.y1, top.y1))
    return within(Rect(x, y, x, y), reach) and holds(pile.points[1], _contact_hull(pile, footprint), x, y)


@kernel
def _middle(pile: Arrays, upper: int, contact: int, x: float, y: float) -> tuple[float, float]:
    """Of a contact, measured from (x, y)."""
    patch = common(rect_of(pile.boxes[upper]), rect_of(pile.boxes[pile.contacts[contact]]))
    return (patch.x0 + patch.x1) / 2 - x, (patch.y0 + patch.y1) / 2 - y


@kernel
def _share_out(pile: Arrays, tree: Tree, upper: int, x: float, y: float) -> None:
    """Whole to a supporter under the centre, or else by least squares, which for two is the lever rule."""
    first, end = pile.boxes[upper - 1].contacts_end, pile.boxes[upper].contacts_end
    count, under = end - first, -1
    mean_x = mean_y = xx = xy = yy = 0.0
    for contact in range(first, end):
        top = pile.boxes[pile.contacts[contact]]
        if count == 1 or (top.x0 < x < top.x1 and top.y0 < y < top.y1):
            under = contact
        dx, dy = _middle(pile, upper, contact, x, y)
        mean_x, mean_y = mean_x + dx / count, mean_y + dy / count
        xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
    ridge = 1e-9 * (xx + yy) + 1e-9
    xx, xy, yy = xx - count * mean_x**2 + ridge, xy - count * mean_x * mean_y, yy - count * mean_y**2 + ridge
    slope_x, slope_y = (xy * mean_y - yy * mean_x) / (xx * yy - xy**2), (xy * mean_x - xx * mean_y) / (xx * yy - xy**2)
    for contact in range(first, end):
        dx, dy = _middle(pile, upper, contact, x, y) if under < 0 else (0.0, 0.0)
        share = 1 / count + slope_x * (dx - mean_x) + slope_y * (dy - mean_y) if under < 0 else 1.0 * (contact == under)
        lower, old, new = pile.contacts[contact], tree.passed[0, contact], tree.passed[1, contact]
        new.weight = share * tree.totals[1, upper].weight
        new.x, new.y = new.weight * (x + dx), new.weight * (y + dy)
        if lower and (new.weight != old.weight or new.x != old.x or new.y != old.y):
            if not tree.reached[lower]:
                tree.reached[lower], tree.totals[1, lower] = True, tree.totals[0, lower]
            total = tree.totals[1, lower]
            total.weight, total.x, total.y = (
                total.weight + new.weight - old.weight,
                total.x + new.x - old.x,
                total.y + new.y - old.y,
            )


@kernel
def stacking_tree(pile: Arrays, tree: Tree, footprint: Rect, mass: float, keep: bool) -> bool:
    """Pass a new box's weight down, and test each box that it reaches. With `keep`, the loads stay."""
    if not one_layer_hull(pile, footprint):
        return False
    new = pile.frame[0].boxes
    box, own = pile.boxes[new], tree.totals[1, new]
    box.x0, box.y0, box.x1, box.y1 = footprint
    box.contacts_end = pile.boxes[new - 1].contacts_end
    for lower in pile.below[: pile.frame[0].below]:
        pile.contacts[box.contacts_end] = lower
        box.contacts_end += 1
    own.weight, own.x, own.y = mass, mass * (footprint.x0 + footprint.x1) / 2, mass * (footprint.y0 + footprint.y1) / 2
    tree.reached[new], stands = True, True
    if keep:
        tree.corners[new] = trim(pile.points[1], _contact_hull(pile, footprint), MOST_CORNERS)
        for corner in range(tree.corners[new]):
            append(tree.hulls[new], corner, *point(pile.points[1], corner))
    for upper in range(new, 0, -1):
        if tree.reached[upper]:
            tree.reached[upper], total = False, tree.totals[1, upper]
            x, y = total.x / total.weight, total.y / total.weight
            stands = stands and (upper == new or holds(tree.hulls[upper], tree.corners[upper], round(x), round(y)))
            if stands:
                _share_out(pile, tree, upper, x, y)
            if stands and keep:
                tree.totals[0, upper] = total
                for contact in range(pile.boxes[upper - 1].contacts_end, pile.boxes[upper].contacts_end):
                    tree.passed[0, contact] = tree.passed[1, contact]
    return stands


@kernel
def accepts(pile: Arrays, tree: Tree, rule: int, item: Record, footprint: Rect, z: int) -> bool:
    if rule == LBCP:
        return stability.is_stable(pile, item, footprint, z, 0)
    if z == 0:
        return True
    if rule == STACKING_TREE:
        return stacking_tree(pile, tree, footprint, float(item.length) * item.width * item.height, False)
    return support_rules(pile, footprint) if rule == SUPPORT_RULES else one_layer_hull(pile, footprint)


def pack_at_random(pile: Arrays, tree: Tree, rule: int, items: Records, draws: np.ndarray, found: Records) -> bool:
    """The paper's test: each item goes to a random one of all the grid's places that `rule` accepts, or is skipped.

    Returns whether the arrays were large enough.
    """
    frame = pile.frame[0]
    for index in range(len(items)):
        item, count = items[index], 0
        for turn in range(2):
            length, width, height = placing.turned(item, turn)
            for x in range(0, frame.x1 - length + 1, frame.grain):
                for y in range(0, frame.y1 - width + 1, frame.grain):
                    footprint = Rect(x, y, x + length, y + width)
                    z = skyline.resting_height(pile, footprint)
                    if z + height <= frame.height and accepts(pile, tree, rule, item, footprint, z):
                        found[count].x, found[count].y, found[count].z, found[count].turn = x, y, z, turn
                        count += 1
        if count:
            place = found[int(draws[index] * count)]
            length, width, height = placing.turned(item, place.turn)
            if rule == STACKING_TREE:
                footprint = Rect(place.x, place.y, place.x + length, place.y + width)
                skyline.resting_height(pile, footprint)
                stacking_tree(pile, tree, footprint, float(length) * width * height, True)
            if placing.put(pile, item, place.turn, place.x, place.y, place.z, 0, True) == placing.ARRAYS_TOO_SMALL:
                return False
    return True


def count_stable(pile: Arrays, tree: Tree, rule: int, item: Record, places: Records) -> int:
    """One whole check, resting height included, at each of `places`."""
    count = 0
    for place in places:
        footprint = Rect(place.x, place.y, place.x + item.length, place.y + item.width)
        count += accepts(pile, tree, rule, item, footprint, skyline.resting_height(pile, footprint))
    return count
