"""The task and algorithm of a log that does not state them."""

import re
from pathlib import Path

_ALGORITHM = re.compile(
    r"(?<![a-z0-9])(a2c|ars|crossq|ddpg|dqn|ppo|qrdqn|sac|td3|tqc|trpo|vpg)(?![a-z0-9])", re.IGNORECASE
)
_ENV = re.compile(r"[A-Za-z][A-Za-z0-9]*-v\d+")


def from_path(folder: Path) -> tuple[str, str]:
    """What the nearest folder names say, as in the zoo's ppo/Hopper-v3_1. Empty where they say nothing."""
    names = folder.resolve().parts[:-4:-1]
    env = next((match[0] for name in names if (match := _ENV.search(name))), "")
    return env, next((match[0].lower() for name in names if (match := _ALGORITHM.search(name))), "")
