"""A whole study's progress on stderr: one live view on a terminal, plain lines elsewhere."""

import sys
import time
from datetime import timedelta
from pathlib import Path

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from surefoot.studies.planning import Request
from surefoot.studies.worker import Unit, Update

_LINE_SECONDS = 30
_MOST_ROWS = 16
_STAGES = {
    "baseline": "Playing at random",
    "tune": "Tuning",
    "confirm": "Measuring on fresh seeds",
    "compare": "Comparing",
}


class View:
    """With `quiet`, only failures are shown."""

    def __init__(self, quiet: bool) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._quiet, self._live = quiet, None
        if not quiet and (sys.stderr.isatty() or self._console.is_jupyter):
            self._live = Live(console=self._console, auto_refresh=False, transient=True)
        self._active: dict[Path, tuple[Unit, Update]] = {}

    def say(self, message: str) -> None:
        if not self._quiet:
            self._console.print(message)

    def begin_wave(self, requests: list[Request], units: list[Unit], seconds: list[float]) -> None:
        """`seconds` are the units' estimates, which weigh them in the share that is done."""
        entries = {request.job.folder: request.entry for request in requests}
        self._names = {
            folder: f"{f'{e.algorithm} {e.variant}'.strip()} on {e.task}, seed {e.seed}"
            for folder, e in entries.items()
        }
        self._title = _STAGES[requests[-1].entry.stage]
        self._weights = {
            job.folder: time / len(unit.jobs) for unit, time in zip(units, seconds, strict=True) for job in unit.jobs
        }
        self._whole, self._ended = sum(self._weights.values()), 0.0
        self._total, self._done, self._failed = len(entries), len(entries) - len(self._weights), 0
        self._began = self._printed = time.perf_counter()
        if units:
            self.say(
                f"{self._title}: {len(self._weights):,} runs to make"
                + (f", {self._done:,} made before" if self._done else "")
            )
            if self._live:
                self._live.start()

    def show(self, unit: Unit, update: Update) -> None:
        self._active[unit.jobs[0].folder] = unit, update
        if update.done:
            self.forget(unit)
            for place, job in enumerate(unit.jobs):
                self._ended += self._weights[job.folder]
                if place in update.failures:
                    self._failed += 1
                    self._console.print(f"{self._names[job.folder]} failed: {update.failures[place]}")
                elif update.step >= unit.until:
                    self._done += 1
                    if not self._live:
                        self.say(f"[{self._done + self._failed}/{self._total}] {self._names[job.folder]}")
        if self._live:
            self._live.update(self._picture(), refresh=True)
        elif time.perf_counter() - self._printed > _LINE_SECONDS:
            self._printed = time.perf_counter()
            self.say(self._headline())

    def has_heard_from(self, unit: Unit) -> bool:
        return unit.jobs[0].folder in self._active

    def forget(self, unit: Unit) -> None:
        self._active.pop(unit.jobs[0].folder, None)

    def _share(self) -> float:
        under_way = sum(
            self._weights[job.folder] * (update.step - unit.start) / max(unit.until - unit.start, 1)
            for unit, update in self._active.values()
            for job in unit.jobs
        )
        return min((self._ended + under_way) / self._whole, 1)

    def _headline(self) -> str:
        line = f"{self._title}: {self._done:,} of {self._total:,} runs done" + (
            f", {self._failed} failed" if self._failed else ""
        )
        if share := self._share():
            line += (
                f", about {timedelta(seconds=round((time.perf_counter() - self._began) * (1 - share) / share))} left"
            )
        return line

    def _picture(self) -> Group:
        table = Table.grid(padding=(0, 2))
        for unit, update in list(self._active.values())[:_MOST_ROWS]:
            name = self._names[unit.jobs[0].folder] + (f" and {len(unit.jobs) - 1} more" if len(unit.jobs) > 1 else "")
            returns = [value for value in update.returns if value is not None]
            latest = f"return {sum(returns) / len(returns):.5g}" if returns else ""
            table.add_row(
                Text(name), ProgressBar(unit.until, update.step, width=16), f"{update.step:,}/{unit.until:,}", latest
            )
        return Group(Text(self._headline()), ProgressBar(1, self._share(), width=60), Text(), table)

    def close(self) -> None:
        if self._live:
            self._live.stop()
