"""The one training loop. It advances a group of runs in lockstep: one run on a core, many on a GPU."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from math import ceil, inf
from typing import Any

import jax
import numpy as np
from threadpoolctl import threadpool_limits

from surefoot import machine
from surefoot.files.tensors import Tensors, within
from surefoot.processes import Host, Local, Remote, close_all
from surefoot.runs.events import Event, Progress
from surefoot.runs.job import UNSAVED_BYTES, Job, lockstep_key
from surefoot.runs.learner import Learner, Start, initial_state, recall
from surefoot.runs.member import Member
from surefoot.runs.program import program_for
from surefoot.runs.simulator import Simulator

CHECKPOINT_SECONDS = 60
_PULSE_SECONDS = 0.2  # how often to report progress and look for a request to stop


def advance(
    jobs: Sequence[Job],
    until: int | None = None,
    stop: Callable[[], bool] = lambda: False,
    *,
    gpu: bool = False,
    parallel: bool = False,
) -> Generator[Event]:
    """Take the runs from their checkpoints to step `until`, to their budget, or to where `stop` says so.

    With `parallel`, each run has one process for its physics and one for its evaluations.
    """
    with ExitStack() as cleanup:
        cleanup.enter_context(threadpool_limits(1, "blas"))  # acting is too small to share out
        group = _Group(jobs, cleanup, gpu, parallel)
        yield from group.run(min(until or group.budget, group.budget), stop)


class _Group:
    def __init__(self, jobs: Sequence[Job], cleanup: ExitStack, gpu: bool, parallel: bool) -> None:
        self.settings, self.budget, self.parallel = jobs[0].settings, jobs[0].record.steps, parallel
        self.stride = self.settings.period * self.settings.num_envs
        self.most_unsaved = UNSAVED_BYTES / jobs[0].transition_bytes if jobs[0].replay_bytes else inf
        agent = program_for(jobs[0]).agent
        self.device = jax.devices("gpu" if gpu else "cpu")[0]
        self.events: list[Event] = []
        self.members = [Member(index, job, agent, self.events, cleanup) for index, job in enumerate(jobs)]
        self.step = self.saved_step = self.members[0].checkpoint.manifest.step
        assert len({(lockstep_key(run.job), run.checkpoint.manifest.step) for run in self.members}) == 1
        makers = [partial(Simulator, job, agent.actor, agent.warmup) for job in jobs]
        self.players: list[Host] = [Remote(make) if parallel else Local(make) for make in makers]
        apart = parallel and self.settings.eval_every
        self.examiners: list[Host] = [Remote(make) for make in makers] if apart else self.players
        cleanup.callback(close_all, {*self.players, *self.examiners})
        self.examined: list[tuple[Member, int, float, Tensors]] = []  # evaluations under way

    @property
    def live(self) -> list[Member]:
        return [run for run in self.members if run.live]

    def play(
        self, method: str, arguments: Callable[[Member], tuple[Any, ...]], meanwhile: Callable[[], None] = lambda: None
    ) -> list[tuple[Member, Any]]:
        """Call each live run's simulator, and return the results of those that did not fail."""
        runs = self.live
        for run in runs:
            self.players[run.index].send(method, *arguments(run))
        meanwhile()
        results = [(run, run.attempt(self.step, self.players[run.index].receive)) for run in runs]
        return [(run, result) for run, result in results if run.live]

    def run(self, until: int, stop: Callable[[], bool]) -> Iterator[Event]:
        if self.step < until:
            self.begin()
            yield from self.news()
        pulse = saved = time.perf_counter()
        rows = 1
        while self.step < until and self.live and not stop():
            before, now = self.step, time.perf_counter()
            rows = self.collect(rows, until)
            if self.step % self.stride == 0 and self.live:
                self.learn()
            if self.due(before, self.settings.eval_every):
                self.start_evaluations()
            if self.due(before, self.settings.log_every):
                for run in self.live:
                    run.attempt(self.step, run.log, self.step)
            overdue = now - saved > CHECKPOINT_SECONDS or self.step - self.saved_step > self.most_unsaved
            if self.step < until and (overdue or self.due(before, self.settings.checkpoint_every)):
                self.save("running")
                saved = time.perf_counter()
            if self.events or now - pulse > _PULSE_SECONDS:
                pulse = now
                self.finish_evaluations(wait=False)
                for run in self.live:
                    run.attempt(self.step, run.settle, False)
                yield from self.news()
        self.end()
        yield from self.news()

    def news(self) -> Iterator[Event]:
        yield Progress(self.step, tuple(run.latest_return for run in self.members))
        yield from self.events
        self.events.clear()

    def due(self, before: int, every: int | None) -> bool:
        return bool(every and (self.step // every > before // every or self.step >= self.budget))

    def begin(self) -> None:
        self.observations = [
            np.zeros((self.settings.num_envs, run.job.description.spaces.width), np.float32) for run in self.members
        ]
        states = [initial_state(run.job, within("agent", run.saved)) for run in self.members]
        experience = {}
        for run, (observation, exact) in self.play("start", lambda run: (within("envs", run.saved) or None,)):
            self.observations[run.index] = observation
            experience[run] = run.checkpoint.experience(run.rejoin(observation, exact))
        starts = [
            Start(state, recall(run.job, state, experience.get(run, ()), self.device), within("acting", run.saved))
            for run, state in zip(self.members, states, strict=True)
        ]
        learned = self.step // self.stride * self.stride
        self.learner = Learner(self.members[0].job, starts, learned, self.device, cued=self.parallel)
        self.acting = self.learner.to_act_on(self.observations).weights
        hardware = {"processor": machine.processor(), "device": self.device.device_kind}
        for run in self.live:
            run.attempt(self.step, partial(run.begin, versions=machine.versions(), hardware=hardware))

    def collect(self, most_rows: int, until: int) -> int:
        """Step the envs up to the next thing to do. Returns how many rows fit into a pulse."""
        settings, step = self.settings, self.step
        intervals = self.stride, settings.eval_every, settings.log_every, settings.checkpoint_every
        gap = min(until - step, *(every - step % every for every in intervals if every))
        rows = min(most_rows, ceil(gap / settings.num_envs))
        started = time.perf_counter()
        for run, (lines, episodes, observation) in self.play(
            "collect", lambda run: (self.acting[run.index], step, rows), meanwhile=self.learner.update
        ):
            run.add(lines, episodes)
            self.observations[run.index] = observation
        self.step += rows * settings.num_envs
        return ceil(rows * _PULSE_SECONDS / max(time.perf_counter() - started, 1e-6))

    def learn(self) -> None:
        runs = self.live
        blocks = {run.index: run.take_period() for run in runs}
        filler = blocks[runs[0].index]  # a failed run keeps its place, and nothing of it is saved
        report = self.learner.learn(
            [blocks.get(run.index, filler) for run in self.members], self.step, self.observations
        )
        self.acting = report.weights
        if report.step >= self.settings.first_update:
            for run in runs:
                run.attempt(self.step, run.learned, report.step, report.metrics[run.index])

    def start_evaluations(self) -> None:
        self.finish_evaluations(wait=True)
        weights = self.learner.latest().weights
        for run in self.live:
            if run.can_afford_evaluation(self.step):
                self.examiners[run.index].send("evaluate", weights[run.index], self.step)
                self.examined.append((run, self.step, run.seconds, weights[run.index]))
        self.finish_evaluations(wait=not self.parallel)

    def finish_evaluations(self, wait: bool) -> None:
        if wait or all(self.examiners[run.index].ready() for run, *_ in self.examined):
            for run, step, seconds, weights in self.examined:
                if run.live and (episodes := run.attempt(step, self.examiners[run.index].receive)):
                    run.attempt(step, run.evaluated, step, seconds, weights, episodes)
            self.examined = []

    def save(self, status: str) -> None:
        self.finish_evaluations(wait=True)
        parts = self.learner.tensors(), self.learner.latest().weights, self.learner.acting().weights
        for run, envs in self.play("save", lambda run: ()):
            run.attempt(self.step, run.save, self.step, *(part[run.index] for part in parts), envs, status)
        self.saved_step = self.step

    def end(self) -> None:
        status = "finished" if self.step >= self.budget else "stopped"
        if self.step > self.saved_step and self.live:
            self.save(status)
        for run in self.live:
            run.attempt(self.step, run.finish, status)
