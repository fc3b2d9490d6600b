"""The benchmarks' sequences of boxes. All but `grocery` and `parcels` are for a bin of 10x10x10 cells."""

import numpy as np

from surefoot.packing.boxes import Box

_GROCERY_BASES = np.array([(600, 400), (400, 300), (600, 300), (600, 200), (400, 200), (300, 200)])


def _boxes(sides: np.ndarray) -> list[Box]:
    return [Box(*row) for row in sides.tolist()]


def rs64(random: np.random.Generator, count: int) -> list[Box]:
    """Sides from 2 to 5, drawn with replacement."""
    return _boxes(random.integers(2, 6, (count, 3)))


def rs125(random: np.random.Generator, count: int) -> list[Box]:
    return _boxes(random.integers(1, 6, (count, 3)))


def same_height(random: np.random.Generator, count: int, height: int = 2) -> list[Box]:
    return [Box(box.length, box.width, height) for box in rs64(random, count)]


def cut(random: np.random.Generator, by_height: bool = True) -> list[tuple[Box, tuple[int, int, int]]]:
    """The bin cut into pieces with sides from 2 to 5, each with its place in that perfect packing.

    They come by rising height, or else in a random order in which each follows those under it.
    """
    waiting, pieces = [(np.zeros(3, int), np.full(3, 10))], []
    while waiting:
        corner, size = waiting.pop()
        if size.max() <= 5:
            pieces.append((corner, size))
            continue
        axis = np.eye(3, dtype=int)[random.choice(np.flatnonzero(size > 5))]
        first = random.integers(2, size @ axis - 1)
        waiting += [(corner, size + axis * (first - size @ axis)), (corner + axis * first, size - axis * first)]
    heights, ordered = np.zeros((10, 10), int), []
    while pieces:
        ready = [
            place
            for place, ((x, y, z), size) in enumerate(pieces)
            if (heights[x : x + size[0], y : y + size[1]] == z).all()
        ]
        lowest = min(pieces[place][0][2] for place in ready)
        (x, y, z), size = pieces.pop(
            random.choice([place for place in ready if not by_height or pieces[place][0][2] == lowest])
        )
        heights[x : x + size[0], y : y + size[1]] = z + size[2]
        ordered.append((Box(*size.tolist()), (int(x), int(y), int(z))))
    return ordered


def grocery(random: np.random.Generator, count: int) -> list[Box]:
    """Cases in millimetres and kilograms: most bases just under a module of the pallet, and a quarter repeats."""
    boxes: list[Box] = []
    while len(boxes) < count:
        if boxes and random.random() < 0.25:
            boxes.append(boxes[-1])
            continue
        modular = random.choice(_GROCERY_BASES) - 5 * random.integers(0, 5, 2)
        length, width = modular if random.random() < 0.8 else 5 * random.integers((52, 26), (121, 81))
        height = 10 * random.integers(10, 40) + 5 * (random.random() < 0.1)
        weight = round(float(length * width * height) * 1e-9 * random.uniform(100, 400), 2)
        boxes.append(Box(int(length), int(width), int(height), weight, id=f"case-{len(boxes) + 1}"))
    return boxes


def parcels(random: np.random.Generator, count: int) -> list[Box]:
    """Cartons in millimetres, hardly two alike."""
    return _boxes(random.integers((200, 150, 80), (601, 451, 401), (count, 3)))
