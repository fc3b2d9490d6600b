"""One writer for a folder or a file."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from surefoot.errors import BadInput


def hold(folder: Path) -> AbstractContextManager[None]:
    """Make `folder` if need be and keep others out. The system frees the lock of a killed process."""
    return _holding(folder / ".lock", folder)


def hold_file(path: Path) -> AbstractContextManager[None]:
    return _holding(path.with_name(f".{path.name}.lock"), path)


@contextmanager
def _holding(marker: Path, guarded: Path) -> Iterator[None]:
    lock = FileLock(marker, blocking=False, thread_local=False)
    try:
        marker.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise BadInput(f"Another process is writing to {guarded}. Wait for it, or choose another place.") from None
    except OSError as error:
        raise BadInput(f"Cannot write to {guarded}: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()
