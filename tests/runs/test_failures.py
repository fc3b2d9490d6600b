import errno
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import contents, outcome, task, train

import surefoot
from surefoot.files.lock import hold


@pytest.mark.parametrize(
    ("algorithm", "fault", "message"),
    [
        ("sac", "observation", r"step 150: .*observation\[0\]"),
        ("ppo", "reward", "step 150: .*the reward"),
        ("sac", "huge", r"step 1\d\d: critic_loss is (inf|nan)"),
        ("ppo", "huge", r"step 192: \w+_loss is (inf|nan)"),
    ],
)
def test_nan_stops_the_run_and_keeps_the_last_good_checkpoint(algorithm, fault, message):
    settings = {"checkpoint_every": 100} | ({"reward_clip": None} if algorithm == "ppo" else {})
    with pytest.raises(surefoot.WorkFailed, match=f"{message}.*checkpoint at step 100"):
        train(algorithm, task("Walk"), 400, env_args={"fault": fault, "at": 150}, **settings)
    run = surefoot.Run("run")
    assert (run.record.status, run.record.step, run.policy.origin.step) == ("failed", 100, 100)
    assert np.isfinite(run.policy.act([0.0])).all()


@pytest.mark.parametrize("failing", range(4, 16))
def test_a_full_disk_loses_nothing(failing, monkeypatch):
    settings = {"checkpoint_every": 100, "eval_every": 100, "eval_episodes": 1}
    straight, calls, fsync = train("sac", task("Walk"), 300, "straight", **settings), [], os.fsync

    def filling(descriptor):
        calls.append(descriptor)
        if len(calls) >= failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", filling)
        with pytest.raises(surefoot.WorkFailed, match=r"At step \d+: the disk .* is full"):
            train("sac", task("Walk"), 300, **settings)
    assert not list(Path("run").rglob("*.partial"))
    assert outcome(train("sac", task("Walk"), 300, **settings)) == outcome(straight)


def test_two_writers_cannot_share_a_folder():
    with hold(Path("run")), pytest.raises(surefoot.BadInput, match="Another process"):
        train("random", task("Walk"), 10)
    assert train("random", task("Walk"), 10).record.status == "finished"


def test_a_run_whose_checkpoint_was_deleted_is_not_trained_over():
    shutil.rmtree(train("sac", task("Walk"), 100).path / "checkpoint")
    before = contents("run")
    assert train("sac", task("Walk"), 100).record.status == "finished"
    with pytest.raises(surefoot.BadInput, match="lost its checkpoint"):
        train("sac", task("Walk"), 200)
    assert contents("run") == before


def test_a_crash_just_after_the_last_checkpoint():
    path = train("sac", task("Walk"), 100).path / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"status": "running", "step": 0}))
    record = train("sac", task("Walk"), 100).record
    assert (record.status, record.step) == ("finished", 100)
