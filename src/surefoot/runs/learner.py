"""The agents of a group of runs, on the device: one compiled call advances them all."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import platformdirs

from surefoot import machine, seeds
from surefoot.agents import catalogue
from surefoot.agents.interface import Advance, Transitions, Tree
from surefoot.agents.settings import Settings
from surefoot.errors import BadInput
from surefoot.files.tensors import Tensors
from surefoot.policies.spaces import Array, Spaces
from surefoot.runs.bundle import Buffers, Bundle
from surefoot.runs.checkpoint import cut, join
from surefoot.runs.job import Job

_SMALL = 4096  # values in an array that is cheaper to copy than to pass
# Together they save 2 to 4% of an update on one core.
_COMPILER_OPTIONS = {
    "xla_cpu_prefer_vector_width": 512,
    "xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",
}


class Program:
    """An agent's compiled functions. They take and give bundles, with a leading axis if `grouped`."""

    def __init__(self, algorithm: str, structure: Settings, spaces: Spaces, grouped: bool) -> None:
        _configure_jax()
        self.agent = catalogue.find(algorithm).build(structure, spaces)
        self._grouped = grouped
        example = self.agent.start(structure, 0, 1)
        self.states = Bundle(example, _SMALL)
        self.reports = Bundle(jax.eval_shape(self._report, example))
        self.learn, self.observe = self._compile(self.agent.learn), self._compile(self.agent.observe)
        self.memory = jax.jit(self.agent.memory, static_argnums=0)

        def report(state: Buffers) -> Array:
            return self.reports.pack(jnp, self._report(self.states.unpack(state)))[0]

        self.report = jax.jit(jax.vmap(report) if grouped else report)

    def _report(self, state: Tree) -> tuple[Tree, Array]:
        return self.agent.policy(state), jnp.array([state["metrics"][name] for name in self.agent.metrics], jnp.float32)

    def _compile(self, advance: Advance) -> Callable[[Buffers, Tree, Array, Array], tuple[Buffers, Tree, Array]]:
        def call(buffers: Buffers, memory: Tree, lines: Array, step: Array) -> tuple[Buffers, Tree, Array]:
            transitions = _from_lines(lines, self.agent.actor.spaces)
            state, memory = advance(self.states.unpack(buffers), memory, transitions, step)
            return self.states.pack(jnp, state), memory, self.reports.pack(jnp, self._report(state))[0]

        # The step is shared, so that a condition on it runs one branch.
        function = jax.vmap(call, (0, 0, 0, None)) if self._grouped else call
        return jax.jit(function, donate_argnums=(0, 1), compiler_options=_COMPILER_OPTIONS)


def _to_lines(block: Transitions) -> np.ndarray:
    """One array, since each goes to the device on its own."""
    return np.concatenate([part if part.ndim == 3 else part[..., None] for part in block], axis=-1)


def _from_lines(lines: Array, spaces: Spaces) -> Transitions:
    observation, action, reward, successor = jnp.split(
        lines[..., :-2], np.cumsum([spaces.width, spaces.actions.width, 1]), -1
    )
    return Transitions(observation, action, reward[..., 0], successor, lines[..., -2] > 0, lines[..., -1] > 0)


@cache
def _configure_jax() -> None:
    # Handing a call to another thread costs more than it saves when the caller waits for the result.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    if jax.config.jax_compilation_cache_dir is None:
        kind = seeds.derive(0, machine.processor(), *machine.instructions())  # a home folder may be shared
        jax.config.update(
            "jax_compilation_cache_dir", str(platformdirs.user_cache_path("surefoot") / f"jax-{kind:08x}")
        )
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


compile_agent = lru_cache(32)(Program)


def program_for(job: Job, grouped: bool = False) -> Program:
    return compile_agent(job.record.algorithm, job.settings.structure(), job.description.spaces, grouped)


def _name(path: Any) -> str:
    return "/".join(part.key for part in path)


def _to_device(tree: Buffers) -> Buffers:
    return jax.device_put(jax.tree.map(np.array, tree), may_alias=False)


def initial_state(job: Job, saved: Tensors) -> Tree:
    """The run's first state, or the saved one, under today's budget."""
    seed = seeds.derive(job.record.seed, "agent", bits=64)
    fresh = program_for(job).agent.start(job.settings, seed, job.record.steps)
    if not saved:
        return fresh

    def stored(path: Any, leaf: np.ndarray) -> np.ndarray:
        if _name(path) not in saved or saved[_name(path)].shape != np.shape(leaf):
            raise BadInput(
                f"The checkpoint in {job.folder} does not match the run's settings and env, at {_name(path)}."
            )
        return saved[_name(path)]

    return jax.tree.map_with_path(stored, fresh) | {"budget": fresh["budget"]}


def recall(job: Job, state: Tree, experience: Iterable[tuple[int, Transitions]]) -> Tree:
    """The agent's memory, rebuilt by showing it the stored transitions again."""
    program, settings = program_for(job), job.settings
    memory, scratch = program.memory(job.record.steps), None
    rows, finals = settings.replay_shape(job.record.steps)
    page = max(min(1024, rows, finals // settings.num_envs // 2) // settings.period, 1) * settings.period
    waiting: list[Transitions] = []
    now = 0

    def feed(length: int) -> None:
        """In blocks of only two lengths, since each length compiles."""
        nonlocal memory, scratch, now, waiting
        block = join(waiting)
        whole = len(block.reward) // length * length
        for start in range(0, whole, length):
            now += length
            step = np.int32(now * settings.num_envs)
            scratch, memory, _ = program.observe(
                scratch or _to_device(program.states.pack(np, state)),
                memory,
                _to_lines(cut(block, start, start + length)),
                step,
            )
        waiting = [cut(block, whole)]

    for start, transitions in experience:
        now = now if waiting else start
        waiting.append(transitions)
        feed(page)
    if waiting:
        feed(settings.period)
    return memory


class Report(NamedTuple):
    """Each run's actor weights and metrics after the update at `step`."""

    step: int
    weights: Sequence[Tensors]
    metrics: Sequence[np.ndarray]


class Learner:
    def __init__(self, jobs: Sequence[Job], states: list[Tree], memories: list[Tree], step: int) -> None:
        self._grouped = len(jobs) > 1
        self._program = program_for(jobs[0], self._grouped)
        self.agent, self._first_update = self._program.agent, jobs[0].settings.first_update
        self._state = _to_device(self._stack([self._program.states.pack(np, state) for state in states], np.stack))
        self._memory = self._stack(memories, jnp.stack)
        self._latest = step, self._program.report(self._state)

    def _stack(self, trees: list[Any], stack: Callable[[Any], Array]) -> Any:
        return jax.tree.map(lambda *leaves: stack(leaves), *trees) if self._grouped else trees[0]

    def learn(self, blocks: list[Transitions], step: int) -> Report:
        """Start on one period of each run, and return the report to act on next.

        If the agent overlaps, that is the one before, which is ready while the device works on this one.
        """
        advance = self._program.learn if step >= self._first_update else self._program.observe
        before, lines = self._latest, self._stack([_to_lines(block) for block in blocks], np.stack)
        self._state, self._memory, report = advance(self._state, self._memory, lines, np.int32(step))
        self._latest = step, report
        return self._read(*(before if self.agent.overlaps else self._latest))

    def latest(self) -> Report:
        return self._read(*self._latest)

    def _read(self, step: int, report: Array) -> Report:
        vectors = np.asarray(report) if self._grouped else [np.asarray(report)]
        return Report(step, *zip(*(self._program.reports.unpack((vector,)) for vector in vectors), strict=True))

    def tensors(self) -> list[Tensors]:
        """A copy of each run's state."""
        buffers = tuple(np.array(buffer) for buffer in self._state)
        states = map(self._program.states.unpack, zip(*buffers, strict=True) if self._grouped else [buffers])
        return [{_name(path): leaf for path, leaf in jax.tree.leaves_with_path(state)} for state in states]
