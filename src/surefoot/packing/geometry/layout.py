"""The arrays that hold a pile. Kernels never outgrow them: `put` says when they are too small."""

from typing import Any, NamedTuple

import numpy as np

Record = Any  # a row of a structured array
Records = Any

UNLIMITED = 2**62
FRAGILE = -1  # as a limit on the load: not even a weightless box
MARGIN_SCALE = 1_000_000
MOST_CORNERS = 12  # of a stored polygon
MOST_POINTS = 160
DECK = 0  # the pallet's deck is the first box of every pile


def _fields(*names: str) -> list[tuple[str, Any]]:
    return [(name, np.int64) for name in names]


_RECT = _fields("x0", "y0", "x1", "y1")

# A box to be placed. `turns` is 2 if it stays upright and 6 if it may tip; `margin` is in millionths.
ITEM = np.dtype(_fields("length", "width", "height", "turns", "margin", "error", "weight", "max_load"))

# A placed box. `spare` is the load that it and all under it can still take.
# Its contacts are those up to `contacts_end` from the previous box's.
BOX = np.dtype(_RECT + _fields("z", "top", "corners", "square", "max_load", "load", "spare", "contacts_end", "mark"))

# A piece of the height map, and the box whose top it is.
TILE = np.dtype(_RECT + _fields("top", "box"))

# An empty maximal space, open to the top, with its floor at `z`.
SPACE = np.dtype(_fields("z") + _RECT)  # z first, or Numba would take a BOX for a kind of SPACE

# A stable place for an item. Lower scores are better.
OPTION = np.dtype([*_fields("x", "y", "z", "turn"), ("score", np.float64)])

FRAME = np.dtype(
    _RECT  # where boxes may be, overhang included
    + _fields("height", "gap", "grain", "max_weight")
    + _fields("cell", "columns", "rows")  # the index of the height map
    + _fields("boxes", "spaces", "below", "weight", "top", "limited")  # counts and totals
)


class Arrays(NamedTuple):
    frame: Records  # [1] of FRAME
    boxes: Records  # [box] of BOX
    polygons: np.ndarray  # [box, corner, 2]: each top's load-bearable convex polygon, anticlockwise
    bounds: Records  # [box] of SPACE: the rectangle around that polygon
    contacts: np.ndarray  # the boxes that each box rests on, box after box
    tiles: Records  # [cell, tile] of TILE
    tile_counts: np.ndarray  # [cell]
    spaces: Records  # [space] of SPACE, lowest first
    # Room to work in.
    below: np.ndarray  # the boxes that the latest footprint would rest on
    level: np.ndarray  # the boxes whose tops make a space's floor
    pieces: Records  # of SPACE
    points: np.ndarray  # [2, point, 2]: a cloud of points, and its hull
    lines: np.ndarray  # [2, line]: coordinates to try in x and in y
