"""Stored files of every format so far still open, and damaged or newer ones are refused without loss."""

import json
import pickle
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import SAMPLES, contents, values_of

import surefoot
from surefoot.packing import plan_reading
from surefoot.packing.stream import Stream

every_format = pytest.mark.parametrize(
    "samples", sorted(SAMPLES.parent.glob("format-*")), indirect=True, ids=lambda path: path.name
)


@every_format
def test_a_policy_acts_and_a_run_goes_on(samples):
    assert surefoot.load("run/policy.safetensors").act(samples["observation"]) == pytest.approx(samples["action"], 1e-4)
    run = surefoot.train("td3", "Pendulum-v1", out="run", progress=False)
    assert list(map(list, run.evaluations.items()))[:-1] == samples["evaluations"]
    assert (run.record.status, run.policy.origin.step) == ("finished", 60)


@every_format
def test_a_study_is_reported_without_training_again(samples, undrawn):
    before = contents("study/runs")
    for report in (surefoot.report("study"), surefoot.study(samples["study"], preset="hassan", out="study")):
        assert [row["final_mean"] for row in report.summary] == pytest.approx(samples["finals"])
    assert contents("study/runs") == before


@every_format
def test_a_packing_policy_judges_piles_as_it_did(samples):
    assert values_of("scorer.safetensors") == pytest.approx(samples["values"], abs=1e-4)
    assert surefoot.Packer("euro", policy="scorer.safetensors").place(surefoot.Box(400, 300, 200))


@every_format
def test_a_plan_is_verified_and_a_journal_gives_its_pile(samples):
    plan = plan_reading.read(Path("plan.json"))
    assert [list(step.placement.position) for step in plan.orders[0].steps] == samples["positions"]
    assert (plan.limits.max_weight, plan.orders[0].unplaced[0].box.id, surefoot.verify(plan).safe) == (
        100,
        "ladder",
        True,
    )
    with closing(Stream(surefoot.Packer(), Path("journal.jsonl"))) as stream:
        assert json.loads(json.dumps(stream.answer('{"op": "state"}'))) == samples["state"]


HARMS = {
    "empty": lambda content: b"",
    "half": lambda content: content[: len(content) // 2],
    "all but the end": lambda content: content[:-2],
    "a flipped bit": lambda content: content[:-9] + bytes([content[-9] ^ 4]) + content[-8:],
    "newer": lambda content: content.replace(b'format": 1', b'format": 7').replace(b'format\\": 1', b'format\\": 7'),
}
CUTS = ("empty", "half", "all but the end")
RESUME = "train td3 Pendulum-v1 --out run --quiet"
READERS = {
    "run/run.json": [RESUME, "report run", "train td3 Pendulum-v1 --init-from run"],
    "run/*.csv": [RESUME],
    "run/checkpoint/*": [RESUME],
    "run/policy.safetensors": ["eval run", "export run --out policy.onnx", "train td3 Pendulum-v1 --init-from run"],
    "run/best.safetensors": ["eval run --best"],
    "study/study.json": ["report study", "compare Pendulum-v1 --out study"],
    "study/.report.json": ["report study", "compare Pendulum-v1 --out study"],
    "plan.json": ["verify plan.json", "view plan.json", "pack absent.csv --start plan.json"],
}


def stored():
    return {path: content for path, content in contents(".").items() if not path.name.endswith(".lock")}


@pytest.mark.parametrize("pattern", READERS)
def test_a_damaged_or_newer_file_is_named_and_nothing_is_overwritten(cli, samples, undrawn, pattern):
    paths = sorted(Path().glob(pattern))
    assert paths
    for path in paths:
        whole = path.read_bytes()
        for harm in {".csv": CUTS, ".json": (*CUTS, "newer"), ".safetensors": HARMS}[path.suffix]:
            path.write_bytes(HARMS[harm](whole))
            before = stored()
            for command in READERS[pattern]:
                status, _, error = cli(*command.split())
                assert (status, path.name in error, "Upgrade" in error) == (2, True, harm == "newer"), (harm, error)
                assert stored() == before
        path.write_bytes(whole)


@pytest.mark.parametrize("name", ["run.json", "eval.csv", "train.csv"])
@pytest.mark.parametrize("harm", CUTS)
def test_a_report_names_a_finished_runs_file_that_is_cut_short(samples, undrawn, name, harm):
    path = min(Path("study/runs").rglob(name))
    path.write_bytes(HARMS[harm](path.read_bytes()))
    assert any(str(path) in note for note in surefoot.report("study").notes)
    if name == "eval.csv":
        with pytest.raises(surefoot.BadInput, match=r"eval\.csv is damaged"):
            _ = surefoot.Run(path.parent).final_return


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


@pytest.mark.parametrize("pattern", READERS)
def test_a_pickle_is_never_loaded(cli, samples, undrawn, pattern):
    for path in Path().glob(pattern):
        path.write_bytes(pickle.dumps(Trap()))
    assert {cli(*command.split())[0] for command in READERS[pattern]} == {2}
    assert not Path("sprung").exists()


def test_a_pickle_in_a_log_is_never_loaded(cli):
    Path("log").mkdir()
    np.savez("log/evaluations.npz", timesteps=[1], results=np.array([Trap()]))
    assert (cli("report", "log")[0], Path("sprung").exists()) == (2, False)
    np.load("log/evaluations.npz", allow_pickle=True)["results"]
    assert Path("sprung").exists()


@pytest.mark.parametrize("name", ["trap.py:make", "trap:make", "trap:Trap-v0", "trap.py", "trap"])
def test_code_that_a_stored_file_names_is_never_imported(cli, samples, undrawn, monkeypatch, name):
    Path("trap.py").write_text("open('sprung', 'w').close()")
    monkeypatch.syspath_prepend(".")
    policy = surefoot.load("run")
    policy.origin = replace(policy.origin, env=name, algorithm=name, wrappers=(name,))
    policy.save("run/policy.safetensors")
    for path, key in (("run/run.json", "env"), ("run/run.json", "algorithm"), ("plan.json", "policy")):
        Path(path).write_text(json.dumps(json.loads(Path(path).read_text()) | {key: name}))
        commands = (RESUME, "eval run", "report run", "verify plan.json")
        assert [cli(*command.split())[0] for command in commands] == [2, 2, 0, 0]
    assert (Path("sprung").exists(), "trap" in sys.modules) == (False, False)
