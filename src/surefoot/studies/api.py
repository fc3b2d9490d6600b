"""`compare`, `tune` and `study`: three ways to say what a study is."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from surefoot.agents import catalogue
from surefoot.envs import source
from surefoot.envs.source import EnvLike
from surefoot.errors import BadInput, unknown
from surefoot.studies import definition
from surefoot.studies.conduct import Options, conduct
from surefoot.studies.forecast import Forecast

if TYPE_CHECKING:
    from surefoot.reports.report import Report


def _options(function: str, arguments: tuple[Any, ...], named: dict[str, Any], options: dict[str, Any]) -> Options:
    names = [item.name for item in fields(Options)]
    for name in (name for name in options if name not in names):
        raise unknown("option", name, names)
    given = {name: value for name, value in (named | options).items() if value not in (None, ())}
    call = ", ".join([*map(repr, arguments), *(f"{name}={value!r}" for name, value in given.items())])
    return Options(**{"command": f"surefoot.{function}({call})", **options})


def _tasks(envs: EnvLike | Sequence[EnvLike], env_args: Mapping[str, Any] | None) -> tuple[list[dict[str, Any]], str]:
    """The tasks, and a name for them."""
    listed = list(envs) if isinstance(envs, Sequence) and not isinstance(envs, str) else [envs]
    names = [source.find(env).name for env in listed]
    return [{"env": env, "env_args": env_args or {}} for env in listed], ", ".join(names[:3]) + " and more" * (
        len(names) > 3
    )


def compare(
    envs: EnvLike | Sequence[EnvLike],
    algorithms: str | Sequence[str] | None = None,
    *,
    env_args: Mapping[str, Any] | None = None,
    **options: Any,
) -> "Report | Forecast":
    """Run algorithms on envs over several seeds, and report which wins.

    The defaults are the five algorithms, 5 seeds and 200k steps. `options` are those of
    `surefoot.studies.conduct.Options`. With `dry_run=True` the result is a `Forecast`, and nothing is written.
    """
    tasks, name = _tasks(envs, env_args)
    listed = algorithms.split(",") if isinstance(algorithms, str) else algorithms
    study = definition.define({"name": f"Comparison on {name}", "tasks": tasks, "algorithms": listed}, "compare")
    return conduct(
        study, "compare", _options("compare", (envs,), {"algorithms": algorithms, "env_args": env_args}, options)
    )


def tune(
    algorithm: str,
    env: EnvLike,
    vary: Mapping[str, Any] | None = None,
    *,
    method: str | None = None,
    trials: int | None = None,
    env_args: Mapping[str, Any] | None = None,
    **options: Any,
) -> "Report | Forecast":
    """Choose an algorithm's settings for an env, and measure the choice beside the defaults on fresh seeds.

    `vary` maps settings to lists of values, or to tables of `low`, `high` and `log`. Without it the
    algorithm's own search space is used. `method` is "grid", "each" or "search". The default is 3 seeds.
    """
    if catalogue.find(algorithm).name == "random":
        raise BadInput("random has nothing to tune.")
    tasks, name = _tasks(env, env_args)
    sweep = {
        key: value for key, value in {"vary": vary, "method": method, "trials": trials}.items() if value is not None
    }
    data = {
        "name": f"Tuning {algorithm} on {name}",
        "tasks": tasks,
        "algorithms": algorithm,
        "seeds": 3,
        "sweeps": [sweep],
    }
    return conduct(
        definition.define(data, "tune"),
        "tune",
        _options("tune", (algorithm, env), sweep | {"env_args": env_args}, options),
    )


def study(
    file: str | os.PathLike[str] | Mapping[str, Any],
    *,
    tasks: Sequence[str] = (),
    algorithms: Sequence[str] = (),
    **options: Any,
) -> "Report | Forecast":
    """Carry out a study file, a shipped study by name, or a table with a study file's keys.

    `tasks` and `algorithms` select a part of it.
    """
    where = "study" if isinstance(file, Mapping) else os.fspath(file)
    defined = definition.define(file, where) if isinstance(file, Mapping) else definition.load(where)
    chosen = _options(
        "study", (file if isinstance(file, Mapping) else where,), {"tasks": tasks, "algorithms": algorithms}, options
    )
    return conduct(defined, where, chosen, tasks, algorithms)
