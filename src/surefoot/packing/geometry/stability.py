"""Gao and Chong's rule. Each top carries a load-bearable convex polygon (LBCP).

A box is stable if the hull of its base's overlaps with the LBCPs under it holds every possible centre of
gravity. That hull becomes its own LBCP. These functions read `pile.below`.
"""

from surefoot.packing.geometry.kernel import kernel
from surefoot.packing.geometry.layout import DECK, MARGIN_SCALE, MOST_CORNERS, MOST_POINTS, Arrays, Record
from surefoot.packing.geometry.polygons import (
    Rect,
    append,
    append_clipped,
    append_corners,
    around,
    common,
    corners,
    grown,
    has_area,
    holds,
    hull,
    point,
    rect_of,
    store,
    trim,
    within,
)

_MOST_FROM_ONE = MOST_CORNERS + 20


@kernel
def gravity_rect(item: Record, footprint: Rect) -> Rect:
    """Where the centre of gravity may end up, rounded outwards."""
    share = MARGIN_SCALE // 2 - item.margin
    inset_x = (footprint.x1 - footprint.x0) * share // MARGIN_SCALE - item.error
    inset_y = (footprint.y1 - footprint.y0) * share // MARGIN_SCALE - item.error
    return Rect(footprint.x0 + inset_x, footprint.y0 + inset_y, footprint.x1 - inset_x, footprint.y1 - inset_y)


@kernel
def support_polygon(pile: Arrays, base: Rect) -> int:
    """Leaves it in `pile.points[1]`, and returns its number of corners."""
    cloud, outline, count = pile.points[0], pile.points[1], 0
    for box in pile.below[: pile.frame[0].below]:
        window = common(base, rect_of(pile.bounds[box]))
        if not has_area(window):
            continue
        if count > MOST_POINTS - 2 * _MOST_FROM_ONE:
            count = trim(outline, hull(cloud, count, outline), _MOST_FROM_ONE)
            for corner in range(count):
                append(cloud, corner, outline[corner, 0], outline[corner, 1])
        if pile.boxes[box].square:
            count = append_corners(cloud, count, window)
        else:
            count = append_clipped(cloud, count, pile.polygons[box], pile.boxes[box].corners, window)
    return hull(cloud, count, outline)


@kernel
def is_stable(pile: Arrays, item: Record, footprint: Rect, z: int, spare: int) -> bool:
    """With every centre of gravity at least `spare` inside the support."""
    if z == 0 and within(footprint, rect_of(pile.bounds[DECK])):
        return True
    base, gravity = grown(footprint, -item.error), grown(gravity_rect(item, footprint), spare)
    reach = Rect(base.x1, base.y1, base.x0, base.y0)  # inside out, so it holds nothing yet
    for box in pile.below[: pile.frame[0].below]:
        window = common(base, rect_of(pile.bounds[box]))
        if has_area(window):
            if pile.boxes[box].square and within(gravity, window):
                return True
            reach = around(reach, window)
    if not (has_area(reach) and within(gravity, reach)):
        return False
    count = support_polygon(pile, base)
    for x, y in corners(gravity):  # noqa: SIM110 (Numba has no generators without allocation)
        if not holds(pile.points[1], count, x, y):
            return False
    return True


@kernel
def set_polygon(pile: Arrays, box: int, count: int) -> None:
    """Make the first `count` corners in `pile.points[1]` the box's LBCP."""
    outline = pile.points[1]
    count = trim(outline, count, MOST_CORNERS)
    bounds = Rect(outline[0, 0], outline[0, 1], outline[0, 0], outline[0, 1])
    square = count == 4
    for corner in range(count):
        (x, y), (next_x, next_y) = point(outline, corner), point(outline, (corner + 1) % count)
        append(pile.polygons[box], corner, x, y)
        bounds = around(bounds, Rect(x, y, x, y))
        square &= x == next_x or y == next_y
    store(pile.bounds[box], bounds)
    pile.boxes[box].corners, pile.boxes[box].square = count, square
