"""A report's figures, as Vega-Lite specifications. One specification gives the page's figure and the files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from surefoot.reports import statistics
from surefoot.reports.logs import KINDS
from surefoot.reports.metrics import Aligned, Variant, align, smooth
from surefoot.reports.results import Overall, Row
from surefoot.reports.sections import Section
from surefoot.values import spell

Spec = dict[str, Any]

_PALETTE = [
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#6f4e9c",
    "#8c564b",
    "#b2b200",
    "#222222",
]
_USUAL = {"sac": 0, "ppo": 1, "td3": 2, "ddpg": 3, "vpg": 6}
_GREY = "#888888"
_MOST_CURVES, _MOST_BARS, _MOST_POINTS, _MOST_THIN_LINES = len(_PALETTE), 30, 120, 100
_DIAGNOSTICS = {"critic_loss": "critic loss", "actor_loss": "actor loss", "q_value": "Q-value", "value": "state value"}
_CONFIG = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "aria": False,
    "view": {"stroke": None},
    "title": {"anchor": "start", "fontSize": 13, "limit": 600},
    "axis": {
        "gridColor": "#eeeeee",
        "titleFontWeight": "normal",
        "labelFontSize": 11,
        "titleFontSize": 12,
        "labelLimit": 300,
    },
    "legend": {"labelFontSize": 11, "labelLimit": 400, "symbolOpacity": 1, "orient": "bottom", "title": None},
}


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    spec: Spec


def _figure(name: str, caption: str, title: str, spec: Spec) -> Figure:
    return Figure(name, caption, {**spec, "title": title, "config": _CONFIG})


def _amount(field: str, title: str | None = None, **options: Any) -> Spec:
    return {"field": field, "type": "quantitative", **({"title": title} if title else {}), **options}


def _layer(rows: Iterable[Row], mark: str, encoding: Spec, **style: Any) -> Spec:
    return {"data": {"values": list(rows)}, "mark": {"type": mark, **style}, "encoding": encoding}


def _colour(labels: Sequence[str], legend: bool = True) -> Spec:
    """An algorithm keeps its colour from figure to figure."""
    fixed = {label: _PALETTE[_USUAL[label]] for label in labels if label in _USUAL} | {"random": _GREY}
    free = [colour for colour in _PALETTE if colour not in fixed.values()]
    colours = [fixed.get(label) or (free.pop(0) if free else _GREY) for label in labels]
    columns = max(1, 60 // (max(map(len, labels)) + 5))
    return {
        "field": "name",
        "scale": {"domain": list(labels), "range": colours},
        "legend": {"columns": columns} if legend else None,
    }


def _baseline(section: Section, axis: str) -> list[Spec]:
    if section.baseline is None:
        return []
    return [_layer([{"value": section.baseline}], "rule", {axis: _amount("value")}, color=_GREY, strokeDash=[4, 3])]


def _points(label: str, xs: np.ndarray, **columns: np.ndarray) -> Iterator[Row]:
    kept = np.unique(np.linspace(0, len(xs) - 1, min(len(xs), _MOST_POINTS)).round().astype(int))
    table = np.stack([xs, *columns.values()], 1)[kept].tolist()
    return ({"name": label, **dict(zip(["x", *columns], row, strict=True))} for row in table)


def _band(label: str, xs: np.ndarray, values: np.ndarray) -> Iterator[Row]:
    mean, spread = values.mean(0), values.std(0, ddof=1) if len(values) > 1 else 0
    return _points(label, xs, value=mean, low=mean - spread, high=mean + spread)


def _some(section: Section, most: int) -> tuple[list[Variant], str]:
    variants = [variant for variant in section.variants if variant.drawn]
    return variants[:most], f" The best {most} of {len(variants)} variants." if len(variants) > most else ""


def learning(section: Section, metric: str, width: int, timed: bool) -> Figure | None:
    variants, caption = _some(section, _MOST_CURVES)
    variants = [variant for variant in variants if not (timed and np.isnan(variant.aligned.seconds).any())]
    if not variants:
        return None
    bands: list[Row] = []
    seeds: list[Row] = []
    thin = sum(len(variant.drawn) for variant in variants) <= _MOST_THIN_LINES
    for variant in variants:
        aligned = variant.aligned
        values = np.array([smooth(row, width) for row in aligned.values])
        bands += _band(variant.label, aligned.seconds.mean(0) if timed else aligned.steps, values)
        for index, curve in enumerate(variant.drawn if thin and not timed and len(values) > 1 else ()):
            seeds += (
                row | {"seed": index} for row in _points(variant.label, curve.steps, value=smooth(curve.values, width))
            )
    x = _amount("x", "wall time (s)" if timed else "steps", axis={"format": "~s", "tickCount": 6}, scale={"zero": True})
    y = _amount("value", f"{KINDS[section.kind]} {metric}", scale={"zero": False})
    line = {"x": x, "y": y, "color": _colour([variant.label for variant in variants])}
    sparse = min(len(variant.aligned.steps) for variant in variants) <= 5
    layers = [
        _layer(bands, "area", line | {"y": y | {"field": "low"}, "y2": {"field": "high"}}, opacity=0.13),
        *([_layer(seeds, "line", line | {"detail": {"field": "seed"}}, strokeWidth=0.6, opacity=0.4)] if seeds else []),
        _layer(bands, "line", line, strokeWidth=2, point=sparse),
        *_baseline(section, "y"),
    ]
    what = "Against wall time, with evaluation and any compiling." if timed else "Learning curves."
    what += " The band is one standard deviation over seeds." + (" Thin lines are single seeds." if seeds else "")
    caption = what + (f" Smoothed over {width // 2 * 2 + 1} points." if width > 1 else "") + caption
    return _figure(
        "time" if timed else "curves", caption, section.title, {"layer": layers, "width": 430, "height": 250}
    )


def _ranges(rows: list[Row], title: str, bars: bool) -> tuple[list[Spec], Spec]:
    """A row for each name, with its `value` and a line from `low` to `high`; and the encoding of the rows."""
    labels = [row["name"] for row in rows]
    y = {"y": {"field": "name", "type": "nominal", "title": None, "scale": {"domain": labels}}}
    value = y | {"x": _amount("value", title, axis={"tickCount": 6}), "color": _colour(labels, legend=False)}
    spread = y | {"x": _amount("low", title), "x2": {"field": "high"}}
    known = [row for row in rows if row["low"] is not None]
    mark = _layer(rows, "bar", value, opacity=0.55) if bars else _layer(rows, "circle", value, size=90, opacity=1)
    return [mark, *([_layer(known, "rule", spread, strokeWidth=1.5)] if known else [])], y


def finals(section: Section, metric: str) -> Figure | None:
    if not (variants := section.measured[:_MOST_BARS]):
        return None
    rows, seeds = [], []
    for variant in variants:
        low, high = statistics.mean_interval(variant.finals) or (None, None)
        rows.append({"name": variant.label, "value": float(variant.finals.mean()), "low": low, "high": high})
        seeds += [{"name": variant.label, "value": value} for value in variant.finals.tolist()]
    layers, y = _ranges(rows, f"final {KINDS[section.kind]} {metric}", bars=True)
    layers += [
        _layer(seeds, "point", y | {"x": _amount("value")}, fill="white", stroke="black", opacity=0.8),
        *_baseline(section, "x"),
    ]
    caption = "Final mean with its 95% interval. Each dot is a seed."
    caption += " The dashed line is random play." * (section.baseline is not None)
    caption += f" The best {_MOST_BARS} of {len(section.measured)}." * (len(section.measured) > _MOST_BARS)
    return _figure("final", caption, section.title, {"layer": layers, "width": 360, "height": {"step": 30}})


def _panels(panels: list[Spec]) -> Spec:
    return {"concat": [panel | {"width": 200, "height": 150} for panel in panels], "columns": 4}


def diagnostics(section: Section) -> Figure | None:
    variants, caption = _some(section, _MOST_CURVES)
    found: dict[str, dict[str, Aligned]] = {}
    for name, title in _DIAGNOSTICS.items():
        for variant in variants:
            if curves := [log.diagnostics[name] for log in variant.runs or variant.others if name in log.diagnostics]:
                found.setdefault(title, {})[variant.label] = align(curves)
    if not found:
        return None
    colour = _colour([variant.label for variant in variants if any(variant.label in lines for lines in found.values())])
    x = _amount("x", "steps", axis={"format": "~s", "tickCount": 4})
    panels = []
    for title, lines in found.items():
        rows = [row for label, line in lines.items() for row in _points(label, line.steps, value=line.values.mean(0))]
        lone = any(len(line.steps) == 1 for line in lines.values())  # a line of one point draws nothing
        logarithmic = title == "critic loss" and all(row["value"] > 0 for row in rows)
        y = _amount("value", title, scale={"type": "log"} if logarithmic else {"zero": False}, axis={"tickCount": 5})
        panels.append(_layer(rows, "line", {"x": x, "y": y, "color": colour}, strokeWidth=1.3, point=lone))
    return _figure(
        "losses", f"Losses and values in training, as means over seeds.{caption}", section.title, _panels(panels)
    )


def sensitivity(section: Section, metric: str) -> Figure | None:
    """A panel for each swept setting, of the variants that leave the rest at their defaults if there are such."""
    examples = [(variant.example, variant) for variant in section.measured]
    defaults = {name: value for log, _ in examples for name, value in log.defaults.items()}
    panels = []
    for name, default in defaults.items():
        alone = [
            (log, v) for log, v in examples if all(log.varied.get(o, d) == d for o, d in defaults.items() if o != name)
        ]
        shown = [(log.varied.get(name, default), variant) for log, variant in (alone if len(alone) > 1 else examples)]
        values = [default, *(value for value, _ in shown)]
        numeric = all(type(value) in (int, float) for value in values)
        x: Spec = {"field": "x", "type": "ordinal", "title": name, "axis": {"labelAngle": -30}}
        if numeric:
            scale = {"type": "log"} if min(values) > 0 and max(values) >= 8 * min(values) else {"zero": False}
            ticks = {"values": sorted(set(values)), "format": "~g"} if len(set(values)) <= 6 else {"tickCount": 3}
            x = _amount("x", name, scale=scale | {"padding": 12, "nice": False}, axis=ticks)
        else:
            x["scale"] = {"domain": sorted(set(map(spell, values)))}
        rows = [
            {"x": value if numeric else spell(value), "value": mean, "low": mean - spread, "high": mean + spread}
            for value, variant in shown
            for mean, spread in [(float(variant.finals.mean()), statistics.deviation(variant.finals) or 0)]
        ]
        y = _amount("value", f"final {metric}", scale={"zero": False}, axis={"tickCount": 5})
        layers = [
            _layer([{"x": default if numeric else spell(default)}], "rule", {"x": x}, color=_GREY, strokeDash=[2, 2]),
            _layer(rows, "rule", {"x": x, "y": y | {"field": "low"}, "y2": {"field": "high"}}, color=_PALETTE[0]),
            _layer(rows, "circle", {"x": x, "y": y}, color=_PALETTE[0], size=50, opacity=1),
        ]
        if len(alone) > 1 and numeric:
            layers.append(_layer(rows, "line", {"x": x, "y": y}, color=_PALETTE[0], strokeWidth=1))
        panels.append({"layer": layers})
    caption = "Sensitivity: final mean and standard deviation at each value. The dotted line is the default."
    return (
        _figure("sensitivity", caption, section.title, _panels(panels) | {"resolve": {"scale": {"y": "shared"}}})
        if panels
        else None
    )


def overall(scores: Overall, means: list[Row]) -> list[Figure]:
    title = scores.tasks[0] if len(scores.tasks) == 1 else f"{len(scores.tasks)} tasks"
    rows = [row | {"name": row["variant"], "value": row["interquartile_mean"]} for row in means[:_MOST_BARS]]
    ranges = {
        "layer": _ranges(rows, "interquartile mean of normalised scores", bars=False)[0],
        "width": 360,
        "height": {"step": 24},
    }

    shown = dict(list(scores.scores.items())[:_MOST_CURVES])
    pooled = np.concatenate([task for tasks in shown.values() for task in tasks])
    taus = np.linspace(max(min(pooled.min(), 0), -1) - 0.01, min(pooled.max(), 3), _MOST_POINTS)
    points = [
        row for label, tasks in shown.items() for row in _points(label, taus, value=statistics.profile(tasks, taus))
    ]
    encoding = {
        "x": _amount("x", "normalised score"),
        "y": _amount("value", "share of runs above it"),
        "color": _colour(list(shown)),
    }
    profiles = _layer(points, "line", encoding, interpolate="step-after") | {"width": 430, "height": 220}
    return [
        _figure("interquartile-mean", "Interquartile mean, with a 95% stratified bootstrap interval.", title, ranges),
        _figure(
            "profiles", "Performance profiles. A curve that is above another everywhere is better.", title, profiles
        ),
    ]
