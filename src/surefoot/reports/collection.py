"""Finding the runs under some paths, and telling apart those that must not be pooled."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from surefoot.errors import BadInput
from surefoot.files import records
from surefoot.files.run import RECORD, RunRecord
from surefoot.files.study import STUDY, StudyRecord
from surefoot.reports.logs import RunLog
from surefoot.reports.readers import baselines3, cleanrl, own, spinning_up, table
from surefoot.values import spell

PAGE = "report.html"

_FOREIGN = (baselines3, spinning_up, cleanrl)
# They change how a run is watched, not what it learns.
_WATCHING = {"eval_every", "eval_episodes", "eval_share", "log_every", "checkpoint_every", "info_keys", "subprocesses"}


@dataclass
class Collection:
    metric: str
    logs: list[RunLog] = field(default_factory=list)
    studies: dict[Path, StudyRecord] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def collect(paths: Sequence[Path], metric: str | None, env: str | None, algorithm: str | None) -> Collection:
    """`env` and `algorithm` name the logs that do not say."""
    sources: dict[Path, tuple[Path, list[Path]]] = {}
    for path in paths:
        if not path.exists():
            raise BadInput(f"There is no file or folder at {path}.")
        for place, files in _sources(path):
            known = sources.setdefault(place.resolve(), (place, []))[1]
            known += [file for file in files if file.name not in {other.name for other in known}]
    studies = {
        place: records.read(StudyRecord, place / STUDY) for place, _ in sources.values() if (place / STUDY).exists()
    }
    found = Collection(metric or next((study.metric for study in studies.values()), "return"), studies=studies)
    loose = []
    for place, files in sources.values():
        try:
            if place in studies:
                found.logs += own.read_study(place, studies[place], found.metric)
            else:
                loose += _read(place, files, found.metric)
        except BadInput as error:
            if place in paths and (place.is_file() or len(sources) == 1):
                raise
            found.notes.append(f"{error} It is left out.")
    in_studies = {log.source.resolve() for log in found.logs}
    loose = [log for log in loose if log.source.resolve() not in in_studies]
    for log in loose:
        _name(log, env, algorithm)
    found.logs += loose
    if not found.logs:
        raise BadInput(" ".join([f"There are no runs or logs in {', '.join(map(str, paths))}.", *found.notes[:3]]))
    _tell_apart(found.logs)
    found.notes += dict.fromkeys(note for log in found.logs for note in log.notes)
    return found


def _sources(path: Path) -> Iterable[tuple[Path, list[Path]]]:
    """Each study, run folder, folder of another tool's logs (with those files), and table."""
    if path.is_file():
        if path.name == STUDY or (path.parent / RECORD).exists():
            yield path.parent, []
        else:
            yield (path.parent, [path]) if any(reader.is_log(path.name) for reader in _FOREIGN) else (path, [])
        return
    for top, folders, names in os.walk(path):
        folder = Path(top)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files = [folder / name for name in sorted(names) if any(reader.is_log(name) for reader in _FOREIGN)]
        if STUDY in names or RECORD in names:
            folders.clear()
            yield folder, []
        elif files:
            yield folder, files
        elif PAGE in names:  # an earlier report's own tables
            folders[:] = [name for name in folders if name != "tables"]
        else:
            yield from ((folder / name, []) for name in sorted(names) if name.lower().endswith(table.SUFFIXES))


def _read(place: Path, files: list[Path], metric: str) -> list[RunLog]:
    if place.is_file():
        return table.read(place, metric)
    for reader in _FOREIGN:  # the first that applies: a run that logged in two ways is still one run
        if own_files := [file for file in files if reader.is_log(file.name)]:
            return [reader.read(place, own_files, metric)]
    return [own.read_run(place, metric)]


def _name(log: RunLog, env: str | None, algorithm: str | None) -> None:
    if not (log.task or env) and log.curves:
        log.notes.append(f"{log.source} does not name its env. Name it with --env.")
    parent = log.source.resolve().parent.name
    log.task, log.algorithm = log.task or env or f"unknown env in {parent}", log.algorithm or algorithm or parent
    for name in ("task", "algorithm", "variant"):  # JSON and file names can hold what is not Unicode
        setattr(log, name, getattr(log, name).encode(errors="backslashreplace").decode())


def _task_facts(record: RunRecord) -> dict[str, Any]:
    return {"env": record.env, **record.env_args, "code": record.env_hash and record.env_hash[:6]}


def _variant_facts(record: RunRecord) -> dict[str, Any]:
    settings = {name: value for name, value in record.settings.items() if name not in _WATCHING}
    stretched = record.settings.get("anneal_learning_rate") and tuple(item.step for item in record.extensions)
    return {**settings, "steps": record.steps, "extended_at": stretched or None, "fine_tuned": bool(record.init_from)}


def _groups(logs: list[RunLog], key: Callable[[RunLog], Any]) -> list[list[RunLog]]:
    groups = defaultdict(list)
    for log in logs:
        groups[key(log)].append(log)
    return list(groups.values())


def _differences(logs: list[RunLog], facts: Callable[[RunRecord], dict[str, Any]]) -> list[tuple[RunLog, str]]:
    """For each of Surefoot's runs, the facts in which they are not all alike."""
    known = [(log, {name: spell(value) for name, value in facts(log.record).items()}) for log in logs if log.record]
    names = dict.fromkeys(name for _, values in known for name in values)
    differing = [name for name in names if len({values.get(name) for _, values in known}) > 1]
    return [(log, " ".join(f"{name}={values[name]}" for name in differing if name in values)) for log, values in known]


def _tell_apart(logs: list[RunLog]) -> None:
    """Runs of one name that differ in their env or settings get the difference added to the name."""
    for group in _groups(logs, lambda log: log.task):
        for log, difference in _differences(group, _task_facts):
            log.task = f"{log.task} {difference}".strip()
    for group in _groups(logs, lambda log: (log.task, log.stage, log.label.casefold())):
        if len({log.record.preset for log in group if log.record}) > 1:
            for log in group:
                log.variant = f"{log.variant} {log.record.preset}".strip() if log.record else log.variant
        if any(log.status == "foreign" for log in group) and any(log.status != "foreign" for log in group):
            for log in (log for log in group if log.status == "foreign"):
                log.variant = f"{log.variant} (imported)".strip()
    for group in _groups(logs, lambda log: (log.task, log.stage, log.label)):
        for log, difference in _differences(group, _variant_facts):
            log.variant = f"{log.variant} {difference}".strip()
