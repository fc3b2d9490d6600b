"""Start-up time, subprocess envs, and speed and memory with a full replay buffer. Linux only."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import gymnasium

HERE = Path(__file__).resolve()
SUREFOOT = [sys.executable, "-m", "surefoot"]


class Sleepy(gymnasium.Wrapper):
    def __init__(self):
        super().__init__(gymnasium.make("Pendulum-v1"))

    def step(self, action):
        time.sleep(0.02)
        return self.env.step(action)


class FirstStep(gymnasium.Wrapper):
    """Ends the process at the first step."""

    def __init__(self):
        super().__init__(gymnasium.make("HalfCheetah-v5"))

    def step(self, action):
        os._exit(0)


def timed(*arguments):
    start = time.perf_counter()
    subprocess.run([*SUREFOOT, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def start_up():
    print(f"--help: {median(timed('train', '--help') for _ in range(5)):.2f} s")
    first_steps = [timed("train", "sac", f"{HERE}:FirstStep") for _ in range(4)]
    print(f"First step of a repeated train: {median(first_steps[1:]):.2f} s")


def subprocesses():
    import surefoot
    from surefoot.files import logs

    speeds = []
    for envs in (1, 8):
        options = {"num_envs": envs, "log_every": 100 * envs, "eval_every": 0, "progress": False}
        run = surefoot.train("ppo", f"{HERE}:Sleepy", steps=200 * envs, **options)
        speeds.append(float(logs.read(run.path / "train.csv")[-1]["steps_per_second"]))
    print(f"8 envs that sleep 20 ms a step: {speeds[1] / speeds[0]:.1f}x one")


def full_buffer(env):
    """Fill the buffer with a million real random steps, then time updates beside those of a new run."""
    import resource

    from surefoot.runs.events import Logged
    from surefoot.runs.loop import advance
    from surefoot.runs.preparation import prepare

    def speeds(warmup):
        overrides = {"warmup": warmup, "eval_every": 0, "log_every": 500}
        job = prepare("sac", env, steps="2M", preset="hassan", overrides=overrides)
        with closing(advance([job], warmup + 2500)) as events:
            rows = [event.row for event in events if isinstance(event, Logged)]
        return median(row["steps_per_second"] for row in rows[-4:])

    full = speeds(1_000_000)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"SAC on {env}: {speeds(1000):.0f} steps/s at first, {full:.0f} with 1M transitions; peak {peak:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fill", metavar="ENV", help="measure the full buffer on this env, which takes minutes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if options.fill:
            full_buffer(options.fill)
        else:
            start_up()
            subprocesses()
