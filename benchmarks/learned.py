"""The learned packing policies beside the heuristics. Every pile must pass `verify`. Pin it to a core."""

import argparse
import time
from itertools import product
from math import prod
from pathlib import Path
from statistics import fmean, stdev

import gymnasium
import numpy as np

import surefoot
from surefoot import Box, Packer, machine
from surefoot.packing import generators
from surefoot.packing.rules import RULES
from surefoot.packing.stream import Stream
from surefoot.packing.trials import fill_until_misfit

TEST = 20_000  # the seed of these sequences, from which no training or choice of settings draws
HEURISTICS = [name for name in RULES if name != "random"]
GRID = {"size": (10, 10, 10), "unit": "cell"}
SETS = {
    "RS-64": lambda random: generators.rs64(random, 70),
    "RS-125": lambda random: generators.rs125(random, 120),
    "CUT": lambda random: [box for box, _ in generators.cut(random)],
}


def trial(make, count, preview=0, buffer=1, **options):
    """Each stream meets a new packer. Returns the mean fill with its standard error, and the time a box."""
    Packer(**options).warm_up()
    fills, seconds, boxes = [], 0, 0
    for index in range(max(count, 2)):
        stream, packer = make(np.random.default_rng([TEST, index])), Packer(**options)
        start = time.process_time()
        fills.append(100 * fill_until_misfit(packer, stream, preview, buffer))
        seconds, boxes = seconds + time.process_time() - start, boxes + len(packer.placements) + 1
        assert surefoot.verify(Stream(packer).plan()).safe
    return f"{fmean(fills):.1f} ± {stdev(fills) / len(fills) ** 0.5:.1f}% ({1e3 * seconds / boxes:.2g} ms)"


def table(*titles):
    print(f"\n| {' | '.join(titles)} |\n{'|---' * len(titles)}|")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def grid(scale):
    """The rows that have a published figure or a target take 2,000 sequences. CUT takes 200."""
    table("Policy", "Sees", "Effort", "Sequences", *SETS)
    online = [(policy, "1 box", 0, 2000, {}) for policy in ("lowest", "snug", "gopt", "auto")]
    ahead = [("auto", "4 ahead", effort, count, {"preview": 4}) for effort, count in ((32, 2000), (512, 200))]
    searches = [("auto", "1 box", 64, 2000, {}), ("auto", "buffer of 5", 48, 200, {"buffer": 5}), *ahead]
    for policy, sees, effort, count, sight in (*online, *searches):
        counts = [int(scale * count)] * 2 + [int(scale * 200)]
        cells = [
            trial(*pair, policy=policy, effort=effort, **GRID, **sight)
            for pair in zip(SETS.values(), counts, strict=True)
        ]
        row(f"`{policy}`", sees, effort, f"{counts[0]:,}", *cells)


def one_size(random):
    return [Box(*(10 * random.integers((25, 18, 15), (61, 41, 41))).tolist())] * 300


def pallets(scale):
    loads = {
        "Grocery cases": (lambda random: generators.grocery(random, 120), 200),
        "Parcels": (lambda random: generators.parcels(random, 150), 50),
        "One size": (one_size, 50),
    }
    table("Policy", "Effort", *(f"{name}, {int(scale * count)} streams" for name, (_, count) in loads.items()))
    for policy, effort in (*product(HEURISTICS, [0]), ("auto", 0), ("auto", 128)):
        row(
            f"`{policy}`",
            effort,
            *(trial(make, int(scale * count), policy=policy, effort=effort) for make, count in loads.values()),
        )


def previews(scale):
    table("Policy", "Sees", f"Grocery cases, {int(scale * 30)} streams")
    for policy, preview in product(("snug", "auto"), (4, 48)):
        cell = trial(
            lambda random: generators.grocery(random, 150), int(scale * 30), preview, policy=policy, effort=128
        )
        row(f"`{policy}`", f"{preview} ahead", cell)


def container(scale):
    table("Policy", f"Grocery cases in a 20-foot container, {int(scale * 40)} streams")
    for policy in ("lowest", "snug", "best-fit", "auto"):
        row(
            f"`{policy}`",
            trial(lambda random: generators.grocery(random, 1800), int(scale * 40), size="20ft", policy=policy),
        )


def orders(folder):
    """Real orders, one bin each. A box with no place is set aside."""
    table("Orders", "Policy", "Sees", "Boxes placed", "Volume placed", "Orders whole")
    for pattern, policy in product(("bed-bpp-orders.json", "grocery-*.csv"), ("lowest", "auto")):
        for sees, options in (("1 box", {"preview": 0}), ("all, in order", {}), ("`--buffer all`", {"buffer": "all"})):
            plans = [surefoot.pack(path, policy=policy, max_bins=1, **options) for path in sorted(folder.glob(pattern))]
            assert all(surefoot.verify(plan).safe for plan in plans)
            listed = [order for plan in plans for order in plan.orders]
            placed = [prod(step.placement.size) for order in listed for step in order.steps]
            left = [entry.box.volume for order in listed for entry in order.unplaced]
            boxes = f"{len(placed)} of {len(placed) + len(left)} ({len(placed) / (len(placed) + len(left)):.1%})"
            whole = f"{sum(not order.unplaced for order in listed)} of {len(listed)}"
            row(pattern, f"`{policy}`", sees, boxes, f"{sum(placed) / (sum(placed) + sum(left)):.1%}", whole)


def env(scale):
    envs, random, seconds = gymnasium.make_vec("surefoot/Packing-v0", 128), np.random.default_rng(0), []
    _, info = envs.reset(seed=0)
    for _ in range(int(1000 * scale) + 2):
        actions, start = (random.random(info["action_mask"].shape) * info["action_mask"]).argmax(1), time.process_time()
        *_, info = envs.step(actions)
        seconds.append(time.process_time() - start)
    print(f"\n128 batched envs under random stable actions: {128 / fmean(seconds[1:]):,.0f} steps a second")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (grid, pallets, previews, container, env)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"any of: {', '.join(parts)}")
    parser.add_argument("--scale", type=float, default=1, help="of the number of sequences")
    parser.add_argument("--orders", type=Path, help="a folder with bed-bpp-orders.json and grocery-*.csv")
    options = parser.parse_args()
    print(machine.processor())
    for name in options.parts:
        parts[name](options.scale)
    if options.orders:
        orders(options.orders)
