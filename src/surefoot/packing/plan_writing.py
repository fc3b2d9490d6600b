"""Plans as our JSON, as a CSV loading list, and in BED-BPP's format."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from decimal import Decimal
from pathlib import Path
from typing import Any

from surefoot.errors import BadInput, unknown
from surefoot.files import atomic
from surefoot.files.records import FORMAT
from surefoot.files.tables import as_text
from surefoot.packing import units
from surefoot.packing.boxes import Box, Placement
from surefoot.packing.plans import OrderPlan, Plan, Step, Unplaced


def box_fields(box: Box) -> dict[str, Any]:
    """All but its sides, and without what is at its default."""
    own = {"name": box.name, "group": box.group, "tips": box.tips, "fragile": box.fragile}
    numbers = {"weight": box.weight, "max_load": box.max_load, "cog_margin": box.cog_margin}
    given = {name: float(value) for name, value in numbers.items() if value is not None}
    return {"id": box.id, **given, **{name: value for name, value in own.items() if value}}


def placement_fields(placement: Placement) -> dict[str, Any]:
    fields = {"position": placement.position, "size": placement.size, "rotation": placement.rotation}
    return box_fields(placement.box) | fields | ({} if placement.angle is None else {"angle": placement.angle})


def _listing(lines: Iterable[str], indent: str) -> str:
    """A JSON list with an item a line."""
    body = ",\n".join(f"{indent}{line}" for line in lines)
    return f"[\n{body}]" if body else "[]"


def _step_json(step: Step) -> str:
    return json.dumps({"index": step.index, "step": step.step, **placement_fields(step.placement)})


def _unplaced_json(entry: Unplaced) -> str:
    size = [units.plain(side) for side in (entry.box.length, entry.box.width, entry.box.height)]
    return json.dumps({"index": entry.index, **box_fields(entry.box), "size": size, "reason": entry.reason})


def _order_json(order: OrderPlan) -> str:
    bins = (
        f'{{"size": {json.dumps(bin.size)}, "placements": {_listing(map(_step_json, bin.steps), "   ")}}}'
        for bin in order.bins
    )
    unplaced = _listing(map(_unplaced_json, order.unplaced), "   ")
    return f'{{"id": {json.dumps(order.id)}, "bins": {_listing(bins, "  ")}, "unplaced": {unplaced}}}'


def as_json(plan: Plan) -> str:
    head = json.dumps({"format": FORMAT, **asdict(plan.limits), **plan.method})
    return f'{head[:-1]}, "orders": {_listing(map(_order_json, plan.orders), " ")}}}\n'


def _list_rows(plan: Plan) -> Iterator[list[Any]]:
    unit, weight_unit = plan.limits.unit, plan.limits.weight_unit
    lengths = (f"{name} ({unit})" for name in ("x", "y", "z", "length", "width", "height"))
    yield ["order", "step", "bin", "index", "id", "name", *lengths, "rotation", f"weight ({weight_unit})", "unplaced"]
    for order in plan.orders:
        numbered = [(number, step) for number, bin in enumerate(order.bins, 1) for step in bin.steps]
        for number, step in sorted(numbered, key=lambda pair: pair[1].step):
            placed, box = step.placement, step.placement.box
            where: tuple[Any, ...] = *placed.position, *placed.size, placed.rotation
            yield [order.id, step.step + 1, number, step.index, box.id, box.name, *where, box.weight, ""]
        for entry in order.unplaced:
            box = entry.box
            where = "", "", "", box.length, box.width, box.height, ""
            yield [order.id, "", "", entry.index, box.id, box.name, *where, box.weight, entry.reason]


def as_csv(plan: Plan) -> str:
    """With a byte-order mark, without which Excel misreads accents."""
    text = io.StringIO()
    rows = ([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in _list_rows(plan))
    csv.writer(text).writerows(rows)
    return f"\ufeff{text.getvalue()}"


def as_bed_bpp(plan: Plan) -> str:
    """It has one bin an order, so later bins are named ORDER/2 and so on. A tipped box is given as it lies."""

    def converted(value: float, given: str, wanted: str) -> float:
        return units.plain(units.convert(Decimal(repr(value)), given, wanted))

    result = {}
    for order, number, bin in plan.bins():
        actions = []
        for step, placed in zip(bin.steps, bin.placements, strict=True):
            box, turned = placed.box, placed.rotation == "wlh"
            x, y, z, length, width, height = (
                converted(value, plan.limits.unit, "mm") for value in (*placed.position, *placed.size)
            )
            item: dict[str, Any] = {"article": box.name or box.id, "id": box.id, "product_group": box.group}
            item |= {
                "length/mm": width if turned else length,
                "width/mm": length if turned else width,
                "height/mm": height,
            }
            item |= {
                "weight/kg": box.weight and converted(box.weight, plan.limits.weight_unit, "kg"),
                "sequence": step.index + 1,
            }
            actions.append({"item": item, "flb_coordinates": [x, y, z], "orientation": int(turned)})
        result[order.id if number == 1 else f"{order.id}/{number}"] = actions
    return json.dumps(result, indent=1) + "\n"


FORMATS = {"json": as_json, "csv": as_csv, "bed-bpp": as_bed_bpp}


def format_for(path: Path, given: str | None) -> str:
    """Also checks that the file can be written, before the work is done."""
    if (chosen := given or path.suffix.lower().removeprefix(".")) not in FORMATS:
        raise unknown("plan format", chosen, FORMATS)
    if path.is_dir() or any(parent.is_file() for parent in path.parents):
        raise BadInput(f"{path} cannot be written as a file.")
    return chosen


def write(plan: Plan, path: Path, format: str | None = None) -> None:
    atomic.write(path, FORMATS[format_for(path, format)](plan))
