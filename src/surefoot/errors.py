"""The errors that users see without a traceback."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class BadInput(ValueError):
    """Something that the user gave is wrong, and nothing was changed. Exit status 2."""


class WorkFailed(RuntimeError):
    """The input was sound, but the work could not be finished. Exit status 1."""


class CannotWrite(OSError):
    """One of Surefoot's own files could not be written. Exit status 1."""


def unknown(kind: str, name: object, known: Iterable[str]) -> BadInput:
    """The error for a name that is not among `known`, with the nearest one that is."""
    spellings = {candidate.lower(): candidate for candidate in known}
    nearest = get_close_matches(str(name).lower(), spellings, n=1)
    message = f"Unknown {kind} {name!r}."
    if nearest:
        return BadInput(f"{message} Did you mean {spellings[nearest[0]]!r}?")
    if len(spellings) <= 60:
        return BadInput(f"{message} Choose from: {', '.join(spellings.values())}.")
    return BadInput(message)


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Lead any complaint with the file or key that caused it."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{place}: {error}") from None


def describe_error(error: BaseException) -> str:
    """One line for a record. The errors above speak for themselves."""
    return str(error) if isinstance(error, BadInput | WorkFailed) else f"{type(error).__name__}: {error}"
