"""The agents of a group of runs, on the device: one compiled call advances them all."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from surefoot import seeds
from surefoot.agents.interface import Transitions, Tree
from surefoot.errors import BadInput
from surefoot.files.tensors import Tensors
from surefoot.policies.spaces import Array
from surefoot.runs.bundle import Bundle
from surefoot.runs.donor import Donor
from surefoot.runs.job import Job
from surefoot.runs.program import program_for


def _name(path: Any) -> str:
    return "/".join(part.key for part in path)


def _named(state: Tree) -> Tensors:
    return {_name(path): leaf for path, leaf in jax.tree.leaves_with_path(state)}


def _put(tree: Any, device: Any) -> Any:
    return jax.device_put(jax.tree.map(np.array, tree), device, may_alias=False)


def initial_state(job: Job, saved: Tensors) -> Tree:
    """The run's first state, or the saved one, under today's budget."""
    record, agent = job.record, program_for(job).agent
    fresh = agent.start(job.settings, seeds.derive(record.seed, "agent", bits=64), record.steps)
    if not saved and record.init_from:
        if (donor := Donor.read(record.init_from)).hash != record.init_hash:
            raise BadInput(f"The policy in {record.init_from} has changed since {job.folder} was started from it.")
        saved = _named(fresh) | donor.tensors(record.algorithm, agent.actor, _named(fresh), agent.policy(fresh))
    if not saved:
        return fresh

    def stored(path: Any, leaf: np.ndarray) -> np.ndarray:
        if _name(path) not in saved or saved[_name(path)].shape != np.shape(leaf):
            raise BadInput(f"The checkpoint in {job.folder} does not match the run's settings, at {_name(path)}.")
        return saved[_name(path)]

    return jax.tree.map_with_path(stored, fresh) | {"budget": fresh["budget"]}


def recall(job: Job, state: Tree, experience: Iterable[tuple[int, Transitions]], device: Any) -> Tree:
    """The agent's memory, rebuilt by showing it the stored transitions again."""
    program, settings = program_for(job), job.settings
    with jax.default_device(device):
        memory = jax.device_put(program.memory(job.record.steps), device)
    scratch = _put(program.states.pack(np, state), device)
    rows, finals = settings.replay_shape(job.record.steps)
    page = max(min(1024, rows, finals // settings.num_envs // 2) // settings.period, 1) * settings.period

    def feed(lines: np.ndarray, end: int, length: int) -> np.ndarray:
        """Whole blocks of the `lines` that end at row `end`. Returns the rest. Each `length` compiles."""
        nonlocal memory, scratch
        while len(lines) >= length:
            step = np.int32((end - len(lines) + length) * settings.num_envs)
            scratch, memory, _ = program.observe(scratch, memory, lines[:length], step)
            lines = lines[length:]
        return lines

    rest: list[np.ndarray] = []
    end = 0
    for end, transitions in experience:
        rest = [feed(np.concatenate([*rest, transitions.to_lines()]), end, page)]
    for lines in rest:
        feed(lines, end, settings.period)
    return memory


class Report(NamedTuple):
    """Each run's actor weights, or cue, and its metrics after the update at `step`."""

    step: int
    weights: Sequence[Tensors]
    metrics: Sequence[np.ndarray]


class Start(NamedTuple):
    """Where one run begins. `acting` is empty unless a checkpoint gives the weights to act on."""

    state: Tree
    memory: Tree
    acting: Tensors


class Learner:
    """With `cued`, an agent that learns at every step gives cues, which are far smaller than weights to send."""

    def __init__(self, job: Job, starts: Sequence[Start], step: int, device: Any, cued: bool) -> None:
        self._grouped = len(starts) > 1
        self._program = program = program_for(job, self._grouped)
        self._first_update, self._overlaps = job.settings.first_update, program.agent.overlaps
        self._cued = cued and self._overlaps
        self._state = _put(self._stack([program.states.pack(np, start.state) for start in starts]), device)
        self._memory = self._stack([start.memory for start in starts], jnp.stack)
        self._waiting: tuple[Array, int] | None = None
        self._acting = self._latest = step, program.report(self._state)
        if starts[0].acting:
            unused = self.latest().metrics[0]
            self._acting = (
                step,
                _put(self._stack([program.reports.pack(np, (start.acting, unused))[0] for start in starts]), device),
            )

    def _stack(self, trees: Sequence[Any], stack: Callable[[Any], Array] = np.stack) -> Any:
        return jax.tree.map(lambda *leaves: stack(leaves), *trees) if self._grouped else trees[0]

    def learn(self, lines: list[np.ndarray], step: int, observations: list[np.ndarray]) -> Report:
        """Take one period of each run, and return the report to act on at these `observations`.

        If the agent overlaps, that is the one before, and this period's update waits for `update`.
        """
        self.update()
        self._waiting = self._stack(lines), step
        if not self._overlaps:
            self.update()
        self._acting = self._latest
        return self.to_act_on(observations)

    def update(self) -> None:
        """Hand the waiting period, if there is one, to the device. That takes time, in which the envs can step."""
        if self._waiting:
            (lines, step), self._waiting = self._waiting, None
            advance = self._program.learn if step >= self._first_update else self._program.observe
            self._state, self._memory, report = advance(self._state, self._memory, lines, np.int32(step))
            self._latest = step, report

    def to_act_on(self, observations: list[np.ndarray]) -> Report:
        step, report = self._acting
        if self._cued:
            return self._read(step, self._program.cue(report, self._stack(observations)), self._program.cues)
        return self.acting()

    def acting(self) -> Report:
        return self._read(*self._acting, self._program.reports)

    def latest(self) -> Report:
        self.update()
        return self._read(*self._latest, self._program.reports)

    def _read(self, step: int, packed: Array, bundle: Bundle) -> Report:
        vectors = np.asarray(packed) if self._grouped else [np.asarray(packed)]
        return Report(step, *zip(*(bundle.unpack((vector,)) for vector in vectors), strict=True))

    def tensors(self) -> list[Tensors]:
        """A copy of each run's state."""
        self.update()
        buffers = tuple(np.array(buffer) for buffer in self._state)
        states = map(self._program.states.unpack, zip(*buffers, strict=True) if self._grouped else [buffers])
        return [_named(state) for state in states]
