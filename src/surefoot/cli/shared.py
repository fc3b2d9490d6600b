"""Options and output that several commands have."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from typing import Any

from surefoot.errors import CannotWrite

Commands = Any  # argparse gives the result of `add_subparsers` no public name

ENV_HELP = "a Gymnasium id, module:factory or file.py:factory"


def add_command(
    commands: Commands, name: str, run: Callable[[argparse.Namespace], int | None], epilog: str | None = None
) -> argparse.ArgumentParser:
    """A command that `run` carries out and its docstring describes."""
    parser = commands.add_parser(
        name,
        help=run.__doc__,
        description=run.__doc__,
        epilog=epilog,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.set_defaults(command=run)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    return parser


def add_assignments(parser: argparse.ArgumentParser, option: str, meaning: str) -> None:
    parser.add_argument(option, action="append", default=[], metavar="KEY=VALUE", help=f"{meaning}; repeatable")


def add_device(parser: argparse.ArgumentParser) -> None:
    meaning = "default: auto, a GPU where there is one and it is faster"
    parser.add_argument("--device", choices=("auto", "cpu", "gpu"), default="auto", help=meaning)


def show(options: argparse.Namespace, result: dict[str, Any], text: str) -> None:
    if options.json:  # through a parser, since JSON has no NaN
        text = json.dumps(json.loads(json.dumps(result, default=str), parse_constant=lambda name: None))
    emit(text)


def emit(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
        raise CannotWrite(error.errno, error.strerror, "standard output") from None
