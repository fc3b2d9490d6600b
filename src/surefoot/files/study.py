"""A study folder's `study.json`, which studies write and reports read."""

from dataclasses import dataclass, field
from typing import Any, Literal

STUDY = "study.json"

# "tune" chooses settings, "confirm" and "compare" measure, and "baseline" plays at random.
Stage = Literal["baseline", "tune", "confirm", "compare"]


@dataclass(frozen=True)
class Entry:
    """One run's part in a study. Equal runs share a `folder`, which is relative to the study's."""

    folder: str
    stage: Stage
    task: str
    algorithm: str
    variant: str
    seed: int
    varied: dict[str, Any] = field(default_factory=dict)  # the swept settings, at this run's values
    defaults: dict[str, Any] = field(default_factory=dict)  # the same settings, unswept
    pruned: bool = False
    error: str | None = None


@dataclass(frozen=True)
class Choice:
    """The settings that a sweep chose for one task and algorithm."""

    task: str
    algorithm: str
    settings: dict[str, Any]
    file: str


@dataclass(frozen=True)
class StudyRecord:
    name: str
    command: str
    metric: str = "return"
    returns: Literal["eval", "train"] | None = None
    entries: tuple[Entry, ...] = ()
    choices: tuple[Choice, ...] = ()
    fitted_steps: dict[str, int] = field(default_factory=dict)  # the budget chosen for each time limit
