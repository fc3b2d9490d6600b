"""The settings of each algorithm, for `--help`."""

from dataclasses import Field, fields
from typing import Any

from surefoot.agents.catalogue import ALGORITHMS, Algorithm
from surefoot.agents.presets import FEW
from surefoot.values import spell


def _default(algorithm: Algorithm, item: Field[Any]) -> str:
    preset = algorithm.preset("default")
    text = spell(preset.values.get(item.name, item.default))
    if item.name in preset.discrete:
        text += f" ({spell(preset.discrete[item.name])} if discrete)"
    if item.name in preset.few:
        text += f" ({spell(preset.few[item.name])} if up to {FEW} actions)"
    return text[:6] if item.name == "hidden_gain" else text


def describe_settings() -> str:
    """Each setting once, under the algorithms that have it, with each one's default."""
    learners = [algorithm for algorithm in ALGORITHMS.values() if algorithm.name != "random"]
    found: dict[tuple[str, str], dict[str, str]] = {}
    for algorithm in learners:
        for item in fields(algorithm.settings):
            found.setdefault((item.name, item.metadata["description"]), {})[algorithm.name] = _default(algorithm, item)
    sections: dict[str, list[str]] = {}
    for (name, meaning), defaults in found.items():
        users: dict[str, list[str]] = {}
        for algorithm_name, default in defaults.items():
            users.setdefault(default, []).append(algorithm_name)
        values = [
            f"{default} for {', '.join(names)}" if len(users) > 1 else default for default, names in users.items()
        ]
        title = "every algorithm" if len(defaults) == len(learners) else ", ".join(defaults)
        sections.setdefault(title, []).append(f"  {name:<23} {meaning}\n  {'':<23} default: {'; '.join(values)}")
    algorithms = "\n".join(f"  {name:<23} {algorithm.summary}" for name, algorithm in ALGORITHMS.items())
    return "\n\n".join(
        [
            f"algorithms:\n{algorithms}",
            *(f"settings of {title}:\n" + "\n".join(lines) for title, lines in sections.items()),
        ]
    )
