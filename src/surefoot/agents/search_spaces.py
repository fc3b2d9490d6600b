"""What `tune` varies when it is not told. All are floats, so a search compiles once."""

from typing import Any


def _log(low: float, high: float) -> dict[str, Any]:
    return {"low": low, "high": high, "log": True}


_SHARED = {"gamma": [0.9, 0.95, 0.98, 0.99, 0.995]}
_ON_POLICY = {**_SHARED, "gae_lambda": {"low": 0.8, "high": 1.0}, "entropy_coefficient": [0.0, 0.001, 0.01]}
_OFF_POLICY = {**_SHARED, "learning_rate": _log(1e-4, 3e-3), "tau": _log(0.002, 0.05)}
_DETERMINISTIC = {**_OFF_POLICY, "exploration_noise": _log(0.05, 0.5)}

SEARCH_SPACES: dict[str, dict[str, Any]] = {
    "vpg": {"learning_rate": _log(3e-4, 3e-2), **_ON_POLICY},
    "ppo": {"learning_rate": _log(3e-5, 3e-3), **_ON_POLICY, "clip": {"low": 0.1, "high": 0.4}},
    "ddpg": _DETERMINISTIC,
    "td3": _DETERMINISTIC,
    "value": {"learning_rate": _log(1e-4, 3e-3), "td_lambda": {"low": 0.0, "high": 0.9}},
    "sac": {**_OFF_POLICY, "initial_alpha": _log(0.01, 1.0)},
}
