"""A CSV log that grows by rows, and by columns when a new key appears."""

import csv
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from surefoot.files import atomic, records


class Log:
    """The first `kept` rows of an existing file stay. Nothing is written before `begin`."""

    def __init__(self, path: Path, columns: Sequence[str], kept: int = 0) -> None:
        self.path, self._columns = path, list(columns)
        self._rows: list[Mapping[str, Any]] = []
        if kept:
            self._rows = list(read(path)[:kept])
            if len(self._rows) < kept or not self._rows[0].keys() >= set(columns):
                raise records.damaged(path, f"it should hold {kept} rows under the columns {','.join(columns)}.")
            self._columns = list(self._rows[0])

    def __len__(self) -> int:
        return len(self._rows)

    def begin(self) -> None:
        atomic.write(self.path, self._text(self._rows, header=True))

    def add(self, rows: Sequence[Mapping[str, Any]]) -> None:
        self._rows += rows
        if new := [key for row in rows for key in row if key not in self._columns]:
            self._columns += dict.fromkeys(new)
            self.begin()
        else:
            with self.path.open("a", encoding="utf-8", newline="") as file:
                file.write(self._text(rows, header=False))

    def sync(self) -> None:
        with self.path.open("ab") as file:
            os.fsync(file.fileno())

    def _text(self, rows: Iterable[Mapping[str, Any]], header: bool) -> str:
        text = io.StringIO()
        writer = csv.DictWriter(text, self._columns, lineterminator="\n")
        if header:
            writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()


def read(path: Path) -> list[dict[str, str]]:
    """The whole rows of a log. A crash can leave half a line at the end."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        rows = list(csv.DictReader(io.StringIO(text[: text.rfind("\n") + 1]), strict=True))
    except (OSError, ValueError, csv.Error) as error:
        raise records.damaged(path, error) from None
    if any(None in row or None in row.values() for row in rows):
        raise records.damaged(path, "its rows differ in length.")
    return rows
