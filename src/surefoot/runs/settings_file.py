"""A TOML file of settings, as sweeps write it and `train` reads it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from surefoot.errors import BadInput
from surefoot.files import atomic, documents


def write(path: Path, algorithm: str, preset: str, settings: Mapping[str, Any]) -> None:
    values = {name: "none" if value is None else value for name, value in settings.items()}
    atomic.write(path, tomli_w.dumps({"algorithm": algorithm, "preset": preset, **values}))


def read(path: Path, algorithm: str) -> tuple[str | None, dict[str, Any]]:
    """The file's preset, if it names one, and its settings."""
    values = documents.read_toml(path)
    if str(meant := values.pop("algorithm", algorithm)).lower() != algorithm.lower():
        raise BadInput(f"{path} holds settings for {meant}, not for {algorithm}.")
    preset = values.pop("preset", None)
    return preset and str(preset), values
