"""What a study is, and the TOML file that says so."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from surefoot.agents import catalogue
from surefoot.errors import BadInput, unknown
from surefoot.files import documents
from surefoot.runs.preparation import parse_steps
from surefoot.values import checked, parse_count

MOST_RUNS = 100_000
FRESH_SEEDS_FROM = 1_000_000


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | Mapping) or callable(value) else value


def _seeds(value: Any) -> Any:
    if isinstance(value, list | tuple | range):
        return list(dict.fromkeys(parse_count(seed, "A seed") for seed in value))
    if (count := parse_count(value, "The number of seeds")) > MOST_RUNS:
        raise BadInput(f"{count:,} seeds are more than the {MOST_RUNS:,} runs that a study may have")
    return list(range(count))


def _tasks(value: Any) -> Any:
    listed = _listed(value)
    return (
        [task if isinstance(task, Mapping | Task) else {"env": task} for task in listed]
        if isinstance(listed, list | tuple)
        else value
    )


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Steps = Annotated[int, BeforeValidator(parse_steps)]
Seeds = Annotated[tuple[Annotated[int, Field(lt=FRESH_SEEDS_FROM)], ...], Field(min_length=1), BeforeValidator(_seeds)]


@dataclass(frozen=True, kw_only=True)
class Task:
    env: Any
    name: str | None = None
    env_args: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Scope:
    """The pairs that something applies to. No names means all."""

    tasks: Names = ()
    algorithms: Names = ()

    def covers(self, task: str, algorithm: str) -> bool:
        return task in (self.tasks or [task]) and algorithm in (
            [name.lower() for name in self.algorithms] or [algorithm]
        )


@dataclass(frozen=True, kw_only=True)
class Override(Scope):
    steps: Steps | None = None
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Sweep(Scope):
    """`vary` gives each setting a list of values or, for a search, a table of `low`, `high` and `log`."""

    vary: dict[str, Any] = field(default_factory=dict)
    method: Literal["grid", "each", "search"] | None = None
    trials: Annotated[int, Field(ge=1, le=MOST_RUNS)] = 24


@dataclass(frozen=True, kw_only=True)
class Study:
    name: str = "study"
    tasks: Annotated[tuple[Task, ...], Field(min_length=1), BeforeValidator(_tasks)]
    algorithms: Annotated[Names, Field(min_length=1)] = ("vpg", "ppo", "ddpg", "td3", "sac")
    presets: Annotated[Names, Field(min_length=1)] = ("default",)
    seeds: Seeds = (0, 1, 2, 3, 4)
    steps: Steps = 200_000
    settings: dict[str, Any] = field(default_factory=dict)
    overrides: Annotated[tuple[Override, ...], BeforeValidator(_listed)] = ()
    sweeps: Annotated[tuple[Sweep, ...], BeforeValidator(_listed)] = ()
    tuning_steps: Steps | None = None
    tuning_seeds: Seeds | None = None
    after_sweeps: Literal["confirm", "compare", "stop"] = "confirm"
    metric: str = "return"
    returns: Literal["eval", "train"] | None = None


_PARTS = {"tasks": Task, "overrides": Override, "sweeps": Sweep}


def _normalised(kind: Any, data: Any, where: str) -> Any:
    """`data` with `preset` taken for `presets` and the like, once every key is known."""
    if not isinstance(data, Mapping):
        return data
    names = [item.name for item in fields(kind)]
    result = {}
    for given, value in data.items():
        key = f"{given}s" if f"{given}s" in names and given not in ("seed", "step") else given
        if key not in names:
            if any(key in algorithm.setting_names for algorithm in catalogue.ALGORITHMS.values()):
                raise BadInput(
                    f"{where}: {key!r} is a setting. Put it under {'vary' if kind is Sweep else 'settings'}."
                )
            raise BadInput(f"{where}: {unknown('key', given, names)}")
        if key in result:
            raise BadInput(f"{where}: {key} is given twice.")
        if kind is Study and key in _PARTS and isinstance(parts := _listed(value), list | tuple):
            value = [_normalised(_PARTS[key], part, f"{where}: {key}.{place}") for place, part in enumerate(parts)]
        result[key] = value
    return result


def define(data: Mapping[str, Any], where: str) -> Study:
    """Keys whose value is None are left at their defaults."""
    return checked(
        Study, _normalised(Study, {key: value for key, value in data.items() if value is not None}, where), where
    )


def shipped() -> dict[str, Path]:
    folder = Path(str(files(__package__))) / "shipped"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load(name: str) -> Study:
    """A study file, or a shipped study. A file names env files from its own folder."""
    path = Path(name).expanduser()
    if not path.is_file():
        if path.suffix or len(path.parts) > 1:
            raise BadInput(f"There is no study file at {path}.")
        if name not in shipped():
            raise unknown("study", name, shipped())
        path = shipped()[name]
    study = define({"name": path.stem, **documents.read_toml(path)}, str(path))
    tasks = [
        replace(task, env=str(path.parent / task.env)) if ".py:" in str(task.env) else task for task in study.tasks
    ]
    return replace(study, tasks=tuple(tasks))


def adjusted(
    study: Study, steps: Any, seeds: Any, preset: str | None, metric: str | None, settings: Mapping[str, Any]
) -> Study:
    """`study` under the options of a command, which come before anything in its file."""
    given = define({"tasks": "", "steps": steps, "seeds": seeds, "presets": preset, "metric": metric}, "Bad option")
    if steps is not None:
        overrides = tuple(replace(override, steps=None) for override in study.overrides)
        tuning_steps = study.tuning_steps and min(study.tuning_steps, given.steps)
        study = replace(study, steps=given.steps, overrides=overrides, tuning_steps=tuning_steps)
    if seeds is not None:
        study = replace(
            study, seeds=given.seeds, tuning_seeds=study.tuning_seeds and study.tuning_seeds[: len(given.seeds)]
        )
    study = replace(study, presets=given.presets if preset else study.presets, metric=metric or study.metric)
    return replace(study, overrides=(*study.overrides, Override(settings=dict(settings)))) if settings else study


def scaled(study: Study, steps: int) -> Study:
    """`study` with this budget, and its other budgets in proportion."""

    def scale(budget: int | None) -> int | None:
        return budget and max(budget * steps // study.steps, 1)

    overrides = tuple(replace(override, steps=scale(override.steps)) for override in study.overrides)
    return replace(study, steps=steps, tuning_steps=scale(study.tuning_steps), overrides=overrides)
