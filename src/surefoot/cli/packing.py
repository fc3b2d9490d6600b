"""The commands for boxes: pack, fit, verify and view."""

import argparse
import json
import sys
from collections import Counter
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from surefoot.cli.shared import Commands, add_command, emit, show
from surefoot.errors import BadInput

_BIN_HELP = "1200x800x2000, 120x80x200cm, euro, us, roll-container, 20ft or 40ft"
_POLICY_HELP = (
    "auto (the default); snug, lowest, least-growth, best-fit or random; rs64, rs125, gopt or mixed; or fit's folder"
)
_PLAN_HELP = "our JSON, BED-BPP's, or a table of x, y, z, length, width and height"
_LIMITS = {
    "cog_margin": ("SHARE", "how far a centre of gravity may be from the middle, of each side (default: 0.1)"),
    "placement_error": ("LENGTH", "how far a box may end up from its place (default: 3mm)"),
    "gap": ("LENGTH", "between boxes (default: 0; in a stream, twice the placement error)"),
    "overhang": ("LENGTH", "past each edge of the deck (default: 0)"),
    "max_weight": ("WEIGHT", "of all the boxes in a bin"),
}
_METHOD = {
    "preview": "boxes seen beyond the buffer; 0 is strictly online (default: all)",
    "buffer": "boxes to choose among; all is offline (default: 1)",
    "open_bins": "bins within reach at once (default: 1)",
    "max_bins": "bins for each order (default: all that it needs)",
}
_POLICY = ("policy", "effort", "deadline", "catalogue")
_MOST_ORDERS_SHOWN = 20


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "pack", pack)
    parser.add_argument("orders", metavar="ORDERS", nargs="?", help="a CSV, TSV, xlsx, JSON or BED-BPP file")
    parser.add_argument("--bin", metavar="SIZE", help=f"{_BIN_HELP} (default: the order's own, or euro)")
    parser.add_argument("--policy", metavar="P", default="auto", help=_POLICY_HELP)
    parser.add_argument(
        "--effort", metavar="N", help="work of the search for each box; 0 is none (default: 128 for auto)"
    )
    parser.add_argument("--deadline", metavar="TIME", help="search for this long a box instead, such as 100ms or 2s")
    parser.add_argument("--catalogue", metavar="FILE", help="orders that later boxes are like (default: those seen)")
    for name, meaning in _METHOD.items():
        parser.add_argument(_flag(name), metavar="N" if name == "open_bins" else "N|all", help=meaning)
    _add_reading(parser)
    parser.add_argument("--start", metavar="PLAN", help="go on from this plan's partly filled bins")
    parser.add_argument("--out", metavar="plan.json", help="write the plan; .csv gives a loading list")
    parser.add_argument("--format", choices=("json", "csv", "bed-bpp"), help="of --out, if not its extension's")
    parser.add_argument("--stream", action="store_true", help="read a JSON request a line from stdin, and answer each")
    parser.add_argument("--journal", metavar="FILE", type=Path, help="lets a stream come back from being killed")

    parser = add_command(commands, "fit", fit, "The same command goes on from where it was stopped.")
    parser.add_argument("orders", metavar="ORDERS", help="a catalogue, or past orders, of which a fifth are held out")
    parser.add_argument("--bin", metavar="SIZE", help=f"{_BIN_HELP} (default: the orders' own, or euro)")
    parser.add_argument("--steps", metavar="N", help="boxes to train on (default: 300k, a few minutes)")
    parser.add_argument("--seed", metavar="S", help="default: 0")
    parser.add_argument("--trials", metavar="N", help="bins to fill in the comparison with auto (default: 300)")
    parser.add_argument("--effort", metavar="N", help="of both policies in that comparison (default: 0, no search)")
    _add_reading(parser)
    parser.add_argument("--out", metavar="DIR", help="the run folder (default: one under runs/)")
    parser.add_argument("--quiet", action="store_true", help="show no progress")

    parser = add_command(commands, "verify", verify, "The limits are the plan's own, unless they are given here.")
    parser.add_argument("plan", metavar="PLAN", help=_PLAN_HELP)
    parser.add_argument("--bin", metavar="SIZE", help=f"{_BIN_HELP} (default: the plan's own)")
    parser.add_argument("--physics", action="store_true", help="also build each pile in MuJoCo")
    parser.add_argument(
        "--tilt", metavar="DEGREES", type=float, default=0, help="build it with the deck tilted each way"
    )
    _add_limits(parser, "of a table whose titles name none", defaults=False)

    parser = add_command(commands, "view", view)
    parser.add_argument("plan", metavar="PLAN", help=_PLAN_HELP)
    parser.add_argument(
        "--out", metavar="plan.html", help="an .html page, or a .png of the first bin (default: beside the plan)"
    )
    parser.add_argument("--bin", metavar="SIZE", help="for a plan that does not give its own")
    parser.add_argument("--unit", default="mm", help="of a table whose titles name none")
    parser.add_argument("--order", metavar="ID", help="only this order")
    parser.add_argument("--number", metavar="N", type=int, help="only this bin of an order, from 1")


def _add_reading(parser: argparse.ArgumentParser) -> None:
    _add_limits(parser, "of the plan, and of any length that names none: mm, cm, m, in, ft or cell")
    parser.add_argument("--weight-unit", default="kg", metavar="UNIT", help="the same for weights: kg, g, lb or oz")
    parser.add_argument(
        "--decimal", choices=(".", ","), help="the file's decimal mark, if its numbers do not settle it"
    )


def _add_limits(parser: argparse.ArgumentParser, unit: str, defaults: bool = True) -> None:
    for name, (kind, meaning) in _LIMITS.items():
        text = meaning if defaults else meaning.partition(" (")[0]
        parser.add_argument(_flag(name), metavar=kind, type=float if kind == "SHARE" else str, help=text)
    parser.add_argument("--unit", default="mm", help=f"{unit} (default: mm)")


def _given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names if getattr(options, name) is not None}


def _limits(options: argparse.Namespace) -> dict[str, Any]:
    from surefoot.packing.units import amounts

    return _given(options, "unit", "weight_unit") | amounts(
        _given(options, *_LIMITS), options.unit, options.weight_unit
    )


def pack(options: argparse.Namespace) -> None:
    """Pack orders into piles that cannot topple."""
    from surefoot.packing import api, summary, units

    limits = _limits(options)
    if options.deadline is not None:
        options.deadline = units.parse_seconds(options.deadline, "--deadline")
    if options.stream:
        _stream(options, limits)
        return
    if options.orders is None or options.journal:
        raise BadInput("Give a file of orders, or --stream. Only a stream has a --journal.")
    plan = api.pack(
        options.orders, **_given(options, "bin", *_POLICY, *_METHOD, "start", "decimal", "out", "format"), **limits
    )
    orders = [summary.summarise(order) for order in plan.orders[: None if options.json else _MOST_ORDERS_SHOWN]]
    lines = []
    for order, figures in zip(plan.orders, orders, strict=False):
        lines.append(_totals(f"Order {order.id}", [order]))
        lines += [
            f"  Bin {number}: {summary.describe(bin, plan.limits)}" for number, bin in enumerate(figures.bins[:50], 1)
        ]
    lines += [_totals(f"All {len(plan.orders):,} orders", plan.orders)] * (len(plan.orders) > 1)
    lines.append(f"Plan: {options.out}" if options.out else "Add --out plan.json to keep the plan.")
    show(
        options,
        {"plan": options.out, "orders": [asdict(order) for order in orders] if options.json else []},
        "\n".join(lines),
    )


def _totals(name: str, orders: list[Any]) -> str:
    bins = [bin for order in orders for bin in order.bins]
    placed, reasons = (
        sum(len(bin.steps) for bin in bins),
        Counter(entry.reason for order in orders for entry in order.unplaced),
    )
    line = f"{name}: {placed:,} of {placed + reasons.total():,} boxes in {len(bins):,} bin{'s' * (len(bins) != 1)}"
    if reasons:
        why = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in reasons.items())
        line += f"; {reasons.total() / (placed + reasons.total()):.1%} unplaced ({why})"
    return line


def _stream(options: argparse.Namespace, limits: dict[str, Any]) -> None:
    from surefoot.packing import api, plan_writing
    from surefoot.packing.boxes import Limits
    from surefoot.packing.packer import Packer
    from surefoot.packing.stream import Stream

    if unused := _given(options, "orders", *_METHOD, "start"):
        raise BadInput(
            f"A stream takes its boxes from stdin and one bin at a time, so it has no use for {next(iter(unused))}."
        )
    if options.out:
        plan_writing.format_for(Path(options.out), options.format)
    limits.setdefault("gap", 2 * (Limits(**limits).settled().placement_error or 0))
    if options.catalogue:
        options.catalogue = api.catalogue_of(options.catalogue, Limits(**limits).settled(), options.decimal)
    packer = Packer(options.bin or "euro", **_given(options, *_POLICY), **limits)
    packer.warm_up()
    with closing(Stream(packer, options.journal)) as stream:
        for line in filter(bytes.strip, sys.stdin.buffer):
            emit(json.dumps(stream.answer(line)))
        if options.out:
            plan_writing.write(stream.plan(), Path(options.out), options.format)


def fit(options: argparse.Namespace) -> None:
    """Train a packing policy on your own boxes and bin, and measure its gain over auto."""
    from surefoot.packing_rl.fitting import fit

    given = _given(options, "bin", "steps", "seed", "trials", "effort", "out", "decimal")
    result = fit(options.orders, **given, progress=not options.quiet, **_limits(options))
    source = f"{result.held_out_orders:,} held-out order{'s' * (result.held_out_orders != 1)}"
    low, high = result.interval
    lines = [
        f"Strictly online with effort {result.effort}, on {result.trials:,} streams drawn from "
        f"{source if result.held_out_orders else 'the catalogue anew'}:",
        f"it fills {result.fill:.1%} of a bin, and auto {result.auto_fill:.1%}. "
        f"The gain is {100 * result.gain:+.1f} points (95%: {100 * low:+.1f} to {100 * high:+.1f}).",
        f"Use it with --policy {result.folder}"
        if low > 0
        else f"That shows no gain, so stay with auto, or give {result.folder} more --steps.",
    ]
    show(options, asdict(result), "\n".join(lines))


def verify(options: argparse.Namespace) -> int:
    """Prove that a plan can be built and will stand, or name the first box at fault."""
    from surefoot.packing.proof.verify import verify

    result = verify(options.plan, **_given(options, "bin", "physics", "tilt", "unit", *_LIMITS))
    extent = f"{result.boxes:,} boxes in {result.bins:,} bin{'s' * (result.bins != 1)}"
    lines = [fault.message for fault in result.faults[:100]]
    lines.append(
        f"Safe: {extent} stand after every step, for any masses."
        if result.safe
        else f"Not safe: {len(result.faults):,} of {result.bins:,} bins have a fault."
    )
    if result.movement_mm is not None:
        lines.append(f"The largest movement in MuJoCo was {result.movement_mm:.1f} mm.")
    show(options, asdict(result), "\n".join(lines))
    return 0 if result.safe else 1


def view(options: argparse.Namespace) -> None:
    """Show a plan in 3D on one offline page, with a loading list, or as a picture."""
    from surefoot.packing.viewer.view import view

    path = view(options.plan, **_given(options, "out", "bin", "unit", "order", "number"))
    show(options, {"out": path}, str(path))
