"""A Gymnasium vector env that resets in the same step."""

from typing import Any

import numpy as np

from surefoot import seeds
from surefoot.envs.interface import Episode, Step, check_finite, check_mask, logged
from surefoot.files.tensors import Tensors, nest, within
from surefoot.policies.spaces import Spaces


class NativeBatch:
    """It resumes exactly only if it has `save_state()` and `load_state(arrays)`."""

    def __init__(self, env: Any, spaces: Spaces, keys: tuple[str, ...]) -> None:
        self._env, self._spaces, self._keys = env, spaces, keys

    def reset(self, seeds: list[int]) -> np.ndarray:
        self._seed = seeds[0] % 2**31
        self._rewards, self._lengths = np.zeros(self._env.num_envs), np.zeros(self._env.num_envs, int)
        self._observe(*self._env.reset(seed=self._seed))
        return self._rows

    def _observe(self, observation: Any, info: dict[str, Any]) -> None:
        masks = info.get("action_mask") if self._spaces.actions.discrete else None
        self._rows = self._spaces.flatten(observation, masks, single=False)
        check_finite(self._spaces, self._rows)
        check_mask(self._spaces, self._rows)

    def step(self, actions: np.ndarray) -> Step:
        observation, reward, terminated, truncated, info = self._env.step(actions)
        self._observe(observation, info)
        self._rewards += reward
        self._lengths += 1
        successor = self._rows.copy()
        episodes: list[Episode | None] = [None] * len(successor)
        for index in np.flatnonzero(terminated | truncated):
            final = info.get("final_info", {})
            last = {
                key: final[key][index]
                for key in (*self._keys, "action_mask")
                if key in final and final[f"_{key}"][index]
            }
            mask = (
                last.get("action_mask") if self._spaces.actions.discrete and np.any(last.get("action_mask")) else None
            )
            successor[index] = self._spaces.flatten(info["final_obs"][index], mask, single=True)[0]
            episodes[index] = Episode(float(self._rewards[index]), int(self._lengths[index]), logged(last, self._keys))
            self._rewards[index] = self._lengths[index] = 0
        check_finite(self._spaces, successor, float(np.sum(reward)))
        return Step(self._rows, successor, np.array(reward), np.array(terminated), truncated & ~terminated, episodes)

    def save(self) -> Tensors:
        own = self._env.save_state() if hasattr(self._env, "save_state") else {}
        parts = {"seed": self._seed, "rewards": self._rewards, "lengths": self._lengths, "observation": self._rows}
        return {name: np.array(value) for name, value in (parts | nest("own", own)).items()}

    def restore(self, saved: Tensors) -> tuple[np.ndarray, bool]:
        self.reset([seeds.derive(int(saved["seed"]), "restart")])
        if not hasattr(self._env, "load_state"):
            return self._rows, False
        self._env.load_state(within("own", saved))
        self._rows, self._rewards, self._lengths = saved["observation"], saved["rewards"], saved["lengths"]
        return self._rows, True

    def close(self) -> None:
        self._env.close()
