"""The one training loop. It advances a group of runs in lockstep: one run on a core, many on a GPU."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from math import ceil
from typing import Any

import jax
from threadpoolctl import threadpool_limits

from surefoot import machine
from surefoot.files.tensors import within
from surefoot.processes import Host, Local
from surefoot.runs.events import Event, Progress
from surefoot.runs.job import Job, lockstep_key
from surefoot.runs.learner import Learner, initial_state, program_for, recall
from surefoot.runs.member import Member
from surefoot.runs.simulator import Simulator

CHECKPOINT_SECONDS = 60
_PULSE_SECONDS = 0.2  # how often to report progress and look for a request to stop


def advance(
    jobs: Sequence[Job], until: int | None = None, stop: Callable[[], bool] = lambda: False
) -> Generator[Event, None, None]:
    """Take the runs from their checkpoints to step `until`, to their budget, or to where `stop` says so."""
    with ExitStack() as cleanup:
        cleanup.enter_context(threadpool_limits(1, "blas"))  # acting is too small to share out
        group = _Group(jobs, cleanup)
        yield from group.run(min(until or group.budget, group.budget), stop)


class _Group:
    def __init__(self, jobs: Sequence[Job], cleanup: ExitStack) -> None:
        self.jobs, self.settings, self.budget = jobs, jobs[0].settings, jobs[0].record.steps
        self.agent = program_for(jobs[0]).agent
        self.events: list[Event] = []
        self.members = [Member(index, job, self.agent, self.events, cleanup) for index, job in enumerate(jobs)]
        self.step = self.saved_step = self.members[0].checkpoint.manifest.step
        assert len({(lockstep_key(run.job), run.checkpoint.manifest.step) for run in self.members}) == 1
        simulators = [partial(Simulator, job, self.agent.actor, self.agent.warmup) for job in jobs]
        self.hosts: list[Host] = [cleanup.enter_context(closing(Local(make))) for make in simulators]

    @property
    def live(self) -> list[Member]:
        return [run for run in self.members if run.live]

    def simulate(
        self, method: str, runs: list[Member], arguments: Callable[[Member], tuple[Any, ...]]
    ) -> list[tuple[Member, Any]]:
        """Call each run's simulator, and return the results of those that did not fail."""
        for run in runs:
            self.hosts[run.index].send(method, *arguments(run))
        results = [(run, run.attempt(self.step, self.hosts[run.index].receive)) for run in runs]
        return [(run, result) for run, result in results if run.live]

    def run(self, until: int, stop: Callable[[], bool]) -> Iterator[Event]:
        if self.step < until:
            self.begin()
            yield Progress(self.step, tuple(None for _ in self.members))
        pulse = saved = time.perf_counter()
        rows = 1
        while self.step < until and self.live and not stop():
            before, started = self.step, time.perf_counter()
            rows = self.collect(rows, until)
            if self.step % (self.settings.period * self.settings.num_envs) == 0 and self.live:
                self.learn()
            if self.due(before, self.settings.eval_every):
                self.evaluate()
            if self.due(before, self.settings.log_every):
                for run in self.live:
                    run.attempt(self.step, run.log, self.step)
            if self.step < until and (
                self.due(before, self.settings.checkpoint_every) or started - saved > CHECKPOINT_SECONDS
            ):
                self.save("running")
                saved = time.perf_counter()
            if self.events or started - pulse > _PULSE_SECONDS:
                pulse = started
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
        states = [initial_state(run.job, within("agent", run.saved)) for run in self.members]
        started = dict(self.simulate("start", self.members, lambda run: (within("envs", run.saved) or None,)))
        memories = [
            recall(run.job, state, run.checkpoint.experience(run.rejoin(*started[run])) if run.live else ())
            for run, state in zip(self.members, states, strict=True)
        ]
        stride = self.settings.period * self.settings.num_envs
        self.learner = Learner(self.jobs, states, memories, self.step // stride * stride)
        hardware = {"processor": machine.processor(), "device": jax.devices()[0].device_kind}
        weights = self.learner.latest().weights
        for run in self.live:
            run.attempt(
                self.step, partial(run.begin, weights[run.index], versions=machine.versions(), hardware=hardware)
            )

    def collect(self, most_rows: int, until: int) -> int:
        """Step the envs up to the next thing to do. Returns how many rows fit into a pulse."""
        settings, step = self.settings, self.step
        intervals = (
            settings.period * settings.num_envs,
            settings.eval_every,
            settings.log_every,
            settings.checkpoint_every,
        )
        gap = min(until - step, *(every - step % every for every in intervals if every))
        rows = min(most_rows, ceil(gap / settings.num_envs))
        started = time.perf_counter()
        for run, (transitions, episodes) in self.simulate("collect", self.live, lambda run: (run.acting, step, rows)):
            run.add(transitions, episodes)
        self.step += rows * settings.num_envs
        return ceil(rows * _PULSE_SECONDS / max(time.perf_counter() - started, 1e-6))

    def learn(self) -> None:
        blocks = {run.index: run.take_period() for run in self.live}
        filler = next(iter(blocks.values()))  # a failed run keeps its place, and nothing of it is saved
        report = self.learner.learn([blocks.get(run.index, filler) for run in self.members], self.step)
        for run in self.live:
            run.acting = report.weights[run.index]
            if report.step >= self.settings.first_update:
                run.attempt(self.step, run.learned, report.step, report.metrics[run.index])

    def evaluate(self) -> None:
        weights = self.learner.latest().weights
        runs = [run for run in self.live if run.can_afford_evaluation(self.step)]
        for run, episodes in self.simulate("evaluate", runs, lambda run: (weights[run.index], self.step)):
            run.attempt(self.step, run.evaluated, self.step, weights[run.index], episodes)

    def save(self, status: str) -> None:
        states, weights = self.learner.tensors(), self.learner.latest().weights
        for run, envs in self.simulate("save", self.live, lambda run: ()):
            run.attempt(self.step, run.save, self.step, states[run.index], weights[run.index], envs, status)
        self.saved_step = self.step

    def end(self) -> None:
        status = "finished" if self.step >= self.budget else "stopped"
        if self.step > self.saved_step and self.live:
            self.save(status)
        for run in self.live:
            run.attempt(self.step, run.finish, status)
