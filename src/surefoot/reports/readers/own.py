"""Surefoot's run folders and studies."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from surefoot.errors import BadInput
from surefoot.files import records
from surefoot.files.run import EVAL_LOG, RECORD, SUCCESS_KEYS, TRAIN_LOG, RunRecord
from surefoot.files.study import Entry, StudyRecord
from surefoot.reports.logs import DIAGNOSTICS, Kind, RunLog
from surefoot.reports.readers.columns import read_columns


def read_run(folder: Path, metric: str) -> RunLog:
    record = records.read(RunRecord, folder / RECORD)
    log = RunLog(folder, record.env, record.algorithm, seed=str(record.seed), record=record, error=record.error)
    log.status = "unfinished" if record.status in ("running", "stopped") else record.status
    keys = SUCCESS_KEYS if metric in SUCCESS_KEYS else (metric,)
    files: dict[Kind, str] = {"eval": EVAL_LOG, "train": TRAIN_LOG}
    for kind, name in files.items():
        if not (folder / name).exists():
            continue
        notes = log.notes if log.status == "finished" else []  # a running run is often in the middle of a line
        columns = read_columns(folder / name, ("step", "episode", "episodes", "seconds", *keys, *DIAGNOSTICS), notes)
        steps = columns.get("step", np.zeros(0))
        if log.status == "finished" and not _is_whole(columns, kind, record):
            log.notes.append(f"{folder / name} is cut off, so it is left out.")
        elif len(steps):
            if (values := next((columns[key] for key in keys if key in columns), None)) is not None:
                if metric in SUCCESS_KEYS:
                    values = np.where(columns.get("episodes", 1) > 0, np.nan_to_num(values), np.nan)
                log.add(kind, steps, values, columns.get("seconds", np.nan))
            for diagnostic in (diagnostic for diagnostic in DIAGNOSTICS if diagnostic in columns and kind == "train"):
                log.add_diagnostic(diagnostic, steps, columns[diagnostic])
    return log


def _is_whole(columns: dict[str, np.ndarray], kind: Kind, record: RunRecord) -> bool:
    if kind == "eval" and not record.settings.get("eval_every"):
        return True
    last_rows = np.count_nonzero(columns.get("step", np.zeros(0)) == record.step)
    return bool(last_rows >= (record.settings.get("eval_episodes", 1) if kind == "eval" else 1))


def read_entry(folder: Path, entry: Entry, metric: str) -> RunLog:
    path = folder / entry.folder
    log = RunLog(path, entry.task, entry.algorithm, status="unfinished")
    try:
        if (path / RECORD).exists():
            log = read_run(path, metric)
    except (BadInput, OSError) as error:
        log.status, log.error = "failed", str(error)
    if log.status != "finished" and (entry.error or entry.pruned):
        log.status, log.error = ("failed", entry.error) if entry.error else ("pruned", None)
    named = {"task": entry.task, "variant": entry.variant, "stage": entry.stage, "seed": str(entry.seed)}
    return replace(log, varied=entry.varied, defaults=entry.defaults, **named)  # type: ignore[arg-type]


def read_study(folder: Path, record: StudyRecord, metric: str) -> list[RunLog]:
    return [read_entry(folder, entry, metric) for entry in record.entries]
