"""One run's progress on stderr: a bar on a terminal, plain lines elsewhere."""

import sys
import time
from collections import deque
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bar

from surefoot.runs.events import Evaluated, Event, Notice, Progress
from surefoot.runs.job import Job

_LINE_SECONDS = 10


class Display:
    """With `quiet`, only notices are shown."""

    def __init__(self, job: Job, quiet: bool) -> None:
        self._budget, self._quiet = job.record.steps, quiet
        self._title = f"{job.record.algorithm} on {job.record.env}"
        self._folder = job.folder
        self._recent: deque[tuple[float, int]] = deque(maxlen=100)
        self._evaluation = ""
        self._printed = time.perf_counter()
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        live = not quiet and (sys.stderr.isatty() or self._console.is_jupyter)
        columns = BarColumn(20), TextColumn("{task.description}", markup=False)
        self._bar = Bar(*columns, console=self._console, auto_refresh=False, disable=not live)
        self._task = self._bar.add_task("", total=self._budget)

    def show(self, event: Event) -> None:
        if isinstance(event, Notice):
            self._console.print(f"Note: {event.message}")
        elif self._quiet:
            return
        elif isinstance(event, Progress):
            self._progress(event)
        elif isinstance(event, Evaluated):
            self._evaluation = f"  eval {event.mean:.5g}"
            if self._bar.disable:
                self._console.print(f"step {event.step:,}: evaluation return {event.mean:.5g}")

    def _progress(self, event: Progress) -> None:
        now = time.perf_counter()
        if not self._recent:
            verb = f"Resuming {self._title} at step {event.step:,}" if event.step else f"Training {self._title}"
            self._console.print(f"{verb} in {self._folder}")
            self._bar.start()
        self._recent.append((now, event.step))
        then, step = self._recent[0]
        line = f"{event.step:,}/{self._budget:,}"
        if event.returns[0] is not None:
            line += f"  return {event.returns[0]:.5g}"
        line += self._evaluation
        if event.step > step:
            speed = (event.step - step) / (now - then)
            line += (
                f"  {speed:,.0f} steps/s  {timedelta(seconds=round(max(self._budget - event.step, 0) / speed))} left"
            )
        self._bar.update(self._task, completed=event.step, description=line, refresh=True)
        if self._bar.disable and now - self._printed > _LINE_SECONDS:
            self._printed = now
            self._console.print(line)

    def close(self) -> None:
        if not self._bar.disable:
            self._bar.stop()
