"""Logs that a program wrote, as columns of numbers."""

import csv
import io
from collections.abc import Collection
from pathlib import Path

import numpy as np

from surefoot.errors import BadInput
from surefoot.files.documents import read_text

_TRUTHS = {"": "nan", "True": "1", "False": "0"}


def read_columns(path: Path, names: Collection[str], notes: list[str], separator: str = ",") -> dict[str, np.ndarray]:
    """Those of `names` that the log has, with NaN for an empty cell. Lines that start with # are skipped."""
    text = read_text(path)
    lines = (line for line in io.StringIO(text, newline="") if line.strip() and not line.startswith("#"))
    try:
        header, *rows = [*csv.reader(lines, delimiter=separator)] or [[]]
        if rows and not text.endswith(("\n", "\r")):  # its last number may have lost digits
            notes.append(f"{path}: its last line is cut off, and is left out.")
            rows.pop()
        whole = [row for row in rows if len(row) == len(header) and row != header]
        if len(whole) < len(rows):
            notes.append(f"{path}: {len(rows) - len(whole)} broken or repeated title lines are left out.")
        distinct = list(dict.fromkeys(map(tuple, whole)))
        if len(distinct) < len(whole):
            notes.append(f"{path}: {len(whole) - len(distinct)} lines that repeat earlier ones are left out.")
        places = {name: header.index(name) for name in names if name in header}
        return {
            name: np.array([_TRUTHS.get(row[at], row[at]) for row in distinct], float) for name, at in places.items()
        }
    except (csv.Error, ValueError) as error:
        raise BadInput(f"{path} is not a readable log: {error}.") from None


def after_restarts(steps: np.ndarray, path: Path, notes: list[str]) -> np.ndarray:
    """Which rows stand, in a log that went back to an earlier step and wrote on from there."""
    steps = np.where(np.isnan(steps), np.inf, steps)
    later = np.append(np.minimum.accumulate(steps[::-1])[::-1][1:], np.inf)
    stands = np.isfinite(steps) & (steps <= later)
    if replaced := int(np.isfinite(steps).sum() - stands.sum()):
        notes.append(f"{path}: it restarts from an earlier step, so {replaced} replaced rows are left out.")
    return stands
