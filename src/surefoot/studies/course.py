"""The order of a study's work: baselines, then sweeps, then the runs that measure."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from surefoot.errors import BadInput
from surefoot.files.names import slug
from surefoot.files.study import Choice, Stage
from surefoot.runs import settings_file
from surefoot.studies.definition import FRESH_SEEDS_FROM, MOST_RUNS, Study
from surefoot.studies.pairs import Pair
from surefoot.studies.planning import Planner, Request
from surefoot.studies.sweeps import Tuner, Values, label


class Course:
    def __init__(self, study: Study, pairs: list[Pair], folder: Path) -> None:
        self.study, self._pairs, self._planner = study, pairs, Planner(folder)
        self._tuners = {pair: Tuner(study, pair, pair.sweep, self._planner) for pair in pairs if pair.sweep}
        count = sum(tuner.runs for tuner in self._tuners.values()) + len(study.seeds) * sum(
            self._measurements(pair) for pair in pairs
        )
        if count > MOST_RUNS:
            raise BadInput(
                f"It has {count:,} runs, and the limit is {MOST_RUNS:,}. Use fewer seeds or values, or a search."
            )

    def _measurements(self, pair: Pair) -> int:
        return {"stop": 0, "compare": 1, "confirm": 2}[self.study.after_sweeps] if pair.sweep else 1

    def baselines(self) -> list[Request]:
        """For each task that has bounded actions, and no `random` runs of its own."""
        has_own = {pair.task for pair in self._pairs if pair.algorithm == "random"}
        tasks = {
            pair.task: pair
            for pair in self._pairs
            if pair.task not in has_own and pair.description.spaces.actions.bounded
        }
        return [self._planner.baseline(pair) for pair in tasks.values()]

    def forecast(self) -> list[list[Request]]:
        """The waves to expect, with the defaults standing in for settings that are not chosen yet."""
        tuning = [request for tuner in self._tuners.values() for request in tuner.forecast()]
        measuring = self._measuring({})
        if self.study.after_sweeps == "confirm":
            measuring += [request.stand_in("chosen") for request in measuring if request.entry.stage == "confirm"]
        return [wave for wave in (tuning, measuring) if wave]

    def waves(self) -> Iterator[list[Request]]:
        """Each must be done before the next is asked for."""
        for waves in zip_longest(*(tuner.waves() for tuner in self._tuners.values()), fillvalue=[]):
            yield [request for wave in waves for request in wave]
        if measuring := self._measuring({pair: tuner.best for pair, tuner in self._tuners.items()}):
            yield measuring

    def _measuring(self, chosen: dict[Pair, Values]) -> list[Request]:
        """After a sweep, on seeds that took no part in the choice."""
        study, requests = self.study, []
        fresh = [FRESH_SEEDS_FROM + seed for seed in study.seeds]
        for pair in self._pairs:
            best = chosen.get(pair, {})
            stage: Stage = "confirm" if pair.sweep and study.after_sweeps == "confirm" else "compare"
            variants = {"tuned": best} if pair.sweep else {"": best}
            if stage == "confirm":
                variants = {f"{label(values)} (fresh seeds)": values for values in (best, {})}
            for variant, values in variants.items() if self._measurements(pair) else ():
                settled = pair.with_settings(values)
                requests += self._planner.requests(
                    settled, stage, variant, {}, fresh if pair.sweep else study.seeds, pair.steps
                )
        return requests

    def write_choices(self) -> tuple[Choice, ...]:
        choices: list[Choice] = []
        for pair, tuner in self._tuners.items():
            stem = "-".join(slug(part) for part in (pair.task, pair.algorithm, pair.variant) if part)
            if any(choice.file.casefold() == f"chosen/{stem}.toml".casefold() for choice in choices):
                stem += f"-{len(choices)}"
            choices.append(Choice(pair.task, pair.algorithm, tuner.best, f"chosen/{stem}.toml"))
            settings_file.write(
                self._planner.folder / choices[-1].file, pair.algorithm, pair.preset, pair.overrides | tuner.best
            )
        return tuple(choices)
