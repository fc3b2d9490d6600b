"""The committed results of the shipped studies: each summary follows from its curves."""

from pathlib import Path

import pytest
from support import rows

import surefoot

RESULTS = Path(__file__).parents[2] / "results"


def finals(summary):
    return {
        (row["env"], row["algorithm"], row["variant"], int(row["seeds"])): float(row["final_mean"]) for row in summary
    }


@pytest.mark.parametrize("name", ["hassan", "ppo-details"])
def test_report_redraws_the_committed_summary(name):
    redrawn = surefoot.report(RESULTS / name / "curves.csv", out="report")
    assert finals(redrawn.summary) == pytest.approx(finals(rows(RESULTS / name / "summary.csv")))
    assert redrawn.notes == []
