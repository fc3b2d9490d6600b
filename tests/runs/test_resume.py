"""A stopped run goes on to the very same end."""

import json
import random
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from support import as_options, contents, outcome, rows, start, task, tiny, train, wait_for

import surefoot
from surefoot.runs import checkpoint, loop
from surefoot.runs.preparation import prepare

WATCHED = {"eval_every": 150, "eval_episodes": 2, "log_every": 70, "checkpoint_every": 90}


def advance(algorithm, until, env="Walk", steps=900, env_args=None, **settings):
    overrides = tiny(algorithm, **WATCHED | settings)
    job = prepare(algorithm, task(env), steps=steps, overrides=overrides, env_args=env_args, out=Path("stopped"))
    list(loop.advance([job], until))
    return job


@pytest.mark.parametrize(
    ("algorithm", "env", "settings"),
    [
        ("ppo", "Walk", {"num_envs": 3, "normalize_observations": True, "normalize_rewards": True}),
        ("vpg", "SelfSaving", {}),
        ("td3", "Walk", {}),
        ("sac", "Walk", {"num_envs": 2, "update_every": 1, "n_step": 3, "normalize_observations": True}),
        ("random", "Walk", {}),
    ],
)
def test_stopping_anywhere_changes_nothing(algorithm, env, settings):
    # 900 steps wrap the buffer of 512.
    straight = train(algorithm, task(env), 900, "straight", **WATCHED, **settings)
    for until in (1, 33, 64, 301, 777, 900):
        advance(algorithm, until, env, **settings)
        assert surefoot.Run("stopped").record.status == ("finished" if until == 900 else "stopped")
    assert outcome("stopped") == outcome(straight)
    assert not surefoot.Run("stopped").record.notices


def checkpointed_step(folder):
    manifest = Path(folder, "checkpoint", "manifest.json")
    return json.loads(manifest.read_text())["step"] if manifest.exists() else 0


@pytest.mark.parametrize("algorithm", ["ppo", "sac"])
def test_signals_and_kills(algorithm):
    settings, arguments = tiny(algorithm, **WATCHED), {"sleep": 0.001}
    command = ["train", algorithm, task("Walk"), "--steps", 1800, "--out", "run", "--env-arg", "sleep=0.001"]
    straight = train(algorithm, task("Walk"), 1800, "straight", env_args=arguments, **WATCHED)
    for number, status in ((signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 143)):
        before = checkpointed_step("run")
        process = start(*command, *as_options(settings))
        wait_for(lambda before=before: checkpointed_step("run") > before, process)
        time.sleep(random.Random(before).random() / 10)
        process.send_signal(number)
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode == status
        assert surefoot.Run("run").record.status == ("running" if status < 0 else "stopped")
    assert outcome(train(algorithm, task("Walk"), 1800, env_args=arguments, **WATCHED)) == outcome(straight)


def test_rows_logged_after_the_checkpoint_are_cut():
    straight = train("random", task("Walk"), 900, "straight", **WATCHED)
    advance("random", 310)
    for name in ("train.csv", "eval.csv"):
        with Path("stopped", name).open("a") as file:
            file.write(Path("stopped", name).read_text().splitlines()[-1] + "\n450,0,-3.")
    advance("random", 900)
    assert outcome("stopped") == outcome(straight)


@pytest.mark.parametrize("until", [100, 102])  # at the end of a period, and within one
def test_an_env_that_cannot_be_replayed_starts_a_new_episode_and_no_false_transition(until):
    for step in (until, 200):
        advance("sac", step, env_args={"unseeded": True, "endless": True}, eval_every=0)
    assert f"step {until}" in surefoot.Run("stopped").record.notices[0]
    stored = checkpoint.Checkpoint(Path("stopped/checkpoint"))
    chunks = stored.experience(stored.tensors()["envs/0/observation"][None])
    assert np.flatnonzero(np.concatenate([chunk.truncated for _, chunk in chunks])).tolist() == [until - 1]


def test_a_larger_budget_extends_a_run():
    settings = {"anneal_learning_rate": False, "buffer_size": 10_000}
    train("sac", task("Walk"), 130, **settings)
    extended = surefoot.train("sac", task("Walk"), steps=700, out="run", progress=False)
    assert [(item.step, item.from_steps) for item in extended.record.extensions] == [(130, 130)]
    straight = train("sac", task("Walk"), 700, "straight", **settings)
    assert outcome(extended)["policy.safetensors"] == outcome(straight)["policy.safetensors"]


def test_an_extension_stretches_the_schedule():
    before = train("ppo", task("Walk"), 128).policy.weights["output.bias"]
    assert abs(train("ppo", task("Walk"), 256).policy.weights["output.bias"] - before).max() > 1e-3


def test_replay_chunks_are_written_once_and_dropped_when_the_ring_has_passed_them():
    advance("td3", 400)
    early = contents("stopped/checkpoint")
    advance("td3", 900)
    late = contents("stopped/checkpoint")
    kept = [path for path in early if path in late and "replay" in path.name]
    assert kept
    assert all(early[path] == late[path] for path in kept)
    assert not any(path.name.startswith("replay-0-") for path in late)


def test_a_callback_sees_evaluations_and_can_stop_the_run():
    seen = []
    run = train(
        "random", task("Walk"), 900, callback=lambda event: seen.append(event.step) or len(seen) == 2, **WATCHED
    )
    assert (seen, run.record.status, run.record.step) == ([150, 300], "stopped", 300)


def test_the_best_policy_is_that_of_the_best_evaluation():
    run = train("ppo", task("Walk"), 900, **WATCHED)
    means = {step: np.mean(returns) for step, returns in run.evaluations.items()}
    assert surefoot.load(run, best=True).origin.step == max(means, key=means.get)
    assert list(means) == [150, 300, 450, 600, 750, 900]
    assert rows(run.path / "train.csv")[-1]["step"] == "900"
