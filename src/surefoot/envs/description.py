"""What can be learned from one copy of an env before any work starts."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from gymnasium import wrappers
from gymnasium.vector import AutoresetMode, VectorEnv

from surefoot.envs import fingerprint
from surefoot.envs.source import EnvSource
from surefoot.envs.spaces import convert
from surefoot.errors import BadInput
from surefoot.policies.spaces import Spaces

# They change nothing that a policy sees or does.
TRANSPARENT = (wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker)

_NORMALISERS = {"NormalizeObservation": "normalize_observations", "NormalizeReward": "normalize_rewards"}


@dataclass(frozen=True)
class Description:
    spaces: Spaces
    time_limit: int | None
    wrappers: tuple[str, ...]  # outermost first
    fingerprint: str | None  # of the user's own code
    native_batch: int | None  # the size of a vector env
    batches: bool = False  # its `batched(count)` makes a vector env of itself


def layers(env: Any) -> Iterator[Any]:
    """The env's wrappers, outermost first, and then the env itself."""
    yield env
    if env is not env.unwrapped:
        yield from layers(env.env)


def time_limit(env: Any) -> int | None:
    limits = [layer._max_episode_steps for layer in layers(env) if isinstance(layer, wrappers.TimeLimit)]
    return min(limits, default=None)


def describe(source: EnvSource) -> Description:
    with closing(source.make()) as env:
        kinds = [type(layer) for layer in layers(env)]
        for base in (base for kind in kinds for base in kind.__mro__):
            if base.__name__ in _NORMALISERS:
                raise BadInput(
                    f"{source.name} is wrapped in {base.__name__}, whose statistics would be missing from evaluation "
                    f"and from the saved policy. Remove the wrapper and set {_NORMALISERS[base.__name__]}=true."
                )
        if isinstance(env, VectorEnv):
            if env.metadata.get("autoreset_mode") != AutoresetMode.SAME_STEP:
                raise BadInput(
                    f"{source.name} is a vector env that does not reset in the same step. "
                    "Make it with autoreset_mode=AutoresetMode.SAME_STEP, or return one env and set num_envs."
                )
            spaces, batch = convert(env.single_observation_space, env.single_action_space), env.num_envs
        else:
            for name in ("observation_space", "action_space"):
                if getattr(env, name, None) is None:
                    raise BadInput(f"{source.name} has no {name}.")
            spaces, batch = convert(env.observation_space, env.action_space), None
        code = fingerprint.of_files(source.files) if source.files else fingerprint.of_objects([source.given, *kinds])
        names = tuple(kind.__name__ for kind in kinds[:-1] if kind not in TRANSPARENT)
        batches = not names and not time_limit(env) and hasattr(env.unwrapped, "batched")
        return Description(spaces, time_limit(env), names, code, batch, batches)
