"""An agent compiled for one run, or for a group under vmap."""

import os
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from surefoot import gpus, machine, seeds
from surefoot.agents import catalogue
from surefoot.agents.interface import Advance, Transitions, Tree
from surefoot.agents.settings import Settings
from surefoot.policies.networks import plain
from surefoot.policies.spaces import Array, Spaces
from surefoot.runs.bundle import Buffers, Bundle
from surefoot.runs.job import Job

_SMALL = 4096  # values in an array that is cheaper to copy than to pass
# Together they save 2 to 4% of an update on one core. Other devices ignore them.
_COMPILER_OPTIONS = {
    "xla_cpu_prefer_vector_width": 512,
    "xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",
}


class Program:
    """Its functions take and give bundles, with a leading axis for the run if `grouped`.

    A report is the actor's weights and the metrics. A cue is a report cut down for one step: the actor's
    outputs for the observations at hand take the place of its network.
    """

    def __init__(self, algorithm: str, structure: Settings, spaces: Spaces, grouped: bool) -> None:
        _configure_jax()
        self.agent = catalogue.find(algorithm).build(structure, spaces)
        self._grouped = grouped
        example = self.agent.start(structure, 0, 1)
        report = jax.eval_shape(self._report, example)
        observations = np.zeros((structure.num_envs, spaces.width), np.float32)
        self.states, self.reports = Bundle(example, _SMALL), Bundle(report)
        self.cues = Bundle(jax.eval_shape(self._cue, report, observations))
        self.learn, self.observe = self._advancing(self.agent.learn), self._advancing(self.agent.observe)
        self.report = self._jit(lambda state: self.reports.pack(jnp, self._report(self.states.unpack(state)))[0])
        self.cue = self._jit(
            lambda report, rows: self.cues.pack(jnp, self._cue(self.reports.unpack((report,)), rows))[0]
        )
        self.memory = jax.jit(self.agent.memory, static_argnums=0)

    def _jit(self, function: Callable[..., Any], axes: Any = 0, **options: Any) -> Callable[..., Any]:
        return jax.jit(jax.vmap(function, axes) if self._grouped else function, **options)

    def _report(self, state: Tree) -> tuple[Tree, Array]:
        return self.agent.policy(state), jnp.array([state["metrics"][name] for name in self.agent.metrics], jnp.float32)

    def _cue(self, report: tuple[Tree, Array], observations: Array) -> tuple[Tree, Array]:
        weights, metrics = report
        kept = {name: weights[name] for name in ("exploration", "log_std") if name in weights}
        return kept | {"outputs": self.agent.actor.outputs(plain(jnp), weights, observations)}, metrics

    def _advancing(self, advance: Advance) -> Callable[[Buffers, Tree, Array, Array], tuple[Buffers, Tree, Array]]:
        def call(buffers: Buffers, memory: Tree, lines: Array, step: Array) -> tuple[Buffers, Tree, Array]:
            transitions = Transitions.from_lines(lines, self.agent.actor.spaces)
            state, memory = advance(self.states.unpack(buffers), memory, transitions, step)
            return self.states.pack(jnp, state), memory, self.reports.pack(jnp, self._report(state))[0]

        # The step is shared, so that a condition on it runs one branch.
        return self._jit(call, (0, 0, 0, None), donate_argnums=(0, 1), compiler_options=_COMPILER_OPTIONS)


@cache
def _configure_jax() -> None:
    os.environ.update(gpus.SHARING | dict(os.environ))
    # Handing a call to another thread costs more than it saves when the caller waits for the result.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    if jax.config.values["jax_compilation_cache_dir"] is None:
        kind = seeds.derive(0, machine.processor(), *machine.instructions())  # a home folder may be shared
        folder = machine.cache_folder() / f"jax-{kind:08x}"
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


_compiled = lru_cache(32)(Program)


def program_for(job: Job, grouped: bool = False) -> Program:
    return _compiled(job.record.algorithm, job.settings.structure(), job.description.spaces, grouped)
