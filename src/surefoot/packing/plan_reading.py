"""Plans from our JSON, from BED-BPP's, and from any table of positions and sizes."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from surefoot.errors import BadInput, naming
from surefoot.files import documents, records
from surefoot.packing import columns, units
from surefoot.packing.boxes import Box, Limits, Placement
from surefoot.packing.plans import Bin, OrderPlan, Plan, Step, Unplaced
from surefoot.packing.units import HEAVIEST, LONGEST, Size
from surefoot.values import checked

_Side = Annotated[float, Field(ge=0.001, le=LONGEST)]
_Coordinate = Annotated[float, Field(ge=-LONGEST, le=LONGEST)]
_Name = Annotated[str, Field(coerce_numbers_to_str=True)]


@dataclass(kw_only=True, slots=True)
class _Box:
    index: int | None = None
    id: _Name = ""
    name: _Name = ""
    group: _Name = ""
    weight: Annotated[float, Field(ge=0, le=HEAVIEST)] | None = None
    tips: bool = False
    fragile: bool = False
    max_load: Annotated[float, Field(ge=0, le=HEAVIEST)] | None = None
    cog_margin: Annotated[float, Field(ge=0, le=0.5)] | None = None

    def box(self, length: float, width: float, height: float) -> Box:
        own = {
            name: getattr(self, name) for name in ("id", "name", "group", "tips", "fragile", "max_load", "cog_margin")
        }
        return Box(length, width, height, self.weight or None, **own)


@dataclass(kw_only=True, slots=True)
class _Placed(_Box):
    position: tuple[_Coordinate, _Coordinate, _Coordinate]
    size: tuple[_Side, _Side, _Side]
    step: int | None = None
    rotation: Literal["lwh", "wlh", "lhw", "hlw", "whl", "hwl"] = "lwh"
    angle: Annotated[float, Field(ge=-45, le=45)] | None = None

    def placement(self) -> Placement:
        size, position = _plain(self.size), _plain(self.position)
        return Placement(
            self.box(*(size[self.rotation.index(side)] for side in "lwh")), position, size, self.rotation, self.angle
        )


@dataclass(kw_only=True, slots=True)
class _Unplaced(_Box):
    size: tuple[_Side, _Side, _Side] = (0.001, 0.001, 0.001)
    reason: str = ""


@dataclass(kw_only=True)
class _Bin:
    size: tuple[_Side, _Side, _Side] | None = None
    placements: list[_Placed]


@dataclass(kw_only=True)
class _Order:
    id: _Name = ""
    bins: list[_Bin]
    unplaced: tuple[_Unplaced, ...] = ()


@dataclass(frozen=True, kw_only=True)
class _Plan(Limits):
    placement_error: float | None = 0  # a plan that names none claims none
    orders: list[_Order]


def _plain(values: tuple[float, float, float]) -> Size:
    return units.plain(values[0]), units.plain(values[1]), units.plain(values[2])


def read(path: Path, bin: str | None = None, unit: str = "mm") -> Plan:
    """`bin` replaces the plan's own. `unit` is that of a table whose titles name none."""
    if path.suffix.lower() != ".json":
        return _from_table(path, Limits(unit=unit, placement_error=0).settled(), bin)
    data = documents.read_json(path)
    if not isinstance(data, Mapping) or not data:
        raise BadInput(f"{path} is not a plan.")
    if "orders" not in data and "format" not in data:
        return _from_bed_bpp(path, data, bin)
    records.check_format(data.get("format", 1), path)
    stored = checked(_Plan, data, f"{path} is not a sound plan")
    with naming(path):
        limits = Limits(**{item.name: getattr(stored, item.name) for item in fields(Limits)}).settled()
    plan = Plan(limits, [], {key: data[key] for key in ("policy",) if key in data})
    for order in stored.orders:
        plan.orders.append(result := OrderPlan(order.id))
        count = 0
        for one in order.bins:
            result.bins.append(Bin(_plain(one.size) if one.size and not bin else _size(bin, limits, path)))
            for placed in one.placements:
                index, step = (count if given is None else given for given in (placed.index, placed.step))
                result.bins[-1].steps.append(Step(index, step, placed.placement()))
                count += 1
        for place, left in enumerate(order.unplaced, count):
            result.unplaced.append(
                Unplaced(place if left.index is None else left.index, left.box(*_plain(left.size)), left.reason)
            )
    return plan


def _size(bin: str | None, limits: Limits, path: Path) -> Size:
    if bin is None:
        raise BadInput(f"{path} does not say what bin it is for. Give it, as in --bin euro or --bin 1200x800x2000.")
    return units.parse_bin(bin, limits.unit)


@dataclass
class _Action:
    item: dict[str, Any]
    flb_coordinates: tuple[_Coordinate, _Coordinate, _Coordinate]
    orientation: Literal[0, 1] = 0


def _from_bed_bpp(path: Path, data: Mapping[str, Any], bin: str | None) -> Plan:
    plan = Plan(Limits(placement_error=0).settled(), [])
    for name, actions in checked(dict[str, list[_Action]], data, f"{path} is neither our plan nor BED-BPP's").items():
        table = columns.table_of([action.item for action in actions], f"{path}, order {name}")
        reader, steps = columns.BoxReader(table, plan.limits), []
        for step, (action, row) in enumerate(zip(actions, table.rows, strict=True)):
            box = reader.box(row)
            size = (box.width, box.length, box.height) if action.orientation else (box.length, box.width, box.height)
            index = reader.whole(row, "sequence", 0, 10**18) - 1 if "sequence" in table.columns else step
            steps.append(
                Step(
                    index,
                    step,
                    Placement(box, _plain(action.flb_coordinates), size, ("lwh", "wlh")[action.orientation]),
                )
            )
        plan.orders.append(OrderPlan(name, [Bin(_size(bin, plan.limits, path), steps)]))
    return plan


def _from_table(path: Path, limits: Limits, bin: str | None) -> Plan:
    """Length, width and height are along x, y and z. A row with no position is a box that was not placed."""
    table = columns.read_table(path, also=("x", "y", "z"))
    reader, size = columns.BoxReader(table, limits, "." if table.separator == "," else None), _size(bin, limits, path)
    for group in ("order", "bin"):
        table.check_spellings(group)
    orders: dict[str, OrderPlan] = {}
    bins: dict[tuple[str, str], Bin] = {}
    for index, row in enumerate(table.rows):
        name, box = table.text(row, "order") or path.stem, reader.box(row)
        order = orders.setdefault(name, OrderPlan(name))
        if not any(table.text(row, axis) for axis in "xyz"):
            order.unplaced.append(Unplaced(index, box, ""))
            continue
        if (key := (name, table.text(row, "bin"))) not in bins:
            order.bins.append(bins.setdefault(key, Bin(size)))
        x, y, z = (reader.required(row, axis, positive=False) for axis in "xyz")
        step = reader.whole(row, "sequence", 0, 10**18) if "sequence" in table.columns else index
        bins[key].steps.append(Step(index, step, Placement(box, (x, y, z), (box.length, box.width, box.height))))
    if not bins:
        raise BadInput(f"{path} places no boxes.")
    for one in bins.values():
        one.steps.sort(key=lambda step: step.step)
    return Plan(limits, list(orders.values()))
