"""Replay: a ring ordered by time and env that stores each observation once.

A transition's successor is the next row's observation, except at a time limit, where it lies in a
smaller ring of finals. If episodes are cut off so often that the finals wrap first, the transitions
that lost their successors are no longer drawn.

Both rings are lines of one table, [observation, action, reward, ending], so that a step writes once
and a draw reads twice.
"""

from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp

from surefoot.agents.interface import Transitions, Tree
from surefoot.policies.spaces import Array, Spaces

# A line's ending is one of these, or the place of its successor among the finals.
_GOES_ON, _TERMINATED = -1, -2


class Batch(NamedTuple):
    """The value of (observation, action) is reward + discount * value of successor."""

    observation: Array
    action: Array
    reward: Array
    discount: Array
    successor: Array


@dataclass(frozen=True)
class Replay:
    spaces: Spaces
    envs: int

    def empty(self, rows: int, finals: int) -> Tree:
        lines = finals + (rows + 1) * self.envs  # the extra row holds the newest successors
        return {
            "table": jnp.zeros((lines, self.spaces.width + self.spaces.actions.width + 2), jnp.float32),
            "final_rows": jnp.full(finals, -1, jnp.int32),
            "next_final": jnp.int32(0),
        }

    def _sizes(self, memory: Tree) -> tuple[int, int]:
        finals = len(memory["final_rows"])
        return (len(memory["table"]) - finals) // self.envs, finals

    def _line(self, memory: Tree, row: Array, env: Array) -> Array:
        size, finals = self._sizes(memory)
        return finals + row % size * self.envs + env

    def insert(self, memory: Tree, new: Transitions, now: Array) -> Tree:
        """Add the rows of time that end just before row `now`."""
        size, finals = self._sizes(memory)
        count, (lines, width) = new.reward.size, memory["table"].shape
        assert len(new.reward) < size
        assert count < finals
        row, env = divmod(jnp.arange(count + self.envs), self.envs)
        row += now - len(new.reward)
        cut = new.truncated.ravel()
        slots = (memory["next_final"] + jnp.cumsum(cut) - 1) % finals
        ending = jnp.where(cut, slots, jnp.where(new.terminated.ravel(), _TERMINATED, _GOES_ON))
        parts = (new.observation, new.action, new.reward, ending.astype(jnp.float32))
        transitions = jnp.concat([part.reshape(count, -1) for part in parts], axis=1)
        successors = jnp.pad(new.successor.reshape(count, -1), ((0, 0), (0, width - self.spaces.width)))
        slots = jnp.where(cut, slots, lines)  # out of range, so dropped
        places = jnp.concat([self._line(memory, row, env), slots])
        content = jnp.concat([transitions, successors[-self.envs :], successors])
        return {
            "table": memory["table"].at[places].set(content, mode="drop"),
            "final_rows": memory["final_rows"].at[slots].set(row[:count], mode="drop"),
            "next_final": (memory["next_final"] + cut.sum()) % finals,
        }

    def sample(self, memory: Tree, bits: Array, now: Array, n_step: int, gamma: Array) -> Batch:
        """One transition for each of the random `bits`, extended by up to `n_step` within its episode."""
        size, _ = self._sizes(memory)
        oldest = jnp.maximum(now - size + 1, memory["final_rows"][memory["next_final"]] + 1)
        row, env = divmod((bits % ((now - oldest) * self.envs).astype(jnp.uint32)).astype(jnp.int32), self.envs)
        row += oldest

        def read(line: Array) -> Array:
            return memory["table"].at[line].get(mode="promise_in_bounds", wrap_negative_indices=False)

        first = read(self._line(memory, row, env))
        reward, ending = first[:, -2], first[:, -1]
        discount = jnp.full_like(reward, gamma)
        for _ in range(n_step - 1):
            goes_on = (ending == _GOES_ON) & (row + 1 < now)
            row += goes_on
            later = read(self._line(memory, row, env))
            reward, ending = reward + jnp.where(goes_on, discount * later[:, -2], 0), later[:, -1]
            discount = jnp.where(goes_on, discount * gamma, discount)
        successor = read(jnp.where(ending >= 0, ending.astype(jnp.int32), self._line(memory, row + 1, env)))
        discount = jnp.where(ending == _TERMINATED, 0, discount)
        width = self.spaces.width
        return Batch(first[:, :width], first[:, width:-2], reward, discount, successor[:, :width])
