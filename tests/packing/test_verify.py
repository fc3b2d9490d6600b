import json
from pathlib import Path

import numpy as np
import pytest
from support import SHARED

import surefoot
from surefoot.packing import generators
from surefoot.packing.proof import physics


def written(*boxes, **limits):
    placements = [
        {"id": f"b{n}", "position": box[:3], "size": box[3:6], **dict(*box[6:])} for n, box in enumerate(boxes)
    ]
    order = {"id": "A", "bins": [{"size": [10, 10, 10], "placements": placements}], "unplaced": []}
    Path("plan.json").write_text(json.dumps({"format": 1, "unit": "cell", "orders": [order], **limits}))
    return "plan.json"


BASE = (0, 0, 0, 4, 4, 2)
FIGURE_1 = [BASE, (0, 0, 2, 6, 4, 1), (4, 0, 3, 2, 4, 2, {"weight": 500})]


@pytest.mark.parametrize(
    ("kind", "boxes", "limits"),
    [
        ("unstable", FIGURE_1, {}),
        ("unstable", [BASE, (1.61, 0, 2, 4, 4, 2)], {}),
        ("unstable", [BASE, (1.6, 0, 2, 4, 4, 2)], {"placement_error": 0.001}),
        ("unstable", [(-1.7, 0, 0, 4, 4, 2)], {"overhang": 2}),
        ("outside", [BASE, (7, 0, 0, 4, 4, 2)], {}),
        ("too_high", [BASE, (0, 0, 2, 4, 4, 8.001)], {}),
        ("overlap", [BASE, (3.999, 0, 0, 4, 4, 2)], {}),
        ("blocked", [*FIGURE_1[:2], (5, 0, 0, 2, 2, 2)], {}),
        ("floating", [BASE, (0, 0, 2.001, 4, 4, 2)], {}),
        ("gap", [BASE, (4.4, 0, 0, 4, 4, 2)], {"gap": 0.5}),
        ("tipped", [(*BASE, {"rotation": "lhw"})], {}),
        ("fragile", [(*BASE, {"fragile": True}), (0, 0, 2, 1, 1, 1)], {}),
        (
            "overloaded",
            [(*BASE, {"max_load": 3}), (0, 0, 2, 4, 4, 1, {"weight": 2}), (0, 0, 3, 1, 1, 1, {"weight": 2})],
            {},
        ),
        ("too_heavy", [(*BASE, {"weight": 2}), (5, 5, 0, 1, 1, 1, {"weight": 2})], {"max_weight": 3}),
        ("unweighed", [BASE], {"max_weight": 3}),
    ],
)
def test_the_first_box_at_fault_is_named(cli, kind, boxes, limits):
    (fault,) = surefoot.verify(written(*boxes, **limits)).faults
    assert (fault.kind, fault.id) == (kind, f"b{len(boxes) - 1}")
    status, out, _ = cli("verify", "plan.json")
    assert (status, f"box {len(boxes)} (b{len(boxes) - 1})" in out) == (1, True)
    assert surefoot.verify(written(*boxes[:-1], **limits)).safe


def test_what_stands_passes():
    assert surefoot.verify(written(BASE, (1.6, 0, 2, 4, 4, 2))).safe  # touching the edge counts
    assert surefoot.verify(
        written((0, 0, 0, 1, 4, 2), (9, 0, 0, 1, 4, 2), (0, 0, 2, 10, 4, 1), (4, 1, 3, 2, 2, 2))
    ).safe
    assert not surefoot.verify("plan.json", "10x10x4").safe
    assert (
        surefoot.verify(written((*BASE, {"index": 0}), (5, 5, 0, 1, 1, 1, {"index": 0}))).faults[0].kind == "repeated"
    )


def test_physics_sees_a_fall_and_a_tilt():
    assert surefoot.verify(written(*FIGURE_1), physics=True).movement_mm > 10
    tower = written((0, 0, 0, 1, 1, 8))  # it tips past 7.1 degrees
    assert [surefoot.verify(tower, tilt=tilt).safe for tilt in (5, 9)] == [True, False]


@pytest.mark.parametrize("seed", range(4))
def test_random_piles_stand_in_mujoco_at_their_worst(seed):
    random = np.random.default_rng(seed)
    plan = surefoot.pack(generators.grocery(random, 60), policy="random", max_bins=1, gap=6)
    assert physics.movements(plan.orders[0].bins[0], plan.limits, worst=random).max() < 10


@pytest.mark.parametrize(
    ("name", "options"), [("plan.json", []), ("plan.csv", []), ("bed.json", ["--format", "bed-bpp"])]
)
def test_each_format_is_read_back(cli, name, options):
    order = Path(__file__).parents[2] / "examples" / "order.csv"
    assert cli("pack", order, "--out", name, "--bin", "120x80x90cm", *options)[0] == 0
    result = json.loads(cli("verify", name, "--bin", "1200x800x900", "--json")[1])
    assert (result["safe"], result["boxes"], result["bins"] > 1) == (True, 44, True)
    assert cli("verify", name, "--bin", "1200x700x900")[0] == 1
    assert cli("verify", name)[0] == (0 if name == "plan.json" else 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 2, "orders": []}', "Upgrade"),
        ('{"format": 1, "orders": [{"bins": [{"size": [1, 1', "not valid JSON"),
        ('{"orders": [{"bins": [{"placements": [{"position": [0, 0, NaN], "size": [1, 1, 1]}]}]}]}', "position"),
        ('{"orders": [{"bins": [{"placements": [{"position": [0, 0, 0], "size": [1, 0, 1]}]}]}]}', "size"),
        ("[]", "not a plan"),
    ],
)
def test_a_plan_that_cannot_be_read(cli, text, message):
    Path("plan.json").write_text(text)
    status, _, error = cli("verify", "plan.json", "--bin", "euro")
    assert (status, message in error) == (2, True)


def test_a_slip_in_a_bins_name_does_not_hide_an_overlap():
    Path("plan.csv").write_text("bin,x,y,z,l,w,h\nleft,0,0,0,9,9,9\nLeft,0,0,0,9,9,9\n")
    with pytest.raises(surefoot.BadInput, match="row 3, column 'bin'"):
        surefoot.verify("plan.csv", "euro")


@pytest.mark.skipif(not SHARED.exists(), reason="needs the real plan")
def test_bed_bpps_own_example_fails():
    assert len(surefoot.verify(SHARED / "orders" / "bed-bpp-plan.json", "euro").faults) == 2
