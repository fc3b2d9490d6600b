"""Units, bin sizes as people write them, and exact numbers for the geometry."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from math import ceil, floor
from typing import Any

from surefoot.errors import BadInput, unknown

# In millimetres and kilograms. A cell of the benchmark grid has a size only in the physics run.
LENGTHS = {
    "mm": Decimal(1),
    "cm": Decimal(10),
    "m": Decimal(1000),
    "in": Decimal("25.4"),
    "ft": Decimal("304.8"),
    "cell": Decimal(100),
}
WEIGHTS = {"kg": Decimal(1), "g": Decimal("0.001"), "lb": Decimal("0.45359237"), "oz": Decimal("0.028349523125")}
_SPELLINGS = {
    **dict.fromkeys(("inch", "inches", '"'), "in"),
    **dict.fromkeys(("feet", "foot"), "ft"),
    **dict.fromkeys(("lbs", "pound", "pounds"), "lb"),
    **dict.fromkeys(("kgs", "kilogram", "kilograms"), "kg"),
    **dict.fromkeys(("gram", "grams"), "g"),
    **{
        f"{prefix}{word}": f"{prefix[:1]}m"
        for prefix in ("", "centi", "milli")
        for word in ("metre", "metres", "meter", "meters")
    },
}

BINS = {
    "euro": "1200x800x2000mm",
    "us": "48x40x72in",
    "roll-container": "800x700x2000mm",
    "20ft": "5898x2352x2393mm",
    "40ft": "12032x2352x2393mm",
}

SCALE = 1000
WEIGHT_SCALE = 1_000_000
LONGEST = 200_000  # in the unit; products of two lengths then fit into 64 bits with room to spare
HEAVIEST = 10**8
Size = tuple[float, float, float]


def spelt(word: str) -> str:
    return _SPELLINGS.get(word.lower(), word.lower())


def unit_of(word: str, table: dict[str, Decimal]) -> str:
    if spelt(word) not in table:
        raise unknown("unit", word, table)
    return spelt(word)


def convert(value: Decimal, given: str, wanted: str) -> float:
    if given == wanted:
        return float(value)
    if "cell" in (given, wanted):
        raise BadInput(f"Cells cannot be converted to or from {given if wanted == 'cell' else wanted}.")
    table = LENGTHS if given in LENGTHS else WEIGHTS
    return float(value * table[given] / table[wanted])


def up(value: float, scale: int = SCALE) -> int:
    """Rounded up, apart from the noise of floats."""
    return ceil(value * scale - 1e-5)


def down(value: float, scale: int = SCALE) -> int:
    return floor(value * scale + 1e-5)


def shown(thousandths: int) -> float:
    return thousandths // SCALE if thousandths % SCALE == 0 else thousandths / SCALE


def plain(value: float) -> float:
    """Without a decimal point, if it needs none."""
    return int(value) if value == int(value) else float(value)


def parse_seconds(text: str, name: str) -> float:
    if not (match := re.fullmatch(r"(\d+\.?\d*|\.\d+) ?(ms|s)?", text.strip().lower())):
        raise BadInput(f"{name} takes seconds, such as 2, 0.5s or 100ms; got {text!r}.")
    return float(match[1]) / (1000 if match[2] == "ms" else 1)


def spell_size(size: Iterable[float], unit: str) -> str:
    return f"{'x'.join(f'{side:g}' for side in size)} {unit}"


def parse_amount(text: str, unit: str, name: str) -> float:
    """A length or weight such as `20` or `2cm`, in `unit`."""
    if not (match := re.fullmatch(r'(\d+\.?\d*|\.\d+) ?([A-Za-z"]*)', text.strip())):
        raise BadInput(
            f"{name} takes a number that is not negative, with a decimal point and an optional unit; got {text!r}."
        )
    return convert(Decimal(match[1]), unit_of(match[2] or unit, LENGTHS if unit in LENGTHS else WEIGHTS), unit)


def parse_bin(text: str, unit: str) -> Size:
    """`1200x800x2000`, with an optional unit at the end, or a name; in `unit`."""
    names = {name.replace("-", ""): size for name, size in BINS.items()}
    key = re.sub(r"[\W_]|pallet|(?<=ft)[ _-]?container", "", text.lower())
    sides = re.split(
        r" ?[x\u00d7*] ?", names.get({"eur": "euro", "epal": "euro", "gma": "us"}.get(key, key), text.lower().strip())
    )
    if len(sides) != 3:
        hint = unknown("bin", text, BINS) if len(sides) == 1 else f"The bin {text!r} needs three sides."
        raise BadInput(f"{hint} A size is written as 1200x800x2000 or 120x80x200cm.")
    own = re.sub(r"^[\d. ]*", "", sides[-1])
    length, width, height = (
        plain(parse_amount(side if side[-1:].isalpha() else side + own, unit, "--bin")) for side in sides
    )
    return length, width, height


def amounts(limits: Mapping[str, Any], unit: str, weight_unit: str) -> dict[str, Any]:
    """`limits` with any that is text, such as `2cm`, as a number in these units."""
    wanted = {"max_weight": unit_of(weight_unit, WEIGHTS)}
    return {
        name: plain(parse_amount(value, wanted.get(name) or unit_of(unit, LENGTHS), name))
        if isinstance(value, str)
        else value
        for name, value in limits.items()
    }
