"""The GPU's path, on a CPU: groups under vmap, with physics and evaluation in other processes."""

import shutil
import stat
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import outcome, rows, task, tiny

import surefoot
from surefoot import gpus
from surefoot.processes import Local
from surefoot.runs import loop
from surefoot.runs.events import Failed
from surefoot.runs.preparation import prepare
from surefoot.runs.program import program_for
from surefoot.studies import local
from surefoot.studies.sizing import Sizing
from surefoot.studies.worker import Unit

WATCHED = {"eval_every": 50, "eval_episodes": 2, "log_every": 50}


def job(name, seed, algorithm="td3", env_args=None, **settings):
    overrides = tiny(algorithm, **WATCHED | settings)
    return prepare(
        algorithm, task("Walk"), steps=150, seed=seed, overrides=overrides, env_args=env_args, out=Path(name)
    )


def weights(folder):
    return np.concatenate([array.ravel() for array in surefoot.load(folder).weights.values()])


def test_a_parallel_group_matches_runs_alone_resumes_exactly_and_outlives_a_segfault():
    def group(name, env_args=None):
        each_step = {"update_every": 1, "learning_rate": 0.001}
        return [job(f"{name}0", 0, **each_step), job(f"{name}1", 1, env_args=env_args, gamma=0.5, **each_step)]

    list(loop.advance(group("together"), parallel=True))
    for alone in group("alone"):
        list(loop.advance([alone]))
    for seed in (0, 1):
        assert weights(f"together{seed}") == pytest.approx(weights(f"alone{seed}"), abs=2e-4)
        assert surefoot.Run(f"together{seed}").final_return == pytest.approx(
            surefoot.Run(f"alone{seed}").final_return, abs=0.01
        )
        assert len(rows(f"together{seed}/eval.csv")) == 6

    faulty = group("mixed", {"fault": "crash", "at": 60})
    (failure,) = (event for event in loop.advance(faulty, parallel=True) if isinstance(event, Failed))
    assert (failure.run, "SIGSEGV" in str(failure.error)) == (1, True)
    assert outcome("mixed0") == outcome("together0")

    list(loop.advance(group("paused"), 90, parallel=True))
    Path("paused1").rename("leaver")
    shutil.copytree("leaver", "paused1")
    list(loop.advance(group("paused"), parallel=True))
    assert [outcome(f"paused{seed}") for seed in (0, 1)] == [outcome(f"together{seed}") for seed in (0, 1)]
    surefoot.train("td3", task("Walk"), out="leaver", progress=False)
    assert weights("leaver") == pytest.approx(weights("together1"), abs=2e-4)


def test_each_update_starts_while_the_envs_step(monkeypatch):
    run, calls = job("run", 0, update_every=1, eval_every=0), []

    def watch(owner, name):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *arguments: calls.append(name) or original(*arguments))

    watch(Local, "send")
    watch(program_for(run), "learn")
    watch(Local, "receive")
    list(loop.advance([run]))
    overlapped = " ".join(calls).count("send learn receive")
    assert overlapped == calls.count("learn") - 1 > 0  # no step follows the last


def test_a_study_in_groups_gives_the_runs_of_one_without():
    def study(name, group):
        options = {"seeds": 2, "steps": 128, "settings": tiny("ppo", learning_rate=0.001, **WATCHED), "workers": 1}
        surefoot.compare(task("Walk"), "ppo", group=group, out=name, progress=False, **options)
        return np.array([weights(path.parent) for path in sorted(Path(name, "runs").rglob("run.json"))])

    grouped = study("grouped", 2)
    assert grouped == pytest.approx(study("alone", None), abs=2e-4)
    assert abs(grouped[0] - grouped[1]).max() > 0.1


def big(algorithm, env="HalfCheetah-v5", preset="hassan"):
    return prepare(algorithm, env, preset=preset, overrides={}, out=Path("unused"))


def test_group_size_follows_device_memory():
    def size(gigabytes, run, alike=100):
        return Sizing(16, 128e9, int(gigabytes * 1e9)).group_size(run, alike)

    cheetah, humanoid = big("sac"), big("sac", "Humanoid-v5")
    assert (size(60, cheetah), size(60, cheetah, 15), size(0, cheetah)) == (50, 15, 1)
    assert (size(60, humanoid), size(8, humanoid)) == (17, 1)  # 19 buffers of 1.5 GB fit twice, so six groups
    assert size(60, big("ppo"), 16) == 8
    sizing = Sizing(16, 128e9, 60 * 10**9)
    assert [sizing.on_gpu(run) for run in (cheetah, big("ppo", preset="default"), big("random"))] == [
        True,
        False,
        False,
    ]
    assert replace(sizing, device="gpu").on_gpu(big("ppo", preset="default"))


def test_groups_go_side_by_side_on_the_emptier_gpu_until_memory_is_full(monkeypatch):
    class Idle:
        def __init__(self, gpu, visible=None):
            self.visible = visible

        def send(self, *call):
            pass

    monkeypatch.setattr(gpus, "survey", lambda: ((gpus.Gpu("3", 20 * 10**9), gpus.Gpu("5", 20 * 10**9)), None))
    monkeypatch.setattr(local, "start_worker", Idle)
    monkeypatch.setattr(local.machine, "memory", lambda: 128e9)
    venue, unit = local.ThisMachine(16, "auto", None), Unit((big("sac", "Humanoid-v5"),) * 2, 10, gpu=True)
    assert [stint and stint.visible for stint in (venue.start(unit) for _ in range(5))] == ["3", "5", "3", "5", None]


@pytest.fixture
def smi(monkeypatch, tmp_path):
    """A machine whose driver lists what the test says."""

    def listing(text):
        program = tmp_path / "nvidia-smi"
        program.write_text(f"#!/bin/sh\necho '{text}'\n")
        program.chmod(program.stat().st_mode | stat.S_IXUSR)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
        monkeypatch.delenv("JAX_PLATFORMS")
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "99")  # so that JAX finds none, whatever is installed

    gpus.survey.cache_clear()
    yield listing
    gpus.survey.cache_clear()


@pytest.mark.parametrize("command", [["train", "sac"], ["compare"]])
def test_a_gpu_that_is_not_there_is_never_replaced_silently(cli, smi, command):
    smi("No devices found.")
    status, _, error = cli(*command, "Pendulum-v1", "--device", "gpu")
    assert (status, "shows none" in error, Path("runs").exists(), Path("studies").exists()) == (2, True, False, False)


def test_a_gpu_that_jax_cannot_use_is_mentioned_once_with_the_cure(cli, smi):
    smi("GPU 0: Some card")
    errors = [cli("compare", "Pendulum-v1", "--algos", "random", "--dry-run")[2] for _ in range(2)]
    assert "".join(errors).count('pip install ".[cuda]"') == 1
    status, _, error = cli("train", "sac", "Pendulum-v1", "--device", "gpu")
    assert (status, 'pip install ".[cuda]"' in error) == (2, True)
