"""Whole episodes on new copies of an env, for the evaluations during training and after it."""

from collections.abc import Callable
from contextlib import closing
from statistics import fmean
from typing import Any

import numpy as np

from surefoot import seeds
from surefoot.agents.settings import Settings
from surefoot.envs.batch import open_envs
from surefoot.envs.description import Description
from surefoot.envs.interface import Episode
from surefoot.envs.source import EnvSource
from surefoot.files.run import SUCCESS_KEYS


def safety_limit(settings: Settings, description: Description) -> int | None:
    """The length at which evaluation gives up on an episode, if nothing else would end it."""
    return None if settings.max_episode_steps or description.time_limit else settings.eval_max_steps


def play(
    source: EnvSource,
    description: Description,
    settings: Settings,
    choose: Callable[[np.ndarray, np.random.Generator], np.ndarray],
    seed: int,
    subprocesses: bool = False,
) -> list[Episode]:
    """Episodes on new envs, in rounds of one an env, so that short episodes count no more than long ones."""
    total = settings.eval_episodes or 1
    count = description.native_batch or min(settings.num_envs, total)
    limit = settings.max_episode_steps or safety_limit(settings, description)
    envs = open_envs(
        source, description, count, limit=limit, info_keys=settings.info_keys, subprocesses=subprocesses, once=True
    )
    random = np.random.default_rng(seed)
    episodes: list[Episode] = []
    with closing(envs):
        for first in range(0, total, count):
            wanted = min(count, total - first)
            rows = envs.reset([seeds.derive(seed, first + index) for index in range(count)])
            ended: dict[int, Episode] = {}
            rewards: list[Any] = []
            while len(ended) < wanted and len(rewards) != limit:
                step = envs.step(choose(rows, random))
                rows = step.observation
                rewards.append(step.reward)
                ended = {index: episode for index, episode in enumerate(step.episode[:wanted]) if episode} | ended
            totals = np.sum(rewards, axis=0).tolist()  # a vector env cannot be told to cut its episodes off
            episodes += [ended.get(index) or Episode(totals[index], len(rewards), {}) for index in range(wanted)]
    return episodes


def info_means(episodes: list[Episode]) -> dict[str, float]:
    keys = dict.fromkeys(key for episode in episodes for key in episode.info)
    counted = {key: [episode for episode in episodes if key in episode.info or key in SUCCESS_KEYS] for key in keys}
    return {key: fmean(episode.info.get(key, 0) for episode in among) for key, among in counted.items()}
