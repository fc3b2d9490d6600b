"""Whatever a file holds, a command gives a result or a clear error: never a traceback, and never a hang."""

import csv
import io
import json
import shutil
import signal
import sys
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import openpyxl
import pytest
from drills.mutation import mutate
from support import EXAMPLES
from tensorboardX import SummaryWriter

from surefoot.packing import plan_reading, plan_writing
from surefoot.studies.costs import Costs

PACK = "pack {} --policy lowest --max-bins 2 --out out.csv"
COMMANDS = {
    "order.csv": [PACK],
    "order.json": [PACK],
    "order.xlsx": [PACK],
    "plan.json": ["verify {}", "view {}", "pack order.json --policy lowest --start {} --out out.json"],
    "plan.csv": ["verify {} --bin euro", "view {} --bin euro"],
    "bed-bpp.json": ["verify {} --bin euro"],
    "journal.jsonl": ["pack --stream --policy lowest --gap 0 --journal {} --out out.json"],
    "study.toml": ["study {} --dry-run"],
    "settings.toml": ["train random Pendulum-v1 --steps 5 --settings {} --out out"],
    "run/run.json": ["report run --out out", "train td3 Pendulum-v1 --out run"],
    "run/checkpoint/manifest.json": ["train td3 Pendulum-v1 --out run"],
    "run/eval.csv": ["report run --out out", "train td3 Pendulum-v1 --out run"],
    "run/train.csv": ["report run --out out"],
    "study/study.json": ["report study --out out"],
    "table.csv": ["report {} --out out"],
    "sb3/evaluations.npz": ["report sb3 --out out"],
    "sb3/0.monitor.csv": ["report sb3 --out out"],
    "sb3/progress.csv": ["report {} --out out"],
    "spinning/progress.txt": ["report spinning --out out"],
    "spinning/config.json": ["report spinning --out out"],
    "cleanrl/tfevents": ["report cleanrl --out out"],
}
TEXTS = {
    "order.json": '{"orders": [{"id": "order", "bin": [700, 600, 900], "boxes": [{"size": [300, 200, 100], "weight": 2, "qty": 3, "max_load": 9}, {"id": "a", "length": "40cm", "width": 300, "height": 200, "weight": 1, "tips": true}]}]}',
    "settings.toml": 'algorithm = "random"\npreset = "hassan"\nhidden = [8]\neval_episodes = 1\ninfo_keys = ["a"]\nmax_episode_steps = 9\ngamma = 0.9\n',
    "table.csv": "algorithm,env,seed,step,return,seconds\n"
    + "".join(
        f"{name},T,{seed},{step},{seed + step / 7:.2f},{step}\n"
        for name in "ab"
        for seed in (1, 2)
        for step in (10, 20)
    ),
    "sb3/0.monitor.csv": '#{"t_start": 100, "env_id": "Hopper-v5"}\nr,l,t\n1.5,5,1\n3,6,4\n',
    "sb3/progress.csv": "rollout/ep_rew_mean,time/total_timesteps,time/time_elapsed,train/value_loss\n1,10,1,4\n2,20,2,3\n",
    "spinning/progress.txt": "AverageEpRet\tTotalEnvInteracts\tLossQ\tTime\n1\t4000\t9\t5\n2\t8000\t7\t11\n",
    "spinning/config.json": '{"exp_name": "td3", "seed": 3, "env_name": "Ant-v2"}',
}


@pytest.fixture
def inputs(samples, undrawn, monkeypatch):
    for name, text in TEXTS.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True)
    book = openpyxl.Workbook()
    for row in csv.reader(Path("order.csv").read_text().splitlines()[:3]):
        book.active.append([int(cell) if cell.isdigit() else cell for cell in row])
    book.save("order.xlsx")
    for name, format in (("plan.csv", "csv"), ("bed-bpp.json", "bed-bpp")):
        plan_writing.write(plan_reading.read(Path("plan.json")), Path(name), format)
    np.savez("sb3/evaluations.npz", timesteps=[10, 20], results=[[1, 3.5], [5, 9]])
    with SummaryWriter("cleanrl") as writer:
        for step in range(5):
            writer.add_scalar("charts/episodic_return", step, 10 * step)
    next(Path("cleanrl").iterdir()).rename("cleanrl/tfevents")
    monkeypatch.setattr(Costs, "probe", lambda jobs: Costs({}, {}))  # it starts a process
    monkeypatch.setattr("plotly.offline.get_plotlyjs", lambda: "")


@pytest.fixture
def watchdog():
    """Call it to allow another minute of processor time."""
    previous = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("It hangs."))
    yield lambda: signal.setitimer(signal.ITIMER_VIRTUAL, 60)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, previous)


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("rounds", [8, pytest.param(150, marks=pytest.mark.long)])
def test_any_content_gives_a_result_or_a_clear_error(cli, inputs, watchdog, monkeypatch, name, rounds):
    path = Path(name)
    shutil.copytree("run", "kept")
    whole, statuses = path.read_bytes(), Counter()
    for seed in range(rounds):
        content = mutate(Random(f"{name} {seed}"), path.suffix, whole) if seed else whole
        for command in COMMANDS[name]:
            for folder in ("out", "run"):
                shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree("kept", "run")
            path.write_bytes(content)
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b'{"op": "state"}')))
            watchdog()
            try:
                status, out, error = cli(*command.format(name).split(), "--json")
            except BaseException as failure:
                failure.add_note(f"surefoot {command.format(name)}, on {content!r:.3000}")
                raise
            assert json.loads(out) if out else status and "Error: " in error
            assert seed or status == 0, error
            statuses[status] += 1
    assert statuses.keys() <= {0, 1, 2}
