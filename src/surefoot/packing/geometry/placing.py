"""The only way into a pile. A box that breaks a rule is refused or, if it is there anyway, bears nothing."""

from surefoot.packing.geometry import loads, skyline, spaces, stability
from surefoot.packing.geometry.kernel import kernel, variable
from surefoot.packing.geometry.layout import DECK, FRAGILE, UNLIMITED, Arrays, Record
from surefoot.packing.geometry.polygons import Rect, append_corners, grown, rect_of, store, within

SOUND, OUTSIDE, NOT_RESTING, UNSTABLE, OVERLOADING, TOO_HEAVY, ARRAYS_TOO_SMALL = range(7)

_NO = variable(False)

# For each turn, the item's sides that lie along x, y and z.
ROTATIONS = ("lwh", "wlh", "lhw", "hlw", "whl", "hwl")


@kernel
def turned(item: Record, turn: int) -> tuple[int, int, int]:
    sides = (item.length, item.width, item.height) if turn < 2 else (item.length, item.height, item.width)
    first, second, upright = sides if turn < 4 else (item.width, item.height, item.length)
    return (second, first, upright) if turn % 2 else (first, second, upright)


@kernel
def judge(pile: Arrays, item: Record, footprint: Rect, z: int, top: int, clearance: int, spare: int) -> int:
    """`clearance` is kept from higher boxes. For a box that was measured it is negative: a tolerance."""
    frame = pile.frame[0]
    if skyline.resting_height(pile, grown(footprint, clearance)) != z:
        frame.below = 0
        return NOT_RESTING if within(footprint, rect_of(frame)) else OUTSIDE
    if top > frame.height or not within(grown(footprint, min(clearance, 0)), rect_of(frame)):
        return OUTSIDE
    if frame.weight + item.weight > frame.max_weight:
        return TOO_HEAVY
    if not stability.is_stable(pile, item, footprint, z, spare):
        return UNSTABLE
    return SOUND if loads.can_carry(pile, footprint, item.weight) else OVERLOADING


@kernel
def put(pile: Arrays, item: Record, turn: int, x: int, y: int, z: int, clearance: int, anyway: bool) -> int:
    frame, (length, width, height) = pile.frame[0], turned(item, turn)
    footprint, new = Rect(x, y, x + length, y + width), frame.boxes
    verdict = judge(pile, item, footprint, z, z + height, clearance, 0)
    if verdict != SOUND and not anyway:
        return verdict
    room = new < len(pile.boxes) and pile.boxes[new - 1].contacts_end + frame.below <= len(pile.contacts)
    if not (room and skyline.has_room(pile, footprint) and spaces.has_room(pile, grown(footprint, frame.gap + 1))):
        return ARRAYS_TOO_SMALL

    box = pile.boxes[new]
    store(box, footprint)
    box.z, box.top, box.load, box.mark = z, z + height, 0, 0
    box.max_load = item.max_load if verdict == SOUND else FRAGILE
    box.spare = box.max_load
    stability.set_polygon(
        pile, new, stability.support_polygon(pile, grown(footprint, -item.error)) * (verdict == SOUND)
    )
    loads.record_contacts(pile, new)
    frame.limited |= box.max_load != UNLIMITED
    if frame.limited:
        loads.pass_down(pile, new, item.weight)
    skyline.paint(pile, footprint, box.top, new)
    spaces.occupy(pile, grown(footprint, frame.gap), box.top)
    frame.boxes, frame.weight, frame.top = new + 1, frame.weight + item.weight, max(frame.top, box.top)
    return verdict


@kernel
def take(pile: Arrays, item: Record, option: Record) -> int:
    return put(pile, item, option.turn, option.x, option.y, option.z, pile.frame[0].gap, _NO)


@kernel
def lay_deck(pile: Arrays, length: int, width: int) -> None:
    frame, deck = pile.frame[0], pile.boxes[DECK]
    store(deck, Rect(0, 0, length, width))
    deck.max_load = deck.spare = UNLIMITED
    stability.set_polygon(pile, DECK, append_corners(pile.points[1], 0, rect_of(deck)))
    skyline.lay_floor(pile)
    store(pile.spaces[0], rect_of(frame))
    frame.boxes = frame.spaces = 1


@kernel
def copy(source: Arrays, target: Arrays) -> None:
    """Only what a later box can change. The two piles share the rest."""
    frame = source.frame[0]
    target.frame[0] = frame
    for box in range(frame.boxes):
        target.boxes[box] = source.boxes[box]
    for space in range(frame.spaces):
        target.spaces[space] = source.spaces[space]
    for cell in range(frame.columns * frame.rows):
        target.tile_counts[cell] = source.tile_counts[cell]
        for tile in range(source.tile_counts[cell]):
            target.tiles[cell, tile] = source.tiles[cell, tile]
