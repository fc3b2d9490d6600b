from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import surefoot
from surefoot import Box, Packer
from surefoot.packing import generators
from surefoot.packing.rules import RULES
from surefoot.packing.stream import Stream
from surefoot.packing.summary import summarise


def bins(plan):
    return [[step.index for step in bin.steps] for bin in plan.orders[0].bins]


def unplaced(plan):
    return [(entry.index, entry.reason) for entry in plan.orders[0].unplaced]


@settings(max_examples=80)
@given(
    seed=st.integers(0, 10**6),
    policy=st.sampled_from(["auto", "auto", "mixed", *RULES]),
    grid=st.booleans(),
    method=st.fixed_dictionaries(
        {
            "effort": st.sampled_from([0, 8, 32]),
            "preview": st.sampled_from([0, 2]),
            "buffer": st.sampled_from([1, 3, "all"]),
            "open_bins": st.integers(1, 2),
            "max_bins": st.sampled_from([1, 2, "all"]),
        }
    ),
    limits=st.fixed_dictionaries(
        {}, optional={"gap": st.sampled_from([0.5, 6]), "overhang": st.just(20), "max_weight": st.just(150)}
    ),
)
def test_every_plan_is_safe_and_accounts_for_every_box(seed, policy, grid, method, limits):
    random = np.random.default_rng(seed)
    if grid:
        boxes, size, limits = generators.rs125(random, 40), (10, 10, 10), {"unit": "cell"}
    else:
        traits = [{}, {}, {}, {"tips": True}, {"fragile": True}, {"max_load": 15}, {"cog_margin": 0.3}, {"height": 200}]
        boxes = [replace(box, **random.choice(traits)) for box in generators.grocery(random, 30)]
        size = (1200, 800, 1200)
    plan = surefoot.pack(boxes, size, policy=policy, **method, **limits)
    assert surefoot.verify(plan).faults == []
    (order,) = plan.orders
    steps = sorted((step for bin in order.bins for step in bin.steps), key=lambda step: step.step)
    assert sorted(entry.index for entry in (*steps, *order.unplaced)) == list(range(len(boxes)))
    assert all(step.placement.box == boxes[step.index] for step in steps)
    assert [step.step for step in steps] == list(range(len(steps)))
    if method["buffer"] != "all":
        assert all(step.index < step.step + len(order.unplaced) + method["buffer"] for step in steps)
    assert len(order.bins) <= (99 if method["max_bins"] == "all" else method["max_bins"])
    assert method["max_bins"] != "all" or not order.unplaced


def test_the_public_calls():
    packer = Packer((1200, 800, 2000), unit="mm", policy="auto")
    placement = packer.place(Box(400, 300, 200, weight=6.3), upcoming=())
    assert (placement.position[2], sorted(placement.size)) == (0, [200, 300, 400])
    assert packer.place(Box(1300, 300, 200)) is None
    assert packer.choose([Box(1300, 300, 200), fits := Box(100, 100, 100)]).box is fits
    assert packer.undo().box is fits
    assert packer.placements == (placement,)


@pytest.mark.parametrize("preview", [0, "all"])
@pytest.mark.parametrize(
    ("box", "count"), [(Box(400, 300, 250), 64), (Box(400, 600, 200), 40), (Box(300, 200, 500), 64)]
)
def test_boxes_that_tile_the_bin_fill_it(box, count, preview):
    assert len(bins(surefoot.pack([box] * count, preview=preview))) == 1


@given(along=st.sampled_from([1, 2, 3, 5, 8, 15]), across=st.sampled_from([1, 2, 4, 5, 10]), turned=st.booleans())
def test_any_grid_of_one_size_is_found(along, across, turned):
    box = Box(*(1200 / along, 800 / across)[:: -1 if turned else 1], 500)
    for sight in ({"preview": 0}, {}, {"buffer": 3}, {"buffer": "all"}):
        assert len(bins(surefoot.pack([box] * (2 * along * across), bin=(1200, 800, 1000), **sight))) == 1


@pytest.mark.parametrize("policy", ["auto", "snug"])
@pytest.mark.parametrize("gap", [0, 6])
def test_noisy_cases_go_four_to_the_first_layer_with_overhang(policy, gap):
    for seed in range(200):
        packer, random = Packer(overhang=10, gap=gap, policy=policy), np.random.default_rng(seed)
        noise = random.uniform(-2, 2, (4, 3)) if seed % 2 else random.normal(0, 2, (4, 3))
        assert [packer.place(Box(*(noise[index] + (600, 400, 250)).round(1))).position[2] for index in range(4)] == [
            0
        ] * 4


def test_a_small_order_lies_low():
    boxes = generators.grocery(np.random.default_rng(1), 4)
    assert summarise(surefoot.pack(boxes).orders[0]).bins[0].height == max(box.height for box in boxes)


SLABS = [Box(10, 10, height) for height in (6, 6, 4, 11, 4)]


@pytest.mark.parametrize(
    ("method", "expected", "left"),
    [
        ({}, [[0], [1, 2], [4]], []),
        ({"open_bins": 2}, [[0, 2], [1, 4]], []),
        ({"max_bins": 1}, [[0, 2]], [(1, "no_room"), (4, "no_room")]),
        ({"buffer": 2, "policy": "lowest"}, [[0, 2], [1, 4]], []),
    ],
)
def test_bins_open_and_close(method, expected, left):
    plan = surefoot.pack(SLABS, (10, 10, 10), unit="cell", **method)
    assert (bins(plan), unplaced(plan)) == (expected, sorted([*left, (3, "too_large")]))


def test_strictly_online_sees_nothing_of_later_boxes():
    def first_ten(seed, preview):
        boxes = generators.grocery(np.random.default_rng(0), 10) + generators.grocery(np.random.default_rng(seed), 20)
        return surefoot.pack(boxes, preview=preview).orders[0].bins[0].steps[:10]

    assert first_ten(1, 0) == first_ten(2, 0)
    assert first_ten(1, "all") == first_ten(1, "all") != first_ten(2, "all")


def test_a_box_tips_only_if_it_may():
    plan = surefoot.pack([Box(100, 100, 900), Box(100, 100, 900, tips=True)], "1200x800x500")
    assert (unplaced(plan), plan.orders[0].bins[0].placements[0].size[2]) == ([(0, "too_large")], 100)


def test_loads_count_through_every_layer_and_weights_against_the_bin():
    def slab(weight, **limits):
        return Box(1200, 800, 100, weight, **limits)

    assert bins(surefoot.pack([slab(1, max_load=0.3), slab(0.1), slab(0.2), slab(0.001)])) == [[0, 1, 2], [3]]
    assert bins(surefoot.pack([slab(None), slab(None, fragile=True), slab(None)])) == [[0, 1], [2]]
    plan = surefoot.pack([slab(6), slab(11), slab(4), slab(1)], max_weight=10)
    assert (bins(plan), unplaced(plan)) == ([[0, 2], [3]], [(1, "too_heavy")])
    for packer in (Packer(max_weight=10), carrying := Packer()):
        carrying.place(slab(1, max_load=5))
        with pytest.raises(surefoot.BadInput, match="no weight"):
            packer.place(slab(None))


def test_only_the_deck_bears_an_overhanging_box():
    packer = Packer(overhang=100)
    packer.put(Box(400, 400, 100), (-100, 0, 0))
    for position in ((-100, 400, 0), (-100, 0, 100)):
        with pytest.raises(surefoot.BadInput, match="could topple"):
            packer.put(Box(150, 150, 100), position)


@pytest.mark.parametrize("limits", [{"overhang": 20, "max_weight": 900}, {"placement_error": 0, "cog_margin": 0}])
def test_going_on_from_a_partly_filled_bin(limits):
    boxes = generators.grocery(np.random.default_rng(0), 12)
    first = surefoot.pack(boxes[:6], out="first.json", **limits)
    plan = surefoot.pack(boxes[6:], start="first.json")
    assert (bins(plan), plan.orders[0].bins[0].steps[:6]) == ([list(range(12))], first.orders[0].bins[0].steps)
    assert (surefoot.verify(plan).safe, plan.limits) == (True, first.limits)
    step = first.orders[0].bins[0].steps[0]
    first.orders[0].bins[0].steps[0] = replace(step, placement=replace(step.placement, position=(0, 0, 50)))
    with pytest.raises(surefoot.BadInput, match="Cannot go on"):
        surefoot.pack(boxes[6:], start=first)


def test_the_summary_by_hand():
    packer = Packer((10, 10, 10), "cell")
    for box, position in ((Box(2, 4, 2, 1), (0, 0, 0)), (Box(2, 4, 2, 1), (4, 0, 0)), (Box(6, 4, 1, 2), (0, 0, 2))):
        packer.put(box, position)
    (bin,) = summarise(Stream(packer).plan().orders[0]).bins
    assert (bin.fill, bin.height, bin.weight, bin.centre_of_mass) == (0.056, 3, 4, (3, 2, 1.75))
    assert (bin.volume_utilisation, bin.support, bin.interlocking) == pytest.approx((56 / 300, 8 / 9, 1))


def two_boxes():
    packer = Packer(gap=6)
    packer.put(Box(400, 400, 200), (0, 0, 0))
    packer.put(Box(400, 400, 200), (0, 0, 200))
    return packer


def test_a_measured_pose_is_checked_again():
    packer = two_boxes()
    assert packer.measure((2, -1, 203), angle=1).stable
    assert packer.placements[1].position == (2, -1, 200)
    assert packer.measure((190, 0)).doubtful == {1: "could topple"}
    with pytest.raises(surefoot.BadInput):
        packer.put(Box(50, 50, 50), (200, 100, 400))
    assert packer.measure((0, 0)).stable
    assert list(packer.measure((190, 0), index=0).doubtful) == [1]


def height_map(*blocks):
    heights = np.random.default_rng(0).normal(0, 2, (120, 80))
    for x, y, length, width, top in blocks:
        heights[x // 10 : (x + length) // 10, y // 10 : (y + width) // 10] += top
    return heights


def test_unexplained_height_is_an_obstacle_that_bears_nothing():
    packer = two_boxes()
    assert packer.observe(height_map((0, 0, 400, 400, 400))).obstacles == []
    seen = height_map((0, 0, 400, 400, 400), (600, 0, 600, 800, 50))
    inspection = packer.observe(seen)
    assert (inspection.stable, [obstacle[:4] for obstacle in inspection.obstacles]) == (True, [(600, 0, 1200, 800)])
    assert packer.place(Box(600, 800, 100)) is None
    seen[60:] = np.nan
    assert packer.observe(seen).obstacles
    packer.observe(height_map((0, 0, 400, 400, 400)))
    assert packer.place(Box(600, 800, 100)).position[2] == 0


def test_a_box_that_the_camera_misses_bears_nothing():
    packer = two_boxes()
    assert list(packer.observe(height_map((0, 0, 400, 400, 200))).doubtful) == [1]
    with pytest.raises(surefoot.BadInput):
        packer.put(Box(400, 400, 100), (0, 0, 400))
    packer.undo()
    assert packer.put(Box(400, 400, 100), (0, 0, 200))


def test_a_speckled_height_map_makes_few_obstacles_that_cover_it():
    seen = np.where(np.random.default_rng(0).random((300, 200)) < 0.02, 100.0, 0)
    obstacles = Packer().observe(seen).obstacles
    assert 0 < len(obstacles) <= 200
    for x, y in 4 * np.argwhere(seen) + 2:
        assert any(one.x0 < x < one.x1 and one.y0 < y < one.y1 and one.top == 100 for one in obstacles)
