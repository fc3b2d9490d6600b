"""A report's folder. It remembers what it wrote, so that it replaces its own files and nobody else's."""

import base64
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import vl_convert

from surefoot.errors import BadInput
from surefoot.files import atomic, records
from surefoot.files.names import slug
from surefoot.reports.collection import PAGE
from surefoot.reports.figures import Figure
from surefoot.reports.tables import Table

_LEDGER = ".report.json"
_MOST_SHARP_FIGURES = 30  # a PNG costs more than all the rest, by its area


@dataclass(frozen=True)
class _Ledger:
    files: tuple[str, ...] = ()


def check_free(folder: Path, names: Iterable[str] = (PAGE, "summary.csv", "curves.csv", "notes.txt")) -> set[str]:
    """Refuse to overwrite what no report wrote. Returns the names of what reports did write."""
    if any(path.is_file() for path in (folder, *folder.parents)):
        raise BadInput(f"{folder} is a file or lies under one, so it cannot be a folder.")
    ours = set(records.read(_Ledger, folder / _LEDGER).files if (folder / _LEDGER).exists() else ())
    for name in set(names) - ours:
        if (folder / name).exists():
            raise BadInput(f"{folder / name} is not from an earlier report. Choose another folder, to keep it.")
    return ours


class Output:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[str, bytes | str] = {}
        self._svgs: dict[str, str] = {}

    def add(self, name: str, content: bytes | str) -> None:
        self._files[name] = content

    def add_table(self, table: Table) -> None:
        if table.rows:
            for suffix, text in (("csv", table.csv()), ("md", table.markdown()), ("tex", table.latex())):
                self.add(f"tables/{table.name}.{suffix}", text)

    def add_figure(self, prefix: str, figure: Figure) -> tuple[Figure, str]:
        stem = name = f"figures/{slug(prefix)}-{figure.name}"
        while name.casefold() in map(str.casefold, self._svgs):
            name = f"{stem}-{len(self._svgs)}"
        self._svgs[name] = vl_convert.vegalite_to_svg(figure.spec)
        return figure, base64.b64encode(self._svgs[name].encode()).decode()

    def write(self) -> None:
        scale = 1.5 if len(self._svgs) <= _MOST_SHARP_FIGURES else 1
        with ThreadPoolExecutor() as threads:
            pictures = threads.map(
                lambda svg: (svg, vl_convert.svg_to_png(svg, scale), vl_convert.svg_to_pdf(svg)), self._svgs.values()
            )
            for name, forms in zip(self._svgs, pictures, strict=True):
                self._files |= {
                    f"{name}.{suffix}": form for suffix, form in zip(("svg", "png", "pdf"), forms, strict=True)
                }
        ledger, ours = self._folder / _LEDGER, check_free(self._folder, self._files)
        records.write(ledger, _Ledger(tuple(sorted(ours | self._files.keys()))))
        for name, content in self._files.items():
            atomic.write(self._folder / name, content, durable=False)
        for stale in (*self._folder.glob("notes.txt"), *self._folder.glob("figures/*"), *self._folder.glob("tables/*")):
            if stale.relative_to(self._folder).as_posix() in ours - self._files.keys():
                stale.unlink()
        records.write(ledger, _Ledger(tuple(sorted(self._files))))
