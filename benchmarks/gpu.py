"""The GPU table: Surefoot's total steps a second on HalfCheetah, physics included, beside SBX at its best.

SBX is tried as one process on the GPU, several on the GPU, and one on each core. Linux only.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import speed

from surefoot import gpus, machine
from surefoot.files import logs

WARMUP = 1000


def sample(arguments, seconds, folder, ready=lambda: True):
    """Run a command for `seconds` from when it is `ready`. Gives each run's steps a second."""
    command = [sys.executable, "-m", "surefoot", *map(str, arguments), "--out", folder, "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while not ready() and process.poll() is None:
            time.sleep(0.2)
        before, began = positions(folder), time.perf_counter()
        time.sleep(seconds)
        after, passed = positions(folder), time.perf_counter() - began
        if process.poll() is not None:
            sys.exit("The command ended too soon to be timed.")
        process.send_signal(signal.SIGINT)
    return {run: (step - before.get(run, 0)) / passed for run, step in after.items()}


def positions(folder):
    """The last logged step of each run that is not a baseline."""
    paths = (path for path in Path(folder).rglob("train.csv") if "baselines" not in path.parts)
    return {path.parent: int(rows[-1]["step"]) for path in paths if (rows := logs.read(path))}


def ours(algorithm, runs, options):
    with tempfile.TemporaryDirectory() as folder:
        many = ["compare", "HalfCheetah-v5", "--algos", algorithm, "--seeds", runs]
        command = many if runs > 1 else ["train", algorithm, "HalfCheetah-v5"]
        command += ["--preset", "hassan", "--steps", "2M", "--device", options.device, "--set", "eval_every=0"]
        command += ["--set", "log_every=100", *([] if algorithm == "ppo" else ["--set", f"warmup={WARMUP}"])]
        command += ["--group", runs] if options.device == "cpu" and runs > 1 else []
        compiled = 5000 if algorithm == "ppo" else WARMUP + 100

        def ready():
            return bool(steps := positions(folder)) and min(steps.values()) > compiled

        return sum(sample(command, options.seconds, folder, ready).values())


def sbx(python, algorithm, processes, on_gpu, options):
    """All at once, each for as many turns as fit."""
    settings, cores = speed.case(algorithm), sorted(os.sched_getaffinity(0))
    environment = os.environ | gpus.SHARING | {"JAX_PLATFORMS": "cuda" if on_gpu else "cpu"}
    with ExitStack() as stack:
        running = []
        for index in range(processes):
            pin = None if on_gpu else lambda index=index: os.sched_setaffinity(0, {cores[index]})
            running.append(
                stack.enter_context(speed.contestant(python, "sbx", settings, env=environment, preexec_fn=pin))
            )
        for process in running:
            speed.seconds(process)
        totals, turns, began = dict.fromkeys(running, 0), 0, time.perf_counter()
        while time.perf_counter() - began < options.seconds / 2:
            turns += 1
            for process in running:
                print(file=process.stdin, flush=True)
            for process in running:
                totals[process] += speed.seconds(process)
    return sum(turns * settings["turn"] / total for total in totals.values())


def table(options):
    on_gpu, cores = options.device == "gpu", len(os.sched_getaffinity(0))
    python = speed.peer_python(options.peer_venv.absolute(), *["jax[cuda13]"] * on_gpu)
    print(f"Peers: {speed.peer_versions(python)}\n")
    print("| Case | Surefoot | SBX, one process | SBX, best total | Ratio |\n|---|---|---|---|---|")
    for algorithm in options.algos.split(","):
        single = sbx(python, algorithm, 1, on_gpu, options)
        totals = {"1 process": single, f"{cores} on the cores": sbx(python, algorithm, cores, False, options)}
        if on_gpu:
            totals[f"{(cores + 1) // 2} on the GPU"] = sbx(python, algorithm, (cores + 1) // 2, True, options)
        way = max(totals, key=totals.get)
        if algorithm == "sac":
            alone = ours(algorithm, 1, options)
            print(f"| 1 sac run | {alone:,.0f} | {single:,.0f} | | {alone / single:.1f}x |", flush=True)
        total = ours(algorithm, options.runs, options)
        best = f"{totals[way]:,.0f} ({way})"
        cells = [
            f"{options.runs} {algorithm} runs",
            f"{total:,.0f}",
            f"{single:,.0f}",
            best,
            f"{total / totals[way]:.1f}x",
        ]
        print("|", " | ".join(cells), "|", flush=True)


def project(options):
    """Each run is taken to keep its speed, though the rest would go faster as the first ones finish."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["study", "hassan", "--algos", options.algos, "--device", options.device]
        began = time.perf_counter()
        speeds = sample(
            command, options.minutes * 40, folder, lambda: time.perf_counter() - began > options.minutes * 20
        )
        entries = [
            entry
            for entry in json.loads(Path(folder, "study.json").read_text())["entries"]
            if entry["stage"] != "baseline"
        ]
        reached = positions(folder)
    moving = {run: rate for run, rate in speeds.items() if rate}
    if not moving:
        sys.exit("No run logged a step in that time.")
    slowest = max((1e6 - reached[run]) / rate for run, rate in moving.items())
    whole = (1e6 * len(entries) - sum(reached.values())) / sum(moving.values())
    minutes = options.minutes + max(slowest, whole) / 60
    print(
        f"{len(moving)} of {len(entries)} runs were under way, at {sum(moving.values()):,.0f} steps a second in total."
    )
    print(f"A projection from {options.minutes:g} minutes, not a measurement: {minutes:.0f} minutes in all.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("table", "project"), help="project estimates the time of Hassan's 45 runs")
    parser.add_argument("--device", choices=("gpu", "cpu"), default="gpu", help="cpu only tries the benchmark out")
    parser.add_argument("--algos", default="sac,td3,ppo")
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--seconds", type=float, default=12, help="of each of Surefoot's measurements")
    parser.add_argument("--minutes", type=float, default=5, help="that the projection starts from")
    parser.add_argument("--peer-venv", type=Path, default=speed.HERE.parent / ".venv-peers-gpu")
    options = parser.parse_args()
    found = gpus.find(options.device)
    sizes = [f"{gpu.memory / 1e9:.0f} GB" for gpu in found]
    print(f"{machine.processor()}, {len(os.sched_getaffinity(0))} cores, GPUs: {sizes}")
    print(", ".join(f"{name} {number}" for name, number in machine.versions().items()))
    {"table": table, "project": project}[options.part](options)
