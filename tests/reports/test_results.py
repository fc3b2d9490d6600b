"""The committed results of the shipped studies: each summary follows from its curves."""

import pytest
from support import ROOT, rows

import surefoot

RESULTS = ROOT / "results"


def finals(summary):
    return {
        (row["env"], row["algorithm"], row["variant"], int(row["seeds"])): float(row["final_mean"]) for row in summary
    }


@pytest.mark.parametrize("name", sorted(path.parent.name for path in RESULTS.glob("*/curves.csv")))
def test_report_redraws_the_committed_summary(undrawn, name):
    returns = "train" if name.startswith("zhao-pohland") else "eval"
    redrawn = surefoot.report(RESULTS / name / "curves.csv", returns=returns, out="report")
    assert finals(redrawn.summary) == pytest.approx(finals(rows(RESULTS / name / "summary.csv")))
    assert redrawn.notes == []
