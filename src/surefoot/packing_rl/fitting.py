"""`fit`: a packing policy trained on a user's own boxes and bin, and measured against `auto`."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import numpy as np
from scipy.special import stdtrit

from surefoot.errors import BadInput
from surefoot.files.names import slug
from surefoot.gpus import Device
from surefoot.packing import policies, units
from surefoot.packing.api import FilePath, orders_of
from surefoot.packing.boxes import Box, Limits
from surefoot.packing.decisions import spread
from surefoot.packing.items import sides_of
from surefoot.packing.learned import stored
from surefoot.packing.learned.tasks import Task
from surefoot.packing.packer import Packer
from surefoot.packing.trials import fill_until_misfit
from surefoot.registration import OUTCOMES_ENV
from surefoot.runs.training import train
from surefoot.values import parse_count

_HELD_OUT = 0.2
_ENOUGH_ORDERS = 20  # fewer give too few different streams, so their boxes are drawn one by one
_MOST_STORED = 5000  # boxes, which the run and its policy keep
_SETTINGS = {"learning_rate": 3e-4, "eval_every": 0}


@dataclass(frozen=True)
class Fit:
    """Fills are shares of the bin, at the first misfit. `interval` holds the mean gain with 95% confidence."""

    folder: Path
    fill: float
    auto_fill: float
    gain: float
    interval: tuple[float, float]
    trials: int
    effort: int
    held_out_orders: int  # 0 for a catalogue, from which new streams are drawn


def fit(
    orders: FilePath | Iterable[Box],
    bin: Sequence[float] | str | None = None,
    *,
    steps: int | float | str = 300_000,
    seed: int = 0,
    trials: int | str = 300,
    effort: int | str = 0,
    out: FilePath | None = None,
    decimal: str | None = None,
    device: Device = "auto",
    progress: bool = True,
    **limits: Any,
) -> Fit:
    """Train on a catalogue, or on a file of orders of which a fifth are held out. It resumes as `train` does.

    The policy and `auto` then fill the same `trials` bins strictly online, with this `effort`.
    `limits` are those of `Packer`, with `unit`.
    """
    settled, seed, count = Limits(**limits).settled(), parse_count(seed, "The seed"), parse_count(trials, "trials")
    if count < 2:
        raise BadInput(f"trials must be at least 2; got {count}.")
    listed = orders_of(orders, settled, decimal)
    if bin is None and len({order.bin for order in listed}) > 1:
        raise BadInput("These orders name different bins, and a policy is for one. Choose it with --bin.")
    empty = Packer(bin or listed[0].bin or "euro", effort=effort, **asdict(settled))
    usable = _usable([order.boxes for order in listed], empty)
    random = np.random.default_rng(seed)
    usable = [usable[index] for index in random.permutation(len(usable))]
    held = max(round(_HELD_OUT * len(usable)), 1) if usable[1:] else 0
    training, testing = _drawn_from(usable[held:]), _drawn_from(usable[:held] or usable)

    arguments = _env_args(training, empty, random)
    task = Task(**arguments)
    task.check()
    scorer = policies.scorer_for(task.frame, sides_of(task.catalogue)) or "mixed"
    name = slug(Path(orders).stem) if isinstance(orders, str | Path) else "boxes"
    run = train(
        "value",
        OUTCOMES_ENV,
        steps=steps,
        seed=seed,
        settings=_SETTINGS,
        env_args=arguments | {"places": stored.shipped(scorer).policy.actor.head.outputs},
        out=out or Path("runs", f"fit-{name}-{slug(units.spell_size(empty.size, settled.unit))}"),
        init_from=stored.weights_of(scorer),
        device=device,
        progress=progress,
    )

    if progress:
        print(f"Filling {count:,} bins with it and with auto.", file=sys.stderr)
    catalogue = spread([box for order in training for box in order])
    make = partial(Packer, empty.size, effort=effort, catalogue=catalogue, **asdict(settled))
    fills, baseline = (_fills(make(policy=policy), testing, count, seed) for policy in (run.path, "auto"))
    gains = [ours - theirs for ours, theirs in zip(fills, baseline, strict=True)]
    gain, reach = fmean(gains), float(stdtrit(count - 1, 0.975)) * stdev(gains) / count**0.5
    return Fit(run.path, fmean(fills), fmean(baseline), gain, (gain - reach, gain + reach), count, empty.effort, held)


def _usable(orders: list[list[Box]], empty: Packer) -> list[list[Box]]:
    """Without the boxes that no bin of this kind can take."""
    misfits = {box for box in {box for order in orders for box in order} if empty.why_not(box) != "no_room"}
    kept = [boxes for order in orders if (boxes := [box for box in order if box not in misfits])]
    if not kept:
        cause = "None of the boxes fits the bin. Are they in another unit?" if misfits else "The catalogue is empty."
        raise BadInput(cause)
    if misfits:
        print(
            f"Note: {len(misfits):,} kinds of box are too large or heavy for the bin, and are left out.",
            file=sys.stderr,
        )
    return kept


def _drawn_from(orders: list[list[Box]]) -> list[list[Box]]:
    return orders if len(orders) >= _ENOUGH_ORDERS else [[box] for order in orders for box in order]


def _env_args(orders: list[list[Box]], empty: Packer, random: np.random.Generator) -> dict[str, Any]:
    """Of a box only what bears on packing is stored, so no names or ids."""

    def brief(box: Box) -> Any:
        sides = {"length": box.length, "width": box.width, "height": box.height}
        traits = {name: getattr(box, name) for name in ("tips", "fragile", "max_load", "cog_margin")}
        traits = {name: value for name, value in traits.items() if value is not None and value is not False}
        traits |= {"weight": box.weight} if weighs else {}
        return sides | traits if traits else list(sides.values())

    shuffled = [orders[index][: _MOST_STORED // _ENOUGH_ORDERS] for index in random.permutation(len(orders))]
    kept = [
        order for order, total in zip(shuffled, accumulate(map(len, shuffled)), strict=True) if total <= _MOST_STORED
    ]
    weighs = empty.limits.max_weight or any(box.max_load for order in kept for box in order)
    limits = asdict(empty.limits)
    return {
        "bin": empty.size,
        "margin": limits.pop("cog_margin"),
        **limits,
        "items": [list(map(brief, order)) for order in kept],
    }


def _fills(packer: Packer, orders: list[list[Box]], count: int, seed: int) -> list[float]:
    def stream(random: np.random.Generator) -> Iterator[Box]:
        while True:
            yield from orders[random.integers(len(orders))]

    fills = []
    for trial in range(count):
        packer.next_bin()
        fills.append(fill_until_misfit(packer, stream(np.random.default_rng([seed, trial, 1]))))
    return fills
