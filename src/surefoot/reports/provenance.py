"""What a reader needs to make the same runs again."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import get_args

from surefoot.agents import catalogue
from surefoot.agents.presets import Kind
from surefoot.errors import BadInput
from surefoot.files.run import RunRecord
from surefoot.reports.collection import Collection
from surefoot.reports.sections import Section
from surefoot.values import spell


def train_command(record: RunRecord) -> str:
    """Sets whatever differs from the preset, on any kind of actions."""
    presets = []
    with suppress(BadInput):
        presets = [asdict(catalogue.find(record.algorithm).resolve(record.preset, {}, kind)) for kind in get_args(Kind)]
    words = [
        "surefoot",
        "train",
        record.algorithm,
        record.env,
        "--steps",
        str(record.steps),
        "--seed",
        str(record.seed),
    ]
    words += ["--preset", record.preset] * (record.preset != "default")
    for name, value in record.settings.items():
        if not presets or any(spell(preset.get(name)) != spell(value) for preset in presets):
            words += ["--set", f"{name}={spell(value)}"]
    for name, value in record.env_args.items():
        words += ["--env-arg", f"{name}={value!r}"]
    return shlex.join(words)


def commands(found: Collection, sections: list[Section]) -> Iterator[str]:
    """Each study's command, and that of one seed of each other variant."""
    yield from (study.command for study in found.studies.values())
    for log in (variant.example for section in sections for variant in section.variants):
        if log.record and not any(log.source.is_relative_to(folder) for folder in found.studies):
            yield train_command(log.record)


def platforms(found: Collection) -> list[str]:
    """Each distinct set of hardware and versions."""
    records = (log.record for log in found.logs if log.record and log.record.versions)
    lines = (
        f"{', '.join(dict.fromkeys(record.hardware.values()))}; "
        + ", ".join(f"{name} {version}" for name, version in record.versions.items())
        for record in records
    )
    return list(dict.fromkeys(lines))
