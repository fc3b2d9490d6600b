"""One run as work to be done, and how that stands with its folder and this machine."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from surefoot import machine
from surefoot.agents.settings import Settings
from surefoot.envs.description import Description
from surefoot.envs.source import EnvSource
from surefoot.errors import BadInput
from surefoot.files import records
from surefoot.files.run import CHECKPOINT, EVAL_LOG, RECORD, TRAIN_LOG, RunRecord
from surefoot.policies.policy import BEST, LAST
from surefoot.runs.checkpoint import Checkpoint

USUAL_TIME_LIMIT = 1000
UNSAVED_BYTES = 16_000_000  # of replay, before a checkpoint: writing it takes several times as much memory


@dataclass(frozen=True)
class Job:
    """All that a process needs to advance one run."""

    folder: Path
    record: RunRecord
    settings: Settings
    source: EnvSource
    description: Description

    @property
    def finished(self) -> bool:
        return self.record.status == "finished" and self.record.step >= self.record.steps

    @property
    def transition_bytes(self) -> int:
        return 4 * (self.description.spaces.width + self.description.spaces.actions.width + 2)

    @property
    def replay_bytes(self) -> int:
        rows, finals = self.settings.replay_shape(self.record.steps)
        return (rows * self.settings.num_envs + finals) * self.transition_bytes


def lockstep_key(job: Job) -> tuple[Any, ...]:
    """Runs with equal keys, at the same step, can form a group."""
    settings = job.settings
    schedule = job.record.steps, settings.eval_every, settings.log_every, settings.checkpoint_every
    return job.record.algorithm, _structure(settings), job.description.spaces, schedule


@lru_cache(1024)
def _structure(settings: Settings) -> Settings:
    return settings.structure()


def refreshed(job: Job) -> Job:
    """`job` as far as its folder has come by now. Its checkpoint has the last word, being written first."""
    try:
        stored, step = read_record(job.folder), Checkpoint(job.folder / CHECKPOINT).manifest.step
    except BadInput:
        return job  # whoever opens the run will say so
    if stored is None:
        return job
    record = stored if stored.steps == job.record.steps else job.record
    return replace(job, record=replace(record, step=max(step, stored.step)))


def read_record(folder: Path) -> RunRecord | None:
    """The run in `folder`, or None if a new one can be written there without loss."""
    if (folder / RECORD).exists():
        return records.read(RunRecord, folder / RECORD)
    for path in (folder, *folder.parents):
        if path.exists() and not path.is_dir():
            raise BadInput(f"{path} is a file, so it cannot hold a run.")
    for name in (EVAL_LOG, TRAIN_LOG, LAST, BEST, CHECKPOINT):
        if (folder / name).exists():
            raise BadInput(
                f"{folder} holds {name} but no {RECORD}, and a run would overwrite it. Choose another folder."
            )
    return None


def check_unchanged(job: Job) -> None:
    """Another process may have put a run in the folder since `job` was prepared. Call this under the lock."""
    stored, record = read_record(job.folder), job.record
    names = ("algorithm", "env", "env_args", "env_hash", "seed", "settings", "init_hash")
    if stored and (
        stored.steps > record.steps or any(getattr(stored, name) != getattr(record, name) for name in names)
    ):
        raise BadInput(f"Another process has just written a different run to {job.folder}.")


def check_memory(job: Job, gpu_memory: int | None = None) -> None:
    place, limit = ("the GPU", gpu_memory) if gpu_memory else ("this machine", machine.memory())
    if job.replay_bytes > 0.9 * limit:
        sizes = f"{job.replay_bytes / 1e9:,.1f} GB, and {place} has {limit / 1e9:,.1f} GB"
        raise BadInput(f"The replay buffer needs {sizes}. Lower buffer_size.")
