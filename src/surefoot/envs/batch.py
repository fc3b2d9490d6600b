"""Several copies of an env stepped together, here or each in its own process."""

import time
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np

from surefoot.envs.description import Description
from surefoot.envs.interface import Envs, Step
from surefoot.envs.native import NativeBatch
from surefoot.envs.single import SingleEnv
from surefoot.envs.source import EnvSource
from surefoot.files.run import SUCCESS_KEYS
from surefoot.files.tensors import Tensors, within
from surefoot.policies.actor import Actor
from surefoot.processes import Remote, close_all

SLOW_STEP_SECONDS = 0.001  # about ten times the cost of a message to another process and back


class Batch:
    def __init__(self, envs: list[SingleEnv] | list[Remote]) -> None:
        self._envs: list[Any] = envs
        self._remote = isinstance(envs[0], Remote)

    def _each(self, method: str, arguments: Iterable[Any]) -> list[Any]:
        if not self._remote:
            return [getattr(env, method)(item) for env, item in zip(self._envs, arguments, strict=False)]
        for env, item in zip(self._envs, arguments, strict=True):
            env.send(method, item)
        return [env.receive() for env in self._envs]

    def reset(self, seeds: list[int]) -> np.ndarray:
        return np.array(self._each("reset", seeds))

    def step(self, actions: np.ndarray) -> Step:
        observation, *others = zip(*self._each("step", actions), strict=False)
        return Step(np.array(observation), *others)

    def save(self) -> Tensors:
        parts = self._each("save", map(str, range(len(self._envs))))
        return {name: array for part in parts for name, array in part.items()}

    def restore(self, saved: Tensors) -> tuple[np.ndarray, bool]:
        results = self._each("restore", [within(str(index), saved) for index in range(len(self._envs))])
        return np.array([row for row, _ in results]), all(exact for _, exact in results)

    def close(self) -> None:
        close_all(self._envs)


def open_envs(
    source: EnvSource,
    description: Description,
    count: int,
    *,
    limit: int | None = None,
    info_keys: tuple[str, ...] = (),
    subprocesses: bool = False,
    once: bool = False,
) -> Envs:
    keys = tuple(dict.fromkeys((*SUCCESS_KEYS, *info_keys)))
    if description.native_batch:
        return NativeBatch(source.make(), description.spaces, keys)
    if description.batches and count > 1 and not subprocesses and (once or not limit):
        with closing(source.make()) as env:
            return NativeBatch(env.unwrapped.batched(count), description.spaces, keys)  # type: ignore[union-attr]
    make = partial(SingleEnv, source, description.spaces, limit, keys, once)
    return Batch([Remote(make) for _ in range(count)] if subprocesses else [make() for _ in range(count)])


def step_seconds(source: EnvSource, description: Description, steps: int = 5) -> float:
    """The median time of a step with random actions."""
    actor, random = Actor.random(description.spaces), np.random.default_rng(0)
    times = []
    with closing(open_envs(source, description, 1)) as envs:
        rows = envs.reset([0])
        for _ in range(steps):
            actions = actor.act({}, rows, random, deterministic=False)
            start = time.perf_counter()
            rows = envs.step(actions).observation
            times.append((time.perf_counter() - start) / len(rows))
    return float(np.median(times))
