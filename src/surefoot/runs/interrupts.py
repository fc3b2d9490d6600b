"""Ctrl-C and SIGTERM, held back until the work can be saved."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def deferred() -> Iterator[Callable[[], bool]]:
    """Yields a test for whether a signal has come, and delivers it on the way out. A second one acts at once."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {
        number: handler for number in numbers if (handler := signal.getsignal(number)) not in (None, signal.SIG_IGN)
    }
    held: list[int] = []

    def restore() -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler)

    def hold(number: int, frame: object) -> None:
        held.append(number)
        restore()

    for number in handlers:
        signal.signal(number, hold)
    try:
        yield lambda: bool(held)
    finally:
        restore()
    if held:
        signal.raise_signal(held[0])
