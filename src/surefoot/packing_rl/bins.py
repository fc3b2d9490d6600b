"""Bins being filled side by side: all that the single and the batched env share."""

from typing import Any

import numpy as np
from gymnasium import spaces as gym

from surefoot.errors import BadInput
from surefoot.packing.geometry import features
from surefoot.packing.geometry.layout import ITEM
from surefoot.packing.geometry.pile import Pile
from surefoot.packing.geometry.piles import Piles, no_options
from surefoot.packing.items import volume_of
from surefoot.packing.learned.tasks import Task

MOST_PLACES = 256

Observation = dict[str, np.ndarray]


class Bins:
    """A bin's state is its episode's seed and its actions. `view` is "spaces" or "outcomes"."""

    def __init__(self, count: int, view: str, places: int, **task: Any) -> None:
        if type(places) is not int or not 1 <= places <= MOST_PLACES:
            raise BadInput(f"places must be a whole number from 1 to {MOST_PLACES}; got {places!r}.")
        self._task, self._view, self._places = Task(**task), view, places
        self._task.check()
        self.observations: gym.Space[Any]
        if view == "spaces":
            self.observations = gym.Dict({"box": gym.Box(0, 1, (2, 3)), "spaces": gym.Box(-1, 2, (places, 6))})
        else:
            self.observations = gym.Dict(outcomes=gym.Box(0, np.finfo(np.float32).max, (places * features.WIDTH,)))
        self.choices = 2 * places if view == "spaces" else places
        self._piles, self._options = Piles(count, Pile(self._task.frame)), no_options(count, self.choices)
        shape = count, self._task.longest + 1
        self._items, self._outlooks = np.ones(shape, ITEM), np.ones(shape, features.OUTLOOK)
        self._volumes, self._lengths = np.ones(count), np.zeros(count, int)
        self.seeds, self.steps, self.actions = np.zeros(count, int), np.zeros(count, int), np.zeros(shape, np.int16)

    def begin(self, slot: int, seed: int) -> None:
        pile, items, outlooks = self._task.stream(np.random.default_rng(seed))
        self._piles.load(slot, pile)
        # As bytes, since NumPy copies records field by field.
        self._items[slot, : len(items)].view(np.uint8)[:] = items.view(np.uint8)
        if self._view == "outcomes":
            self._outlooks[slot, : len(outlooks)].view(np.uint8)[:] = outlooks.view(np.uint8)
        self._volumes[slot], self._lengths[slot] = pile.frame.volume, len(items)
        self.seeds[slot], self.steps[slot] = seed, 0

    def observe(self, slots: np.ndarray) -> tuple[Observation, np.ndarray]:
        """With the masks, which are empty where an episode is over."""
        steps = np.minimum(self.steps[slots], self._lengths[slots] - 1)
        items = self._items[slots, steps]
        if self._view == "spaces":
            seen, options = self._piles.spaces(slots, items, self._places)
        else:
            options, found, rows = self._piles.outcomes(slots, items, self._outlooks[slots, steps], self._places)
            padded = np.zeros((*found.shape, features.WIDTH), np.float32)
            padded[found] = rows
            seen = {"outcomes": padded.reshape(len(slots), -1)}
        options["turn"][self.steps[slots] >= self._lengths[slots]] = -1
        self._options.view(np.uint8)[slots] = options.view(np.uint8)
        return seen, options["turn"] >= 0

    def advance(self, slots: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Returns the rewards. A masked action places nothing, and ends its episode."""
        if actions.min() < 0 or actions.max() >= self.choices:
            raise BadInput(f"An action is from 0 to {self.choices - 1}.")
        steps, options = self.steps[slots], self._options[slots, actions]
        items, placed = self._items[slots, steps], options["turn"] >= 0
        self._piles.grow(slots, slots, items, options)
        self.actions[slots, steps] = actions
        self.steps[slots] = np.where(placed, steps + 1, self._lengths[slots])
        return placed * volume_of(items) / self._volumes[slots]
