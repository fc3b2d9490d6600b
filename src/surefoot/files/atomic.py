"""Writing a file whole or not at all."""

import os
from contextlib import suppress
from pathlib import Path

from surefoot.errors import CannotWrite


def write(path: Path, content: bytes | str, durable: bool = True) -> None:
    """Replace `path`. After a crash or a full disk it holds the old content or the new.

    A file that can be made again need not be `durable`, which is to outlast a power cut too.
    """
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise CannotWrite(error.errno, error.strerror, str(path)) from None
