"""The `surefoot` command."""

import argparse
import errno
import signal
import sys
from collections.abc import Sequence

from surefoot.cli import demo, packing, runs, studies
from surefoot.errors import DISK_FULL, BadInput, CannotWrite, WorkFailed, unknown

_BAD_PATH = (errno.EACCES, errno.ELOOP, errno.ENAMETOOLONG)  # even asking whether a path exists raises these


def _parser() -> tuple[argparse.ArgumentParser, list[str]]:
    parser = argparse.ArgumentParser(
        prog="surefoot", description="Train, compare and tune robot learners; pack stable piles."
    )
    parser.add_argument("--version", action="store_true", help="print the versions of Surefoot and its libraries")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    demo.add_commands(commands)
    runs.add_commands(commands)
    studies.add_commands(commands)
    packing.add_commands(commands)
    return parser, list(commands.choices)


def _terminate(number: int, frame: object) -> None:
    raise SystemExit(128 + number)


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser, names = _parser()
    previous = signal.signal(signal.SIGTERM, _terminate)
    try:
        if arguments and not arguments[0].startswith("-") and arguments[0] not in names:
            raise unknown("command", arguments[0], names)
        options = parser.parse_args(arguments)
        options.arguments = arguments
        if options.version:
            from surefoot.machine import versions

            print(", ".join(f"{name} {number}" for name, number in versions().items()))
        elif "command" in options:
            return options.command(options) or 0
        else:
            parser.print_help()
        return 0
    except (BadInput, WorkFailed) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2 if isinstance(error, BadInput) else 1
    except OSError as error:
        failed = isinstance(error, CannotWrite) or error.errno in DISK_FULL
        if not (failed or (error.filename and error.errno in _BAD_PATH)):
            raise
        name = error.filename or "a file"
        print(f"Error: Cannot {'write' if failed else 'use'} {name}: {error.strerror}.", file=sys.stderr)
        return 1 if failed else 2
    except KeyboardInterrupt:
        print("Stopped. For a run, a study or a journal, the same command goes on from here.", file=sys.stderr)
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous)
