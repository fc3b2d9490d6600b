"""A bin as a PNG, by casting parallel rays, so that it needs no browser or display."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageColor

from surefoot.packing.plans import Bin

_PIXELS = 1800  # along the longer side, before it is halved to smooth the edges
_TOWARDS = np.array([0.55, -0.72, 0.42]) / np.linalg.norm([0.55, -0.72, 0.42])  # from the pile to the eye
_RIGHT = np.cross([0, 0, 1], _TOWARDS) / np.linalg.norm(_TOWARDS[:2])
_SCREEN = np.array([_RIGHT, np.cross(_RIGHT, _TOWARDS)])  # right and down
_SHADES = np.array([0.72, 0.87, 1.0])  # of the faces across x, y and z
_CORNERS = np.array(list(np.ndindex(2, 2, 2)))


def draw(bin: Bin, colours: Sequence[str]) -> bytes:
    thickness = min(bin.size[:2]) / 16
    lows = np.array([(0, 0, -thickness), *(placed.position for placed in bin.placements)], float)
    sizes = np.array([(*bin.size[:2], thickness), *(placed.size for placed in bin.placements)], float)
    corners = lows[:, None] + _CORNERS * sizes[:, None]
    outlines = corners @ _SCREEN.T  # [box, corner, 2]
    pixel = np.ptp(outlines, axis=(0, 1)).max() / _PIXELS
    origin = outlines.min((0, 1)) - 40 * pixel
    outlines = (outlines - origin) / pixel
    width, height = (outlines.max((0, 1)) + 40).astype(int)
    image, nearest = np.full((height, width, 3), 255, np.uint8), np.full((height, width), -np.inf)
    fronts = (corners @ _TOWARDS).max(1)
    tints = [ImageColor.getrgb(colour) for colour in ("#b99668", *colours)]
    for box in np.argsort(-fronts):  # nearest first, so that no ray is cast where a box is already hidden
        (left, top), (right, bottom) = outlines[box].min(0).astype(int), outlines[box].max(0).astype(int) + 1
        ys, xs = np.add(np.nonzero(nearest[top:bottom, left:right] < fronts[box]), [[top], [left]])
        starts = _SCREEN.T @ (origin[:, None] + pixel * np.array([xs, ys])) - lows[box, :, None]  # [axis, ray]
        size, towards = sizes[box, :, None], _TOWARDS[:, None]
        entries, exits = ((size * side - starts) / towards for side in (towards > 0, towards < 0))
        depth = entries.min(0)
        shown = np.flatnonzero((depth >= exits.max(0)) & (depth > nearest[ys, xs]))
        hits = starts[:, shown] + depth[shown] * towards
        on_edge = (np.minimum(hits, size - hits) < 2 * pixel).sum(0) > 1
        shade = np.where(on_edge, 0.3, _SHADES[entries[:, shown].argmin(0)])
        image[ys[shown], xs[shown]] = shade[:, None] * tints[box]
        nearest[ys[shown], xs[shown]] = depth[shown]
    file = io.BytesIO()
    Image.fromarray(image).reduce(2).save(file, "png")
    return file.getvalue()
