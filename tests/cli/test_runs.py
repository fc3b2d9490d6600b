import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

import pytest
from support import contents, start, task

from surefoot import machine
from surefoot.agents.catalogue import ALGORITHMS
from surefoot.values import parse_assignments, parse_count

SPACED = task("Spaced")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["trian"], "Did you mean 'train'"),
        (["train", "sack", "Pendulum-v1"], "Did you mean 'sac'"),
        (["train", "sac", "halfcheeta-v5"], "Did you mean 'HalfCheetah-v5'"),
        (["train", "sac", "LunarLander-v1"], "Did you mean 'LunarLander-v3'"),
        (["train", "sac", "Pendulum-v1", "--set", "gama=0.9"], "Did you mean 'gamma'"),
        (["train", "sac", "Pendulum-v1", "--preset", "spinningup"], "Did you mean 'spinning-up'"),
        (["train", "sac", "Pendulum-v1", "--set", "gamma=1.5"], "gamma: Input should be less than or equal to 1"),
        (["train", "sac", "Pendulum-v1", "--set", "learning_rate=nan"], "learning_rate"),
        (["train", "sac", "Pendulum-v1", "--set", "gamma=0,99"], "gamma"),
        (["train", "sac", "Pendulum-v1", "--set", "hidden=64,0"], "hidden takes"),
        (["train", "sac", "Pendulum-v1", "--set", "batch_size=true"], "batch_size"),
        (["train", "sac", "Pendulum-v1", "--set", "gamma"], "KEY=VALUE"),
        (["train", "sac", "Pendulum-v1", "--steps", "0"], "steps must be from 1"),
        (["train", "sac", "Pendulum-v1", "--steps", "1.5"], "whole number"),
        (["train", "sac", "Pendulum-v1", "--env-arg", "gravity=3"], "takes no argument 'gravity'"),
        (["train", "sac", "Humanoid-v5", "--steps", "1b", "--set", "buffer_size=1b"], "Lower buffer_size"),
        (["train", "sac", SPACED, "--env-arg", "actions=unbounded"], "finite bounds"),
        (["train", "td3", SPACED, "--env-arg", "actions=multidiscrete"], "use ppo or vpg"),
        (["train", "ppo", SPACED, "--env-arg", "actions=dict"], "not supported"),
        (["train", "ppo", SPACED, "--env-arg", "observations=image"], "'camera' is an image"),
        (["train", "ppo", SPACED, "--env-arg", "observations=text"], "Text observations are not supported"),
        (["train", "ppo", task("normalised")], "normalize_observations=true"),
        (["train", "ppo", task("vector"), "--env-arg", "mode=NextStep"], "SAME_STEP"),
        (["train", "ppo", task("Wlak")], "Did you mean 'Walk'"),
        (["train", "ppo", "absent.py:make"], "absent.py"),
        (["train", "ppo", "absent.module:make"], "no module 'absent.module'"),
        (["eval", "absent"], "no run folder"),
        (["verify", "x" * 300], "name too long"),
        (["train", "sac", "Pendulum-v1", "--steps", "9" * 5000], "whole number"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(cli, arguments, message):
    status, out, error = cli(*arguments)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert message in error
    assert not list(Path().iterdir())


def test_train_then_eval_then_export(cli):
    status, out, error = cli("train", "ppo", "CartPole-v1", "--steps", "1k", "--set", "hidden=8x8", "--json")
    result = json.loads(out)
    assert (status, result["step"], result["status"]) == (0, 1000, "finished")
    assert "evaluation return" in error
    assert "\x1b" not in error
    stored = json.loads(Path(result["run"], "run.json").read_text())
    assert (stored["format"], stored["settings"]["hidden"], stored["versions"]) == (1, [8, 8], machine.versions())
    assert len(json.loads(cli("eval", result["run"], "--episodes", 3, "--json")[1])["returns"]) == 3
    assert "The best policy" in cli("eval", result["run"], "--best")[1]
    assert "The last policy" in cli("export", result["run"], "--out", "policy.onnx")[1]
    assert "other observations or actions" in cli("eval", result["run"], "--env", "Acrobot-v1")[2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (["--seed", 1], "seed is 0 there and 1 here"),
        (["--set", "gamma=0.5"], "gamma is 0.9 there and 0.5 here"),
        (["--preset", "hassan"], "preset is default there"),
        (["--env-arg", "g=3"], "env_args"),
        (["--steps", 10], "can only grow"),
    ],
)
def test_a_different_run_is_refused_with_the_difference(cli, change, message):
    command = ["train", "random", "Pendulum-v1", "--steps", 50, "--out", "run", "--set", "gamma=0.9"]
    cli(*command)
    before = contents("run")
    status, _, error = cli(*command, *change)
    assert (status, contents("run")) == (2, before)
    assert message in error
    assert "already finished" in cli(*command)[2]
    assert contents("run") == before


def test_someone_elses_files_are_not_overwritten(cli):
    Path("eval.csv").write_text("mine")
    assert cli("train", "random", "Pendulum-v1", "--out", ".")[0] == 2
    assert Path("eval.csv").read_text() == "mine"


def test_a_stored_run_never_imports_the_users_code(cli):
    cli("train", "random", task("Walk"), "--steps", 10, "--out", "run")
    status, _, error = cli("eval", "run")
    assert (status, "--env tasks.py:Walk" in error) == (2, True)
    assert cli("eval", "run", "--env", task("Walk"))[0] == 0


def test_an_error_in_the_users_env_shows_their_traceback():
    process = start("train", "random", task("Walk"), "--env-arg", "fault=error")
    error = process.communicate()[1]
    assert process.returncode == 1
    assert 'raise KeyError("my own mistake")' in error


def test_a_terminal_gets_a_bar_with_return_speed_and_time_left():
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "surefoot", "train", "random", "Pendulum-v1", "--steps", "5k"]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm", "COLUMNS": "120"}):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    assert all(part in shown.decode() for part in ("━", "5,000/5,000  return -", "steps/s", "left"))


def test_help_lists_every_setting_and_imports_nothing_heavy():
    script = (
        "import atexit, sys; from surefoot.cli.main import main;"
        "atexit.register(lambda: print({'numpy', 'jax', 'pydantic', 'rich'} & set(sys.modules)));"
        "main(['train', '--help'])"
    )
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert shown.endswith("set()\n")
    for item in (item for algorithm in ALGORITHMS.values() for item in fields(algorithm.settings)):
        assert f"  {item.name:<23} {item.metadata['description']}\n" in shown


def test_values_are_typed():
    assert [parse_count(text, "") for text in ("1M", "200k", "1e6", "1.5k", "1_000", 1e5)] == [
        10**6,
        200_000,
        10**6,
        1500,
        1000,
        10**5,
    ]
    typed = parse_assignments(["a=False", "b=false", "c=8x8", "d=1e-3", "e=[1, 2]", "f=x=y", "g='1'"], "")
    assert typed == {"a": False, "b": False, "c": "8x8", "d": 0.001, "e": [1, 2], "f": "x=y", "g": "1"}
