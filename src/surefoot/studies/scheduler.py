"""Getting a wave of requests done: grouped, longest first, and each failure kept to its own run."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from surefoot.errors import BadInput, describe_error
from surefoot.files import records
from surefoot.files.lock import hold
from surefoot.files.run import RECORD
from surefoot.runs.job import Job, lockstep_key, read_record, refreshed
from surefoot.studies.costs import Costs
from surefoot.studies.planning import Request
from surefoot.studies.venue import MachineLost, Venue
from surefoot.studies.view import View
from surefoot.studies.worker import Unit, Update

_WAIT_SECONDS = 0.2
_MOST_LOSSES = 5  # a run may be what brings its machines down


def make_units(requests: Iterable[Request], venue: Venue, drop_replay: bool = False) -> list[Unit]:
    """Each folder once, as far as any request wants it."""
    furthest = {request.job.folder: request for request in sorted(requests, key=lambda request: request.until)}
    alike: dict[Any, list[Job]] = defaultdict(list)
    for request in furthest.values():
        job = request.job
        if request.remaining or (job.record.step >= job.record.steps and not job.finished):
            alike[request.until, job.record.step, lockstep_key(job)].append(job)
    units = []
    for (until, *_), jobs in alike.items():
        size, gpu = venue.sizing.group_size(jobs[0], len(jobs)), venue.sizing.on_gpu(jobs[0])
        units += [
            Unit(tuple(jobs[first : first + size]), until, gpu, drop_replay) for first in range(0, len(jobs), size)
        ]
    return units


@dataclass
class Scheduler:
    """`failures` holds the reason for each run that failed. It is not tried again until the next command."""

    venue: Venue
    costs: Costs
    view: View
    stop: Callable[[], bool]
    drop_replay: bool
    failures: dict[Path, str]

    def run(self, requests: list[Request]) -> None:
        current = [
            replace(request, job=refreshed(request.job))
            for request in requests
            if request.job.folder not in self.failures
        ]
        units = make_units(current, self.venue, self.drop_replay)
        waiting = deque(sorted(units, key=self.costs.of_unit, reverse=True))
        self.view.begin_wave(requests, units, [self.costs.of_unit(unit) for unit in units])
        running: dict[Any, Unit] = {}
        while running or (waiting and not self.stop()):
            while waiting and not self.stop() and (stint := self.venue.start(waiting[0])) is not None:
                running[stint] = waiting.popleft()
            if self.stop() and not any(self.view.has_heard_from(unit) for unit in running.values()):
                return  # they may be waiting for a machine, and have nothing to save
            for stint in self.venue.ready(list(running), _WAIT_SECONDS):
                unit = running[stint]
                try:
                    update = self.venue.receive(stint)
                except Exception as error:
                    self.venue.release(stint, sound=False)
                    del running[stint]
                    waiting.extendleft(self._after_crash(unit, error))
                    continue
                if update.done:
                    self.venue.release(stint, sound=True)
                    del running[stint]
                    self.failures |= {unit.jobs[place].folder: reason for place, reason in update.failures.items()}
                else:
                    self.venue.poll(stint, self.stop())
                self.view.show(unit, update)

    def _after_crash(self, unit: Unit, error: Exception) -> list[Unit]:
        """What to try instead. A group is split, until the run at fault stands alone."""
        if self.stop():
            return []
        self.view.forget(unit)
        if isinstance(error, MachineLost) and unit.losses < _MOST_LOSSES:
            self.view.say(f"A machine was lost. Its {len(unit.jobs)} run(s) go on from their checkpoints.")
            return _by_step(replace(unit, losses=unit.losses + 1))
        if len(unit.jobs) > 1:
            halves = unit.jobs[::2], unit.jobs[1::2]
            return [part for half in halves for part in _by_step(replace(unit, jobs=half))]
        job, reason = unit.jobs[0], describe_error(error)
        self.failures[job.folder] = reason
        self.view.show(unit, Update(unit.start, failures={0: reason}, done=True))
        if not isinstance(error, BadInput):  # then the folder is damaged or in use, and is left as it is
            with suppress(BadInput, OSError), hold(job.folder):
                records.write(
                    job.folder / RECORD, replace(read_record(job.folder) or job.record, status="failed", error=reason)
                )
        return []


def _by_step(unit: Unit) -> list[Unit]:
    """A crash can fall between the checkpoints of a group's runs."""
    steps = defaultdict(list)
    for job in map(refreshed, unit.jobs):
        steps[job.record.step].append(job)
    return [replace(unit, jobs=tuple(jobs)) for jobs in steps.values()]
