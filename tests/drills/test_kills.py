"""SIGKILL at random moments. What comes out must equal work that was never stopped."""

import json
import shutil
import signal
import subprocess
import time
from pathlib import Path
from random import Random

import numpy as np
import pytest
from support import as_options, outcome, rows, start, task, tiny

import surefoot
from surefoot.packing import generators, plan_writing
from surefoot.packing.stream import Stream

WATCHED = {"eval_every": 100, "eval_episodes": 2, "log_every": 30, "checkpoint_every": 20}


def drill(long):
    return pytest.mark.parametrize("kills", [1, pytest.param(long, marks=pytest.mark.long)])


def writes():
    return {(path, path.stat().st_mtime_ns) for path in Path("killed").rglob("run.json")}


def survive(cli, command, result, kills, seconds):
    """Each kill comes up to `seconds` after a run's first write. Work that ends first is checked and begun again."""
    random = Random(kills)
    assert cli(*command, "--out", "straight")[0] == 0
    while kills:
        before = writes()
        with start(*command, "--out", "killed") as process:
            while process.poll() is None and writes() == before:
                time.sleep(0.005)
            time.sleep(seconds * random.random() ** 2)
            process.kill()
            assert "Traceback" not in process.communicate()[1]
        kills -= process.returncode == -signal.SIGKILL
        if process.returncode != -signal.SIGKILL or not kills:
            assert process.returncode == 0 or cli(*command, "--out", "killed")[0] == 0
            assert result(Path("killed")) == result(Path("straight"))
            assert not list(Path("killed").rglob("*.partial"))
            shutil.rmtree("killed")


@drill(20)
def test_train(cli, kills):
    command = ["train", "sac", task("Walk"), "--steps", 400 + 100 * kills, *as_options(tiny("sac", **WATCHED))]
    survive(cli, command, outcome, kills, 1)


@pytest.mark.long  # test_studies.py kills one once
def test_a_study(cli, undrawn):
    def result(study):
        finals = [(row["variant"], row["seeds"], row["final_mean"]) for row in rows(study / "summary.csv")]
        return finals, {path.parent.relative_to(study): outcome(path.parent) for path in study.rglob("run.json")}

    command = ["tune", "ppo", task("Walk"), "--vary", "gamma=0.5,0.9", "--seeds", 2, "--steps", 200]
    survive(cli, [*command, "--workers", 2, *as_options(tiny("ppo", **WATCHED))], result, 15, 3)


@drill(15)
def test_a_stream(kills):
    random, boxes = Random(kills), generators.grocery(np.random.default_rng(0), 30 * kills)
    others = {7: {"op": "undo"}, 19: {"op": "next_bin"}}
    lines = [
        json.dumps(others.get(key % 20, {"id": box.id, "size": [box.length, box.width, box.height]}) | {"key": key})
        for key, box in enumerate(boxes)
    ]
    straight = Stream(surefoot.Packer(policy="lowest", gap=6))
    expected, answers = [f"{json.dumps(straight.answer(line))}\n" for line in lines], []
    command = ["pack", "--stream", "--policy", "lowest", "--journal", "cell.jsonl", "--out", "plan.json"]
    for _ in range(kills):
        with start(*command, stdin=subprocess.PIPE) as process:
            print(*lines[len(answers) :][:25], sep="\n", file=process.stdin, flush=True)
            answers += [process.stdout.readline() for _ in range(random.randint(1, 10))]
            time.sleep(random.random() / 200)
            process.kill()  # answers on their way are lost with it, so their requests are sent again
    with start(*command, stdin=subprocess.PIPE) as process:
        answers += process.communicate("\n".join(lines[len(answers) :]))[0].splitlines(keepends=True)
    assert answers == expected
    assert [json.loads(line)["request"]["key"] for line in Path("cell.jsonl").read_text().splitlines()[1:]] == list(
        range(len(lines))
    )
    assert Path("plan.json").read_text() == plan_writing.as_json(straight.plan())
