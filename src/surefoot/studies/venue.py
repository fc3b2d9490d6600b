"""Where units of work are done. This one is the cores of this machine."""

from collections.abc import Sequence
from multiprocessing.connection import wait
from typing import Any, Protocol

import loky

from surefoot import machine
from surefoot.processes import ONE_THREAD, Remote
from surefoot.runs.job import Job
from surefoot.studies import costs
from surefoot.studies.worker import Unit, Update, Worker


class Venue(Protocol):
    """A stint is a unit in progress. After `start` and after each `poll`, `receive` has one update."""

    workers: int

    def group_size(self, job: Job, alike: int) -> int:
        """How many of these `alike` runs go in one unit."""

    def start(self, unit: Unit) -> Any | None:
        """A stint, or None if there is no room now. There is always room when nothing runs."""

    def ready(self, stints: Sequence[Any], seconds: float) -> list[Any]: ...

    def receive(self, stint: Any) -> Update:
        """Raises what ended the stint, if it ended badly."""

    def poll(self, stint: Any, stop: bool) -> None: ...

    def release(self, stint: Any, sound: bool) -> None: ...

    def close(self) -> None: ...


class Cores:
    """One single-threaded worker a core, as far as memory allows."""

    def __init__(self, workers: int | None = None) -> None:
        self.workers = workers or loky.cpu_count()  # counts affinity and container limits
        self._memory = 0.85 * machine.memory()
        self._idle: list[Remote] = []
        self._busy: dict[Remote, int] = {}  # with the bytes that each one's unit needs

    def group_size(self, job: Job, alike: int) -> int:
        return 1

    def start(self, unit: Unit) -> Remote | None:
        needed = costs.PROCESS_BYTES + sum(map(costs.memory_bytes, unit.jobs))
        if self._busy and (len(self._busy) >= self.workers or sum(self._busy.values()) + needed > self._memory):
            return None
        worker = self._idle.pop() if self._idle else Remote(Worker, ONE_THREAD | {"JAX_PLATFORMS": "cpu"})
        self._busy[worker] = needed
        worker.send("begin", unit)
        return worker

    def ready(self, stints: Sequence[Remote], seconds: float) -> list[Remote]:
        connections = wait([stint.connection for stint in stints], seconds)
        return [stint for stint in stints if stint.connection in connections]

    def receive(self, stint: Remote) -> Update:
        return stint.receive()

    def poll(self, stint: Remote, stop: bool) -> None:
        stint.send("poll", stop)

    def release(self, stint: Remote, sound: bool) -> None:
        del self._busy[stint]
        if sound:
            self._idle.append(stint)
        else:
            stint.close()

    def close(self) -> None:
        for worker in self._busy:
            worker.close(patience=0)
        for worker in self._idle:
            worker.connection.close()
        for worker in self._idle:
            worker.close()
