"""Rectangles and convex polygons on whole numbers. Every rounding makes a polygon smaller."""

from typing import NamedTuple

import numpy as np

from surefoot.packing.geometry.kernel import kernel
from surefoot.packing.geometry.layout import Record


class Rect(NamedTuple):
    x0: int
    y0: int
    x1: int
    y1: int


@kernel
def rect_of(record: Record) -> Rect:
    return Rect(record.x0, record.y0, record.x1, record.y1)


@kernel
def store(record: Record, rect: Rect) -> None:
    record.x0, record.y0, record.x1, record.y1 = rect


@kernel
def grown(rect: Rect, by: int) -> Rect:
    return Rect(rect.x0 - by, rect.y0 - by, rect.x1 + by, rect.y1 + by)


@kernel
def common(first: Rect, second: Rect) -> Rect:
    return Rect(max(first.x0, second.x0), max(first.y0, second.y0), min(first.x1, second.x1), min(first.y1, second.y1))


@kernel
def around(first: Rect, second: Rect) -> Rect:
    return Rect(min(first.x0, second.x0), min(first.y0, second.y0), max(first.x1, second.x1), max(first.y1, second.y1))


@kernel
def has_area(rect: Rect) -> bool:
    return (rect.x0 < rect.x1) & (rect.y0 < rect.y1)


@kernel
def area(rect: Rect) -> float:
    return float(max(rect.x1 - rect.x0, 0)) * max(rect.y1 - rect.y0, 0)


@kernel
def overlap(first: Rect, second: Rect) -> bool:
    return has_area(common(first, second))


@kernel
def within(inner: Rect, outer: Rect) -> bool:
    return (inner.x0 >= outer.x0) & (inner.y0 >= outer.y0) & (inner.x1 <= outer.x1) & (inner.y1 <= outer.y1)


@kernel
def corners(rect: Rect) -> tuple[tuple[int, int], ...]:
    return (rect.x0, rect.y0), (rect.x1, rect.y0), (rect.x1, rect.y1), (rect.x0, rect.y1)


@kernel
def point(points: np.ndarray, index: int) -> tuple[int, int]:
    return points[index, 0], points[index, 1]


@kernel
def _turn(first: np.ndarray, second: np.ndarray, x: int, y: int) -> int:
    """Twice the area of the triangle: positive if (x, y) is to the left of the way from `first` to `second`."""
    return (second[0] - first[0]) * (y - first[1]) - (second[1] - first[1]) * (x - first[0])


@kernel
def holds(polygon: np.ndarray, count: int, x: int, y: int) -> bool:
    """Whether the point is inside or on the edge."""
    previous = count - 1
    for corner in range(count):
        if _turn(polygon[previous], polygon[corner], x, y) < 0:
            return False
        previous = corner
    return count > 2


@kernel
def append(points: np.ndarray, count: int, x: int, y: int) -> int:
    points[count, 0], points[count, 1] = x, y
    return count + 1


@kernel
def append_corners(points: np.ndarray, count: int, rect: Rect) -> int:
    for x, y in corners(rect):
        count = append(points, count, x, y)
    return count


@kernel
def append_clipped(points: np.ndarray, start: int, polygon: np.ndarray, count: int, window: Rect) -> int:
    """Points whose hull is the part of `polygon` in `window`; none if that has no area. At most count + 20."""
    end = start
    for x, y in corners(window):
        if holds(polygon, count, x, y):
            end = append(points, end, x, y)
    for corner in range(count):
        (x, y), (next_x, next_y) = point(polygon, corner), point(polygon, (corner + 1) % count)
        if within(Rect(x, y, x, y), window):
            end = append(points, end, x, y)
        for line in (window.x0, window.x1):
            if min(x, next_x) < line < max(x, next_x):
                low = y + (next_y - y) * (line - x) // (next_x - x)
                end = _append_inner(points, end, polygon, count, window, Rect(line, low, line, low + 1))
        for line in (window.y0, window.y1):
            if min(y, next_y) < line < max(y, next_y):
                low = x + (next_x - x) * (line - y) // (next_y - y)
                end = _append_inner(points, end, polygon, count, window, Rect(low, line, low + 1, line))
    for first in range(start + 1, end):
        for second in range(first + 1, end):
            if _turn(points[start], points[first], points[second, 0], points[second, 1]):
                return end
    return start


@kernel
def _append_inner(points: np.ndarray, end: int, polygon: np.ndarray, count: int, window: Rect, pair: Rect) -> int:
    """Of the two whole points on either side of a crossing, the first that is truly inside."""
    for x, y in ((pair.x0, pair.y0), (pair.x1, pair.y1)):
        if within(Rect(x, y, x, y), window) and holds(polygon, count, x, y):
            return append(points, end, x, y)
    return end


@kernel
def hull(points: np.ndarray, count: int, out: np.ndarray) -> int:
    """Andrew's monotone chain. It sorts `points`, and returns the number of corners written to `out`."""
    for index in range(1, count):
        x, y = point(points, index)
        while index and point(points, index - 1) > (x, y):
            append(points, index, points[index - 1, 0], points[index - 1, 1])
            index -= 1
        append(points, index, x, y)
    size, kept = 0, 1
    for step in range(2 * count - 1):
        x, y = point(points, min(step, 2 * count - 2 - step))
        while size > kept and _turn(out[size - 2], out[size - 1], x, y) <= 0:
            size -= 1
        size = append(out, size, x, y)
        if step == count - 1:  # the lower chain is done
            kept = size
    return size - 1 if size > 3 else 0


@kernel
def trim(polygon: np.ndarray, count: int, most: int) -> int:
    """Cut off the corners that lose the least area."""
    while count > most:
        least, loss = 0, 2**62
        for corner in range(count):
            x, y = point(polygon, (corner + 1) % count)
            lost = _turn(polygon[(corner + count - 1) % count], polygon[corner], x, y)
            if lost < loss:
                least, loss = corner, lost
        count -= 1
        for corner in range(least, count):
            append(polygon, corner, polygon[corner + 1, 0], polygon[corner + 1, 1])
    return count
