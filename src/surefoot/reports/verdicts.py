"""What a section shows, in plain sentences."""

import shlex
from dataclasses import dataclass

from surefoot.reports import statistics
from surefoot.reports.logs import KINDS
from surefoot.reports.metrics import Variant
from surefoot.reports.sections import Section
from surefoot.reports.tables import number


@dataclass(frozen=True)
class Verdict:
    """`export` is the command that exports the winner or, without one, the leader."""

    title: str
    winner: str | None
    text: str
    export: str | None = None


def _plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _names(variants: list[Variant]) -> str:
    names = [variant.label for variant in variants[:3]]
    if len(variants) > 3:
        names.append(_plural(len(variants) - 3, "other"))
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def judge(section: Section, metric: str, selected: bool) -> Verdict:
    """With `selected`, these are the seeds on which settings were chosen, and fresh ones decide."""
    failed, unfinished = (
        sum(variant.count(status) for variant in section.variants) for status in ("failed", "unfinished")
    )
    caveats = [f"{_plural(failed, 'run')} failed."] if failed else []
    if not section.measured:
        waiting = f"No run has finished yet; {unfinished} to go." if unfinished else "No run has a result."
        return Verdict(section.title, None, " ".join([waiting, *caveats]))

    leader, measure = section.measured[0], f"{KINDS[section.kind]} {metric}"
    lead = f"a final {measure} of {number(leader.finals.mean())} over {_plural(len(leader.runs), 'seed')}"
    unbeaten = [section.measured[place] for place in statistics.contest([v.finals for v in section.measured]).unbeaten]
    winner = None
    if unfinished:
        text = f"No verdict yet, with {_plural(unfinished, 'run')} to go. So far {leader.label} leads, with {lead}."
    elif len(section.measured) == 1:
        text = f"{leader.label} has {lead}, and there is nothing to compare it with."
    elif unbeaten:
        text = f"These seeds cannot tell {leader.label} from {_names(unbeaten)}. {_advice(leader, unbeaten)}"
        text += f" The leader has {lead}."
    elif leader.count("failed"):
        text = f"There is no winner: {leader.label} leads, with {lead}, but that leaves out the runs of it that failed."
    else:
        winner, second = leader.label, section.measured[1]
        text = f"{winner} wins, with {lead}; next is {second.label}, with {number(second.finals.mean())}."
    if selected:
        caveats.append(
            "Settings were chosen on these seeds, which flatters them; the fresh seeds give their true return."
        )
    budgets = [variant.steps for variant in section.measured]
    if min(budgets) < 0.95 * max(budgets):
        caveats.append(f"The budgets differ, from {min(budgets):,.0f} to {max(budgets):,.0f} steps.")
    return Verdict(section.title, winner, " ".join([text, *caveats]), None if selected else _export(leader))


def _advice(leader: Variant, rivals: list[Variant]) -> str:
    fewest = min(len(variant.runs) for variant in (leader, *rivals))
    if fewest < statistics.LEAST_SEEDS:
        return f"A verdict needs at least {statistics.LEAST_SEEDS} seeds of each."
    counts = [statistics.seeds_needed(leader.finals, rival.finals) for rival in rivals]
    if None in counts:
        return f"The gap is too small for even {statistics.MOST_SEEDS_ADVISED} seeds of each to show."
    return f"If the gap is real, about {max(fewest + 1, *filter(None, counts))} seeds of each would."


def _export(variant: Variant) -> str | None:
    best = variant.runs[int(variant.finals.argmax())]
    if best.record is None or best.algorithm == "random":
        return None
    return f"surefoot export {shlex.quote(str(best.source))} --out policy.onnx"
