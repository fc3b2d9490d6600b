"""`pack`: from a file of orders, or a list of boxes, to a plan."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from math import inf
from pathlib import Path
from statistics import median
from typing import Any

import loky

from surefoot.errors import BadInput
from surefoot.packing import orders as order_files
from surefoot.packing import plan_writing, units
from surefoot.packing.boxes import Box, Limits, check_size
from surefoot.packing.decisions import spread
from surefoot.packing.loading import MOST_OPEN_BINS, Loader, Method
from surefoot.packing.orders import MOST_IN_AN_ORDER, Order
from surefoot.packing.packer import Packer
from surefoot.packing.plans import OrderPlan, Plan
from surefoot.packing.units import Size
from surefoot.values import parse_count

FilePath = str | os.PathLike[str]


def pack(
    orders: FilePath | Iterable[Box],
    bin: Sequence[float] | str | None = None,
    *,
    policy: FilePath = "auto",
    effort: int | str | None = None,
    deadline: float | None = None,
    catalogue: FilePath | Iterable[Box] | None = None,
    preview: int | str = "all",
    buffer: int | str = 1,
    open_bins: int | str = 1,
    max_bins: int | str = "all",
    start: FilePath | Plan | None = None,
    decimal: str | None = None,
    out: FilePath | None = None,
    format: str | None = None,
    **limits: Any,
) -> Plan:
    """Pack each order, in its own order, and write the plan to `out` if that is given.

    The bin is `bin`, or else the order's own, or else a Euro pallet. `start` is an earlier plan whose last bins
    are filled further, under its limits unless others are given.
    `effort`, `deadline`, `catalogue` and `limits` are those of `Packer`. The catalogue can be a file of orders.
    """
    earlier = _earlier_plan(start, bin if isinstance(bin, str) else None, limits.get("unit", "mm"))
    inherited = asdict(earlier.limits) if earlier else {}
    if earlier and not earlier.method:  # another tool's plan claims no placement error, and a robot has one
        inherited = {name: value for name, value in inherited.items() if value}
    settled = Limits(**inherited | limits).settled()
    counts = {"preview": (preview, 0), "buffer": (buffer, 1), "open_bins": (open_bins, 1), "max_bins": (max_bins, 1)}
    chosen: dict[str, Any] = {name: _limit(name, *given) for name, given in counts.items()}
    if (chosen["open_bins"] or inf) > MOST_OPEN_BINS:
        raise BadInput(f"open_bins is a number from 1 to {MOST_OPEN_BINS}; got {open_bins}.")
    method = Method(**chosen)
    if out is not None:
        plan_writing.format_for(Path(out), format)
        if isinstance(orders, str | os.PathLike) and Path(out).resolve() == Path(orders).resolve():
            raise BadInput(f"The plan would overwrite the orders in {out}. Choose another file.")
    size = units.parse_bin(bin, settled.unit) if isinstance(bin, str) else bin
    if size is not None:
        check_size("A bin", size)
    listed = orders_of(orders, settled, decimal)
    starts = _starts(earlier, listed, settled) if earlier else {}

    expected = None if catalogue is None else catalogue_of(catalogue, settled, decimal)
    make: Callable[..., Packer] = partial(
        Packer, policy=policy, effort=effort, deadline=deadline, catalogue=expected, **asdict(settled)
    )

    def size_of(order: Order) -> Size:
        begun = next((one.size for one in reversed(starts[order.id].bins)), None) if order.id in starts else None
        length, width, height = map(
            units.plain, size if size is not None else begun or order.bin or units.parse_bin("euro", settled.unit)
        )
        return length, width, height

    def load(order: Order) -> OrderPlan:
        return Loader(size_of(order), make, method).load(order, starts.get(order.id))

    _point_out_units(listed[0], size_of(listed[0]), settled.unit)
    first = make(size_of(listed[0]))
    # Only a search spends its time outside Python, and one with a deadline must not wait for another.
    threads = ThreadPoolExecutor(loky.cpu_count() if first.effort and not deadline else 1)
    try:
        plans = list(threads.map(load, listed)) if listed[1:] else [load(listed[0])]
    finally:
        threads.shutdown(cancel_futures=True)
    continued = {order.id for order in listed}
    untouched = [order for name, order in starts.items() if name not in continued]
    reach = {name: "all" if value is None else value for name, value in asdict(method).items()}
    plan = Plan(settled, untouched + plans, first.method | reach)
    if out is not None:
        plan_writing.write(plan, Path(out), format)
    return plan


def _limit(name: str, value: int | str, least: int) -> int | None:
    if value in ("all", None):
        return None
    if (count := parse_count(value, name)) < least:
        raise BadInput(f"{name} must be at least {least}, or all; got {count}.")
    return count


def orders_of(given: FilePath | Iterable[Box], limits: Limits, decimal: str | None) -> list[Order]:
    """Those of a file, or a list of boxes as one order."""
    if isinstance(given, str | os.PathLike):
        return order_files.read(Path(given), limits, decimal)
    if len(listed := list(given)) > MOST_IN_AN_ORDER:
        raise BadInput(f"An order can have up to {MOST_IN_AN_ORDER:,} boxes; this has {len(listed):,}.")
    if any(box.max_load for box in listed) and any(box.weight is None for box in listed):
        raise BadInput("A limit on load needs every box's weight.")
    return [Order("order", listed)]


def catalogue_of(given: FilePath | Iterable[Box], limits: Limits, decimal: str | None) -> list[Box]:
    return spread([box for order in orders_of(given, limits, decimal) for box in order.boxes])


def _earlier_plan(start: FilePath | Plan | None, bin: str | None, unit: str) -> Plan | None:
    if start is None or isinstance(start, Plan):
        return start
    from surefoot.packing import plan_reading

    return plan_reading.read(Path(start), bin, unit)


def _starts(earlier: Plan, listed: list[Order], limits: Limits) -> dict[str, OrderPlan]:
    """The earlier plan's orders, by the ids of those that continue them. One continues one, whatever their ids."""
    if (earlier.limits.unit, earlier.limits.weight_unit) != (limits.unit, limits.weight_unit):
        raise BadInput(
            f"The earlier plan is in {earlier.limits.unit} and {earlier.limits.weight_unit}. Pack in the same units."
        )
    if len(earlier.orders) == len(listed) == 1:
        return {listed[0].id: earlier.orders[0]}
    starts = {order.id: order for order in earlier.orders}
    if not starts.keys() & {order.id for order in listed}:
        raise BadInput("The earlier plan has none of these orders' ids, so there is nothing to go on from.")
    return starts


def _point_out_units(order: Order, size: Size, unit: str) -> None:
    if order.boxes and not order.names_units:
        longest = median(max(box.length, box.width, box.height) for box in order.boxes)
        if longest < min(size) / 12 or longest > max(size):
            sizes = f"a typical box is {longest:g} {unit} long, and the bin is {units.spell_size(size, unit)}"
            print(
                f"Note: {sizes}. If the file is in another unit, give --unit, or a title like 'Length (cm)'.",
                file=sys.stderr,
            )
