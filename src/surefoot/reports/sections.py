"""Runs sorted into comparisons, with each one that cannot take part named."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surefoot.files.study import Stage
from surefoot.reports.logs import KINDS, Kind, RunLog
from surefoot.reports.metrics import Variant

_CUT_OFF_BELOW = 0.9  # of the steps of a variant's longest log


@dataclass
class Section:
    """One task's variants that are compared with each other, best first. Sweeps have a section an algorithm."""

    task: str
    stage: Stage
    kind: Kind
    variants: list[Variant]
    random_play: RunLog | None = None  # a study's, beside its variants

    @property
    def title(self) -> str:
        algorithm = self.variants[0].example.algorithm
        endings = {"tune": f": tuning {algorithm}", "confirm": f": {algorithm} on fresh seeds"}
        return self.task + endings.get(self.stage, "")

    @cached_property
    def baseline(self) -> float | None:
        """The return of random play."""
        if self.random_play:
            return float(self.random_play.curves["eval"].values[-1])
        random = (variant for variant in self.measured if variant.example.algorithm == "random")
        return next((float(variant.finals.mean()) for variant in random), None)

    @cached_property
    def measured(self) -> list[Variant]:
        return [variant for variant in self.variants if variant.runs]

    @cached_property
    def floor(self) -> float:
        """The return of random play or, if that is unknown, the lowest point of any mean curve."""
        if self.baseline is not None:
            return self.baseline
        return min(float(variant.aligned.values.mean(0).min()) for variant in self.measured)

    @property
    def thresholds(self) -> list[float]:
        """Shares of the best final mean; from the floor up, where shares of it would be no achievement."""
        best = float(self.measured[0].finals.mean())
        start = 0 if best > 0 and self.floor < best / 4 else self.floor
        return [start + share * (best - start) for share in (0.25, 0.5, 0.75)]


def arrange(logs: list[RunLog], returns: Kind | None, metric: str, notes: list[str]) -> list[Section]:
    baselines = {log.task: log for log in logs if log.stage == "baseline" and "eval" in log.curves}
    groups: dict[tuple[str, Stage, str], list[RunLog]] = defaultdict(list)
    for log in logs:
        if log.status == "foreign" and not log.curves:
            notes.append(f"{log.source} holds no {metric} values, and is left out.")
        elif log.stage != "baseline":
            groups[log.task, log.stage, "" if log.stage == "compare" else log.algorithm].append(log)
    sections = []
    for (task, stage, _), members in groups.items():
        kind = returns or _best_kind(members)
        by_label = defaultdict(list)
        for log in members:
            by_label[log.label].append(log)
        variants = [_variant(same, kind, metric, notes) for same in by_label.values()]
        variants.sort(key=lambda variant: -variant.finals.mean() if variant.runs else np.inf)
        has_random = any(variant.example.algorithm == "random" and variant.runs for variant in variants)
        sections.append(Section(task, stage, kind, variants, None if has_random else baselines.get(task)))
    return sorted(sections, key=lambda section: section.stage == "tune")


def _best_kind(logs: list[RunLog]) -> Kind:
    """Evaluation, unless more of the finished runs have training returns."""
    whole = [log for log in logs if log.status in ("finished", "foreign")] or logs
    return max(KINDS, key=lambda kind: sum(kind in log.curves for log in whole))


def _variant(logs: list[RunLog], kind: Kind, metric: str, notes: list[str]) -> Variant:
    variant = Variant(kind)
    longest = max((log.curves[kind].steps[-1] for log in logs if kind in log.curves), default=0)
    seen: dict[object, RunLog] = {}
    for log in logs:
        reason = None
        if log.status in ("finished", "foreign"):
            if (curve := log.curves.get(kind)) is None:
                reason = f"has no {KINDS[kind]} {metric}, which the others are compared on"
            elif log.status == "foreign" and curve.steps[-1] < _CUT_OFF_BELOW * longest:
                reason = f"ends at step {curve.steps[-1]:,.0f}, where its fellows reach {longest:,.0f}"
            elif (twin := seen.setdefault(_identity(log, kind), log)) is not log:
                reason = f"repeats {twin.source}"
            else:
                variant.runs.append(log)
                continue
        variant.others.append(log)
        if reason:
            seed = f", seed {log.seed}" if log.seed else ""
            notes.append(f"{log.source} ({log.label}{seed}) {reason}. It is left out.")
    if variant.runs and variant.aligned.interpolated and kind == "eval":
        notes.append(
            f"The seeds of {variant.label} on {logs[0].task} have different steps, so their mean curve is interpolated."
        )
    return variant


def _identity(log: RunLog, kind: Kind) -> object:
    """Our runs of one variant are the same if their seeds are. Of others, only their numbers can tell."""
    curve = log.curves[kind]
    return log.seed if log.record else (log.seed, curve.steps.tobytes(), curve.values.tobytes())
