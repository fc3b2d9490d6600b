"""One writer for a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from surefoot.errors import BadInput


@contextmanager
def hold(folder: Path) -> Iterator[None]:
    """Make `folder` if need be and keep others out. The system frees the lock of a killed process."""
    lock = FileLock(folder / ".lock", blocking=False, thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise BadInput(f"Another process is writing to {folder}. Wait for it, or choose another folder.") from None
    except OSError as error:
        raise BadInput(f"Cannot write to {folder}: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()
