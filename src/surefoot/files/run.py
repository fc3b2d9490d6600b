"""A run folder's `run.json`, which training writes and everything else reads."""

from dataclasses import dataclass, field
from typing import Any, Literal

RECORD = "run.json"
EVAL_LOG = "eval.csv"
TRAIN_LOG = "train.csv"
CHECKPOINT = "checkpoint"
# Info keys that are always logged. Some envs give them only on success, so an episode without one counts as 0.
SUCCESS_KEYS = ("is_success", "success")


@dataclass(frozen=True)
class Extension:
    """At `step`, a run was given a larger budget than `from_steps`."""

    step: int
    from_steps: int


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    # What makes a run the same run.
    algorithm: str
    env: str
    env_args: dict[str, Any]
    env_hash: str | None
    seed: int
    steps: int
    preset: str
    settings: dict[str, Any]
    init_from: str | None = None  # the run or policy file that it started from, and a hash of that policy
    init_hash: str | None = None
    # How far it has come, and where.
    status: Literal["running", "stopped", "finished", "failed"] = "running"
    step: int = 0
    seconds: float = 0
    error: str | None = None
    notices: tuple[str, ...] = ()
    extensions: tuple[Extension, ...] = ()
    versions: dict[str, str] = field(default_factory=dict)
    hardware: dict[str, str] = field(default_factory=dict)
