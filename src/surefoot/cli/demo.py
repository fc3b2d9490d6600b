"""The command to try first."""

import argparse
from dataclasses import asdict
from pathlib import Path

from surefoot.cli.shared import Commands, add_command, show


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "demo", demo)
    parser.add_argument("--out", metavar="DIR", type=Path, default="surefoot-demo", help="default: surefoot-demo")
    parser.add_argument("--quiet", action="store_true", help="show no progress")


def demo(options: argparse.Namespace) -> int:
    """Compare three algorithms on a small task, then pack a pallet and verify it."""
    from surefoot.demo import run
    from surefoot.packing import summary

    result = run(options.out.expanduser(), progress=not options.quiet)
    report, check = result.report, result.verification
    lines = [f"{verdict.title}. {verdict.text}" for verdict in report.verdicts]
    lines += [
        f"{result.order}, pallet {number}: {summary.describe(summary.summarise_bin(bin), result.plan.limits)}."
        for _, number, bin in result.plan.bins()
    ]
    lines += [fault.message for fault in check.faults] or [f"Verified: all {check.boxes} boxes stand, for any masses."]
    lines += ["Open these two pages:", f"  {report.page}", f"  {result.pallet}"]
    facts = {"report": report.page, "pallet": result.pallet, "summary": report.summary, "verification": asdict(check)}
    show(options, facts, "\n".join(lines))
    return 0 if check.safe and not report.failed else 1
