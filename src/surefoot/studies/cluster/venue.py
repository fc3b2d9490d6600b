"""Units of work as Ray actors that ask for cores, memory and a share of a GPU."""

import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any

import ray

from surefoot import gpus
from surefoot.errors import BadInput, WorkFailed
from surefoot.files.lock import hold
from surefoot.gpus import Device
from surefoot.studies.cluster import connection
from surefoot.studies.cluster.host import Host, ship
from surefoot.studies.cluster.parcels import deliver
from surefoot.studies.sizing import Needs, Sizing
from surefoot.studies.venue import MachineLost
from surefoot.studies.worker import ERROR_FILE, Unit, Update

_LOOK_SECONDS = 2  # between looks at the cluster's nodes
_PATIENCE_SECONDS = 60  # for a lost node to come back, and before saying that the cluster is busy


@dataclass(eq=False)
class _Stint:
    unit: Unit
    needs: Needs
    actor: Any
    answer: Any
    locks: ExitStack
    unanswered_since: float | None = field(default_factory=time.monotonic)


class Cluster:
    def __init__(self, own_connection: bool, workers: int | None, device: Device, group: int | None) -> None:
        self._own_connection, self._limit = own_connection, workers
        self._busy: list[_Stint] = []
        self._idle: list[_Stint] = []
        self._looked, self._said_busy = 0.0, False
        self._look()
        if not self._nodes:
            raise BadInput("No node of the Ray cluster offers a CPU.")
        connection.check_installed()
        gpu_nodes = [node for node in self._nodes if node["Resources"].get("GPU") and device != "cpu"]
        surveys = connection.ask(gpu_nodes, lambda: gpus.survey(), num_gpus=0.001)
        obstacle = next((obstacle.replace("This machine", "A node") for _, obstacle in surveys if obstacle), None)
        usable = gpus.choose(
            device, () if obstacle else sum((found for found, _ in surveys), ()), obstacle, "the cluster"
        )
        largest = max(
            (node["Resources"] for node in (gpu_nodes if usable else self._nodes)), key=lambda node: node["CPU"]
        )
        gpu_memory = min((gpu.memory for gpu in usable), default=0)
        self.sizing = Sizing(int(largest["CPU"]), largest.get("memory", 0), gpu_memory, device, group)

    def _look(self) -> None:
        if time.monotonic() - self._looked > _LOOK_SECONDS:
            self._looked, self._nodes = time.monotonic(), connection.nodes()
            self.workers = self._limit or max(int(sum(node["Resources"]["CPU"] for node in self._nodes)), 1)

    def _shortfall(self, needs: Needs) -> str | None:
        wanted = {"CPU": needs.cores, "memory": needs.memory, "GPU": needs.gpu}
        if any(
            all(node["Resources"].get(name, 0) >= amount for name, amount in wanted.items()) for node in self._nodes
        ):
            return None
        memory = f"{needs.memory / 1e9:,.1f} GB of memory" + (" with a GPU" if needs.gpu else "")
        return f"No node of the Ray cluster has the {needs.cores} CPU and {memory} that a run needs."

    def check(self, unit: Unit) -> None:
        if shortfall := self._shortfall(self.sizing.needs(unit)):
            raise BadInput(f"{shortfall} Add a larger node, or lower buffer_size.")

    def start(self, unit: Unit) -> _Stint | None:
        needs = self.sizing.needs(unit)
        if self._busy and sum(stint.needs.cores for stint in self._busy) + needs.cores > self.workers:
            return None
        with ExitStack() as locks:
            for job in unit.jobs:
                locks.enter_context(hold(job.folder))
                (job.folder / ERROR_FILE).unlink(missing_ok=True)
            if reused := next((stint for stint in self._idle if stint.needs == needs), None):
                self._idle.remove(reused)
                actor = reused.actor
            else:
                resources: dict[str, Any] = {
                    "num_cpus": needs.cores,
                    "memory": needs.memory,
                    "num_gpus": round(needs.gpu, 3),
                }
                actor = ray.remote(**resources)(Host).remote(unit.gpu)
            self._busy.append(_Stint(unit, needs, actor, actor.begin.remote(ship(unit)), locks.pop_all()))
        return self._busy[-1]

    def ready(self, stints: Sequence[_Stint], seconds: float) -> list[_Stint]:
        while self._idle:  # they hold resources that others may be waiting for
            self._dismiss(self._idle.pop())
        self._look()
        self._mind_the_waiting(stints)
        pending = [stint.answer for stint in stints]
        ray.wait(pending, timeout=seconds)
        answers, _ = ray.wait(pending, num_returns=len(pending), timeout=0)  # all, or the first would starve the rest
        return [stint for stint in stints if stint.answer in answers]

    def _mind_the_waiting(self, stints: Sequence[_Stint]) -> None:
        waiting = [
            stint
            for stint in stints
            if time.monotonic() - (stint.unanswered_since or time.monotonic()) > _PATIENCE_SECONDS
        ]
        if len(waiting) < len(stints):
            return
        if shortfall := self._shortfall(waiting[0].needs):
            raise WorkFailed(f"{shortfall} The checkpoints are here, and the same command goes on from them.")
        if not self._said_busy:
            self._said_busy = True
            print("Note: waiting for room on the Ray cluster, which other work is using.", file=sys.stderr)

    def receive(self, stint: _Stint) -> Update:
        try:
            result, parcels = ray.get(stint.answer)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except ray.exceptions.RayError as error:
            raise MachineLost(f"Its Ray node was lost ({type(error).__name__}).") from None
        stint.unanswered_since = None
        for job, parcel in zip(stint.unit.jobs, parcels, strict=True):
            deliver(job.folder, parcel)
        if isinstance(result, Exception):
            raise result
        return result

    def poll(self, stint: _Stint, stop: bool) -> None:
        stint.answer = stint.actor.poll.remote(stop)

    def release(self, stint: _Stint, sound: bool) -> None:
        self._busy.remove(stint)
        stint.locks.close()
        if sound and not stint.unit.gpu:
            self._idle.append(stint)
        else:
            self._dismiss(stint)

    @staticmethod
    def _dismiss(stint: _Stint) -> None:
        if stint.unanswered_since is None:
            with suppress(ray.exceptions.RayError):
                ray.get(stint.actor.close.remote(), timeout=5)
        ray.kill(stint.actor)

    def close(self) -> None:
        for stint in (*self._busy, *self._idle):
            stint.locks.close()
            self._dismiss(stint)
        if self._own_connection:
            ray.shutdown()
