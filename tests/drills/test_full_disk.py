"""A real disk that fills up: each command says so, loses nothing, and finishes once there is room."""

import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import EXAMPLES, SAMPLES, as_options, contents, outcome, rerun_in_namespace, start, task, tiny

PAGE = 4096
WATCHED = {"eval_every": 100, "eval_episodes": 1, "checkpoint_every": 100}
REQUESTS = "".join(f"{json.dumps({'key': key, 'size': [200, 200, 100]})}\n" for key in range(60)).encode()


def runs(folder):
    return {path.parent.relative_to(folder): outcome(path.parent) for path in folder.rglob("run.json")}


def files(folder):
    found = contents(folder).items()
    return {path.relative_to(folder): content for path, content in found if not path.name.endswith(".lock")}


TRAIN = [
    "train",
    "sac",
    task("Walk"),
    "--steps",
    200,
    "--tensorboard",
    "--out",
    "{}",
    *as_options(tiny("sac", **WATCHED)),
]
STUDY = ["compare", task("Walk"), "--algos", "random", "--seeds", 1, "--steps", 50, "--out", "{}"]
# Each command, what must come out the same, and the pages of room to try it with. The first is too few.
SHORT = [
    (TRAIN, runs, [0, 9]),
    (["report", SAMPLES / "run", "--out", "{}"], files, [0, 3]),
    (["export", SAMPLES / "run", "--out", "{}/policy.onnx"], files, [0]),
    (["pack", EXAMPLES / "order.csv", "--policy", "lowest", "--out", "{}/plan.json"], files, [0, 1]),
    (["view", SAMPLES / "plan.json", "--out", "{}/plan.html"], files, [9]),
    (["pack", "--stream", "--policy", "lowest", "--journal", "{}/cell.jsonl"], files, [0, 1, 2]),
]
LONG = [(TRAIN, runs, range(30)), (STUDY, runs, range(0, 64, 9))]


@pytest.mark.parametrize(
    "cases", [pytest.param(SHORT, id="short"), pytest.param(LONG, id="long", marks=pytest.mark.long)]
)
def test_a_full_disk(cli, undrawn, monkeypatch, cases):
    if rerun_in_namespace("--mount"):
        return

    def run(command, folder):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(REQUESTS)))
        return cli(*(str(part).format(folder) for part in command))

    disk, straight, out = Path("disk"), Path("straight"), Path("disk/out")
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk], check=True)
    for command, result, rooms in cases:
        assert run(command, straight)[0] == 0
        for room in rooms:
            with (disk / "ballast").open("wb") as ballast:
                os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(disk).free - room * PAGE)
            status, _, error = run(command, out)
            assert status in (1, 2) or room > rooms[0], (command[0], room)
            assert status == 0 or "space" in error, (command[0], room, error)
            (disk / "ballast").unlink()
            assert run(command, out)[0] == 0
            assert result(out) == result(straight)
            assert not list(out.rglob("*.partial"))
            shutil.rmtree(out)
        shutil.rmtree(straight)


def test_output_that_cannot_be_written_is_one_message():
    with start("verify", SAMPLES / "plan.json") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("Error: Cannot write standard output: Broken pipe.\n", 1)
