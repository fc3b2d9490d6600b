"""What a report knows of a run, whichever tool made it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from surefoot.files.run import RunRecord
from surefoot.files.study import Stage

Kind = Literal["eval", "train"]
KINDS: dict[Kind, str] = {"eval": "evaluation", "train": "training"}

DIAGNOSTICS = ("critic_loss", "actor_loss", "q_value", "value")
_POINTS = 100
_LARGEST = 1e100  # beyond it a number counts as infinite, since sums of its powers would be


@dataclass(frozen=True)
class Curve:
    """Values at rising steps. `seconds` is NaN where a log has no clock."""

    steps: np.ndarray
    values: np.ndarray
    seconds: np.ndarray


@dataclass
class RunLog:
    source: Path
    task: str
    algorithm: str
    variant: str = ""
    seed: str = ""
    stage: Stage = "compare"
    # "foreign" logs do not say whether they are whole.
    status: Literal["finished", "foreign", "unfinished", "pruned", "failed"] = "foreign"
    error: str | None = None
    curves: dict[Kind, Curve] = field(default_factory=dict)
    diagnostics: dict[str, Curve] = field(default_factory=dict)
    record: RunRecord | None = None
    varied: dict[str, Any] = field(default_factory=dict)
    defaults: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def label(self) -> str:
        return f"{self.algorithm} {self.variant}".strip()

    def add(self, kind: Kind, steps: ArrayLike, values: ArrayLike, seconds: ArrayLike = np.nan) -> None:
        if (abs(np.asarray(values, float)) > _LARGEST).any():
            self.notes.append(f"{self.source}: infinite {KINDS[kind]} values are left out.")
        if (made := curve(steps, values, seconds)) is not None:
            self.curves[kind] = made

    def add_episodes(self, steps: ArrayLike, values: ArrayLike, seconds: ArrayLike = np.nan) -> None:
        """Single training episodes, pooled into a hundred equal intervals as in train.csv."""
        self.add("train", pooled(steps), values, seconds)

    def add_diagnostic(self, name: str, steps: ArrayLike, values: ArrayLike) -> None:
        if (made := curve(pooled(steps), values)) is not None:
            self.diagnostics[name] = made


def pooled(steps: ArrayLike) -> np.ndarray:
    steps = np.asarray(steps, float)
    if len(steps) <= _POINTS or not (width := np.nanmax(steps) / _POINTS) > 0:
        return steps
    return np.round(np.ceil(steps / width - 1e-9) * width)


def curve(steps: ArrayLike, values: ArrayLike, seconds: ArrayLike = np.nan) -> Curve | None:
    """The mean value and latest time at each step that has a value."""
    given = np.array(np.broadcast_arrays(steps, values, seconds), float)
    arrays = np.where(abs(given) > _LARGEST, np.nan, given)
    steps, values, seconds = (array[np.isfinite(arrays[0]) & np.isfinite(arrays[1])] for array in arrays)
    if not len(steps):
        return None
    unique, places = np.unique(steps, return_inverse=True)
    latest = np.full(len(unique), np.nan)
    np.fmax.at(latest, places, seconds)
    return Curve(unique, np.bincount(places, values) / np.bincount(places), latest)
