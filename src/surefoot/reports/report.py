"""From runs and logs to a report."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from surefoot.errors import BadInput, unknown
from surefoot.reports import figures, page, provenance, results
from surefoot.reports.collection import PAGE, Collection, collect
from surefoot.reports.logs import KINDS, Kind
from surefoot.reports.output import Output
from surefoot.reports.sections import Section, arrange
from surefoot.reports.tables import Table
from surefoot.reports.verdicts import Verdict, judge
from surefoot.values import spell


@dataclass(frozen=True)
class Report:
    """`summary` holds the rows of summary.csv, and `chosen` the settings that sweeps chose."""

    page: Path
    verdicts: list[Verdict]
    summary: list[dict[str, Any]]
    chosen: list[dict[str, Any]]
    notes: list[str]
    failed: int


def report(
    *paths: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    metric: str | None = None,
    returns: Kind | None = None,
    smooth: int = 1,
    thresholds: Sequence[float] = (),
    env: str | None = None,
    algorithm: str | None = None,
) -> Report:
    """Compare the studies, runs and other tools' logs under `paths`.

    The report goes to `out`: by default a lone study's own folder, or else `report`. `metric` is a logged
    info key to rank on instead of the return, and `returns` is "eval" or "train". `smooth` is the width in
    points of a filter on the drawn curves. `env` and `algorithm` name the logs that do not say.
    """
    if returns is not None and returns not in KINDS:
        raise unknown("kind of returns", returns, KINDS)
    if not 1 <= smooth <= 10_000:
        raise BadInput(f"Smoothing is over 1 to 10,000 points; got {smooth}.")
    found = collect([Path(path).expanduser() for path in paths], metric, env, algorithm)
    if any(log.status in ("finished", "foreign") for log in found.logs) and not any(log.curves for log in found.logs):
        raise BadInput(" ".join([f"No run has logged {found.metric!r}.", *found.notes[:3]]))
    returns = returns or next((study.returns for study in found.studies.values()), None)
    sections = arrange(found.logs, returns, found.metric, found.notes)
    failed = {log.source: log for log in found.logs if log.status == "failed" and log.stage != "baseline"}
    notes = [
        f"{log.source} ({log.label}, seed {log.seed}) failed: {log.error}" for log in failed.values()
    ] + found.notes
    alone = len(paths) == len(found.studies) == 1
    folder = Path(out).expanduser() if out is not None else next(iter(found.studies)) if alone else Path("report")

    output = Output(folder)
    tables: dict[str, list[results.Row]] = {"summary": [], "thresholds": [], "pairwise": []}
    measured_again = {section.task for section in sections if section.stage != "tune"}
    parts = [
        _part(
            section,
            found.metric,
            section.stage == "tune" and section.task in measured_again,
            smooth,
            thresholds,
            tables,
            output,
        )
        for section in sections
    ]
    overall = results.Overall.of(sections)
    tables |= {
        "interquartile-mean": list(overall.means()),
        "improvement": list(overall.improvements()),
        "chosen": _chosen(found),
    }
    across = figures.overall(overall, tables["interquartile-mean"]) if overall.scores else []
    for name, rows in tables.items():
        output.add_table(Table.of(name, rows))
    output.add("summary.csv", Table.of("", tables["summary"]).csv())
    output.add("curves.csv", Table.of("", results.curves(sections, found.metric)).csv())
    if notes:
        output.add("notes.txt", "".join(f"{note}\n" for note in notes))
    html = page.render(
        title=" and ".join(study.name for study in found.studies.values()) or "Comparison of runs",
        census=page.census([log for log in found.logs if log.stage != "baseline"]),
        parts=parts,
        chosen=Table.of("", tables["chosen"]),
        tasks=overall.tasks,
        overall=[output.add_figure("overall", figure) for figure in across],
        means=page.readable(tables["interquartile-mean"]),
        improvements=page.readable(tables["improvement"]),
        notes=notes,
        commands=list(provenance.commands(found, sections)),
        platforms=provenance.platforms(found),
        version=version("surefoot"),
        paths=", ".join(os.fspath(path) for path in paths[:5]) + (" and others" if len(paths) > 5 else ""),
    )
    output.add(PAGE, html)
    output.write()
    return Report(
        folder / PAGE, [part.verdict for part in parts], tables["summary"], tables["chosen"], notes, len(failed)
    )


def _part(
    section: Section,
    metric: str,
    selected: bool,
    smooth: int,
    thresholds: Sequence[float],
    tables: dict[str, list[results.Row]],
    output: Output,
) -> page.Part:
    """Also adds the section's rows to `tables`, and its figures to `output`."""
    rows = (
        list(results.summary(section)),
        list(results.thresholds(section, thresholds)),
        list(results.pairwise(section)),
    )
    for name, more in zip(("summary", "thresholds", "pairwise"), rows, strict=True):
        tables[name] += more
    drawn = (
        figures.learning(section, metric, smooth, timed=False),
        figures.learning(section, metric, smooth, timed=True),
        figures.finals(section, metric),
        figures.sensitivity(section, metric),
        figures.diagnostics(section),
    )
    return page.Part(
        judge(section, metric, selected),
        f"Every value here is the {KINDS[section.kind]} {metric}.",
        page.readable(
            rows[0] + [{"variant": "random play", "final_mean": section.baseline}] * bool(section.random_play)
        ),
        page.by_threshold(rows[1]),
        page.readable(rows[2]),
        [output.add_figure(section.title, figure) for figure in drawn if figure],
    )


def _chosen(found: Collection) -> list[results.Row]:
    return [
        {
            "env": choice.task,
            "algorithm": choice.algorithm,
            "settings": " ".join(f"{name}={spell(value)}" for name, value in choice.settings.items()) or "the defaults",
            "file": str(folder / choice.file),
        }
        for folder, study in found.studies.items()
        for choice in study.choices
    ]
