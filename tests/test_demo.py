import json
from pathlib import Path

from surefoot import demo


def test_it_trains_packs_verifies_and_names_two_pages(cli, monkeypatch):
    for name, value in {"ALGORITHMS": "sac,random", "SEEDS": 1, "STEPS": 100, "BOXES": 5}.items():
        monkeypatch.setattr(demo, name, value)
    status, out, _ = cli("demo")
    assert (status, "all 5 boxes stand" in out) == (0, True)
    report, pallet = (Path(line.strip()).read_text() for line in out.splitlines()[-2:])
    assert ("2 runs: 2 finished" in report, "case-1" in pallet) == (True, True)
    assert json.loads(Path("surefoot-demo/pallet/plan.json").read_text())["orders"][0]["id"] == "demo"


def test_someone_elses_order_is_not_overwritten(cli):
    Path("pallet").mkdir()
    Path("pallet/order.csv").write_text("mine")
    assert (cli("demo", "--out", ".")[0], Path("pallet/order.csv").read_text()) == (2, "mine")
