"""Generated loads of many kinds, in millimetres: what the scorer for any bin is trained on."""

import numpy as np

from surefoot.packing.boxes import Limits
from surefoot.packing.units import Size

_DECKS = np.array([(1200, 800), (1200, 1000), (1219, 1016), (800, 700), (800, 600), (1100, 1100)])
_DECK_SHARES = (0.5, 0.1, 0.1, 0.2, 0.05, 0.05)
_MODULES = np.array([(600, 400), (400, 300), (600, 300), (600, 200), (400, 200), (300, 200), (400, 400), (200, 150)])
_MODULE_SHARES = np.array([3, 3, 2, 2, 2, 2, 0.5, 0.5])


def draw(random: np.random.Generator, count: int) -> tuple[Size, Limits, np.ndarray]:
    """A bin, its limits, and the sides of `count` boxes in their order of arrival."""
    kinds = int(np.exp(random.uniform(0.7, 2.5) if random.random() < 0.2 else random.uniform(2.5, 7)))
    groceries = random.random() < 0.65
    size = _pallet(random) if groceries or random.random() < 0.5 else _carton(random)
    catalogue = _cases(random, kinds) if groceries else _parcels(random, kinds, size)
    popularity = random.gamma(random.choice([1, 10]), size=kinds)
    drawn = random.choice(kinds, count, p=popularity / popularity.sum())
    fresh = random.random(count) >= random.uniform(0, 0.6)  # the others repeat the box before
    sides = catalogue[drawn[np.maximum.accumulate(np.arange(count) * fresh)]]
    limits = Limits(placement_error=3, gap=6 * (random.random() < 0.2), overhang=10 * (random.random() < 0.15))
    return size, limits, sides


def _pallet(random: np.random.Generator) -> Size:
    length, width = random.choice(_DECKS, p=_DECK_SHARES).tolist()
    return length, width, 2000 if random.random() < 0.5 else 100 * int(random.integers(10, 24))


def _carton(random: np.random.Generator) -> Size:
    length, width, height = (50 * random.integers((8, 6, 6), (25, 17, 21))).tolist()
    return length, width, height


def _cases(random: np.random.Generator, kinds: int) -> np.ndarray:
    """Most bases are just under a module of the pallet."""
    shares = random.gamma(3 * _MODULE_SHARES)
    modular = random.choice(_MODULES, kinds, p=shares / shares.sum())
    modular -= 5 * random.integers(0, random.choice([1, 5, 5, 5, 9]), (kinds, 2))
    free = 5 * random.integers((45, 25), (121, 81), (kinds, 2))
    bases = np.where(random.random((kinds, 1)) < random.uniform(0.5, 1), modular, free)
    heights = 10 * random.integers(random.integers(6, 15), random.integers(28, 45), kinds)
    return np.column_stack([bases, heights + 5 * (random.random(kinds) < 0.1)])


def _parcels(random: np.random.Generator, kinds: int, size: Size) -> np.ndarray:
    """Of any shape, with from 20 to 200 to the bin's volume."""
    typical = (np.prod(size) / (20 * 10 ** random.random())) ** (1 / 3) * np.array([1.25, 1, 0.8])
    spread, step = random.uniform(0.15, 0.7), random.choice([1, 5, 10, 10, 50])
    sides = typical * (1 + spread * random.uniform(-1, 1, (kinds, 3)))
    return step * np.maximum(np.minimum(sides, 0.8 * min(size)) // step, 1).astype(int)
