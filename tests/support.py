"""Helpers that several tests share."""

import csv
import subprocess
import sys
import time
from pathlib import Path

import surefoot

TASKS = Path(__file__).with_name("tasks.py")
LEARNERS = ("vpg", "ppo", "ddpg", "td3", "sac")
ON_POLICY = ("vpg", "ppo")
TIMES = ("seconds", "steps_per_second")


def task(name):
    return f"{TASKS}:{name}"


def tiny(algorithm, **more):
    """Settings that learn a probe task in a second. Tests share them so that they share compiled code."""
    shared = {"hidden": (16,), "learning_rate": 0.01, "anneal_learning_rate": True, "eval_every": 0}
    shared |= {"normalize_observations": False, "precision": "float32"}
    if algorithm in ON_POLICY:
        own = {"rollout_steps": 64, "normalize_rewards": False, "batch_size": 32 if algorithm == "ppo" else 0}
    elif algorithm == "random":
        own = {}
    else:
        own = {"warmup": 64, "batch_size": 32, "update_every": 4, "updates_per_step": 1.0, "tau": 0.1, "n_step": 1}
        own |= {"buffer_size": 512, "critic_layer_norm": False, "policy_delay": 2 if algorithm == "td3" else 1}
    return shared | own | more


def train(algorithm, env, steps, out="run", *, seed=None, env_args=None, callback=None, **settings):
    settings = tiny(algorithm, **settings)
    return surefoot.train(
        algorithm,
        env,
        steps=steps,
        seed=seed,
        out=out,
        env_args=env_args,
        callback=callback,
        progress=False,
        **settings,
    )


def rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def outcome(folder):
    """All of a run that must not depend on how it was interrupted."""
    folder = Path(folder)
    logs = {
        name: [{key: value for key, value in row.items() if key not in TIMES} for row in rows(folder / name)]
        for name in ("train.csv", "eval.csv")
    }
    return logs | {path.name: path.read_bytes() for path in folder.glob("*.safetensors")}


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def start(*arguments, **options):
    command = [sys.executable, "-m", "surefoot", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def wait_for(condition, process, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def as_options(settings):
    from surefoot.values import spell

    return [part for key, value in settings.items() for part in ("--set", f"{key}={spell(value)}")]
