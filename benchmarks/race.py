"""Seconds to a good policy on one pinned core: our defaults against the fastest of SBX's SAC, TD3 and PPO.

Ours is timed, with compiling and evaluation. SBX's time is worked out, with neither: its speed with the `hassan`
settings, measured now, times the steps that those settings need in results/hassan.
"""

import argparse
import os
import tempfile
from pathlib import Path
from statistics import median, median_low

from speed import HERE, case, measure, peer_python

import surefoot
from surefoot.reports.metrics import first_holding
from surefoot.reports.readers import own, table

# A good return, which is 75% of the best in Hassan's paper; and our algorithm, with its budget.
TASKS = {"HalfCheetah-v5": (7553, "sac", "600k"), "Hopper-v5": (2387, "ppo", "1M"), "Walker2d-v5": (3374, "ppo", "1M")}


def our_seconds(env, seed):
    good, algorithm, steps = TASKS[env]
    held = []

    def enough(evaluation):
        held.append(evaluation.mean >= good)
        return held[-3:] == [True] * 3

    with tempfile.TemporaryDirectory() as folder:
        surefoot.train(algorithm, env, steps=steps, seed=seed, out=folder, callback=enough, progress=False)
        curve = own.read_run(Path(folder), "return").curves["eval"]
    return first_holding(curve.seconds, curve.values, good)


def steps_needed(env):
    """Of each algorithm whose median seed gets there."""
    logs = [log for log in table.read(HERE.parent / "results/hassan/curves.csv", "return") if log.task == env]
    for algorithm in sorted({log.algorithm for log in logs}):
        curves = [log.curves["eval"] for log in logs if log.algorithm == algorithm]
        steps = median_low(first_holding(curve.steps, curve.values, TASKS[env][0]) for curve in curves)
        if steps < float("inf"):
            yield algorithm, steps


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("envs", nargs="*", default=list(TASKS), help=f"any of: {', '.join(TASKS)}")
    parser.add_argument("--core", type=int, default=max(os.sched_getaffinity(0)))
    parser.add_argument("--peer-venv", type=Path, default=HERE.parent / ".venv-peers")
    options = parser.parse_args()
    python = peer_python(options.peer_venv.absolute())
    os.sched_setaffinity(0, {options.core})

    for env in options.envs:
        ours = [our_seconds(env, seed) for seed in range(3)]
        print(f"{env}: {TASKS[env][1]} takes {median(ours):.0f} s ({' / '.join(f'{each:.0f}' for each in ours)})")
        for algorithm, steps in steps_needed(env):
            (speed,) = measure({"sbx": python}, case(algorithm, env))
            theirs = f"{steps:,.0f} steps at {speed:,.0f} a second, {steps / speed:,.0f} s"
            print(f"  SBX {algorithm}: {theirs}, {steps / speed / median(ours):.1f}x", flush=True)


if __name__ == "__main__":
    main()
