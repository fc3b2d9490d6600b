"""The Ray actor: it keeps copies of a unit's files, and a worker in a process of its own.

So the worker is the very one that a local study has, and its crash can be told from the loss of the machine.
"""

import shutil
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import cloudpickle

from surefoot.envs import fingerprint
from surefoot.envs.source import relocated
from surefoot.errors import BadInput
from surefoot.files.lock import hold
from surefoot.processes import portable
from surefoot.studies.cluster.parcels import Parcel, Sender, deliver
from surefoot.studies.worker import Unit, Update, start_worker

_PREFIX = "surefoot-ray-"
_ABANDONED_SECONDS = 600


@dataclass(frozen=True)
class Shipment:
    """A unit with, for each run, its folder's files and its env's."""

    unit: bytes
    folders: list[Parcel]
    sources: list[Parcel]


def ship(unit: Unit) -> Shipment:
    # An env given as an object may come from modules that the other machine does not have.
    named = all(job.source.files or job.description.fingerprint is None for job in unit.jobs)
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
    local = [] if named else [sys.modules[name] for name, file in files.items() if file and fingerprint.is_local(file)]
    with ExitStack() as stack:
        for module in local:
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        pickled = cloudpickle.dumps(unit)
    return Shipment(
        pickled, [Sender(job.folder).parcel() for job in unit.jobs], [job.source.contents() for job in unit.jobs]
    )


class Host:
    """`begin` and `poll` answer with the worker's update or error, and with each run's changed files."""

    def __init__(self, gpu: bool) -> None:
        _remove_abandoned()
        self._root = Path(tempfile.mkdtemp(prefix=_PREFIX))
        self._cleanup = ExitStack()
        self._cleanup.callback(shutil.rmtree, self._root, ignore_errors=True)
        self._cleanup.enter_context(hold(self._root))
        self._worker = start_worker(gpu)
        self._cleanup.callback(self._worker.close, 0)

    def begin(self, shipment: Shipment) -> tuple[Update | Exception, list[Parcel]]:
        shutil.rmtree(self._root / "runs", ignore_errors=True)
        unit: Unit = cloudpickle.loads(shipment.unit)
        jobs = []
        for place, (job, files, code) in enumerate(zip(unit.jobs, shipment.folders, shipment.sources, strict=True)):
            source = relocated(job.source, code, self._root / "envs" / f"{job.description.fingerprint}")
            jobs.append(replace(job, folder=self._root / "runs" / f"{place}", source=source))
            deliver(jobs[-1].folder, files)
        self._senders = [Sender(job.folder) for job in jobs]
        for sender in self._senders:
            sender.parcel()  # the other machine has these
        return self._call("begin", replace(unit, jobs=tuple(jobs)))

    def poll(self, stop: bool) -> tuple[Update | Exception, list[Parcel]]:
        return self._call("poll", stop)

    def _call(self, method: str, argument: object) -> tuple[Update | Exception, list[Parcel]]:
        self._worker.send(method, argument)
        try:
            result = self._worker.receive()
        except Exception as error:
            result = portable(error)
        return result, [sender.parcel() for sender in self._senders]

    def close(self) -> None:
        self._cleanup.close()


def _remove_abandoned() -> None:
    """A host that was killed leaves its copies behind, and its lock free."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(BadInput, OSError):
            if time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS:
                with hold(folder):
                    shutil.rmtree(folder)
