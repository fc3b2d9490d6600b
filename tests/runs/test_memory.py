import gc
import sys
from pathlib import Path

from support import tiny

from surefoot.runs.events import Logged
from surefoot.runs.loop import advance
from surefoot.runs.preparation import prepare


def test_a_step_leaves_no_object_behind_in_an_episode_or_between_checkpoints():
    overrides = tiny("sac", update_every=1, warmup=10_000, log_every=1000)
    endless = {"max_episode_steps": 10**6}
    job = prepare("sac", "Pendulum-v1", steps=20_000, overrides=overrides, env_args=endless, out=Path("run"))
    blocks = []
    for event in advance([job], 4000):
        if isinstance(event, Logged):
            gc.collect()
            blocks.append(sys.getallocatedblocks())
    assert blocks[2] - blocks[0] < 1000  # over 2000 steps
