"""How runs are put into groups, and what a group needs of a machine."""

from dataclasses import dataclass
from math import ceil

from surefoot.agents.settings import OnPolicySettings
from surefoot.gpus import Device
from surefoot.runs.job import Job
from surefoot.runs.workload import wants_gpu
from surefoot.studies import costs
from surefoot.studies.worker import Unit

_MOST_IN_A_GROUP = 64
_MOST_GROUPS_ON_A_GPU = 8
_SIMULATOR_BYTES = 2 * 150_000_000  # a run's two processes
_GPU_PROCESS_BYTES = 1_500_000_000  # on the device and again on the host


@dataclass(frozen=True)
class Needs:
    """`gpu` is a share of one."""

    cores: int
    memory: int
    gpu: float = 0


@dataclass(frozen=True)
class Sizing:
    """For machines with these `cores` and bytes of `memory`, and of `gpu_memory` if they have a GPU to use."""

    cores: int
    memory: float
    gpu_memory: int = 0
    device: Device = "auto"
    group: int | None = None  # the user's limit, which also puts runs in lockstep on a CPU

    def on_gpu(self, job: Job) -> bool:
        fits = self.device == "gpu" or self._gpu_bytes(job, 1) <= self.gpu_memory
        return bool(self.gpu_memory) and fits and wants_gpu(job, self.device) and job.record.algorithm != "random"

    def group_size(self, job: Job, alike: int) -> int:
        """Of equal groups, as large as memory allows."""
        gpu = self.on_gpu(job)
        most = min(alike, self.group or (_MOST_IN_A_GROUP if gpu else 1))
        if gpu and not self.group and isinstance(job.settings, OnPolicySettings) and alike >= 4:
            most = min(most, ceil(alike / 2), self.cores)  # one group plays while another learns
        while most > 1 and (
            self._host_bytes(job, most) > self.memory or (gpu and self._gpu_bytes(job, most) > self.gpu_memory)
        ):
            most -= 1
        return ceil(alike / ceil(alike / most))

    def needs(self, unit: Unit) -> Needs:
        job, size = unit.jobs[0], len(unit.jobs)
        # An off-policy run's simulator mostly waits for the update.
        busy = 0.5 if isinstance(job.settings, OnPolicySettings) else 0.1
        cores = min(1 + int(busy * size), self.cores)
        share = max(self._gpu_bytes(job, size) / self.gpu_memory, 1 / _MOST_GROUPS_ON_A_GPU) if unit.gpu else 0
        return Needs(cores, self._host_bytes(job, size), min(share, 1))

    def _gpu_bytes(self, job: Job, size: int) -> int:
        """A group's buffers are there twice while they are stacked."""
        return _GPU_PROCESS_BYTES + size * (1 + (size > 1)) * costs.memory_bytes(job)

    def _host_bytes(self, job: Job, size: int) -> int:
        shared = costs.PROCESS_BYTES + size * (size > 1) * _SIMULATOR_BYTES
        if self.on_gpu(job):
            return shared + _GPU_PROCESS_BYTES + size * costs.unsaved_bytes(job)
        return shared + size * (1 + (size > 1)) * costs.memory_bytes(job)
