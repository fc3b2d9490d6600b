from itertools import count
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import surefoot
from surefoot import Box, Packer
from surefoot.packing import decisions, generators, items
from surefoot.packing import packer as packer_module
from surefoot.packing.geometry import features
from surefoot.packing.geometry.piles import Piles
from surefoot.packing.learned import stored
from surefoot.packing.stream import Stream
from surefoot.packing.trials import fill_until_misfit

GRID = (10, 10, 10), "cell"


def mean_fill(make, streams, *arguments, preview=0, buffer=1, **options):
    boxes = (make(np.random.default_rng([7, seed]), 80) for seed in range(streams))
    return fmean(fill_until_misfit(Packer(*arguments, **options), stream, preview, buffer) for stream in boxes)


def described(packer, box, expected):
    """The features after each place for `box`."""
    piles = Piles(1, packer._pile)
    piles.load(0, packer._pile)
    sides = items.sides_of(items.joined([items.item_of(one, packer.limits) for one in expected]))
    item = items.joined([items.item_of(box, packer.limits)])
    return piles.outcomes(np.zeros(1, int), item, features.outlook_of(sides[None]), 200).features


def test_features_by_hand():
    packer = Packer(*GRID, "snug")
    packer.put(Box(10, 5, 2), (0, 0, 0))
    packer.put(Box(10, 4, 8), (0, 6, 0))
    (after,) = described(packer, Box(10, 5, 2), [Box(2, 2, 2), Box(5, 5, 5), Box(6, 7, 3)]).view(features.FEATURES)[
        :, 0
    ][:1]
    assert (after["gain"], after["free"]) == pytest.approx((0.1, 0.48))
    assert after["surface"] == pytest.approx(3 * np.array([0.1, 0, 0, 0, 0.5, 0, 0, 0, 0.4, 0]))
    # The slot of one cell is no use to any. The largest fits above the low top if it overhangs that slot.
    assert after["standing"][[0, 8, 15]] == pytest.approx([0.6, 0.6, 0.6])
    assert after["flat"][[0, 8, 15]] == pytest.approx([0.6, 0.6, 0])
    assert after["reach"][0] == pytest.approx(0.6 * 0.6 + 0.4 * 0.2)
    assert after["edges"][0] == pytest.approx([1] * 4 + [0.5] * 4 + [0] * 2)
    assert after["edges"][2] == pytest.approx([1] * 2 + [0.5] * 4 + [0] * 4)
    assert after["walls"] == pytest.approx([0.05] * 4 + [0.55] * 4 + [1] * 2)


@given(seed=st.integers(0, 10**6))
def test_features_ignore_mirroring_and_the_unit(seed):
    boxes = generators.rs64(np.random.default_rng(seed), 9)
    packer, mirrored = Packer(*GRID, "random"), Packer((70, 70, 70), "cell", "random")

    def scaled(box):
        return Box(7 * box.length, 7 * box.width, 7 * box.height)

    for placed in filter(None, map(packer.place, boxes[1:5])):
        x, y, z = placed.position
        mirrored.put(scaled(placed.box), (7 * (10 - x - placed.size[0]), 7 * y, 7 * z), placed.rotation)
    ours, theirs = described(packer, boxes[0], boxes), described(mirrored, scaled(boxes[0]), list(map(scaled, boxes)))
    assert len(ours) == len(theirs) > 0
    assert np.abs(ours[:, None] - theirs).max(axis=2).min(axis=1).max() < 1e-4


@pytest.mark.parametrize(
    ("policy", "make", "gain"),
    [("rs64", generators.rs64, 0.06), ("rs125", generators.rs125, 0.06), ("gopt", generators.rs64, 0.02)],
)
def test_the_shipped_grid_policies_beat_lowest_first(policy, make, gain):
    assert mean_fill(make, 30, *GRID, policy, effort=0) > mean_fill(make, 30, *GRID, "lowest") + gain


def test_auto_beats_the_heuristics_on_a_pallet():
    assert mean_fill(generators.grocery, 20, effort=0) > mean_fill(generators.grocery, 20, policy="snug") + 0.03


def test_seeing_more_fills_more():
    alone = mean_fill(generators.rs64, 8, *GRID, effort=0)
    assert mean_fill(generators.rs64, 8, *GRID, effort=16, preview=4) > alone + 0.03
    assert mean_fill(generators.rs64, 8, *GRID, effort=16, buffer=3) > alone + 0.03


def test_futures_come_from_the_catalogue():
    """Left alone, the scorer turns the second box to suit the usual boxes. The catalogue's need the other turn."""

    def left_for(expected):
        packer = Packer(*GRID, "rs64", effort=64, catalogue=[expected])
        packer.put(Box(10, 10, 8), (0, 0, 0))
        packer.put(Box(10, 5, 2), (0, 0, 8))
        packer.place(Box(5, 3, 2))
        return packer.place(expected)

    assert left_for(Box(10, 2, 2))
    assert left_for(Box(7, 5, 2))


def test_a_choice_depends_only_on_the_boxes_placed():
    boxes = generators.grocery(np.random.default_rng(3), 14)
    straight, winding = Packer(effort=32), Packer(effort=32)
    for box in boxes:
        winding.place(Box(100, 90, 80))
        winding.undo()
        assert winding.place(Box(2000, 2000, 10)) is None
        assert straight.place(box) == winding.place(box)


@pytest.mark.parametrize("policy", ["auto", "snug"])
def test_a_deadline_is_kept_and_more_time_is_used(policy, monkeypatch):
    def ticks_used(deadline):
        packer, clock = Packer(*GRID, policy, deadline=deadline), count()
        packer.put(Box(3, 4, 2), (0, 0, 0))
        for module in (decisions, packer_module):
            monkeypatch.setattr(module, "perf_counter", clock.__next__)
        assert packer.place(Box(2, 3, 3), [Box(4, 4, 2), Box(5, 2, 3)])
        assert surefoot.verify(Stream(packer).plan()).safe
        return next(clock) - 1

    assert ticks_used(0.001) < 5
    assert 10 < ticks_used(15) <= 15 < ticks_used(40) <= 40


@given(seed=st.integers(0, 10**6), scale=st.sampled_from([3, 60, 1500]), policy=st.sampled_from(["auto", "mixed"]))
def test_strange_boxes_cost_no_stability(seed, scale, policy):
    random = np.random.default_rng(seed)
    boxes = [Box(*sides) for sides in np.exp(random.uniform(-1, np.log(scale), (12, 3))).round(3).tolist()]
    plan = surefoot.pack(boxes, policy=policy, effort=8, preview=2, max_bins=1)
    assert surefoot.verify(plan).safe
    assert plan.orders[0].steps


def test_bad_policies_and_options_are_named(cli):
    Path("order.csv").write_text("length,width,height\n400,300,200\n")
    Path("none.csv").write_text("length,width,height\n")
    Path("cut.safetensors").write_bytes(stored.weights_of("mixed").read_bytes()[:-9])
    surefoot.train("random", "CartPole-v1", steps=10, out="cartpole", progress=False)
    for options, message in (
        (["--policy", "rs64"], "bin of 10x10x10 cell"),
        (["--policy", "cut.safetensors"], "damaged"),
        (["--policy", "cartpole"], "not a packing policy"),
        (["--policy", "runs/absent"], "no run folder"),
        (["--policy", "snuug"], "'snug'"),
        (["--catalogue", "none.csv"], "no boxes"),
        (["--effort", "1M"], "effort"),
        (["--deadline", "soon"], "100ms"),
        (["--deadline", "5ms", "--effort", "3"], "not both"),
    ):
        status, _, error = cli("pack", "order.csv", *options)
        assert (status, message in error) == (2, True), error
    with pytest.raises(surefoot.BadInput, match="catalogue is empty"):
        Packer(catalogue=[])
