"""Choosing one pair's settings: by a grid, one setting at a time, or a search that stops weak trials early."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import ceil, inf, isfinite, prod
from statistics import fmean, median
from typing import Any

from surefoot.agents import catalogue
from surefoot.agents.search_spaces import SEARCH_SPACES
from surefoot.errors import BadInput, naming
from surefoot.reports.readers.own import read_entry
from surefoot.studies.definition import Study, Sweep
from surefoot.studies.pairs import Pair
from surefoot.studies.planning import Planner, Request
from surefoot.values import checked, spell

Values = dict[str, Any]

_ROUND = 8  # trials asked for at once; fixed, so that the result does not depend on the number of workers
_EVALUATIONS = 4  # of a trial, unless the settings say otherwise


@dataclass(frozen=True)
class Range:
    __pydantic_config__ = {"extra": "forbid", "allow_inf_nan": False}  # noqa: RUF012

    low: int | float
    high: int | float
    log: bool = False


def label(values: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={spell(value)}" for name, value in values.items()) or "default"


class Tuner:
    """`waves` yields the runs to make, and reads their folders when it is resumed. `best` is then the choice.

    The same folders give the same waves, so a study that starts again finds its way back without a record.
    """

    def __init__(self, study: Study, pair: Pair, sweep: Sweep, planner: Planner) -> None:
        self._study, self._planner, self._trials = study, planner, sweep.trials
        self.pair = pair
        self._seeds, self._steps = study.tuning_seeds or study.seeds, study.tuning_steps or pair.steps
        names = catalogue.find(pair.algorithm).setting_names
        vary = sweep.vary or SEARCH_SPACES[pair.algorithm]
        with naming(f"the sweep of {pair.algorithm} on {pair.task}"):
            self._space = {name: self._checked(name, values) for name, values in vary.items() if name in names}
            ranged = any(isinstance(values, Range) for values in self._space.values())
            self._method = sweep.method or ("search" if ranged else "grid")
            if ranged and self._method != "search":
                raise BadInput(f'The method "{self._method}" takes lists of values. A range needs "search".')
        self._defaults = {name: pair.value(name, {}) for name in self._space}
        self._scores: list[tuple[Values, float]] = []
        if self._method == "search" and pair.resolve({}).eval_every is None:
            watched = {"eval_episodes": 5, **pair.overrides, "eval_every": ceil(self._steps / _EVALUATIONS)}
            self.pair = replace(pair, overrides=watched)

    def _checked(self, name: str, values: Any) -> Range | list[Any]:
        if isinstance(values, Mapping):
            span = checked(Range, values, f"vary.{name}")
            low, high = (self.pair.value(name, {name: end}) for end in (span.low, span.high))
            if not (type(low) in (int, float) and low < high and (low > 0 or not span.log)):
                raise BadInput(f"vary.{name} needs numbers with low under high, and above 0 if log is true.")
            return Range(low, high, span.log)
        if not isinstance(values, list | tuple) or not values:
            raise BadInput(
                f"vary.{name} takes a list of values, such as [{spell(values)}], or a table of low and high."
            )
        return list(dict.fromkeys(self.pair.value(name, {name: value}) for value in values))

    @property
    def runs(self) -> int:
        sizes = [len(values) for values in self._space.values() if isinstance(values, list)]
        return (
            len(self._seeds) * {"grid": prod(sizes), "each": sum(sizes) + 1, "search": self._trials + 1}[self._method]
        )

    def _requests(self, values: Values, name: str | None = None) -> list[Request]:
        return self._planner.requests(self.pair, "tune", name or label(values), values, self._seeds, self._steps)

    def _listed(self) -> list[Values]:
        lists = {name: values for name, values in self._space.items() if isinstance(values, list)}
        if self._method == "grid":
            return [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]
        return [
            {},
            *({name: value} for name, values in lists.items() for value in values if value != self._defaults[name]),
        ]

    def forecast(self) -> list[Request]:
        """The runs to expect. For a search, the defaults stand in for trials, half of which stop early."""
        if self._method != "search":
            return [request for values in self._listed() for request in self._requests(values)]
        default = self._requests({})
        trials = [
            replace(request.stand_in(f"trial {trial + 1}"), until=self._rung(request) if trial % 2 else request.until)
            for trial in range(self._trials)
            for request in default
        ]
        return default + trials

    def waves(self) -> Iterator[list[Request]]:
        if self._method == "search":
            yield from self._search()
            return
        yield self.forecast()
        self._scores = [(values, self._score(self._requests(values))) for values in self._listed()]

    def _score(self, requests: Sequence[Request]) -> float:
        """The mean over seeds at the requested step. A seed that failed makes it the worst."""
        values = []
        for request in requests:
            log = read_entry(self._planner.folder, request.entry, self._study.metric)
            curve = log.curves.get(self._study.returns or ("eval" if request.job.settings.eval_every else "train"))
            if curve is None or log.record is None or log.record.step < request.until:
                return -inf
            later = int(curve.steps.searchsorted(request.until + request.job.settings.num_envs))
            values.append(curve.values[max(later - 1, 0)])
        return fmean(values)

    def _rung(self, request: Request) -> int:
        """The first evaluation from a quarter of the budget on, and after the warm-up."""
        settings = request.job.settings
        every = settings.eval_every or settings.log_every or self._steps
        return min(ceil(max(self._steps / 4, 2 * getattr(settings, "warmup", 0)) / every) * every, self._steps)

    def _search(self) -> Iterator[list[Request]]:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        search = optuna.create_study(
            direction="maximize", sampler=optuna.samplers.TPESampler(seed=0, n_startup_trials=_ROUND)
        )
        default, early_scores = self._requests({}), []
        for first in range(0, self._trials, _ROUND):
            trials = [search.ask() for _ in range(min(_ROUND, self._trials - first))]
            values = [{name: self._suggest(trial, name) for name in self._space} for trial in trials]
            whole = [self._requests(chosen) for chosen in values]
            begun = [[replace(request, until=self._rung(request)) for request in requests] for requests in whole]
            yield [request for requests in begun for request in requests] + (default if first == 0 else [])
            early = [self._score(requests) for requests in begun]
            early_scores += early
            kept = [isfinite(score) and score >= median(early_scores) for score in early]
            yield [
                request if keep else replace(stopped, entry=replace(stopped.entry, pruned=True))
                for keep, requests, starts in zip(kept, whole, begun, strict=True)
                for request, stopped in zip(requests, starts, strict=True)
            ]
            for trial, keep, chosen, requests, start in zip(trials, kept, values, whole, early, strict=True):
                if keep and isfinite(score := self._score(requests)):
                    self._scores.append((chosen, score))
                    search.tell(trial, score)
                else:
                    trial.report(start, 0)
                    search.tell(trial, state=optuna.trial.TrialState.PRUNED)
        self._scores.append(({}, self._score(default)))

    def _suggest(self, trial: Any, name: str) -> Any:
        space = self._space[name]
        if isinstance(space, list):
            return space[trial.suggest_categorical(name, list(range(len(space))))]
        if isinstance(space.low, int):
            return trial.suggest_int(name, space.low, space.high, log=space.log)
        rounded = float(f"{trial.suggest_float(name, space.low, space.high, log=space.log):.3g}")
        return min(max(rounded, space.low), space.high)

    @property
    def best(self) -> Values:
        """The best values that differ from the defaults. A tie goes to the defaults."""
        scores = [
            ({name: value for name, value in values.items() if value != self._defaults[name]}, score)
            for values, score in self._scores
        ]

        def leader(among: list[tuple[Values, float]]) -> Values:
            values, score = max(among, key=lambda item: (item[1], -len(item[0])), default=({}, 0))
            return values if isfinite(score) else {}

        if self._method != "each":
            return leader(scores)
        leaders = (leader([item for item in scores if item[0].keys() <= {name}]) for name in self._space)
        return {name: value for values in leaders for name, value in values.items()}
