"""A run's events as a TensorBoard log, under the tags that Stable-Baselines3 uses."""

import time
from collections.abc import Mapping
from statistics import fmean

from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event as Record
from tensorboardX.proto.event_pb2 import SessionLog
from tensorboardX.proto.summary_pb2 import Summary

from surefoot.agents.settings import OnPolicySettings
from surefoot.files import atomic
from surefoot.files.run import SUCCESS_KEYS
from surefoot.runs.events import Evaluated, Event, Logged, Progress
from surefoot.runs.job import Job

_TAGS = {
    "return": "rollout/ep_rew_mean",
    "length": "rollout/ep_len_mean",
    **dict.fromkeys(SUCCESS_KEYS, "rollout/success_rate"),
    "episodes": "rollout/episodes",
    "steps_per_second": "time/fps",
    "seconds": "time/time_elapsed",
    "kl": "train/approx_kl",
    "alpha": "train/ent_coef",
}
_ON_POLICY_TAGS = {"actor_loss": "train/policy_gradient_loss", "critic_loss": "train/value_loss"}


class Board:
    """It writes as events come. SummaryWriter's thread would die on a full disk, and training would wait for it."""

    def __init__(self, job: Job) -> None:
        self._folder, self._on_policy = job.folder, isinstance(job.settings, OnPolicySettings)
        self._tags = _TAGS | {key: f"rollout/{key}" for key in job.settings.info_keys if key not in _TAGS}
        self._tags |= _ON_POLICY_TAGS if self._on_policy else {}
        self._writer: EventsWriter | None = None

    def show(self, event: Event) -> None:
        if isinstance(event, Progress) and self._writer is None:
            # TensorBoard forgets the points from this step on, which a killed run has to make again.
            self._write(Record(step=event.step + 1, session_log=SessionLog(status=SessionLog.START)))
        elif isinstance(event, Logged):
            row = {self._tags.get(name, f"train/{name}"): value for name, value in event.row.items() if name != "step"}
            if self._on_policy and "entropy" in event.row:
                row["train/entropy_loss"] = -event.row["entropy"]
            self._add(int(event.row["step"]), row)
        elif isinstance(event, Evaluated):
            info = {"success_rate" if key in SUCCESS_KEYS else key: value for key, value in event.info.items()}
            means = info | {"mean_reward": event.mean, "mean_ep_length": fmean(event.lengths)}
            self._add(event.step, {f"eval/{name}": value for name, value in means.items()})

    def _add(self, step: int, scalars: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        self._write(Record(step=step, summary=Summary(value=values)))

    def _write(self, record: Record) -> None:
        record.wall_time = time.time()
        with atomic.writing(self._folder):
            self._writer = self._writer or EventsWriter(str(self._folder.resolve() / "events"), f".{time.time_ns()}")
            self._writer.write_event(record)
            self._writer.flush()

    def close(self) -> None:
        if self._writer:
            with atomic.writing(self._folder):
                self._writer.close()
