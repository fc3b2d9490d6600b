"""Fitting a study's budget to a time limit, from short trial runs."""

import re
import time
from bisect import bisect_left
from collections import defaultdict
from dataclasses import replace
from math import ceil
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from surefoot.agents.settings import MOST_STEPS, OffPolicySettings
from surefoot.errors import BadInput
from surefoot.files import logs
from surefoot.files.run import TRAIN_LOG
from surefoot.runs import preparation
from surefoot.studies.costs import speed_key
from surefoot.studies.forecast import duration
from surefoot.studies.planning import Request
from surefoot.studies.scheduler import Scheduler

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_PILOT_SECONDS, _PILOT_ROWS = 2, 4
_MARGIN = 0.85  # of the time that is left, since speeds drift
_REPORT_SECONDS = 6
_ROUND_BUDGETS = [
    digits * 10**power for power in range(1, 9) for digits in range(10, 100) if digits * 10**power <= MOST_STEPS
]


def parse_duration(value: float | str) -> float:
    """Seconds, from `8h`, `90m` or `1h30m`. A bare number is seconds only from Python."""
    if isinstance(value, int | float) and value > 0:
        return value
    part = r"(\d+(?:\.\d+)?) ?(s|m|h|d)(?:ec|in|our|ay)?s? ?"
    text = str(value).strip().lower()
    if re.fullmatch(f"(?:{part})+", text) and (
        seconds := sum(float(n) * _UNITS[unit] for n, unit in re.findall(part, text))
    ):
        return seconds
    raise BadInput(f"A time limit is written as 8h, 90m or 1h30m; got {value!r}.")


def _pilot(request: Request, folder: Path, scheduler: Scheduler) -> Request:
    """The same run without warm-up or evaluation, for a few rows of its log."""
    job = request.job
    stride, late = job.settings.period * job.settings.num_envs, job.settings.first_update
    step_seconds = (scheduler.costs.seconds(job, late, late + 10**6)) / 10**6
    row = stride * ceil(_PILOT_SECONDS / _PILOT_ROWS / step_seconds / stride)
    overrides = job.record.settings | {"eval_every": 0, "log_every": row}
    if isinstance(job.settings, OffPolicySettings):
        overrides |= {"warmup": 0, "learning_starts": 0}
    steps = row * _PILOT_ROWS
    pilot = preparation.new(
        folder, job.source, job.description, job.record.algorithm, steps, job.record.seed, job.record.preset, overrides
    )
    return Request(replace(request.entry, variant="speed test"), pilot, steps)


def measure(waves: list[list[Request]], scheduler: Scheduler) -> None:
    """Put the speed of each kind of run, in the groups that it will run in, into the scheduler's costs."""
    alike = defaultdict(list)
    for request in (request for wave in waves for request in wave):
        alike[speed_key(request.job)].append(request)
    with TemporaryDirectory() as folder:
        pilots = {
            key: [
                _pilot(request, Path(folder, f"{kind}-{place}"), scheduler)
                for place, request in enumerate(
                    requests[: scheduler.venue.sizing.group_size(requests[0].job, len(requests))]
                )
            ]
            for kind, (key, requests) in enumerate(alike.items())
        }
        failures: dict[Path, str] = {}
        replace(scheduler, failures=failures).run([pilot for group in pilots.values() for pilot in group])
        for key, (pilot, *_) in pilots.items():
            if pilot.job.folder not in failures and not scheduler.stop():
                rows = logs.read(pilot.job.folder / TRAIN_LOG)[1:]  # the first includes compiling
                scheduler.costs.measured[key] = 1 / median(float(row["steps_per_second"]) for row in rows)


def fit(waves: list[list[Request]], steps: int, most: int | None, seconds: float, scheduler: Scheduler) -> int:
    """The largest round budget, up to `most`, under which the waves, planned for `steps`, end in time."""
    began = time.perf_counter()
    measure(waves, scheduler)
    left = (seconds - (time.perf_counter() - began) - _REPORT_SECONDS) * _MARGIN
    budgets = [budget for budget in _ROUND_BUDGETS if budget < (most or MOST_STEPS)] + [most or MOST_STEPS]
    too_long = bisect_left(
        budgets, True, key=lambda budget: duration(waves, scheduler.venue, scheduler.costs, budget / steps) > left
    )
    requests = [request for wave in waves for request in wave]
    least = max((2 * r.job.settings.first_update) * steps / r.job.record.steps for r in requests)
    if not too_long or budgets[too_long - 1] < min(least, budgets[-1]):
        needed = duration(waves, scheduler.venue, scheduler.costs, least / steps) / _MARGIN + seconds - left / _MARGIN
        raise BadInput(
            f"These runs need about {ceil(needed / 60)} minutes to start learning. Allow more, or ask for fewer."
        )
    return budgets[too_long - 1]
