"""The empty maximal spaces (EMS) over the height map, kept up box by box."""

from surefoot.packing.geometry.kernel import kernel
from surefoot.packing.geometry.layout import Arrays, Records
from surefoot.packing.geometry.polygons import Rect, grown, has_area, overlap, rect_of, store, within


@kernel
def has_room(pile: Arrays, area: Rect) -> bool:
    needed = count = pile.frame[0].spaces
    for index in range(count):
        needed += 5 * overlap(rect_of(pile.spaces[index]), area)
    return needed <= len(pile.spaces)


@kernel
def _append(spaces: Records, count: int, rect: Rect, z: int) -> int:
    store(spaces[count], rect)
    spaces[count].z = z
    return count + has_area(rect)


@kernel
def _is_covered(spaces: Records, count: int, rect: Rect, z: int) -> bool:
    for index in range(count):  # noqa: SIM110
        if (spaces[index].z <= z) & within(rect, rect_of(spaces[index])):
            return True
    return False


@kernel
def occupy(pile: Arrays, area: Rect, top: int) -> None:
    """Each space that the box enters gives way to its parts on the four sides of the box, and above it."""
    frame, spaces, pieces = pile.frame[0], pile.spaces, pile.pieces
    # A piece touches the box, so only the spaces that also do can contain it.
    near = kept = 0
    for index in range(frame.spaces):
        rect = rect_of(spaces[index])
        if overlap(rect, grown(area, 1)) and not (spaces[index].z < top and overlap(rect, area)):
            near = _append(pieces, near, rect, spaces[index].z)
    end = near
    for index in range(frame.spaces):
        rect, z = rect_of(spaces[index]), spaces[index].z
        if z < top and overlap(rect, area):
            end = _offer(pieces, near, end, Rect(rect.x0, rect.y0, area.x0, rect.y1), z)
            end = _offer(pieces, near, end, Rect(area.x1, rect.y0, rect.x1, rect.y1), z)
            end = _offer(pieces, near, end, Rect(rect.x0, rect.y0, rect.x1, area.y0), z)
            end = _offer(pieces, near, end, Rect(rect.x0, area.y1, rect.x1, rect.y1), z)
            if top < frame.height:
                end = _offer(pieces, near, end, rect, top)
        else:
            kept = _append(spaces, kept, rect, z)
    frame.spaces = kept + end - near
    for place in range(frame.spaces - 1, -1, -1):  # merge the two sorted lists, from their ends
        if end == near:
            break
        if kept and spaces[kept - 1].z > pieces[end - 1].z:
            kept -= 1
            spaces[place] = spaces[kept]
        else:
            end -= 1
            spaces[place] = pieces[end]


@kernel
def _offer(pieces: Records, start: int, end: int, rect: Rect, z: int) -> int:
    """Add a piece, lowest first, to those from `start` on, unless a space contains it. Drop those that it contains."""
    if not has_area(rect) or _is_covered(pieces, end, rect, z):
        return end
    kept = start
    for index in range(start, end):
        if not (z <= pieces[index].z and within(rect_of(pieces[index]), rect)):
            pieces[kept] = pieces[index]
            kept += 1
    place = kept
    while place > start and pieces[place - 1].z > z:
        pieces[place] = pieces[place - 1]
        place -= 1
    _append(pieces, place, rect, z)
    return kept + 1
