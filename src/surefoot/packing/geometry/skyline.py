"""The exact height map: rectangles of level top, kept in the cells of a grid.

Covered boxes leave it, so the cost of a look under a footprint does not grow with the pile.
"""

from surefoot.packing.geometry.kernel import kernel
from surefoot.packing.geometry.layout import DECK, Arrays, Record
from surefoot.packing.geometry.polygons import Rect, common, has_area, overlap, rect_of, store, within


@kernel
def cells(frame: Record, area: Rect) -> Rect:
    """The columns and rows that `area` reaches, each up to but not including the second. `cell` is a power of 2."""
    reach = common(area, rect_of(frame))
    first_column, first_row = (reach.x0 - frame.x0) >> frame.cell, (reach.y0 - frame.y0) >> frame.cell
    return Rect(
        first_column,
        first_row,
        ((reach.x1 - frame.x0 - 1) >> frame.cell) + 1,
        ((reach.y1 - frame.y0 - 1) >> frame.cell) + 1,
    )


@kernel
def _cell_rect(frame: Record, column: int, row: int) -> Rect:
    x, y, side = frame.x0 + (column << frame.cell), frame.y0 + (row << frame.cell), 1 << frame.cell
    return common(Rect(x, y, x + side, y + side), rect_of(frame))


@kernel
def resting_height(pile: Arrays, area: Rect) -> int:
    """Where something of this outline stops when lowered. `pile.below` then lists the boxes whose tops are there."""
    frame, z, count = pile.frame[0], 0, 0
    reach = cells(frame, area)
    for column in range(reach.x0, reach.x1):
        for cell in range(column * frame.rows + reach.y0, column * frame.rows + reach.y1):
            for index in range(pile.tile_counts[cell]):
                tile = pile.tiles[cell, index]
                if (tile.top >= z) & overlap(rect_of(tile), area):
                    if tile.top > z:
                        z, count = tile.top, 0
                    known = count - 1
                    while known >= 0 and pile.below[known] != tile.box:
                        known -= 1
                    if known < 0:
                        pile.below[count] = tile.box
                        count += 1
    frame.below = count
    return z


@kernel
def has_room(pile: Arrays, area: Rect) -> bool:
    """Whether the cells can hold the pieces that painting `area` would make."""
    frame = pile.frame[0]
    reach = cells(frame, area)
    for column in range(reach.x0, reach.x1):
        for cell in range(column * frame.rows + reach.y0, column * frame.rows + reach.y1):
            needed = pile.tile_counts[cell] + 1
            for index in range(pile.tile_counts[cell]):
                tile = rect_of(pile.tiles[cell, index])
                needed += 3 * (overlap(tile, area) and not within(tile, area))
            if needed > pile.tiles.shape[1]:
                return False
    return True


@kernel
def _add_tile(pile: Arrays, cell: int, rect: Rect, top: int, box: int) -> None:
    if has_area(rect):
        tile = pile.tiles[cell, pile.tile_counts[cell]]
        store(tile, rect)
        tile.top, tile.box = top, box
        pile.tile_counts[cell] += 1


@kernel
def paint(pile: Arrays, area: Rect, top: int, box: int) -> None:
    """Raise `area` to `top`. Whatever is higher stays."""
    frame = pile.frame[0]
    reach = cells(frame, area)
    for column in range(reach.x0, reach.x1):
        for row in range(reach.y0, reach.y1):
            cell = column * frame.rows + row
            for index in range(pile.tile_counts[cell] - 1, -1, -1):
                tile = pile.tiles[cell, index]
                old, old_top, owner = rect_of(tile), tile.top, tile.box
                hole = common(old, area)
                if old_top <= top and has_area(hole):
                    pile.tile_counts[cell] -= 1
                    pile.tiles[cell, index] = pile.tiles[cell, pile.tile_counts[cell]]
                    _add_tile(pile, cell, Rect(old.x0, old.y0, hole.x0, old.y1), old_top, owner)
                    _add_tile(pile, cell, Rect(hole.x1, old.y0, old.x1, old.y1), old_top, owner)
                    _add_tile(pile, cell, Rect(hole.x0, old.y0, hole.x1, hole.y0), old_top, owner)
                    _add_tile(pile, cell, Rect(hole.x0, hole.y1, hole.x1, old.y1), old_top, owner)
            _add_tile(pile, cell, common(area, _cell_rect(frame, column, row)), top, box)


@kernel
def lay_floor(pile: Arrays) -> None:
    paint(pile, rect_of(pile.frame[0]), 0, DECK)
