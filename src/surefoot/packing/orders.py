"""Orders from CSV, TSV, xlsx, JSON and BED-BPP files."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from surefoot.errors import BadInput, naming
from surefoot.files import documents
from surefoot.files.tables import Row, Table
from surefoot.packing import columns, units
from surefoot.packing.boxes import Box, Limits, check_size
from surefoot.packing.units import Size

MOST_IN_AN_ORDER = 50_000
MOST_IN_A_FILE = 1_000_000


@dataclass(frozen=True)
class Order:
    """`boxes` are in the order in which they arrive. `bin` is the order's own, if the file gives one."""

    id: str
    boxes: list[Box]
    bin: Size | None = None
    names_units: bool = True


def read(path: Path, limits: Limits, decimal: str | None = None) -> list[Order]:
    """In the units of `limits`. `decimal` is the file's decimal mark, if it cannot be told from the numbers."""
    if path.suffix.lower() == ".json":
        parts = [
            (name, columns.table_of(boxes, f"{path}, order {name}"), size) for name, boxes, size in _json_orders(path)
        ]
    else:
        parts = [(path.stem, columns.read_table(path), None)]
    orders: list[Order] = []
    total = 0
    for name, table, size in parts:
        for order in _orders(table, name, _bin(size, limits, table), limits, decimal, MOST_IN_A_FILE - total):
            orders.append(order)
            total += len(order.boxes)
    if not total:
        raise BadInput(f"{path} lists no boxes.")
    return orders


def _json_orders(path: Path) -> Iterator[tuple[str, Any, Any]]:
    """Each order's id, boxes and bin."""
    data = documents.read_json(path)
    data = data.get("orders", data) if isinstance(data, Mapping) else data
    if isinstance(data, list) and not any(_boxes_of(item) is not None for item in data):
        data = {"boxes": data}
    if _boxes_of(data) is not None:
        data = [{"id": path.stem, **data}]
    if not isinstance(data, list | Mapping):
        raise BadInput(f"{path} holds neither a list of boxes nor orders.")
    for key, order in data.items() if isinstance(data, Mapping) else enumerate(data, 1):
        if (boxes := order if isinstance(order, list) else _boxes_of(order)) is None:
            raise BadInput(f"{path}: the order {key} has no 'boxes'.")
        facts = order if isinstance(order, Mapping) else {}
        target = facts["properties"].get("target") if isinstance(facts.get("properties"), Mapping) else None
        yield (
            str(facts.get("id", key)),
            list(boxes.values()) if isinstance(boxes, Mapping) else boxes,
            facts.get("bin", target),
        )


def _boxes_of(order: Any) -> Any:
    keys = ("boxes", "items", "item_sequence") if isinstance(order, Mapping) else ()
    return next((order[key] for key in keys if key in order), None)


def _bin(size: Any, limits: Limits, table: Table) -> Size | None:
    with naming(table.path):
        if size is None or isinstance(size, str):
            return units.parse_bin(size, limits.unit) if size else None
        check_size("A bin", size if isinstance(size, list) else ())
    return size[0], size[1], size[2]


def _orders(
    table: Table, name: str, size: Size | None, limits: Limits, decimal: str | None, room: int
) -> Iterator[Order]:
    reader, has = columns.BoxReader(table, limits, decimal), table.columns
    lines: dict[str, list[tuple[int, Box, int]]] = defaultdict(list, {} if "order" in has else {name: []})
    counts: dict[str, int] = defaultdict(int)
    needs_weight = limits.max_weight is not None
    unweighed = None
    if "order" in has:
        table.check_spellings("order")

    def counted(row: Row) -> bool:
        """In JSON a box may leave its quantity out. In a column of them, a gap is a mistake."""
        return "quantity" in has and (table.row_word == "row" or table.cell(row, "quantity") != "")

    for row in table.rows:
        box = reader.box(row)
        if not (order := table.text(row, "order") if "order" in has else name):
            raise table.fault(row, "order", "it is empty.")
        quantity = reader.whole(row, "quantity", 1, MOST_IN_AN_ORDER) if counted(row) else 1
        lines[order].append((reader.whole(row, "sequence", 0, 10**18) if "sequence" in has else 0, box, quantity))
        counts[order] += quantity
        room -= quantity
        if counts[order] > MOST_IN_AN_ORDER or room < 0:
            limit = f"{MOST_IN_A_FILE:,} boxes in a file" if room < 0 else f"{MOST_IN_AN_ORDER:,} boxes in an order"
            raise BadInput(f"{table.path}, {table.row_word} {row[0]}: this passes the limit of {limit}. Split it.")
        needs_weight |= bool(box.max_load)
        unweighed = unweighed or (row if box.weight is None else None)
    if needs_weight and unweighed:
        problem = "a limit on weight or load needs every box's weight."
        raise (
            table.fault(unweighed, "weight", problem)
            if "weight" in has
            else BadInput(f"{table.path} has no weights, and {problem}")
        )
    for order, entries in lines.items():
        boxes = [box for _, box, quantity in sorted(entries, key=lambda entry: entry[0]) for _ in range(quantity)]
        yield Order(order, boxes, size, reader.names_units)
