"""One run as a member of a group: its folder, and all of its state that is not on the device."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from math import inf, isfinite
from statistics import fmean
from typing import Any

import numpy as np

from surefoot.agents.interface import Agent, Transitions
from surefoot.envs.interface import Episode
from surefoot.envs.tape import Tape
from surefoot.errors import DISK_FULL, BadInput, WorkFailed, describe_error
from surefoot.files import records
from surefoot.files.lock import hold
from surefoot.files.run import CHECKPOINT, RECORD
from surefoot.files.tensors import Tensors, nest, within
from surefoot.policies.policy import BEST, LAST, Origin, Policy
from surefoot.runs import checkpoint
from surefoot.runs.episodes import info_means, safety_limit
from surefoot.runs.events import Evaluated, Event, Failed, Logged, Notice
from surefoot.runs.job import Job, check_unchanged
from surefoot.runs.logbook import Logbook

_ADVICE = "Try a lower learning_rate, or smaller rewards and observations."


class Member:
    """Making one locks and reads the folder. Nothing in it changes before `begin`."""

    def __init__(self, index: int, job: Job, agent: Agent, events: list[Event], cleanup: ExitStack) -> None:
        self.index, self.job, self._agent, self._events = index, job, agent, events
        cleanup.enter_context(hold(job.folder))
        check_unchanged(job)
        self.record = job.record
        self.checkpoint = checkpoint.Checkpoint(job.folder / CHECKPOINT)
        if self.record.step > self.checkpoint.manifest.step:
            raise BadInput(f"{job.folder} has lost its checkpoint, so it cannot go on. Its policy and logs are kept.")
        self.saved = self.checkpoint.tensors()
        counters = self.checkpoint.manifest.counters
        self._logbook = Logbook(job.folder, agent.metrics, within("log", counters))
        self._seconds_before = counters.get("seconds", 0)
        self._best = (counters.get("best_return", -inf), int(counters.get("best_step", 0)), within("best", self.saved))
        pending = within("pending", self.saved)
        self._pending = [checkpoint.expand(pending).to_lines()] if pending else []  # of the period in progress
        self._unsaved = Tape()  # periods in replay, and not yet on disk
        self._replay_rows = job.settings.replay_shape(job.record.steps)[0]
        self._writer = cleanup.enter_context(ThreadPoolExecutor(1))
        self._writing: Future[None] | None = None
        self._started = time.perf_counter()
        self.latest_return: float | None = None
        self.live, self.begun = True, False

    @property
    def seconds(self) -> float:
        return self._seconds_before + time.perf_counter() - self._started

    def rejoin(self, observation: np.ndarray, exact: bool) -> np.ndarray:
        """Go on from the envs' `observation`. Returns the observations that follow the stored replay."""
        if not exact:
            step = self.checkpoint.manifest.step
            self.notice(
                f"The env could not be replayed to where it was at step {step:,}, so a new episode starts there."
            )
        if not (pending := self._joined(self._pending)):
            return observation
        self._pending = [checkpoint.seal(pending, observation).to_lines()]
        return pending.observation[0]

    def _joined(self, lines: list[np.ndarray]) -> Transitions | None:
        return Transitions.from_lines(np.concatenate(lines), self.job.description.spaces) if lines else None

    def begin(self, **facts: Any) -> None:
        self.begun, self.saved = True, {}
        self._note(status="running", error=None, step=self.checkpoint.manifest.step, **facts)
        self._logbook.train.begin()
        self._logbook.eval.begin()
        if self._best[1]:
            self._save_policy(BEST, self._best[2], self._best[1])

    def add(self, lines: np.ndarray, episodes: list[Episode]) -> None:
        self._pending.append(lines)
        for episode in episodes:
            self._logbook.count_episode(episode)
            self.latest_return = episode.reward

    def take_period(self) -> np.ndarray:
        block = self._pending[0] if len(self._pending) == 1 else np.concatenate(self._pending)
        self._pending = []
        if self._replay_rows:
            self._unsaved.append(block)
        return block

    def learned(self, step: int, metrics: np.ndarray) -> None:
        values = list(zip(self._agent.metrics, metrics.tolist(), strict=True))
        for name, value in values:
            if not isfinite(value):
                raise WorkFailed(f"At step {step:,}: {name} is {value}. {_ADVICE}")
        self._logbook.count(values)

    def log(self, step: int) -> None:
        self._events.append(Logged(self.index, self._logbook.log_training(step, self.seconds)))

    def can_afford_evaluation(self, step: int) -> bool:
        share = self.job.settings.eval_share
        if share is None or step >= self.record.steps:
            return True
        spent, cost = self._logbook.evaluation_cost
        return spent + cost <= share * step and spent + 2 * cost <= share * self.record.steps  # the last is certain

    def evaluated(self, step: int, seconds: float, weights: Tensors, episodes: list[Episode]) -> None:
        self._logbook.log_evaluation(step, seconds, episodes)
        returns, info = tuple(episode.reward for episode in episodes), info_means(episodes)
        lengths = tuple(episode.length for episode in episodes)
        self._events.append(Evaluated(self.index, step, fmean(returns), returns, info, lengths))
        if fmean(returns) >= self._best[0]:
            self._best = fmean(returns), step, weights
            self._save_policy(BEST, weights, step)
        limit = safety_limit(self.job.settings, self.job.description)
        if any(episode.length == limit for episode in episodes):
            self.notice(f"The env has no time limit, so evaluation cuts its episodes off at eval_max_steps={limit}.")
        for key in self.job.settings.info_keys:
            if key not in info:
                self.notice(f"No episode's last info has had {key!r}, so there is nothing to log under it.")

    def save(self, step: int, state: Tensors, weights: Tensors, acting: Tensors, envs: Tensors, status: str) -> None:
        """Start writing a checkpoint, on another thread. `settle` reports how that went."""
        for name, array in state.items():
            if not np.isfinite(array).all():
                raise WorkFailed(f"At step {step:,}: {name} holds NaN or infinity. {_ADVICE}")
        self.settle(wait=True)
        arrays = nest("agent", state) | nest("envs", envs) | nest("acting", acting) | nest("best", self._best[2])
        if pending := self._joined(self._pending):
            arrays |= nest("pending", checkpoint.compress(pending))
        counters = nest("log", self._logbook.counters) | {"seconds": self.seconds}
        if self._best[1]:
            counters |= {"best_return": self._best[0], "best_step": self._best[1]}
        new, self._unsaved = self._unsaved, Tape()
        now = step // self.job.settings.num_envs - sum(map(len, self._pending))
        record = self.record = replace(self.record, status=status, step=step, seconds=round(self.seconds, 3))  # type: ignore[arg-type]

        def write() -> None:
            self._logbook.train.sync()
            self._logbook.eval.sync()
            self._save_policy(LAST, weights, step)
            self.checkpoint.write(step, arrays, counters, self._joined(list(new.stacked())), now, self._replay_rows)
            records.write(self.job.folder / RECORD, record)

        self._writing = self._writer.submit(write)

    def settle(self, wait: bool) -> None:
        """Raise the error of a checkpoint that could not be written."""
        if self._writing and (wait or self._writing.done()):
            writing, self._writing = self._writing, None
            writing.result()

    def finish(self, status: str) -> None:
        """A crash can have come between the last checkpoint and its entry in run.json."""
        self.settle(wait=True)
        manifest = self.checkpoint.manifest
        self._note(status=status, step=manifest.step, seconds=round(manifest.counters.get("seconds", 0), 3))

    def attempt(self, step: int, action: Callable[..., Any], *arguments: Any) -> Any:
        """The result of `action`, or None if it fails, which ends this run and no other."""
        try:
            return action(*arguments)
        except Exception as error:
            self._fail(step, error)
            return None

    def _fail(self, step: int, error: Exception) -> None:
        with suppress(OSError):
            self.settle(wait=True)
        if isinstance(error, OSError) and error.errno in DISK_FULL:
            error = WorkFailed(
                f"At step {step:,}: the disk that holds {self.job.folder} is full. Free some space and run again."
            )
        kept = self.checkpoint.manifest.step
        if isinstance(error, WorkFailed) and kept:
            error.args = (f"{error} The checkpoint at step {kept:,} is kept.",)
        self.live = False
        self._events.append(Failed(self.index, error))
        if self.begun:
            with suppress(OSError):
                self._note(status="failed", error=describe_error(error), step=kept)

    def notice(self, message: str) -> None:
        if message not in self.record.notices:
            self.record = replace(self.record, notices=(*self.record.notices, message))
            self._events.append(Notice(self.index, message))

    def _note(self, **changes: Any) -> None:
        self.record = replace(self.record, **changes)
        records.write(self.job.folder / RECORD, self.record)

    def _save_policy(self, name: str, weights: Tensors, step: int) -> None:
        record, settings = self.record, self.job.settings
        wrappers = self.job.description.wrappers
        origin = Origin(
            record.algorithm,
            record.env,
            step,
            record.env_args,
            wrappers,
            settings.max_episode_steps,
            settings.info_keys,
        )
        Policy(self._agent.actor, weights, origin).save(self.job.folder / name)
