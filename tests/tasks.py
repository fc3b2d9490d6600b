"""Tiny envs whose right answers are known."""

import os
import signal
import time
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces


def _box(low, high):
    return spaces.Box(np.array(low, np.float32), np.array(high, np.float32))


class Probe(gymnasium.Env):
    observation_space = _box([-1], [1])

    def __init__(self, discrete=False):
        self.discrete = discrete
        self.action_space = spaces.Discrete(3, start=5) if discrete else _box([2], [10])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.side = 0, self.np_random.choice([-1.0, 1.0])
        return self.observe(), self.info()

    def step(self, action):
        assert self.action_space.contains(action), action
        reward, terminated, truncated = self.outcome(action)
        self.time += 1
        return self.observe(), reward, terminated, truncated, self.info()

    def observe(self):
        return np.float32([self.side])

    def info(self):
        return {}


class Constant(Probe):
    """One step that pays `pay`, then the end: a terminal state, a time limit, or both."""

    def __init__(self, discrete=False, pay=1.0, ending="terminated"):
        super().__init__(discrete)
        self.result = pay, ending != "truncated", ending != "terminated"

    def outcome(self, action):
        return self.result


class Delayed(Probe):
    """Pays 0 and then 1, so the mean value of its two states is (gamma + 1) / 2."""

    def observe(self):
        return np.float32([1 if self.time else -1])

    def outcome(self, action):
        return float(self.time), self.time == 1, False


class Choice(Probe):
    """The best action depends on the side shown, unless `blind`: 5 or 7, and if continuous 4 or 8."""

    def __init__(self, discrete=False, blind=False):
        super().__init__(discrete)
        self.blind = blind

    def observe(self):
        return np.float32([0 if self.blind else self.side])

    def outcome(self, action):
        miss = abs(action - 6 - self.side) if self.discrete else abs(action[0] - 6 - 2 * self.side) / 2
        self.success = miss < 0.5
        return 1 - float(miss), True, False

    def info(self):
        return {"is_success": self.success, "side": self.side, "return": 3} if self.time else {}


class Masked(Probe):
    """Action 7 pays most but is allowed only on the right. With `hide`, the env does not say so."""

    def __init__(self, hide=False):
        super().__init__(discrete=True)
        self.hide = hide

    def outcome(self, action):
        if action == 7 and self.side < 0:
            raise PermissionError("a masked action was taken")
        return float(action - 5), True, False

    def info(self):
        return {} if self.hide else {"action_mask": np.int8([0, 0, 0] if self.time else [1, 1, self.side > 0])}


class Walk(Probe):
    """A noisy walk whose episodes end both ways. The arguments plant faults at a step of this copy's life."""

    def __init__(self, discrete=False, fault=None, at=100, sleep=0.0, endless=False, unseeded=False, flag=None):
        super().__init__(discrete)
        self.fault, self.at, self.sleep, self.endless, self.unseeded = fault, at, sleep, endless, unseeded
        self.flag, self.lifetime = flag, 0

    def observe(self):
        if self.time == 0:
            self.place = np.random.default_rng().random() / 9 if self.unseeded else self.side / 9
        return np.float32([np.nan if self.faulty("observation") else np.clip(self.place, -1, 1)])

    def faulty(self, kind):
        return self.fault == kind and self.lifetime >= self.at and (self.flag is None or Path(self.flag).exists())

    def outcome(self, action):
        self.lifetime += 1
        if self.sleep:
            time.sleep(self.sleep)
        if self.faulty("error"):
            raise KeyError("my own mistake")
        if self.faulty("crash"):
            os.kill(os.getpid(), signal.SIGSEGV)
        self.place += (np.sum(action) - 6) / 20 + self.np_random.normal(0, 0.15)
        reward = np.nan if self.faulty("reward") else 1e30 if self.faulty("huge") else -abs(self.place)
        return reward, abs(self.place) > 1 and not self.endless, self.time == 22 and not self.endless


class SelfSaving(Walk):
    """Cannot be replayed, but saves its own state."""

    def __init__(self):
        super().__init__(unseeded=False)
        self.episodes = 0

    def reset(self, *, seed=None, options=None):
        self.episodes += 1
        return super().reset(seed=self.episodes)

    def outcome(self, action):
        self.place += (np.sum(action) - 6) / 20
        return -abs(self.place), False, self.time == 22

    def save_state(self):
        return {"values": [self.place, self.time, self.episodes]}

    def load_state(self, arrays):
        self.place, self.time, self.episodes = arrays["values"][0], *map(int, arrays["values"][1:])


class Drawn(Walk):
    """Its picture, of odd size, shows the time in red."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 100}  # noqa: RUF012

    def __init__(self, render_mode=None):
        super().__init__()
        self.render_mode = render_mode

    def render(self):
        return np.full((5, 7, 3), (10 * self.time, 0, 200), np.uint8)


OBSERVATIONS = {
    "box": spaces.Box(-1, 1, (2, 3), np.float64),
    "discrete": spaces.Discrete(4, start=-1),
    "multidiscrete": spaces.MultiDiscrete([[2, 3], [4, 2]], start=[[1, 0], [0, 7]]),
    "multibinary": spaces.MultiBinary(3),
    "nested": spaces.Dict(
        arm=spaces.Tuple([spaces.Discrete(3, start=2), _box([0, 0], [1, 9])]),
        grip=spaces.MultiBinary(2),
        level=spaces.Box(0, 1, ()),
        slots=spaces.MultiDiscrete([2, 3]),
    ),
    "image": spaces.Dict(camera=spaces.Box(0, 255, (7, 7, 3), np.uint8)),
    "text": spaces.Text(5),
}
ACTIONS = {
    "lopsided": _box([[-3, 0.5], [0, -1]], [[-1, 40], [0.001, 1]]),
    "offset": spaces.Discrete(3, start=10),
    "multidiscrete": spaces.MultiDiscrete([2, 3], start=[4, -1]),
    "multibinary": spaces.MultiBinary(2),
    "unbounded": _box([0, -np.inf], [np.inf, np.inf]),
    "scalar": spaces.Box(-2, 7, (), np.float64),
    "dict": spaces.Dict(a=spaces.Discrete(2)),
}


class Spaced(gymnasium.Env):
    def __init__(self, observations="box", actions="offset"):
        self.observation_space, self.action_space = OBSERVATIONS[observations], ACTIONS[actions]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action), action
        return self.observation_space.sample(), 1.0, self.np_random.random() < 0.1, False, {}


def normalised():
    return gymnasium.wrappers.NormalizeObservation(Walk())


def wrapped():
    inner = gymnasium.wrappers.RescaleObservation(gymnasium.wrappers.TimeLimit(Walk(), 9), *np.float32([[0], [4]]))
    return gymnasium.wrappers.ClipReward(inner, -1, 0)


def vector(mode="SameStep"):
    return gymnasium.vector.SyncVectorEnv([lambda: Choice(discrete=True)] * 4, autoreset_mode=mode)
