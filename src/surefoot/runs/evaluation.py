"""`evaluate`: measuring a stored policy."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from surefoot import seeds
from surefoot.agents import catalogue
from surefoot.envs import source as sources
from surefoot.envs.description import describe
from surefoot.envs.source import EnvLike, EnvSource
from surefoot.errors import BadInput
from surefoot.policies.policy import Policy, load, locate
from surefoot.runs.episodes import info_means, play, safety_limit


@dataclass(frozen=True)
class Evaluation:
    """`std` is the sample deviation over episodes, and `info` holds the means of logged info keys."""

    policy: Path
    step: int
    env: str
    mean: float
    std: float | None
    returns: list[float]
    lengths: list[int]
    info: dict[str, float]
    cut_off: int  # episodes that were given up on


def evaluate(
    run: str | os.PathLike[str],
    env: EnvLike | None = None,
    *,
    episodes: int | str = 10,
    seed: int = 0,
    env_args: Mapping[str, Any] | None = None,
    best: bool = False,
    deterministic: bool = True,
    video: str | os.PathLike[str] | None = None,
) -> Evaluation:
    """Play the policy of a run folder or policy file. `env_args` are laid over those that it trained with.

    `video` is an .mp4 or .gif file for the first episode.
    """
    file = locate(run, best)
    policy = load(file)
    values = {
        "eval_episodes": episodes,
        "max_episode_steps": policy.origin.max_episode_steps,
        "info_keys": policy.origin.info_keys,
    }
    settings = catalogue.find("random").check(values)
    source = _source_for(policy, env, env_args or {})
    description = describe(source)
    if description.spaces != policy.actor.spaces:
        raise BadInput(
            f"{source.name} has other observations or actions than {policy.origin.env}, which the policy knows."
        )
    choose = partial(policy.actor.act, policy.weights, deterministic=deterministic)
    rollout = partial(play, description=description, choose=choose, seed=seeds.derive(seed, "test", bits=62))
    if video is not None:
        from surefoot.runs.video import film

        if description.native_batch:
            raise BadInput(f"A video is of one env, and {source.name} is a vector env.")
        film(source, partial(rollout, settings=replace(settings, eval_episodes=1)), Path(video).expanduser())
    played = rollout(source, settings=settings)
    returns, lengths = [episode.reward for episode in played], [episode.length for episode in played]
    spread = stdev(returns) if len(returns) > 1 else None
    cut_off = sum(length == safety_limit(settings, description) for length in lengths)
    return Evaluation(
        file, policy.origin.step, source.name, fmean(returns), spread, returns, lengths, info_means(played), cut_off
    )


def _source_for(policy: Policy, env: EnvLike | None, arguments: Mapping[str, Any]) -> EnvSource:
    origin = policy.origin
    if env is None and ":" in origin.env:
        raise BadInput(
            f"This policy learned on your own env, {origin.env}. A stored file never causes code to run, "
            f"so name it again: --env {origin.env}"
        )
    same = env is None or sources.find(env).name == origin.env
    return sources.find(env or origin.env, {**(origin.env_args if same else {}), **arguments})
