"""What the training loop tells those who watch it. `run` is a place in the group."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """All live runs have taken `step` steps. `returns` holds each one's latest episode return."""

    step: int
    returns: tuple[float | None, ...]


@dataclass(frozen=True)
class Logged:
    """A row was added to train.csv."""

    run: int
    row: dict[str, float]


@dataclass(frozen=True)
class Evaluated:
    """`info` holds the means of the logged info keys."""

    run: int
    step: int
    mean: float
    returns: tuple[float, ...]
    info: dict[str, float]
    lengths: tuple[int, ...]


@dataclass(frozen=True)
class Notice:
    run: int
    message: str


@dataclass(frozen=True)
class Failed:
    """The run has stopped and keeps its last checkpoint. The rest of its group goes on."""

    run: int
    error: Exception


Event = Progress | Logged | Evaluated | Notice | Failed
