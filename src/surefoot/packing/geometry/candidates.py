"""The places that are tried for an item. Every heuristic scores the same ones, after the rules have passed them."""

import numpy as np

from surefoot.packing.geometry import heuristics, placing, skyline
from surefoot.packing.geometry.kernel import kernel, variable
from surefoot.packing.geometry.layout import Arrays, Record, Records
from surefoot.packing.geometry.polygons import Rect, rect_of

# Each set holds the one before it: the corners of the spaces; places that also line up with an edge of a box
# under them; places that are also centred on such a box.
CORNERS, EDGES, CENTRES = range(3)
SUPPORTS_AT_ONCE = 8
_USUAL, _NO_SEED = variable(EDGES), variable(0)


@kernel
def usual_places(pile: Arrays, item: Record, heuristic: int, best: Records) -> int:
    return best_places(pile, item, heuristic, _USUAL, _NO_SEED, best)


@kernel
def best_places(pile: Arrays, item: Record, heuristic: int, richness: int, seed: int, best: Records) -> int:
    """Fills `best`, best first, and returns how many there are. If a set has no stable place, the next is tried."""
    found = 0
    while not found and richness <= CENTRES:
        first, spaces = _better_turn(pile.frame[0], item), 0
        for index in range(pile.frame[0].spaces):
            space = pile.spaces[index]
            to_beat = best[found - 1].score if found == len(best) else np.inf
            if found and heuristics.has_seen_enough(pile, heuristic, space.z, spaces, to_beat):
                break
            supports = -1  # not looked up yet
            for step in range(item.turns):
                turn = step ^ first
                length, width, height = placing.turned(item, turn)
                fits = length <= space.x1 - space.x0 and width <= space.y1 - space.y0
                if not fits or space.z + height > pile.frame[0].height or (length == width and step % 2):
                    continue
                if supports < 0:
                    spaces += 1
                    supports = _find_supports(pile, space) if richness > CORNERS else 0
                for start in range(0, max(supports, 1), SUPPORTS_AT_ONCE):
                    chosen = pile.level[start : min(start + SUPPORTS_AT_ONCE, supports)]
                    columns, rows = _lines(pile, space, chosen, length, width, richness)
                    for y in pile.lines[1, :rows]:
                        for x in pile.lines[0, :columns]:
                            footprint, top = Rect(x, y, x + length, y + width), space.z + height
                            if is_sound(pile, item, footprint, space.z, top):
                                value = heuristics.score(pile, heuristic, space, footprint, top, seed)
                                found = _rank(best, found, x, y, space.z, turn, value)
        richness += 1
    return found


@kernel
def is_sound(pile: Arrays, item: Record, footprint: Rect, z: int, top: int) -> bool:
    """With half the placement error still to spare, since a box on a knife edge falls in the end."""
    return placing.judge(pile, item, footprint, z, top, pile.frame[0].gap, item.error // 2) == placing.SOUND


@kernel
def _better_turn(frame: Record, item: Record) -> int:
    """Ties between turns go to the one that tiles the bin with more boxes."""
    length, width = frame.x1 - frame.x0 + frame.gap, frame.y1 - frame.y0 + frame.gap
    long, short = item.length + frame.gap, item.width + frame.gap
    return int((length // short) * (width // long) > (length // long) * (width // short))


@kernel
def _find_supports(pile: Arrays, space: Record) -> int:
    skyline.resting_height(pile, rect_of(space))
    count = 0
    for box in pile.below[: pile.frame[0].below]:
        if pile.boxes[box].corners:
            place = count  # in order, so that the layout of the index changes nothing
            while place and pile.level[place - 1] > box:
                pile.level[place] = pile.level[place - 1]
                place -= 1
            pile.level[place] = box
            count += 1
    return count


@kernel
def _lines(
    pile: Arrays, space: Record, supports: np.ndarray, length: int, width: int, richness: int
) -> tuple[int, int]:
    """Fills `pile.lines`, and returns how many there are in x and in y."""
    xs, ys, grain = pile.lines[0], pile.lines[1], pile.frame[0].grain
    free = Rect(space.x0, space.y0, space.x1 - length, space.y1 - width)
    columns = _include(xs, _include(xs, 0, free.x0), free.x1)
    rows = _include(ys, _include(ys, 0, free.y0), free.y1)
    for index in supports:
        box, bearing = pile.boxes[index], pile.bounds[index]
        middle_x = (bearing.x0 + bearing.x1 - length + grain) // (2 * grain) * grain if richness == CENTRES else box.x0
        middle_y = (bearing.y0 + bearing.y1 - width + grain) // (2 * grain) * grain if richness == CENTRES else box.y0
        for x in (box.x0, box.x1 - length, middle_x):
            columns = _include(xs, columns, min(max(x, free.x0), free.x1))
        for y in (box.y0, box.y1 - width, middle_y):
            rows = _include(ys, rows, min(max(y, free.y0), free.y1))
    return columns, rows


@kernel
def _include(values: np.ndarray, count: int, value: int) -> int:
    for index in range(count):
        if values[index] == value:
            return count
    values[count] = value
    return count + 1


@kernel
def _rank(best: Records, count: int, x: int, y: int, z: int, turn: int, score: float) -> int:
    """A place that several spaces offer keeps its best score."""
    place = count
    for index in range(count):
        if best[index].x == x and best[index].y == y and best[index].turn == turn:
            if best[index].score <= score:
                return count
            place = index
    count = min(count + (place == count), len(best))
    while place and (score, y, x) < (best[place - 1].score, best[place - 1].y, best[place - 1].x):
        if place < len(best):
            best[place] = best[place - 1]
        place -= 1
    if place < len(best):
        option = best[place]
        option.x, option.y, option.z, option.turn, option.score = x, y, z, turn, score
    return count
