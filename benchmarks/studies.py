"""What a study costs beyond its training, how it scales to two cores, and the time of large reports. Linux only."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import fake_run, rows


def timed(command, cores):
    start = time.perf_counter()
    pinned = ["taskset", "-c", ",".join(map(str, cores)), sys.executable, "-m", "surefoot", *command.split()]
    subprocess.run(pinned, check=True, capture_output=True)
    return time.perf_counter() - start


def scaling(cores):
    command = "compare Hopper-v5 --algos ppo --seeds 4 --steps 200k"
    timed("compare Hopper-v5 --algos ppo --seeds 1 --steps 5k", cores[:1])  # so that both find the code compiled
    one, two = (timed(f"{command} --out scaling{count}", cores[:count]) for count in (1, 2))
    print(f"{command}: {one:.1f} s on one core, {two:.1f} s on two: {one / two:.2f}x")
    for count in (1, 2):  # if these differ, the cores slow each other
        seconds = [float(rows(path)[-1]["seconds"]) for path in Path(f"scaling{count}").glob("runs/*/ppo*/*/train.csv")]
        print(f"The runs themselves, {count} at a time: {', '.join(f'{value:.1f}' for value in seconds)} s")


def overhead(cores):
    command = "compare CartPole-v1 --algos ppo --seeds 100 --steps 256 --set rollout_steps=128"
    whole = timed(f"{command} --out tiny", cores[:1])
    training = np.median([float(rows(path)[-1]["seconds"]) for path in Path("tiny/runs").rglob("train.csv")])
    print(f"{command}: {whole:.1f} s, or {whole / 100 - training:.2f} s a run beyond its {training:.2f} s of training")


def reports(cores):
    random = np.random.default_rng(0)
    for tasks, seeds in ((4, 5), (20, 10)):
        for task, algorithm, seed in np.ndindex(tasks, 5, seeds):
            returns = np.cumsum(random.normal(algorithm, 9, 100))
            fake_run(
                f"runs{tasks}/{task}-{algorithm}-{seed}", returns, f"method{algorithm}", f"Task{task}", seed, 10_000
            )
        seconds = timed(f"report runs{tasks} --out report{tasks}", cores[:1])
        print(f"A report on {tasks * 5 * seeds} runs ({tasks} tasks, 5 algorithms, 100 evaluations): {seconds:.1f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (scaling, overhead, reports)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"any of: {', '.join(parts)}")
    chosen = parser.parse_args().parts
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in chosen:
            parts[name](sorted(os.sched_getaffinity(0)))
