"""What a study will take, before it starts."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from surefoot.errors import BadInput
from surefoot.studies import costs as costing
from surefoot.studies.costs import Costs
from surefoot.studies.planning import Request
from surefoot.studies.scheduler import make_units
from surefoot.studies.venue import Venue


@dataclass(frozen=True)
class PlannedRun:
    """Times are in seconds and sizes in bytes. `steps_left` is 0 for a run that is already made."""

    task: str
    algorithm: str
    variant: str
    seed: int
    steps: int
    steps_left: int
    seconds: float
    memory: int
    disk: int


@dataclass(frozen=True)
class Forecast:
    """Estimates for what is left to do. `memory` is the peak."""

    runs: list[PlannedRun]
    workers: int
    seconds: float
    memory: int
    disk: int


def duration(waves: list[list[Request]], venue: Venue, costs: Costs, scale: float = 1) -> float:
    """With every budget multiplied by `scale`."""
    total = 0.0
    for units in filter(None, (make_units(wave, venue) for wave in waves)):
        pieces = [costs.of_unit(unit, scale) for unit in units]
        kinds = len({costing.speed_key(unit.jobs[0]) for unit in units})
        total += costing.makespan(pieces, venue.workers) + costing.COMPILE_SECONDS * min(
            kinds, len(units) / venue.workers + 1
        )
    return total


def forecast(waves: list[list[Request]], venue: Venue, costs: Costs, drop_replay: bool) -> Forecast:
    runs, passing = [], []
    for request in {request.job.folder: request for wave in waves for request in wave}.values():
        entry, job, left = request.entry, request.job, request.remaining
        sizes = [
            costing.disk_bytes(job, request.until, kept) * left // request.until for kept in (not drop_replay, True)
        ]
        seconds = costs.seconds(job, job.record.step, request.until) if left else 0
        memory = costing.PROCESS_BYTES + costing.memory_bytes(job) if left else 0
        runs.append(
            PlannedRun(
                entry.task, entry.algorithm, entry.variant, entry.seed, request.until, left, seconds, memory, sizes[0]
            )
        )
        passing.append(sizes[1] - sizes[0])
    memory = sum(sorted(run.memory for run in runs)[-venue.workers :])
    disk = sum(run.disk for run in runs) + sum(sorted(passing)[-venue.workers :])
    return Forecast(runs, venue.workers, duration(waves, venue, costs), memory, disk)


def check_disk(folder: Path, needed: int, drop_replay: bool) -> None:
    free = shutil.disk_usage(next(path for path in (folder, *folder.absolute().parents) if path.exists())).free
    if needed > free:
        advice = "Free some space" + (
            "" if drop_replay else ", or let finished runs drop their replay with --drop-replay"
        )
        raise BadInput(
            f"The study needs about {needed / 1e9:,.1f} GB of disk, and {folder} has {free / 1e9:,.1f} GB. {advice}."
        )
