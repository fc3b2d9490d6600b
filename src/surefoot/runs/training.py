"""Training one run."""

import os
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from surefoot import gpus
from surefoot.envs.source import EnvLike
from surefoot.gpus import Device
from surefoot.runs import interrupts, settings_file
from surefoot.runs.events import Evaluated, Failed
from surefoot.runs.folder import Run
from surefoot.runs.job import Job, check_memory
from surefoot.runs.preparation import prepare
from surefoot.runs.progress import Display
from surefoot.runs.workload import wants_gpu


def train(
    algorithm: str,
    env: EnvLike,
    *,
    steps: int | float | str | None = None,
    seed: int | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | str | os.PathLike[str] | None = None,
    env_args: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    init_from: str | os.PathLike[str] | None = None,
    tensorboard: bool = False,
    device: Device = "auto",
    progress: bool = True,
    callback: Callable[[Evaluated], bool | None] | None = None,
    **more_settings: Any,
) -> Run:
    """Train until the budget is spent, going on from the run in `out` if there is one.

    `env` is a Gymnasium id, `module:factory`, `file.py:factory` or a function that makes the env.
    Settings can be given as a table, as a TOML file, or as keywords. `callback` sees each evaluation, and
    stops the run, resumably, by returning True. The defaults are 1M steps, seed 0, the `default` preset,
    and a folder under `runs`. `init_from` is a run folder or policy file to fine-tune, and `tensorboard` writes
    a live log into the run's folder.
    """
    if isinstance(settings, str | os.PathLike):
        named, settings = settings_file.read(Path(settings).expanduser(), algorithm)
        preset = preset or named
    overrides = {**(settings or {}), **more_settings}
    folder = None if out is None else Path(out).expanduser()
    job = prepare(
        algorithm,
        env,
        steps=steps,
        seed=seed,
        preset=preset,
        overrides=overrides,
        env_args=env_args,
        out=folder,
        init_from=init_from,
    )

    if job.finished:
        if progress:
            print(f"{job.folder} is already finished.", file=sys.stderr)
        return Run(job.folder)
    gpu_memory = _gpu_memory(job, device)
    check_memory(job, gpu_memory)

    # After the checks, so that a mistake is reported without waiting for JAX.
    from surefoot.runs.learner import initial_state
    from surefoot.runs.loop import advance

    if job.record.init_from and not job.folder.exists():
        initial_state(job, {})  # a donor that does not fit leaves no folder behind

    enough = False
    with ExitStack() as stack:
        interrupted = stack.enter_context(interrupts.deferred())
        watchers = [stack.enter_context(closing(Display(job, quiet=not progress))).show]
        if tensorboard:
            from surefoot.runs.tensorboard import Board

            watchers.append(stack.enter_context(closing(Board(job))).show)
        events = advance([job], stop=lambda: enough or interrupted(), gpu=bool(gpu_memory))
        for event in stack.enter_context(closing(events)):
            if isinstance(event, Failed):
                raise event.error
            for show in watchers:
                show(event)
            if callback and isinstance(event, Evaluated) and callback(event):
                enough = True
    return Run(job.folder)


def _gpu_memory(job: Job, device: Device) -> int | None:
    """That of the GPU to train on, if any. Left to choose, it takes one only where it is faster and large enough."""
    gpus.check_device(device)
    found = gpus.find(device) if wants_gpu(job, device) else ()
    return found[0].memory if found and (device == "gpu" or job.replay_bytes < 0.8 * found[0].memory) else None
