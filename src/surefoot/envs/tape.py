"""Arrays of one shape and type, kept step by step in one block of memory."""

import numpy as np


class Tape:
    """A list would fragment the heap: each small array can pin the room of a large one that the step has freed."""

    def __init__(self) -> None:
        self._bytes = bytearray()
        self._latest = np.zeros(())

    def append(self, array: np.ndarray) -> None:
        self._bytes += array.tobytes()
        self._latest = array

    def stacked(self) -> np.ndarray:
        return np.frombuffer(self._bytes, self._latest.dtype).reshape(-1, *self._latest.shape).copy()
