import shutil
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from support import contents, fake_run, rows

import surefoot


def runs(algorithm, finals, folder=None, **facts):
    for seed, final in enumerate(finals):
        fake_run(f"runs/{folder or algorithm}{seed}", [0, final / 2, final], algorithm, seed=seed, **facts)


def summary(**options):
    return {f"{row['algorithm']} {row['variant']}".strip(): row for row in surefoot.report("runs", **options).summary}


def verdict():
    return surefoot.report("runs").verdicts[0]


def test_a_report_has_a_verdict_and_every_file():
    runs("sac", [100, 110, 120])
    runs("ppo", [10, 20, 30])
    runs("random", [0, 1, 2])
    result = surefoot.report("runs", smooth=3)
    assert (result.verdicts[0].winner, result.verdicts[0].export) == (
        "sac",
        "surefoot export runs/sac2 --out policy.onnx",
    )
    first = rows("report/summary.csv")[0]
    assert list(first.items())[:6] == [
        *{
            "env": "Task-v0",
            "algorithm": "sac",
            "variant": "",
            "seeds": "3",
            "final_mean": "110",
            "final_std": "10",
        }.items()
    ]
    reached = [(row["threshold"], row["steps"]) for row in rows("report/tables/thresholds.csv")]
    assert reached[:4] == [("27.5", "200"), ("55", "200"), ("82.5", "300"), ("27.5", "never")]
    pair = rows("report/tables/pairwise.csv")[0]
    assert float(pair["p_holm"]) == approx(3 * float(pair["p"]))
    for name, start in (("png", b"\x89PNG"), ("svg", b"<svg"), ("pdf", b"%PDF")):
        assert [path.read_bytes()[:4] for path in Path("report/figures").glob(f"*.{name}")] == [start] * 6
    assert {path.suffix for path in Path("report/tables").glob("summary.*")} == {".csv", ".md", ".tex"}

    again = surefoot.report("report/curves.csv", out="again").summary
    assert [(row["final_mean"], row["peak"]) for row in again] == [
        (row["final_mean"], row["peak"]) for row in result.summary
    ]


def test_a_close_race_says_how_many_seeds_would_tell():
    runs("sac", [1, 2, 3])
    runs("ppo", [0, 1, 2])
    assert verdict().winner is None
    assert "cannot tell sac from ppo. If the gap is real, about 18 seeds" in verdict().text


@pytest.mark.parametrize(("status", "words"), [("failed", "There is no winner"), ("running", "No verdict yet")])
def test_a_leader_with_missing_runs_has_not_won(status, words):
    runs("sac", [100, 101, 102])
    runs("ppo", [0, 1, 2])
    fake_run("runs/late", [5], seed=3, status=status, steps=300)
    result = surefoot.report("runs")
    assert (result.verdicts[0].winner, words in result.verdicts[0].text) == (None, True)
    assert (result.summary[0]["final_mean"], result.summary[0]["failed"]) == (101, status == "failed")


def test_runs_that_differ_are_not_pooled():
    runs("sac", [1, 2], settings={"gamma": 0.9, "log_every": 1})
    runs("sac", [5], "other", settings={"gamma": 0.5, "log_every": 2})
    runs("sac", [7], "edited", settings={"gamma": 0.9}, env_hash="abcdef99")
    found = [(row["env"], row["variant"], row["seeds"]) for row in surefoot.report("runs").summary]
    assert found == [
        ("Task-v0 code=abcdef", "", 1),
        ("Task-v0 code=none", "gamma=0.5", 1),
        ("Task-v0 code=none", "gamma=0.9", 2),
    ]


def test_an_extended_run_is_pooled_only_if_it_is_the_same_computation():
    from surefoot.files.run import Extension

    for algorithm, annealed in (("sac", False), ("ppo", True)):
        runs(algorithm, [1], settings={"anneal_learning_rate": annealed})
        facts = {"settings": {"anneal_learning_rate": annealed}, "extensions": (Extension(100, 100),)}
        fake_run(f"runs/{algorithm}-extended", [0, 1, 2], algorithm, seed=1, **facts)
    assert {name: row["seeds"] for name, row in summary().items()} == {
        "sac": 2,
        "ppo extended_at=100": 1,
        "ppo extended_at=none": 1,
    }


def test_copied_cut_off_and_damaged_runs_change_no_figure():
    runs("sac", [10, 20, 30, 999, 999])
    shutil.copytree("runs/sac0", "runs/twin")
    Path("runs/sac3/eval.csv").write_text(Path("runs/sac3/eval.csv").read_text()[:-9])
    Path("runs/sac4/run.json").write_text("{")
    result = surefoot.report("runs", returns="eval")
    assert (result.summary[0]["seeds"], result.summary[0]["final_mean"]) == (3, 20)
    assert all(name in " ".join(result.notes) for name in ("twin", "sac3", "sac4"))


def test_a_short_log_of_another_tool_is_left_out():
    Path("a.csv").write_text(
        "algorithm,env,seed,step,return\nx,A,0,10,1\nx,A,0,100,8\nx,A,1,10,1\nx,A,2,15,2\nx,A,2,99,6\n"
    )
    result = surefoot.report("a.csv")
    assert (result.summary[0]["seeds"], result.summary[0]["final_mean"]) == (2, 7)
    assert all(words in " ".join(result.notes) for words in ("seed 1) ends at step 10", "interpolated"))


def test_training_and_evaluation_returns_are_never_mixed():
    runs("sac", [10])
    Path("runs/old.csv").write_text("algorithm,env,seed,step,return,kind\nold,Task-v0,0,300,5,train\n")
    assert [(row["final_mean"], row["returns"]) for row in summary().values()] == [(5, "training"), (-990, "training")]
    assert "final training return" in verdict().text
    assert [row["final_mean"] for row in summary(returns="eval").values()] == [10, None]


def test_a_report_replaces_its_own_files_and_no_others(cli):
    runs("sac", [1], env="First")
    Path("mine").mkdir()
    Path("mine/summary.csv").write_text("mine")
    assert (cli("report", "runs", "--out", "mine")[0], contents("mine")) == (2, {Path("mine/summary.csv"): b"mine"})
    surefoot.report("runs")
    Path("report/figures/mine.png").touch()
    shutil.rmtree("runs")
    runs("sac", [1], env="Second")
    surefoot.report("runs")
    assert {path.name.partition("-")[0] for path in Path("report/figures").iterdir()} == {"Second", "mine.png"}


@pytest.mark.parametrize("arguments", [["absent"], ["."], ["runs", "--metric", "absent"]])
def test_nothing_to_report_is_bad_input(cli, arguments):
    if "runs" in arguments:
        runs("sac", [1])
    assert (cli("report", *arguments)[0], Path("report").exists()) == (2, False)


NAMES = ["<img src=x onerror=alert(1)>", "=1+1", r"\input{x}_&%|$", "../../up", "datum.x 机器人"]


def test_names_stay_text(open_page):
    for index, name in enumerate(NAMES):
        runs(name, [index, index + 0.5], f"{index}-", env="../../<b>Task</b>")
    page = open_page(surefoot.report("runs", out="out/report").page)
    assert all(name in page.inner_text("body") for name in NAMES)
    assert page.locator("b").count() == 0
    assert {path.name for path in Path().iterdir()} == {"runs", "out"}
    assert [path.name for path in Path("out").iterdir()] == ["report"]
    assert "'=1+1" in [row["algorithm"] for row in rows("out/report/summary.csv")]
    assert r"\textbackslash{}input\{x\}\_\&\%\textbar{}\$" in Path("out/report/tables/summary.tex").read_text()
    assert r"\<img src=x onerror=alert(1)\>" in Path("out/report/tables/summary.md").read_text()


@pytest.mark.parametrize(("tasks", "algorithms", "seeds"), [(1, 1, 1), (2, 25, 10)])
def test_the_page_in_a_browser(open_page, tasks, algorithms, seeds):
    random = np.random.default_rng(0)
    for task, algorithm, seed in np.ndindex(tasks, algorithms, seeds):
        returns = algorithm * np.arange(8.0) + random.normal(size=8)
        fake_run(f"runs/{task}-{algorithm}-{seed}", returns, f"algorithm{algorithm}", f"Task{task}", seed)
    page = open_page(surefoot.report("runs").page)
    assert page.locator(".verdict").count() == tasks
    assert page.locator(".verdict").first.bounding_box()["y"] < 150
    assert ("algorithm24 wins" if algorithms > 1 else "nothing to compare") in page.inner_text(".verdict")
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) >= 4 * tasks
    assert min(widths) > 200
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
