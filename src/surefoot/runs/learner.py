"""The agents of a group of runs, on the device: one compiled call advances them all."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from math import prod
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import platformdirs

from surefoot import machine, seeds
from surefoot.agents import catalogue
from surefoot.agents.interface import Advance, Agent, Transitions, Tree
from surefoot.agents.settings import Settings
from surefoot.errors import BadInput
from surefoot.files.tensors import Tensors
from surefoot.policies.spaces import Array, Spaces
from surefoot.runs.checkpoint import cut, join
from surefoot.runs.job import Job


class Program(NamedTuple):
    """An agent's compiled functions. A report is the actor's weights and then the metrics, in one vector."""

    agent: Agent
    learn: Callable[..., Any]  # as the agent's, and also returns the report
    observe: Callable[..., Any]
    report: Callable[[Tree], Array]
    memory: Callable[[int], Tree]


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


@lru_cache(32)
def compile_agent(algorithm: str, structure: Settings, spaces: Spaces, grouped: bool) -> Program:
    _configure_jax()
    agent = catalogue.find(algorithm).build(structure, spaces)

    def report(state: Tree) -> Array:
        parts = [*jax.tree.leaves(agent.policy(state)), *(state["metrics"][name] for name in agent.metrics)]
        return jnp.concat([jnp.zeros(0, jnp.float32), *map(jnp.ravel, parts)])

    def compiled(advance: Advance) -> Callable[..., Any]:
        def reporting(state: Tree, memory: Tree, transitions: Transitions, step: Array) -> tuple[Tree, Tree, Array]:
            state, memory = advance(state, memory, transitions, step)
            return state, memory, report(state)

        # The step is shared, so that a condition on it runs one branch.
        return jax.jit(jax.vmap(reporting, (0, 0, 0, None)) if grouped else reporting, donate_argnums=(0, 1))

    reporter = jax.jit(jax.vmap(report) if grouped else report)
    return Program(
        agent, compiled(agent.learn), compiled(agent.observe), reporter, jax.jit(agent.memory, static_argnums=0)
    )


def program_for(job: Job, grouped: bool = False) -> Program:
    return compile_agent(job.record.algorithm, job.settings.structure(), job.description.spaces, grouped)


def _name(path: Any) -> str:
    return "/".join(part.key for part in path)


def _to_device(tree: Tree) -> Tree:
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
                scratch or _to_device(state), memory, cut(block, start, start + length), step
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
    weights: list[Tensors]
    metrics: np.ndarray  # [run, metric]


class Learner:
    def __init__(self, jobs: Sequence[Job], states: list[Tree], memories: list[Tree], step: int) -> None:
        self._grouped = len(jobs) > 1
        self._program = program_for(jobs[0], self._grouped)
        self.agent = self._program.agent
        self._state = _to_device(self._stack(states, np.stack))
        self._memory = self._stack(memories, jnp.stack)
        shapes = dict(sorted(jax.eval_shape(self.agent.policy, states[0]).items()))
        ends = list(accumulate((prod(leaf.shape) for leaf in shapes.values()), initial=0))
        self._layout = [
            (name, slice(*span), leaf.shape) for (name, leaf), span in zip(shapes.items(), pairwise(ends), strict=True)
        ]
        self._metrics = slice(ends[-1], None)
        self._latest = step, self._program.report(self._state)

    def _stack(self, trees: list[Any], stack: Callable[[Any], Array]) -> Any:
        return jax.tree.map(lambda *leaves: stack(leaves), *trees) if self._grouped else trees[0]

    def learn(self, blocks: list[Transitions], step: int) -> Report:
        """Start on one period of each run, and return the report to act on next.

        If the agent overlaps, that is the one before, which is ready while the device works on this one.
        """
        advance = self._program.learn if step >= self.agent.learning_starts else self._program.observe
        before = self._latest
        self._state, self._memory, report = advance(
            self._state, self._memory, self._stack(blocks, np.stack), np.int32(step)
        )
        self._latest = step, report
        return self._read(*(before if self.agent.overlaps else self._latest))

    def latest(self) -> Report:
        return self._read(*self._latest)

    def _read(self, step: int, report: Array) -> Report:
        vectors = np.asarray(report) if self._grouped else np.asarray(report)[None]
        weights = [{name: vector[span].reshape(shape) for name, span, shape in self._layout} for vector in vectors]
        return Report(step, weights, vectors[:, self._metrics])

    def tensors(self) -> list[Tensors]:
        """A copy of each run's state."""
        arrays = {_name(path): np.array(leaf) for path, leaf in jax.tree.leaves_with_path(self._state)}
        if not self._grouped:
            return [arrays]
        return [{name: array[index] for name, array in arrays.items()} for index in range(len(arrays["budget"]))]
