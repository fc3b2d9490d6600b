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
    outlines = (lows[:, None] + _CORNERS * sizes[:, None]) @ _SCREEN.T  # [box, corner, 2]
    pixel = np.ptp(outlines, axis=(0, 1)).max() / _PIXELS
    origin = outlines.min((0, 1)) - 40 * pixel
    outlines = (outlines - origin) / pixel
    width, height = (outlines.max((0, 1)) + 40).astype(int)
    image, nearest = np.full((height, width, 3), 255, np.uint8), np.full((height, width), -np.inf)
    for low, size, outline, colour in zip(lows, sizes, outlines, ("#b99668", *colours), strict=True):
        (left, top), (right, bottom) = outline.min(0).astype(int), outline.max(0).astype(int) + 1
        starts = (origin + pixel * np.stack(np.meshgrid(np.arange(left, right), np.arange(top, bottom)), -1)) @ _SCREEN
        crossings = (np.stack([low, low + size])[:, None, None] - starts) / _TOWARDS
        depth = crossings.max(0).min(-1)
        shown = (depth >= crossings.min(0).max(-1)) & (depth > nearest[top:bottom, left:right])
        hits = starts[shown] + depth[shown, None] * _TOWARDS - low
        on_edge = (np.minimum(hits, size - hits) < 2 * pixel).sum(-1) > 1
        shade = np.where(on_edge, 0.3, _SHADES[crossings.max(0).argmin(-1)[shown]])
        image[top:bottom, left:right][shown] = shade[:, None] * ImageColor.getrgb(colour)
        nearest[top:bottom, left:right][shown] = depth[shown]
    file = io.BytesIO()
    Image.fromarray(image).reduce(2).save(file, "png")
    return file.getvalue()
