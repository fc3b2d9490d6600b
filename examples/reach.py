"""An env of your own: a point that must be pushed to a goal. Train on it as `examples/reach.py:Reach`."""

import gymnasium
import numpy as np


class Reach(gymnasium.Env):
    observation_space = gymnasium.spaces.Dict(
        offset=gymnasium.spaces.Box(-np.inf, np.inf, (2,)), velocity=gymnasium.spaces.Box(-np.inf, np.inf, (2,))
    )
    action_space = gymnasium.spaces.Box(-5, 5, (2,))  # newtons

    def __init__(self, mass=1.0):
        self.mass = mass

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)  # draw from self.np_random, and a stopped run resumes mid-episode
        self.offset, self.velocity, self.time = self.np_random.uniform(-1, 1, 2), np.zeros(2), 0
        return self._observe(), {}

    def step(self, force):
        self.velocity += 0.05 * force / self.mass
        self.offset += 0.05 * self.velocity
        self.time += 1
        distance = np.linalg.norm(self.offset)
        return self._observe(), -distance, False, self.time == 50, {"is_success": distance < 0.1}

    def _observe(self):
        return {"offset": self.offset.astype(np.float32), "velocity": self.velocity.astype(np.float32)}
