"""Replay: a ring ordered by time and env that stores each observation once.

A transition's successor is the next row's observation, except at a time limit, where it lies in a
smaller ring of `finals`. If episodes are cut off so often that `finals` wraps first, the transitions
that lost their successors are no longer drawn.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from surefoot.agents.interface import Transitions, Tree
from surefoot.agents.settings import OffPolicySettings
from surefoot.policies.spaces import Array, Spaces

# A row's `ending` is one of these, or the place of its successor among the finals.
_GOES_ON, _TERMINATED = -1, -2


class Batch(NamedTuple):
    """The value of (observation, action) is reward + discount * value of successor."""

    observation: Array
    action: Array
    reward: Array
    discount: Array
    successor: Array


def empty(settings: OffPolicySettings, spaces: Spaces, budget: int) -> Tree:
    rows, finals = settings.replay_shape(budget)
    grid = (rows + 1, settings.num_envs)  # the extra row holds the newest successor
    return {
        "observation": jnp.zeros((*grid, spaces.width), jnp.float32),
        "action": jnp.zeros((*grid, spaces.actions.width), jnp.float32),
        "reward": jnp.zeros(grid, jnp.float32),
        "ending": jnp.zeros(grid, jnp.int32),
        "finals": jnp.zeros((finals, spaces.width), jnp.float32),
        "final_rows": jnp.full(finals, -1, jnp.int32),
        "next_final": jnp.int32(0),
    }


def insert(memory: Tree, new: Transitions, now: Array) -> Tree:
    """Add the rows of time that end just before row `now`."""
    length, envs = new.reward.shape
    size, finals = len(memory["reward"]), len(memory["finals"])
    assert length < size
    assert length * envs < finals
    rows = now - length + jnp.arange(length + 1)
    places = rows % size
    cut = new.truncated.ravel()
    slots = (memory["next_final"] + jnp.cumsum(cut) - 1) % finals
    ending = jnp.where(new.truncated, slots.reshape(length, envs), jnp.where(new.terminated, _TERMINATED, _GOES_ON))
    slots = jnp.where(cut, slots, finals)  # out of range, so dropped
    return {
        "observation": memory["observation"].at[places].set(jnp.concat([new.observation, new.successor[-1:]])),
        "action": memory["action"].at[places[:-1]].set(new.action),
        "reward": memory["reward"].at[places[:-1]].set(new.reward),
        "ending": memory["ending"].at[places[:-1]].set(ending),
        "finals": memory["finals"].at[slots].set(new.successor.reshape(length * envs, -1), mode="drop"),
        "final_rows": memory["final_rows"].at[slots].set(jnp.repeat(rows[:-1], envs), mode="drop"),
        "next_final": (memory["next_final"] + cut.sum()) % finals,
    }


def sample(memory: Tree, bits: Array, now: Array, n_step: int, gamma: Array) -> Batch:
    """One transition for each of the random `bits`, extended by up to `n_step` within its episode."""
    size, envs = memory["reward"].shape
    oldest = jnp.maximum(now - size + 1, memory["final_rows"][memory["next_final"]] + 1)
    drawn = (bits % ((now - oldest) * envs).astype(jnp.uint32)).astype(jnp.int32)
    first, env = oldest + drawn // envs, drawn % envs

    def read(name: str, row: Array) -> Array:
        return memory[name].at[row % size, env].get(mode="promise_in_bounds")

    last, ending, reward = first, read("ending", first), read("reward", first)
    discount = jnp.full_like(reward, gamma)
    for _ in range(n_step - 1):
        goes_on = (ending == _GOES_ON) & (last + 1 < now)
        last = last + goes_on
        ending = read("ending", last)
        reward = reward + jnp.where(goes_on, discount * read("reward", last), 0)
        discount = jnp.where(goes_on, discount * gamma, discount)
    final = memory["finals"][jnp.maximum(ending, 0)]
    successor = jax.lax.select(
        jnp.broadcast_to(ending[:, None] >= 0, final.shape), final, read("observation", last + 1)
    )
    discount = jnp.where(ending == _TERMINATED, 0, discount)
    return Batch(read("observation", first), read("action", first), reward, discount, successor)
