"""`view`: a plan as a page with the pile in 3D and a loading list, or as a PNG."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Any

from surefoot.errors import BadInput, unknown
from surefoot.files import atomic
from surefoot.packing import plan_reading
from surefoot.packing.boxes import Limits, Placement
from surefoot.packing.plans import Bin, OrderPlan, Plan
from surefoot.packing.proof.verify import first_fault, repeated_in
from surefoot.packing.summary import describe, summarise_bin
from surefoot.packing.units import SCALE

MOST_BOXES = 50_000
_COLOURS = (
    "#e9b872",
    "#7fb3d5",
    "#e59898",
    "#9ccc9c",
    "#c3a6d8",
    "#f2d974",
    "#7fcfc6",
    "#d9a679",
    "#b0b8c4",
    "#f0b3d1",
)


def view(
    plan: str | os.PathLike[str] | Plan,
    out: str | os.PathLike[str] | None = None,
    *,
    bin: str | None = None,
    unit: str = "mm",
    order: str | None = None,
    number: int | None = None,
) -> Path:
    """Write an HTML page or, if `out` ends in .png, a picture of the first bin. `order` and `number` select bins."""
    source = Path("plan") if isinstance(plan, Plan) else Path(plan)
    target = source.with_suffix(".html") if out is None else Path(out)
    if target.suffix.lower() not in (".html", ".htm", ".png"):
        raise BadInput(f"A view is written to an .html or a .png file; got {target}.")
    plan = plan if isinstance(plan, Plan) else plan_reading.read(source, bin, unit)
    if order is not None and order not in (names := [one.id for one in plan.orders]):
        raise unknown("order", order, names)
    bins = [
        entry for entry in plan.bins() if order in (None, entry[0].id) and number in (None, entry[1]) and entry[2].steps
    ]
    if not bins:
        raise BadInput("The plan has no such bin with a box in it.")
    if target.suffix.lower() == ".png":
        from surefoot.packing.viewer.picture import draw

        content: str | bytes = draw(bins[0][2], _colours(bins[0][2]))
    elif sum(len(one.steps) for *_, one in bins) > MOST_BOXES:
        raise BadInput(f"A page holds up to {MOST_BOXES:,} boxes. Choose some with --order.")
    else:
        content = _page(f"Packing plan: {source.stem}", plan.limits, bins)
    atomic.write(target, content, durable=False)
    return target


def _colours(bin: Bin) -> list[str]:
    """Equal boxes look alike."""
    kinds: dict[object, int] = {}
    return [_COLOURS[kinds.setdefault(placed.box, len(kinds)) % len(_COLOURS)] for placed in bin.placements]


def _polygons(bin: Bin, limits: Limits) -> list[list[list[float]]]:
    from surefoot.packing import items
    from surefoot.packing.geometry.pile import Pile

    pile = Pile(items.frame_of(bin.size, limits))
    items.stand_all(pile, bin.placements, limits)
    return [(pile.polygon(index) / SCALE).tolist() for index in range(len(bin.steps))]


def _notes(placed: Placement, limits: Limits) -> str:
    box, turn = placed.box, {"lwh": "", "wlh": "turned 90°"}.get(placed.rotation, f"on its side ({placed.rotation})")
    load = "" if box.max_load is None else f"at most {box.max_load:g} {limits.weight_unit} on top"
    return ", ".join(filter(None, (turn, "fragile" * box.fragile, load)))


def _bin_data(order: OrderPlan, number: int, bin: Bin, limits: Limits) -> dict[str, Any]:
    boxes = []
    for step, colour, polygon in zip(bin.steps, _colours(bin), _polygons(bin, limits), strict=True):
        placed = step.placement
        box, (position, size) = (
            placed.box,
            ([f"{value:.10g}" for value in part] for part in (placed.position, placed.size)),
        )
        weight = f"{box.weight:g}" if box.weight else ""
        cells = [
            f"{step.step + 1}",
            box.id,
            box.name,
            ", ".join(position),
            " \u00d7 ".join(size),
            weight,
            _notes(placed, limits),
        ]
        boxes.append(
            {"position": placed.position, "size": placed.size, "colour": colour, "polygon": polygon, "cells": cells}
        )
    fault = first_fault(order.id, number, bin, limits, repeated_in(OrderPlan(order.id, [bin])))
    return {
        "title": f"order {order.id}, bin {number} of {len(order.bins)}",
        "size": bin.size,
        "figures": f"{describe(summarise_bin(bin), limits)}.",
        "fault": f"This pile is not safe. {fault.message}" if fault else "",
        "boxes": boxes,
        "unplaced": [f"{left.box.id or left.index}: {left.reason.replace('_', ' ')}" for left in order.unplaced[:1000]],
    }


def _page(title: str, limits: Limits, bins: list[tuple[OrderPlan, int, Bin]]) -> str:
    import jinja2
    from plotly.offline import get_plotlyjs

    lengths = f"Corner x, y, z ({limits.unit})", f"Size along x, y, z ({limits.unit})"
    data = {
        "unit": limits.unit,
        "overhang": limits.overhang,
        "titles": ["Step", "Id", "Name", *lengths, f"Weight ({limits.weight_unit})", "Notes"],
        "bins": [_bin_data(*entry, limits) for entry in bins],
    }
    page, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.html", "page.js"))
    return (
        jinja2.Environment(autoescape=True)
        .from_string(page)
        .render(title=title, data=data, script=script, plotly=get_plotlyjs())
    )
