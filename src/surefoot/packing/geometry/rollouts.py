"""What a place leads to, if the boxes that follow are each put where a heuristic likes best."""

from surefoot.packing.geometry import candidates, placing
from surefoot.packing.geometry.kernel import kernel
from surefoot.packing.geometry.layout import Arrays, Record, Records

_LEFT_OUT = 100.0  # for each bin's worth of volume, against 1 for the pile's height as a share of the bin's


@kernel
def cost_of(
    pile: Arrays,
    spare: Arrays,
    item: Record,
    option: Record,
    following: Records,
    heuristic: int,
    skips: bool,
    best: Records,
) -> tuple[float, bool]:
    """First the volume that finds no place, then the pile's height and the heuristic's own scores; and whether all fit.

    Unless it `skips`, the first box with no place ends the bin.
    """
    placing.copy(pile, spare)
    frame = spare.frame[0]
    placing.take(spare, item, option)
    scores, left_out, ended = option.score, 0.0, False
    for later in following:
        found = not ended and candidates.usual_places(spare, later, heuristic, best) > 0
        if found and placing.take(spare, later, best[0]) == placing.SOUND:
            scores += best[0].score
        else:
            left_out += float(later.length) * later.width * later.height
            scores += 2
            ended = not skips
    volume = float(frame.x1 - frame.x0) * (frame.y1 - frame.y0) * frame.height
    return _LEFT_OUT * left_out / volume + 0.5 * frame.top / frame.height + scores / (len(following) + 1), not left_out
