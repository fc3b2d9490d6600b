"""A run's `checkpoint` folder: its tensors, chunks of experience written once, and a manifest replaced last."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from surefoot.agents.interface import Transitions
from surefoot.errors import BadInput
from surefoot.files import records, tensors
from surefoot.files.tensors import Tensors

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Chunk:
    """The transitions of rows of time from `start` up to `stop`."""

    start: int
    stop: int

    @property
    def name(self) -> str:
        return f"replay-{self.start}-{self.stop}.safetensors"


@dataclass(frozen=True)
class Manifest:
    step: int = 0
    chunks: tuple[Chunk, ...] = ()
    replay_dropped: bool = False
    counters: dict[str, float] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"state-{self.step}.safetensors"

    @property
    def files(self) -> list[str]:
        return [self.name, *(chunk.name for chunk in self.chunks)]


@dataclass(frozen=True)
class _Stamp:
    step: int


def seal(transitions: Transitions, following: np.ndarray) -> Transitions:
    """Mark the last row as cut off in each env that did not go on from it: one that could not be replayed."""
    broken = (transitions.successor[-1] != following).any(-1) & ~transitions.terminated[-1]
    truncated = transitions.truncated.copy()
    truncated[-1] |= broken
    return transitions._replace(truncated=truncated)


def _own_successor(terminated: np.ndarray, truncated: np.ndarray) -> np.ndarray:
    """Where the successor is not the next row's observation."""
    own = terminated | truncated
    own[-1] = True
    return own


def compress(transitions: Transitions) -> Tensors:
    own = _own_successor(transitions.terminated, transitions.truncated)
    return transitions._replace(successor=transitions.successor[own])._asdict()


def expand(arrays: Tensors) -> Transitions:
    successor = np.roll(arrays["observation"], -1, axis=0)
    successor[_own_successor(arrays["terminated"], arrays["truncated"])] = arrays["successor"]
    return Transitions(**arrays | {"successor": successor})


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        exists = (folder / MANIFEST).exists()
        self.manifest = records.read(Manifest, folder / MANIFEST) if exists else Manifest()

    def tensors(self) -> Tensors:
        return tensors.read(_Stamp, self._folder / self.manifest.name)[0] if self.manifest.step else {}

    def experience(self, following: np.ndarray) -> Iterator[tuple[int, Transitions]]:
        """Each chunk with the row at which it stops. `following` are the observations that came after the last."""
        if self.manifest.replay_dropped:
            raise BadInput(
                f"The replay buffer of {self._folder.parent} was dropped when it finished, so it cannot go on."
            )
        held = None
        for chunk in self.manifest.chunks:
            transitions = expand(tensors.read(Chunk, self._folder / chunk.name)[0])
            if held:
                yield held[0], seal(held[1], transitions.observation[0])
            held = chunk.stop, transitions
        if held:
            yield held[0], seal(held[1], following)

    def write(
        self, step: int, state: Tensors, counters: dict[str, float], new: Transitions | None, now: int, kept: int
    ) -> None:
        """`new` is the experience since the last checkpoint, up to row `now`. Replay holds `kept` rows."""
        chunks = self.manifest.chunks
        if new:
            chunk = Chunk(now - len(new.reward), now)
            tensors.write(self._folder / chunk.name, compress(new), chunk)
            chunks = (*chunks, chunk)
        manifest = Manifest(step, tuple(chunk for chunk in chunks if chunk.stop > now - kept), False, counters)
        tensors.write(self._folder / manifest.name, state, _Stamp(step))
        self._commit(manifest)

    def drop_replay(self) -> None:
        if self.manifest.chunks:
            self._commit(replace(self.manifest, chunks=(), replay_dropped=True))

    def _commit(self, manifest: Manifest) -> None:
        records.write(self._folder / MANIFEST, manifest)
        self.manifest = manifest
        self.remove_the_rest()

    def remove_the_rest(self) -> None:
        needed = set(self.manifest.files)
        for pattern in ("state-*.safetensors", "replay-*.safetensors", ".*.partial"):
            for path in self._folder.glob(pattern):
                if path.name not in needed:
                    path.unlink()
