"""The report's page. It holds its figures and runs no script, so it opens offline and can be forwarded."""

from collections import Counter
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import jinja2

from surefoot.reports.figures import Figure
from surefoot.reports.logs import RunLog
from surefoot.reports.results import Row
from surefoot.reports.tables import Table, number
from surefoot.reports.verdicts import Verdict

_HEADINGS = {
    "final_mean": "final mean",
    "final_std": "standard deviation",
    "final_low": "95% from",
    "final_high": "95% to",
    "p_holm": "Holm's p",
}
_STATED_ONCE = ("env", "algorithm", "random", "returns", "stage")


@dataclass(frozen=True)
class Part:
    """A section as the page shows it. Each figure comes with its SVG in base 64."""

    verdict: Verdict
    measure: str
    results: Table
    speed: Table
    pairs: Table
    figures: list[tuple[Figure, str]]


def _label(row: Row) -> str:
    return f"{row.get('algorithm', '')} {row['variant']}".strip()


def readable(rows: list[Row]) -> Table:
    """Without what the heading says, or columns with nothing to tell."""
    rows = [row | {"variant": _label(row)} if "variant" in row else row for row in rows]
    counts = ("failed", "unfinished", "pruned")
    telling = {key for row in rows for key, value in row.items() if number(value) and (value or key not in counts)}
    kept = telling.difference(_STATED_ONCE)
    headed = ({_HEADINGS.get(key, key.replace("_", " ")): row[key] for key in row if key in kept} for row in rows)
    return Table.of("", headed)


def by_threshold(rows: list[Row]) -> Table:
    wide: dict[str, Row] = {}
    for row in rows:
        wide.setdefault(_label(row), {"variant": _label(row)})[number(row["threshold"])] = row["steps"]
    return Table.of("", wide.values())


def census(logs: list[RunLog]) -> str:
    counts = Counter(
        log.status for log in {id(log) if log.record is None else log.source: log for log in logs}.values()
    )
    words = {
        "finished": "finished",
        "foreign": "imported",
        "unfinished": "unfinished",
        "pruned": "stopped early",
        "failed": "failed",
    }
    parts = ", ".join(f"{counts[status]:,} {word}" for status, word in words.items() if counts[status])  # type: ignore[index]
    return f"{counts.total():,} run{'s' * (counts.total() != 1)}: {parts}."


def render(**content: Any) -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["number"] = number
    return environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8")).render(**content)
