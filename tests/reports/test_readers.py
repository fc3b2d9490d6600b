import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from support import SHARED
from tensorboardX import SummaryWriter

from surefoot import BadInput
from surefoot.reports.collection import collect


def found(*paths, metric=None, env=None):
    return collect([Path(path) for path in paths], metric, env, None)


def points(log, kind):
    return list(zip(log.curves[kind].steps.tolist(), log.curves[kind].values.tolist(), strict=True))


def test_stable_baselines3():
    folder = Path("logs/sac/Hopper-v5_1")
    folder.mkdir(parents=True)
    np.savez(folder / "evaluations.npz", timesteps=[10, 20], results=[[1, 3], [5, 9]], successes=[[0, 1], [1, 1]])
    (folder / "0.monitor.csv").write_text('#{"t_start": 100, "env_id": "Hopper-v5"}\nr,l,t\n1,5,1\n3,5,4\n9')
    (folder / "1.monitor.csv").write_text('#{"t_start": 101, "env_id": "Hopper-v5"}\nr,l,t\n2,7,1\n')
    shutil.copy(folder / "1.monitor.csv", folder / "copy.monitor.csv")
    result = found("logs", folder)
    (log,) = result.logs
    assert (log.task, log.algorithm) == ("Hopper-v5", "sac")
    assert (points(log, "eval"), points(log, "train")) == ([(10, 2), (20, 7)], [(5, 1), (12, 2), (17, 3)])
    assert ["cut off" in result.notes[0], "repeat" in result.notes[1]] == [True, True]
    assert points(found("logs", metric="success").logs[0], "eval") == [(10, 0.5), (20, 1)]


def test_a_progress_file_that_restarts():
    Path("PPO_1").mkdir()
    lines = ["rollout/ep_rew_mean,time/total_timesteps,eval/mean_reward", "1,10,", "2,20,", "3,30,", "4,25,", ",40,7"]
    Path("PPO_1/progress.csv").write_text("\n".join(lines) + "\n")
    result = found("PPO_1", env="Mine")
    (log,) = result.logs
    assert (log.task, log.algorithm, points(log, "train"), points(log, "eval")) == (
        "Mine",
        "ppo",
        [(10, 1), (20, 2), (25, 4)],
        [(40, 7)],
    )
    assert "restarts" in result.notes[0]


def test_pickled_arrays_are_not_loaded():
    Path("run").mkdir()
    np.savez("run/evaluations.npz", timesteps=[1], results=np.array([{}], object))
    result = found("run")
    assert (result.logs[0].curves, "not readable" in result.notes[0]) == ({}, True)


def test_spinning_up():
    Path("td3_s3").mkdir()
    Path("td3_s3/config.json").write_text(json.dumps({"exp_name": "td3", "seed": 3, "env_name": "Ant-v2"}))
    Path("td3_s3/progress.txt").write_text("AverageEpRet\tAverageTestEpRet\tTotalEnvInteracts\tLossQ\n1\t2\t4000\t9\n")
    (log,) = found(".").logs
    assert (log.task, log.label, log.seed, points(log, "train"), points(log, "eval")) == (
        "Ant-v2",
        "td3",
        "3",
        [(4000, 1)],
        [(4000, 2)],
    )
    assert log.diagnostics["critic_loss"].values.tolist() == [9]


def test_cleanrl_events():
    with SummaryWriter("runs/Hopper-v4__sac_continuous_action__2__1700000000") as writer:
        writer.add_text("hyperparameters", "|param|value|")
        for step in range(1, 401):
            writer.add_scalar("charts/episodic_return", step, 10 * step)
    (log,) = found("runs").logs
    assert (log.task, log.algorithm, log.seed, list(log.curves)) == (
        "Hopper-v4",
        "sac_continuous_action",
        "2",
        ["train"],
    )
    assert (len(points(log, "train")), points(log, "train")[-1]) == (100, (4000, 398.5))
    (file,) = log.source.iterdir()
    file.write_bytes(file.read_bytes()[:-30])
    assert "cut off" in found("runs").notes[0]


def test_a_spreadsheets_table_reads_as_the_clean_one():
    Path("clean.csv").write_text("algorithm,env,seed,step,return\nsac,A,0,1000,1.5\nsac,A,0,2000,1234.25\n")
    Path("saved.csv").write_text(
        "Results;;;;\nAlgorithm;ENV;Seed;Step;Return\nsac;A;0;1.000;1,5\n;;;;\nSAC;A;0;2.000;1.234,25\n"
    )
    for name in ("clean.csv", "saved.csv"):
        (log,) = found(name).logs
        assert (log.label, points(log, "eval")) == ("sac", [(1000, 1.5), (2000, 1234.25)])


def test_a_tables_blank_and_repeated_rows_are_named():
    Path("a.csv").write_text("algorithm,env,seed,step,return\nx,A,0,1,2\nx,A,0,1,2\nx,A,0,1,5\nx,A,0,2,\n")
    result = found("a.csv")
    assert points(result.logs[0], "eval") == [(1, 3.5)]
    assert all(
        part in " ".join(result.notes) for part in ("no return", "repeat earlier", "averaged", "no column 'kind'")
    )


@pytest.mark.parametrize("cells", ["testing,", "tune,{", "tune,[]", 'tune,"{""varied"": 1}"'])
def test_a_damaged_part_in_a_study_is_refused(cells):
    Path("a.csv").write_text(f"algorithm,env,seed,step,return,study_stage,study_sweep\nx,A,0,1,2,{cells}\n")
    with pytest.raises(BadInput, match="row 2, column 'study_s"):
        found("a.csv")


@pytest.mark.skipif(not SHARED.exists(), reason="needs the real logs")
def test_real_logs():
    logs = {(log.task, log.algorithm): log for log in found(SHARED / "logs", env="Unnamed").logs if log.curves}
    assert len(logs) == 7
    for (task, algorithm), log in logs.items():
        if task != "Unnamed":
            results = np.load(SHARED / "logs/sb3" / algorithm / f"{task}_1/evaluations.npz")["results"]
            assert log.curves["eval"].values[-1] == approx(results[-1].mean())
            assert log.curves["train"].steps[-1] == approx(log.curves["eval"].steps[-1], rel=0.03)
    assert points(logs["Unnamed", "td3"], "train")[0] == (5000, 18.901403)
