"""An env of your own: a point that must be pushed to a goal. Train on it as `examples/reach.py:Reach`."""

import gymnasium
import numpy as np


class Reach(gymnasium.Env):
    observation_space = gymnasium.spaces.Dict(
        offset=gymnasium.spaces.Box(-np.inf, np.inf, (2,)), velocity=gymnasium.spaces.Box(-np.inf, np.inf, (2,))
    )
    action_space = gymnasium.spaces.Box(-5, 5, (2,))  # newtons
    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}  # noqa: RUF012

    def __init__(self, mass=1.0, render_mode=None):
        self.mass, self.render_mode = mass, render_mode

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

    def render(self):  # only a video needs it
        places = np.stack(np.meshgrid(*[np.linspace(-1.5, 1.5, 200)] * 2), axis=-1)
        picture = np.full((200, 200, 3), 255, np.uint8)
        picture[np.linalg.norm(places, axis=-1) < 0.1] = 150, 210, 150
        picture[np.linalg.norm(places - self.offset, axis=-1) < 0.05] = 0, 110, 180
        return picture

    def _observe(self):
        return {"offset": self.offset.astype(np.float32), "velocity": self.velocity.astype(np.float32)}
