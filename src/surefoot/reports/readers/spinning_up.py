"""Spinning Up: progress.txt, and the config.json beside it."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from surefoot.errors import BadInput
from surefoot.files.documents import read_json
from surefoot.reports.logs import Kind, RunLog
from surefoot.reports.readers.columns import after_restarts, read_columns
from surefoot.reports.readers.names import from_path

_RETURNS: dict[Kind, str] = {"eval": "AverageTestEpRet", "train": "AverageEpRet"}
_DIAGNOSTICS = {
    "LossQ": "critic_loss",
    "LossV": "critic_loss",
    "LossPi": "actor_loss",
    "AverageQVals": "q_value",
    "AverageQ1Vals": "q_value",
    "AverageVVals": "value",
}
_STEP = "TotalEnvInteracts"


def is_log(name: str) -> bool:
    return name == "progress.txt"


def read(folder: Path, files: list[Path], metric: str) -> RunLog:
    log = RunLog(folder, *from_path(folder))
    with suppress(BadInput, AttributeError):  # the log stands without it
        config = read_json(folder / "config.json")
        log.seed, log.task = str(config.get("seed", "")), str(config.get("env_name") or log.task)
        if name := str(config.get("exp_name", "")):
            log.algorithm = log.algorithm or name
            log.variant = "" if name == log.algorithm else name
    columns = read_columns(files[0], (_STEP, "Time", *_RETURNS.values(), *_DIAGNOSTICS), log.notes, "\t")
    if _STEP in columns and metric == "return":
        stands = after_restarts(columns[_STEP], files[0], log.notes)
        columns = {name: values[stands] for name, values in columns.items()}
        for kind, name in _RETURNS.items():
            if name in columns:
                log.add(kind, columns[_STEP], columns[name], columns.get("Time", np.nan))
        for name in _DIAGNOSTICS.keys() & columns.keys():
            log.add_diagnostic(_DIAGNOSTICS[name], columns[_STEP], columns[name])
    return log
