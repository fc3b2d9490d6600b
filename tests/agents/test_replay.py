"""Replay against a plain list of what was put in."""

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surefoot.agents.interface import Transitions
from surefoot.agents.replay import Replay
from surefoot.policies.spaces import Actions, Field, Spaces

ENVS, ROWS, FINALS, BLOCK = 2, 7, 8, 3  # the block divides neither ring
RING = Replay(Spaces((Field((), (1,)),), Actions((1,), "float32", (-1.0,), (1.0,))), ENVS)
insert, sample = jax.jit(RING.insert), jax.jit(RING.sample, static_argnums=3)


def history(endings):
    """Observation 10 * row + env; a final observation is the negative of the one before it, less 1."""
    endings = np.array(endings).reshape(-1, ENVS)
    observation = (10 * np.arange(len(endings))[:, None] + np.arange(ENVS)).astype(np.float32)
    successor = np.where(endings == "-", observation + 10, -observation - 1)
    return Transitions(
        observation[..., None],
        observation[..., None] / 2,
        observation + 1,
        successor[..., None],
        endings == "T",
        endings == "L",
    )


@pytest.mark.parametrize("n_step", [1, 3])
@settings(max_examples=40)
@given(st.integers(1, 8).flatmap(lambda n: st.lists(st.sampled_from("--TLL"), min_size=6 * n, max_size=6 * n)))
def test_draws_are_exactly_the_recent_true_transitions(n_step, endings):
    true, memory = history(endings), RING.empty(ROWS, FINALS)
    now = len(true.reward)
    for start in range(0, now, BLOCK):
        memory = insert(memory, Transitions(*(part[start : start + BLOCK] for part in true)), start + BLOCK)
    batch = jax.tree.map(np.asarray, sample(memory, np.arange(ROWS * ENVS, dtype=np.uint32), now, n_step, 0.5))

    cut_rows = np.nonzero(true.truncated)[0]
    oldest = max(0, now - ROWS, cut_rows[-FINALS] + 1 if len(cut_rows) >= FINALS else 0)
    assert set(batch.observation.ravel()) == set(true.observation[oldest:].ravel())
    for observation, action, reward, discount, successor in zip(*batch, strict=True):
        row, env = divmod(int(observation[0]), 10)
        last = row
        while last - row + 1 < n_step and last + 1 < now and not (true.terminated | true.truncated)[last, env]:
            last += 1
        assert action == true.action[row, env]
        assert reward == sum(0.5**k * true.reward[row + k, env] for k in range(last - row + 1))
        assert discount == (0 if true.terminated[last, env] else 0.5 ** (last - row + 1))
        assert true.terminated[last, env] or successor == true.successor[last, env]
