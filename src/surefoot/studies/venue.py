"""Where units of work are done."""

from collections.abc import Sequence
from typing import Any, Protocol

from surefoot.errors import WorkFailed
from surefoot.studies.sizing import Sizing
from surefoot.studies.worker import Unit, Update


class MachineLost(WorkFailed):
    """A unit's machine went away, through no fault of its runs."""


class Venue(Protocol):
    """A stint is a unit in progress. After `start` and after each `poll`, `receive` has one update."""

    workers: int
    sizing: Sizing

    def check(self, unit: Unit) -> None:
        """Refuse a unit that no machine could take."""

    def start(self, unit: Unit) -> Any | None:
        """A stint, or None if there is no room now. There is always room when nothing runs."""

    def ready(self, stints: Sequence[Any], seconds: float) -> list[Any]: ...

    def receive(self, stint: Any) -> Update:
        """Raises what ended the stint, if it ended badly."""

    def poll(self, stint: Any, stop: bool) -> None: ...

    def release(self, stint: Any, sound: bool) -> None: ...

    def close(self) -> None: ...
