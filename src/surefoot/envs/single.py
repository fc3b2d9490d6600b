"""One Gymnasium env that resets itself, and can be brought back to the middle of an episode."""

from typing import Any

import numpy as np

from surefoot import seeds
from surefoot.envs.description import TRANSPARENT, layers, time_limit
from surefoot.envs.interface import Episode, check_finite, check_mask, logged
from surefoot.envs.source import EnvSource
from surefoot.envs.tape import Tape
from surefoot.files.tensors import Tensors, nest, within
from surefoot.policies.spaces import Spaces


class SingleEnv:
    """Each episode has its own seed, so replaying its actions restores a simulator that cannot be copied.

    An env with `save_state()` and `load_state(arrays)` is restored through those instead.
    With `once`, the env rests after one episode, until `reset`.
    """

    def __init__(self, source: EnvSource, spaces: Spaces, limit: int | None, keys: tuple[str, ...], once: bool) -> None:
        self._env: Any = source.make()
        self._spaces, self._keys, self._once = spaces, keys, once
        self._limit = min(filter(None, (limit, time_limit(self._env))), default=None)
        self._masked = spaces.actions.discrete
        outermost = next(layer for layer in layers(self._env) if not isinstance(layer, TRANSPARENT))
        self._keeper = outermost if hasattr(outermost, "save_state") and hasattr(outermost, "load_state") else None

    def reset(self, seed: int, episode: int = 0) -> np.ndarray:
        self._seed, self._episode = seed, episode
        self._actions = Tape()
        self._reward, self._length, self._resting = 0.0, 0, False
        observation, info = self._env.reset(seed=seeds.derive(seed, episode))
        self._row = self._observe(observation, info, 0, False)
        return self._row

    def step(self, action: Any) -> tuple[Any, ...]:
        """This env's part of a `Step`."""
        if self._resting:
            return self._row, self._row, 0.0, False, False, None
        if self._keeper is None:
            self._actions.append(action)
        observation, reward, terminated, truncated, info = self._env.step(action.copy())
        reward = reward if isinstance(reward, float) else float(np.asarray(reward).item())
        self._reward += reward
        self._length += 1
        terminated = bool(terminated)
        truncated = not terminated and (bool(truncated) or self._length == self._limit)
        successor = self._row = self._observe(observation, info, reward, terminated or truncated)
        episode = None
        if terminated or truncated:
            episode = Episode(float(self._reward), self._length, logged(info, self._keys))
            if self._once:
                self._resting = True
            else:
                self.reset(self._seed, self._episode + 1)
        return self._row, successor, reward, terminated, truncated, episode

    def _observe(self, observation: Any, info: dict[str, Any], reward: float, ended: bool) -> np.ndarray:
        mask = info.get("action_mask") if self._masked else None
        rows = self._spaces.flatten(observation, mask, single=True)
        check_finite(self._spaces, rows, reward)
        if mask is not None and not ended:
            check_mask(self._spaces, rows)
        elif mask is not None and not self._spaces.allows_an_action(rows):
            rows = self._spaces.flatten(observation, single=True)
        return rows[0]

    def save(self, prefix: str) -> Tensors:
        own = self._keeper.save_state() if self._keeper else {}
        tensors = {
            "counts": np.array([self._seed, self._episode, self._length]),
            "reward": np.array(self._reward),
            "observation": self._row,
            "actions": self._actions.stacked(),
            **nest("own", {name: np.array(value) for name, value in own.items()}),
        }
        return nest(prefix, tensors)

    def restore(self, saved: Tensors) -> tuple[np.ndarray, bool]:
        seed, episode, length = saved["counts"].tolist()
        self.reset(seed, episode)
        if self._keeper:
            self._keeper.load_state(within("own", saved))
            self._row, self._reward, self._length = saved["observation"], saved["reward"].item(), length
            return self._row, True
        for action in saved["actions"]:
            self.step(action)
        same = (self._episode, self._reward) == (episode, saved["reward"].item())
        if same and np.array_equal(self._row, saved["observation"]):
            return self._row, True
        return self.reset(seed, episode + 1), False

    def close(self) -> None:
        self._env.close()
