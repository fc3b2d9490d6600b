"""Sets of sample points on a bin's floor, as bits: 30 rows along x, of 20 points each, three rows a word."""

import numpy as np

from surefoot.packing.geometry.kernel import kernel
from surefoot.packing.geometry.layout import Record
from surefoot.packing.geometry.polygons import Rect

_ROWS, _COLUMNS, _BITS = 30, 20, 60
WORDS = _ROWS * _COLUMNS // _BITS
_EACH_ROW = 1 | 1 << _COLUMNS | 1 << 2 * _COLUMNS
_ROW = (1 << _COLUMNS) - 1


@kernel
def _span(start: int, stop: int) -> int:
    return (1 << min(max(stop, 0), _BITS)) - (1 << min(max(start, 0), _BITS))


@kernel
def _ones(word: int) -> int:
    word -= (word >> 1) & 0x5555555555555555
    word = (word & 0x3333333333333333) + ((word >> 2) & 0x3333333333333333)
    return (((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101) >> 56


@kernel
def draw(frame: Record, rect: Rect, points: np.ndarray) -> None:
    x, y = _ROWS / (frame.x1 - frame.x0), _COLUMNS / (frame.y1 - frame.y0)
    first, last = int((rect.x0 - frame.x0) * x + 0.5), int((rect.x1 - frame.x0) * x + 0.5)
    columns = _EACH_ROW * _span(int((rect.y0 - frame.y0) * y + 0.5), int((rect.y1 - frame.y0) * y + 0.5))
    for word in range(WORDS):
        points[word] = columns & _span(first * _COLUMNS - word * _BITS, last * _COLUMNS - word * _BITS)


@kernel
def add(points: np.ndarray, more: np.ndarray) -> float:
    """Returns the share of the floor that is new."""
    count = 0
    for word in range(WORDS):
        count += _ones(more[word] & ~points[word])
        points[word] |= more[word]
    return count * (1 / (_ROWS * _COLUMNS))


@kernel
def outline(points: np.ndarray, edges: np.ndarray) -> None:
    """Fills `edges`, [2 * word], with the points that differ from their neighbour in y, and in x."""
    for index in range(WORDS):
        word = points[index]
        before = points[index - 1] >> 2 * _COLUMNS if index else word & _ROW
        edges[index] = (word ^ word >> 1) & _EACH_ROW * (_ROW >> 1)
        edges[WORDS + index] = (word ^ (word << _COLUMNS | before)) & _EACH_ROW * _ROW


@kernel
def shared_length(first: np.ndarray, second: np.ndarray) -> float:
    """Of two outlines, in sides of the floor."""
    along = across = 0
    for word in range(WORDS):
        along += _ones(first[word] & second[word])
        across += _ones(first[WORDS + word] & second[WORDS + word])
    return along * (1 / _ROWS) + across * (1 / _COLUMNS)


@kernel
def along_walls(points: np.ndarray) -> float:
    """In sides of the floor."""
    along = 0
    for word in range(WORDS):
        along += _ones(points[word] & _EACH_ROW * (1 | 1 << _COLUMNS - 1))
    return along * (1 / _ROWS) + _ones(points[0] & _ROW | points[WORDS - 1] & _ROW << 2 * _COLUMNS) * (1 / _COLUMNS)
