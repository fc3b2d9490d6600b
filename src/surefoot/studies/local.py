"""This machine as a venue: one single-threaded worker a core, and groups side by side on its GPUs."""

from collections.abc import Sequence
from multiprocessing.connection import wait

import loky

from surefoot import gpus, machine
from surefoot.gpus import Device, Gpu
from surefoot.processes import Remote, close_all
from surefoot.runs.job import check_memory
from surefoot.studies.sizing import Needs, Sizing
from surefoot.studies.worker import Unit, Update, start_worker


class ThisMachine:
    def __init__(self, workers: int | None, device: Device, group: int | None) -> None:
        self.workers = workers or loky.cpu_count()  # counts affinity and container limits
        self._gpus = gpus.find(device)
        gpu_memory = min((gpu.memory for gpu in self._gpus), default=0)
        self.sizing = Sizing(self.workers, 0.85 * machine.memory(), gpu_memory, device, group)
        self._idle: list[Remote] = []
        self._busy: dict[Remote, tuple[Needs, Gpu | None]] = {}

    def check(self, unit: Unit) -> None:
        check_memory(unit.jobs[0], self.sizing.gpu_memory if unit.gpu else None)

    def _load(self, gpu: Gpu) -> float:
        return sum(needs.gpu for needs, used in self._busy.values() if used == gpu)

    def start(self, unit: Unit) -> Remote | None:
        needs = self.sizing.needs(unit)
        gpu = min(self._gpus, key=self._load) if unit.gpu else None
        together = [needs, *(others for others, _ in self._busy.values())]
        full = (
            sum(one.cores for one in together) > self.workers
            or sum(one.memory for one in together) > self.sizing.memory
        )
        if self._busy and (full or (gpu and self._load(gpu) + needs.gpu > 1)):
            return None
        if gpu:
            worker = start_worker(gpu=True, visible=gpu.visible)
        else:
            worker = self._idle.pop() if self._idle else start_worker(gpu=False)
        self._busy[worker] = needs, gpu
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
        _, gpu = self._busy.pop(stint)
        if sound and not gpu:  # only its end makes a process give back a GPU's memory
            self._idle.append(stint)
        else:
            stint.close()

    def close(self) -> None:
        for worker in self._busy:
            worker.close(patience=0)
        close_all(self._idle)
