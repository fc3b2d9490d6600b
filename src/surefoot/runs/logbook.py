"""A run's two logs, and the sums that their next rows are made of."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from surefoot.envs.interface import Episode
from surefoot.files.logs import Log
from surefoot.files.run import EVAL_LOG, SUCCESS_KEYS, TRAIN_LOG

_EVAL_COLUMNS = ("step", "episode", "return", "length", "seconds")


class Logbook:
    """`counters` is all of its state. Rows written after they were saved are cut, since they will come again."""

    def __init__(self, folder: Path, metrics: Sequence[str], counters: dict[str, float]) -> None:
        self._counters = defaultdict(float, counters)
        columns = ("step", "return", "length", "episodes", *metrics, "steps_per_second", "seconds")
        self._taken = {*columns, *_EVAL_COLUMNS}
        self.train = Log(folder / TRAIN_LOG, columns, int(self._counters["train_rows"]))
        self.eval = Log(folder / EVAL_LOG, _EVAL_COLUMNS, int(self._counters["eval_rows"]))

    @property
    def counters(self) -> dict[str, float]:
        return {**self._counters, "train_rows": len(self.train), "eval_rows": len(self.eval)}

    @property
    def evaluation_cost(self) -> tuple[float, float]:
        """The steps that all evaluations have taken, and those of the latest."""
        return self._counters["eval_steps"], self._counters["latest_eval_steps"]

    def _info(self, episode: Episode) -> dict[str, float]:
        return {f"info_{key}" if key in self._taken else key: value for key, value in episode.info.items()}

    def count(self, values: Iterable[tuple[str, float]]) -> None:
        """Add to the means in the next row of train.csv."""
        for name, value in values:
            self._counters[f"sum/{name}"] += value
            self._counters[f"count/{name}"] += 1

    def count_episode(self, episode: Episode) -> None:
        self.count({"return": episode.reward, "length": episode.length, **self._info(episode)}.items())

    def log_training(self, step: int, seconds: float) -> dict[str, float]:
        counters = self._counters
        row = {"step": step, "episodes": int(counters.get("count/return", 0))}
        names = [key.removeprefix("sum/") for key in counters if key.startswith("sum/")]
        counters.update({f"count/{name}": row["episodes"] for name in names if name in SUCCESS_KEYS})
        means = {name: counters.pop(f"sum/{name}") / counters.pop(f"count/{name}") for name in names}
        speed = (step - counters["logged_step"]) / max(seconds - counters["logged_seconds"], 1e-9)
        counters.update(logged_step=step, logged_seconds=seconds)
        means = {name: float(f"{mean:.8g}") for name, mean in means.items()}
        whole = {**row, **means, "steps_per_second": round(speed, 1), "seconds": round(seconds, 3)}
        self.train.add([whole])
        return whole

    def log_evaluation(self, step: int, seconds: float, episodes: list[Episode]) -> None:
        self._counters["latest_eval_steps"] = sum(episode.length for episode in episodes)
        self._counters["eval_steps"] += self._counters["latest_eval_steps"]
        rows = [
            dict(zip(_EVAL_COLUMNS, (step, index, episode.reward, episode.length, round(seconds, 3)), strict=True))
            | self._info(episode)
            for index, episode in enumerate(episodes)
        ]
        self.eval.add(rows)
