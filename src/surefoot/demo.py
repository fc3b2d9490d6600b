"""A first look at both halves of Surefoot, small enough to wait for."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from surefoot.errors import BadInput
from surefoot.files import atomic
from surefoot.packing import generators
from surefoot.packing.api import pack
from surefoot.packing.plans import Plan
from surefoot.packing.proof.verify import Verification, verify
from surefoot.packing.viewer.view import view
from surefoot.reports.report import Report
from surefoot.studies.api import compare

ENV, ALGORITHMS, SEEDS, STEPS, BOXES = "Pendulum-v1", "vpg,ppo,sac", 3, 16_000, 40
# The work is fixed here, so that the demo stays short whatever the defaults are.
_SETTINGS = {"hidden": (64, 64), "updates_per_step": 1, "warmup": 500, "eval_episodes": 5}


@dataclass(frozen=True)
class Demo:
    report: Report
    order: Path
    plan: Plan
    verification: Verification
    pallet: Path


def run(folder: Path, progress: bool = True) -> Demo:
    """Compare algorithms on a small task, then pack a generated order and verify the plan."""
    order, content = folder / "pallet" / "order.csv", _order()
    if order.is_file() and order.read_bytes() != content:
        raise BadInput(f"{order} is not the demo's own. Choose another folder, to keep it.")
    report = compare(
        ENV,
        ALGORITHMS,
        seeds=SEEDS,
        steps=STEPS,
        settings=_SETTINGS | {"eval_every": STEPS // 8},
        out=folder / "comparison",
        progress=progress,
        command="surefoot demo",
    )
    assert isinstance(report, Report)
    atomic.write(order, content)
    plan = pack(order, "euro", out=(file := order.with_name("plan.json")))
    return Demo(report, order, plan, verify(file), view(file))


def _order() -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["order", "id", "length (mm)", "width (mm)", "height (mm)", "weight (kg)"])
    boxes = generators.grocery(np.random.default_rng(0), BOXES)
    writer.writerows(["demo", box.id, box.length, box.width, box.height, box.weight] for box in boxes)
    return text.getvalue().encode()
