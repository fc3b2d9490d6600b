"""The packer's safety, its speed, and its stability rule beside earlier ones. Pin it to a core."""

import argparse
import csv
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median

import numpy as np

import surefoot
from surefoot import Box, Packer, machine
from surefoot.packing import generators, items
from surefoot.packing.boxes import Limits
from surefoot.packing.geometry import layout, rivals
from surefoot.packing.geometry.kernel import entry
from surefoot.packing.geometry.pile import Pile
from surefoot.packing.plans import Bin, OrderPlan, Plan, Step
from surefoot.packing.proof import physics

GRID, CELLS = (10, 10, 10), Limits(unit="cell").settled()
pack_at_random, count_stable = entry(rivals.pack_at_random), entry(rivals.count_stable)


def random_pile(seed, **limits):
    """Even seeds are on the grid. Odd ones are in millimetres, half of them in few heights, so that boxes bridge."""
    random = np.random.default_rng([1, seed])
    if seed % 2 == 0:
        boxes = (generators.rs64 if seed % 4 else generators.rs125)(random, 60)
        return surefoot.pack(boxes, GRID, unit="cell", policy="random", max_bins=1)
    boxes = generators.grocery(random, 60)
    if seed % 4 == 1:
        boxes = [replace(box, height=int(random.choice([150, 300]))) for box in boxes]
    return surefoot.pack(boxes, policy="random", max_bins=1, overhang=20 * (seed % 3 == 0), **limits)


def safety(scale):
    results = [surefoot.verify(random_pile(seed)) for seed in range(int(10_000 * scale))]
    boxes = sum(result.boxes for result in results)
    print(
        f"verify: {sum(not result.safe for result in results)} faults in {len(results):,} random piles of {boxes:,} boxes"
    )


def movement(scale):
    moved = []
    for seed in range(
        1, int(1000 * scale), 2
    ):  # in millimetres: the grid has no placement error, and so has knife edges
        plan = random_pile(seed, gap=6)
        moved.append(physics.movements(plan.orders[0].bins[0], plan.limits, worst=np.random.default_rng(seed)).max())
    print(
        f"MuJoCo: {sum(distance >= 10 for distance in moved)} of {len(moved)} piles moved 10 mm; the most was {max(moved):.1f} mm"
    )


def check_seconds(arrays, tree, rule, random):
    """Of a whole check of a 4x3 box, resting height included, at a random place."""
    places = np.zeros(1000, layout.OPTION)
    places["x"], places["y"] = 1000 * random.integers(0, 7, (2, len(places)))
    arguments = arrays, tree, rule, items.item_of(Box(4, 3, 3), CELLS), places
    start = time.perf_counter()
    count_stable(*arguments)
    return (time.perf_counter() - start) / len(places)


def under_rule(rule, boxes, random):
    """The paper's random packing. Returns the pile, the seconds, and those of one check on top of the finished pile."""
    pile, records = (
        Pile(items.frame_of(GRID, CELLS)),
        np.array([items.item_of(box, CELLS) for box in boxes], layout.ITEM),
    )
    arguments = (
        pile.arrays,
        rivals.empty_tree(pile.arrays),
        rule,
        records,
        random.random(len(boxes)),
        np.zeros(200, layout.OPTION),
    )
    start = time.perf_counter()
    assert pack_at_random(*arguments)
    return pile, time.perf_counter() - start, check_seconds(*arguments[:3], random)


def as_plan(pile):
    steps = []
    for index, box in enumerate(pile.arrays.boxes[1 : pile.arrays.frame[0]["boxes"]]):
        x0, y0, x1, y1, z, top = (value // 1000 for value in box.item()[:6])
        size = x1 - x0, y1 - y0, top - z
        steps.append(Step(index, index, surefoot.Placement(Box(*size), (x0, y0, z), size)))
    return Plan(CELLS, [OrderPlan("", [Bin(GRID, steps)])])


def rules(scale):
    count = int(1000 * scale)
    under_rule(0, generators.rs64(np.random.default_rng(0), 1), np.random.default_rng(0))
    print(
        f"{count} sequences of 500 boxes:\n\n| Items | Rule | Piles that can topple | Fill | ms a sequence | µs a check |\n|---|---|---|---|---|---|"
    )
    for name, make in (("RS-64", generators.rs64), ("Same height", generators.same_height)):
        results = {rule: [] for rule in rivals.RULES}
        for seed in range(count):
            boxes = make(np.random.default_rng([2, seed]), 500)
            for number, rule in enumerate(rivals.RULES):
                pile, seconds, check = under_rule(number, boxes, np.random.default_rng(seed))
                plan = as_plan(pile)
                fill = sum(placed.box.volume for placed in plan.orders[0].bins[0].placements) / 1000
                results[rule].append((not surefoot.verify(plan).safe, fill, seconds, check))
        for rule, rows in results.items():
            topple, fill, seconds, check = np.mean(rows, axis=0)
            print(
                f"| {name} | {rule} | {topple:.1%} | {fill:.1%} | {1e3 * seconds:.1f} | {1e6 * check:.3f} |", flush=True
            )


def checks(scale):
    """On a growing pile in a bin too tall to fill."""
    random, times = np.random.default_rng(3), {50: [], 1000: []}
    under_rule(rivals.LBCP, generators.rs64(random, 1), random)  # compiles
    for _ in range(int(50 * scale) + 1):
        packer, boxes = Packer((10, 10, 10_000), "cell", "snug"), iter(generators.rs64(random, 50_000))
        for count, seconds in times.items():
            while len(packer._pile) < count:
                packer.place(next(boxes))
            arrays = packer._pile.arrays
            seconds.append(check_seconds(arrays, rivals.empty_tree(arrays), rivals.LBCP, random))
    print(", ".join(f"{1e6 * fmean(seconds):.3f} µs a check with {count} boxes" for count, seconds in times.items()))


def container(scale):
    Packer().warm_up()
    random = np.random.default_rng(5)
    boxes = [Box(*sides) for sides in (10 * random.integers((20, 15, 10), (41, 31, 31), (3000, 3))).tolist()]
    for policy in ("lowest", "auto"):
        packer, times = Packer("40ft", policy=policy), []
        for index, box in enumerate(boxes):
            start = time.perf_counter()
            packer.place(box, boxes[index + 1 : index + 49])
            times.append(time.perf_counter() - start)
            if len(packer.placements) == 2100:
                break
        late = f"{1e3 * fmean(times[-200:]):.2f} ms a decision at {len(packer.placements) - 100} boxes"
        print(f"{policy} in a 40-foot container: {late}, {sum(times):.1f} s in all")


def command(scale):
    def timed(*arguments):
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "surefoot", "pack", *arguments, "--out", "plan.json"],
            check=True,
            capture_output=True,
        )
        return time.perf_counter() - start

    for name, count in (("one.csv", 1), ("many.csv", int(10_000 * scale))):
        with Path(name).open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["order", "id", "length", "width", "height", "weight"])
            for order in range(count):
                boxes = generators.grocery(np.random.default_rng([6, order]), 40)
                writer.writerows((order, box.id, box.length, box.width, box.height, box.weight) for box in boxes)
    print(f"pack on one order of 40 boxes: {median(timed('one.csv') for _ in range(4)):.2f} s")
    seconds = timed("many.csv", "--policy", "lowest")
    memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
    print(f"pack --policy lowest on {count:,} such orders: {seconds:.0f} s, {memory:.2f} GB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (safety, movement, rules, checks, container, command)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"any of: {', '.join(parts)}")
    parser.add_argument("--scale", type=float, default=1, help="of the number of piles")
    options = parser.parse_args()
    print(machine.processor())
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in options.parts:
            parts[name](options.scale)
