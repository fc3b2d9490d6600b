"""The kernels against slow, plain ways to the same answers."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

import surefoot
from surefoot import Box, Packer
from surefoot.packing import generators
from surefoot.packing.geometry import polygons
from surefoot.packing.geometry.polygons import Rect

point_lists = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=1, max_size=30)


def hull_of(points):
    """A kernel is plain Python when Python calls it."""
    out = np.zeros((len(points) + 4, 2), np.int64)
    return out[: polygons.hull(np.array(points, np.int64).reshape(-1, 2), len(points), out)]


@given(point_lists)
def test_hull(points):
    if np.linalg.matrix_rank(np.subtract(points, points[0])) < 2:
        assert len(hull_of(points)) == 0
    else:
        assert set(map(tuple, hull_of(points))) == {points[index] for index in ConvexHull(points).vertices}
        assert all(polygons.holds(hull_of(points), len(hull_of(points)), *point) for point in points)


@settings(max_examples=200)
@given(point_lists, st.integers(0, 20), st.integers(0, 20), st.integers(1, 15), st.integers(1, 15), st.integers(3, 6))
def test_clipping_and_trimming_only_ever_shrink(points, x, y, length, width, most):
    polygon, window = 1000 * hull_of(points), Rect(1000 * x, 1000 * y, 1000 * (x + length), 1000 * (y + width))
    cloud = np.zeros((60, 2), np.int64)
    clipped = hull_of(cloud[: polygons.append_clipped(cloud, 0, polygon, len(polygon), window)])
    for point in clipped:
        assert polygons.holds(polygon, len(polygon), *point)
        assert polygons.within(Rect(*point, *point), window)
    for inner in product(range(window.x0 + 500, window.x1, 2000), range(window.y0 + 500, window.y1, 2000)):
        if all(
            polygons.holds(polygon, len(polygon), *corner)
            for corner in polygons.corners(polygons.grown(Rect(*inner, *inner), 9))
        ):
            assert polygons.holds(clipped, len(clipped), *inner)
    trimmed = polygon.copy()
    count = polygons.trim(trimmed, len(polygon), most)
    assert count == min(most, len(polygon))
    assert set(map(tuple, trimmed[:count])) <= set(map(tuple, polygon))


def grid(**limits):
    return Packer((10, 10, 10), "cell", **limits)


@given(st.integers(0, 10_000))
def test_the_spaces_and_the_height_map_are_exact(seed):
    packer, heights = Packer((6, 5, 12), "cell", "random"), np.zeros((6, 5), int)
    for sides in np.random.default_rng(seed).integers(1, 4, (14, 3)).tolist():
        if placed := packer.place(Box(*sides)):
            (x, y, z), (length, width, height) = placed.position, placed.size
            assert heights[x : x + length, y : y + width].max() == z
            heights[x : x + length, y : y + width] = z + height
    spaces = {
        (heights[a:b, c:d].max(), a, c, b, d)
        for (a, b), (c, d) in product(combinations(range(7), 2), combinations(range(6), 2))
    }
    maximal = {
        space
        for space in spaces
        if space[0] < 12
        and not any(
            other != space and other[0] <= space[0] and polygons.within(Rect(*space[1:]), Rect(*other[1:]))
            for other in spaces
        )
    }
    pile = packer._pile
    found = [tuple(value // 1000 for value in space) for space in pile.arrays.spaces[: pile.spaces].tolist()]
    assert (len(found), set(found)) == (len(maximal), maximal)
    assert [space[0] for space in found] == sorted(space[0] for space in found)
    tiles = np.concatenate(
        [cell[:count] for cell, count in zip(pile.arrays.tiles, pile.arrays.tile_counts, strict=True)]
    )
    assert ((tiles["x1"] - tiles["x0"]) * (tiles["y1"] - tiles["y0"]) * tiles["top"]).sum() == heights.sum() * 10**9


def test_the_papers_figure_1_is_refused():
    packer = grid()
    packer.put(Box(4, 4, 2), (0, 0, 0))
    packer.put(Box(6, 4, 1), (0, 0, 2))
    with pytest.raises(surefoot.BadInput, match="could topple"):
        packer.put(Box(2, 4, 2), (4, 0, 3))
    assert packer.put(Box(2, 4, 2), (2, 0, 3)).position == (2, 0, 3)


@pytest.mark.parametrize(
    ("support", "limits", "box", "stands"),
    [
        (600, {"placement_error": 0}, {}, True),  # the centre of gravity may reach 600 exactly
        (599.999, {"placement_error": 0}, {}, False),
        (606, {}, {}, True),  # the support shrinks by 3, and the centre of gravity's range grows by 3
        (605.999, {}, {}, False),
        (506, {}, {"cog_margin": 0}, True),
        (606, {}, {"cog_margin": 0.11}, False),
    ],
)
def test_the_edge_of_stability(support, limits, box, stands):
    packer = Packer(**limits)
    packer.put(Box(support, 400, 100), (0, 0, 0))
    try:
        packer.put(Box(1000, 400, 100, **box), (0, 0, 100))
    except surefoot.BadInput:
        assert not stands
    else:
        assert stands


@pytest.mark.parametrize(("height", "x", "stands"), [(100, 800, True), (99.999, 800, False), (100, 995, False)])
def test_a_bridge_needs_level_piers_and_more_than_a_ledge(height, x, stands):
    packer = Packer()
    packer.put(Box(200, 400, 100), (0, 0, 0))
    packer.put(Box(200, 400, height), (x, 0, 0))
    try:
        packer.put(Box(1000, 400, 100), (0, 0, 100))
    except surefoot.BadInput:
        assert not stands
    else:
        assert stands


def test_a_tiny_box_stands_on_the_floor_and_bears_nothing():
    packer = Packer((4, 4, 100))
    assert packer.place(Box(4, 4, 4)).position == (0, 0, 0)
    assert packer.place(Box(4, 4, 4)) is None


def test_a_box_is_centred_if_that_is_its_only_place():
    packer = Packer()
    packer.put(Box(200, 800, 100), (500, 0, 0))
    assert packer.place(Box(600, 800, 100)).position == (300, 0, 100)


def test_the_arrays_grow_for_many_small_boxes_under_a_large_one():
    random = np.random.default_rng(0)
    boxes = [Box(*random.integers(25, 50, 2).tolist(), 50) for _ in range(450)] + [Box(1200, 800, 9)]
    plan = surefoot.pack(boxes, "1200x800x100", policy="lowest")
    assert (len(plan.orders[0].bins), surefoot.verify(plan).safe) == (1, True)


@pytest.mark.parametrize("by_height", [True, False])
def test_a_cut_sequence_fills_the_bin_at_its_own_places(by_height):
    for seed in range(20):
        packer, pieces = grid(), generators.cut(np.random.default_rng(seed), by_height)
        for box, position in pieces:
            packer.put(box, position)
        assert sum(box.volume for box, _ in pieces) == 1000
        assert all(2 <= side <= 5 for box, _ in pieces for side in (box.length, box.width, box.height))
        assert not by_height or [z for _, (*_, z) in pieces] == sorted(z for _, (*_, z) in pieces)


def test_the_item_sets():
    random = np.random.default_rng(0)
    assert [len(set(make(random, 3000))) for make in (generators.rs64, generators.rs125, generators.same_height)] == [
        64,
        125,
        16,
    ]
