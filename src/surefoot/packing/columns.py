"""Boxes from the rows of a table, whatever its columns are called."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any

from surefoot.errors import BadInput, naming
from surefoot.files import tables
from surefoot.files.tables import Cell, Row, Table
from surefoot.packing import units
from surefoot.packing.boxes import Box, Limits
from surefoot.packing.units import LENGTHS, WEIGHTS

SIDES = ("length", "width", "height")
_MEASURES = {**dict.fromkeys((*SIDES, "x", "y", "z"), LENGTHS), "weight": WEIGHTS, "max_load": WEIGHTS}
# Of these, the first that a file has is the id, and the next the name.
_NAMES = ("id", "sku", "article", "item", "product", "box", "name", "description")
_NOT_OF_THE_BOX = ("order", "sequence", "quantity", "bin", "x", "y", "z")
_TITLES = {
    "length": "length, l, len, long",
    "width": "width, w, wide, breadth, b",
    "height": "height, h, high, ht",
    "depth": "depth, d",
    "weight": "weight, wt, mass, gross weight, weight each, unit weight, weight per unit",
    "quantity": "quantity, qty, count, pcs, pieces, units, amount",
    "order": "order, order id, order no, order nr, order number",
    "sequence": "sequence, seq, step",
    "sku": "sku, item no, item number, article no, article number, product id, product code, part number, code",
    "group": "group, product group",
    "tips": "tips, tip, can tip, may tip, tippable, tiltable",
    "upright": "upright, keep upright, this side up",
    "fragile": "fragile, do not stack",
    "stackable": "stackable",
    "max_load": "max load, maximum load, max load on top, max top load, load limit, max stack weight",
    "cog_margin": "cog margin",
    "unit": "unit, length unit",
    "weight_unit": "weight unit",
    **{name: name for name in ("bin", "x", "y", "z", *_NAMES) if name != "sku"},
}
_KNOWN = {title: name for name, titles in _TITLES.items() for title in titles.split(", ")}
_YES, _NO = {"yes", "y", "true", "1", "x", "1.0", "\u2713"}, {"no", "n", "false", "0", "0.0", "-"}
_PIECES = {"pc", "pcs", "piece", "pieces", "ea", "each", "box", "case", "carton", "ctn"}  # a unit of sale
_WITH_UNIT = re.compile(r'(.*\d) ?([A-Za-z"]+)')


@lru_cache(1024)
def understand(title: str) -> tuple[str | None, str | None]:
    """Our name for a column, and the unit in its title, as in `Length (cm)` or `weight_kg`."""
    words = tables.words(title).split()
    for start in (0, 1) if words[:1] in (["box"], ["item"], ["case"], ["carton"], ["package"]) else (0,):
        if name := _KNOWN.get(" ".join(words[start:])):
            return name, None
        for stop in (-1, -2) if words[-2:-1] == ["in"] else (-1,):
            name = _KNOWN.get(" ".join(words[start:stop]))
            if name in (*_MEASURES, "depth") and (
                units.spelt(words[-1]) in LENGTHS | WEIGHTS or title.endswith((")", "]"))
            ):
                return name, words[-1]
    return None, None


def read_table(path: Path, also: Iterable[str] = ()) -> Table:
    """Depth stands in for the length or the width, if one of them is missing."""
    refusals = []
    for depth in (None, "length", "width"):

        def recognise(title: str, depth: str | None = depth) -> str | None:
            name = understand(title)[0]
            return depth if name == "depth" else name

        try:
            return tables.read(path, recognise, (*SIDES, *also))
        except tables.MissingColumns as refusal:
            refusals.append(refusal)
    raise refusals[0]


def table_of(objects: Any, where: str, strict: bool = False) -> Table:
    """JSON objects as a table with a row for each. With `strict`, an unknown key is refused."""
    if not isinstance(objects, list) or not all(isinstance(item, Mapping) for item in objects):
        raise BadInput(f"{where}: a box is an object with a length, a width and a height.")
    columns: dict[str, int] = {}
    titles: list[str] = []
    rows = []
    for number, item in enumerate(objects, 1):
        size = item.get("size")
        fields = {**item, **dict(zip(SIDES, size, strict=True))} if isinstance(size, list) and len(size) == 3 else item
        cells: dict[int, Cell] = {}
        for key, value in fields.items():
            if name := understand(key)[0]:
                if columns.setdefault(name, len(titles)) == len(titles):
                    titles.append(key)
                if understand(titles[columns[name]]) != understand(key):
                    raise BadInput(f"{where}, box {number}: {key!r} is in another unit than {titles[columns[name]]!r}.")
                cells[columns[name]] = _cell(value)
            elif strict and key != "size":
                raise BadInput(f"{where}: {key!r} is not something that a box has.")
        rows.append((number, [cells.get(place, "") for place in range(len(titles))]))
    if rows and (missing := [side for side in SIDES if side not in columns]):
        raise BadInput(f"{where}: a box has no {missing[0]}.")
    return Table(where, titles, columns, rows, ",", ".", "box")


def _cell(value: Any) -> Cell:
    number = isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300
    return Decimal(repr(value)) if number else "" if value is None else str(value).strip()


class BoxReader:
    """Reads in the units of `limits`, which are also those of the columns that name none."""

    def __init__(self, table: Table, limits: Limits, decimal: str | None = None) -> None:
        self._table, self._limits = table, limits
        self._names = [name for name in _NAMES if name in table.columns]
        self._units = {
            name: understand(table.titles[place])[1] for name, place in table.columns.items() if name in _MEASURES
        }
        self.names_units = any(self._units.get(side) for side in SIDES) or "unit" in table.columns
        named = {self._units[side] for side in SIDES if self._units.get(side)}
        if len(named) == 1:  # one title speaks for all three
            self._units |= dict.fromkeys(SIDES, named.pop())
        self._boxes: dict[tuple[Cell, ...], Box] = {}
        self._own = [place for name, place in table.columns.items() if name not in _NOT_OF_THE_BOX]
        if decimal or table.decimal:
            table.decimal = decimal or table.decimal
        else:
            table.settle_decimal((*_MEASURES, "cog_margin", "quantity"))

    def measure(self, row: Row, name: str, positive: bool = True) -> float | None:
        table, cell = self._table, self._table.cell(row, name)
        weighs = _MEASURES[name] is WEIGHTS
        wanted = self._limits.weight_unit if weighs else self._limits.unit
        match = _WITH_UNIT.fullmatch(cell) if isinstance(cell, str) else None
        if (value := table.number(row, name, match[1] if match else None)) is None:
            return None
        given = match[2] if match else self._units[name] or self._unit_in(row, weighs) or wanted
        self.names_units |= bool(match) and not weighs
        if positive and value <= 0:
            raise table.fault(row, name, f"it must be above zero; got {cell}.")
        try:
            amount = units.convert(value, units.unit_of(given, _MEASURES[name]), wanted)
        except BadInput as error:
            raise table.fault(row, name, str(error)) from None
        least, most = (0, units.HEAVIEST) if weighs else (-units.LONGEST, units.LONGEST)
        if not least <= amount <= most:
            raise table.fault(row, name, f"{cell} is outside the limits of {max(least, 0)} to {most:,} {wanted}.")
        return units.plain(amount)

    def _unit_in(self, row: Row, weighs: bool) -> str:
        text = self._table.text(row, "weight_unit" if weighs else "unit")
        return "" if text.lower() in _PIECES else text

    def required(self, row: Row, name: str, positive: bool = True) -> float:
        if (value := self.measure(row, name, positive)) is None:
            raise self._table.fault(row, name, "it is empty.")
        return value

    def whole(self, row: Row, name: str, least: int, most: int) -> int:
        value = self._table.number(row, name)
        if value is None or not least <= value <= most or value != int(value):
            raise self._table.fault(
                row, name, f"it must be a whole number from {least} to {most:,}; got {self._table.text(row, name)!r}."
            )
        return int(value)

    def _flag(self, row: Row, name: str) -> bool | None:
        if (text := self._table.text(row, name).lower()) and text not in _YES | _NO:
            raise self._table.fault(row, name, f"write yes or no; got {text!r}.")
        return text in _YES if text else None

    def box(self, row: Row) -> Box:
        key = tuple(row[1][place] if place < len(row[1]) else "" for place in self._own)
        if key not in self._boxes:
            table = self._table
            length, width, height = (self.required(row, side) for side in SIDES)
            margin = table.number(row, "cog_margin")
            identity, name, *_ = *(table.text(row, column) for column in self._names), "", ""
            fields: dict[str, Any] = {
                "weight": self.measure(row, "weight"),
                "tips": self._flag(row, "tips") or self._flag(row, "upright") is False,
                "fragile": self._flag(row, "fragile") or self._flag(row, "stackable") is False,
                "max_load": self.measure(row, "max_load", positive=False),
                "cog_margin": None if margin is None else float(margin),
            }
            with naming(f"{table.path}, {table.row_word} {row[0]}"):
                self._boxes[key] = Box(
                    length, width, height, id=identity, name=name, group=table.text(row, "group"), **fields
                )
        return self._boxes[key]
