"""TensorBoard event files as CleanRL writes them, in folders named env__experiment__seed__time."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from surefoot.errors import BadInput
from surefoot.reports.logs import RunLog
from surefoot.reports.readers.columns import after_restarts
from surefoot.reports.readers.names import from_path

_RETURN = "charts/episodic_return"
_DIAGNOSTICS = {
    "losses/qf1_loss": "critic_loss",
    "losses/value_loss": "critic_loss",
    "losses/actor_loss": "actor_loss",
    "losses/policy_loss": "actor_loss",
    "losses/qf1_values": "q_value",
}


def is_log(name: str) -> bool:
    return "tfevents" in name


def read(folder: Path, files: list[Path], metric: str) -> RunLog:
    log = RunLog(folder, *from_path(folder))
    if len(parts := folder.resolve().name.split("__")) == 4:
        log.task, log.algorithm, log.seed = parts[:3]
    scalars: dict[str, dict[tuple[float, ...], None]] = defaultdict(dict)  # ordered, and each event once
    began = np.inf
    for event in (event for file in files for event in _events(file, log.notes)):
        began = min(began, event.wall_time)
        for value in event.summary.value:
            if value.HasField("simple_value"):
                scalars[value.tag][event.step, value.simple_value, event.wall_time] = None
    for tag in scalars.keys() & {_RETURN, *_DIAGNOSTICS}:
        rows = np.array(list(scalars[tag]))
        steps, values, times = rows[after_restarts(rows[:, 0], folder, log.notes if tag == _RETURN else [])].T
        if tag != _RETURN:
            log.add_diagnostic(_DIAGNOSTICS[tag], steps, values)
        elif metric == "return":
            log.add_episodes(steps, values, times - began)
    return log


def _events(path: Path, notes: list[str]) -> Iterator[Any]:
    """A record is its length in 8 bytes, a checksum in 4, the event, and another checksum."""
    from google.protobuf.message import DecodeError
    from tensorboardX.proto.event_pb2 import Event

    try:
        content = path.read_bytes()
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    start = 0
    while (end := start + 12 + int.from_bytes(content[start : start + 8], "little")) + 4 <= len(content):
        try:
            yield Event.FromString(content[start + 12 : end])
        except DecodeError:
            break
        start = end + 4
    if start < len(content):
        notes.append(f"{path} is cut off or damaged at byte {start:,}. The rest is left out.")
