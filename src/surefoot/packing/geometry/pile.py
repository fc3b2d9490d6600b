"""A pile from Python: it owns the arrays, and makes them larger when they run out."""

from dataclasses import dataclass, replace
from math import ceil, log2
from typing import NamedTuple

import numpy as np

from surefoot.packing.geometry import candidates, layout, placing, rollouts
from surefoot.packing.geometry.kernel import entry
from surefoot.packing.geometry.layout import UNLIMITED, Arrays, Record, Records

_MOST_CELLS = 8192
_TILES = 24  # in a cell, before the grid is made finer

_lay_deck, _put = entry(placing.lay_deck), entry(placing.put)
_best_places, _cost_of = entry(candidates.best_places), entry(rollouts.cost_of)


class Option(NamedTuple):
    x: int
    y: int
    z: int
    turn: int
    score: float = 0


@dataclass(frozen=True)
class Frame:
    """A bin. `grain` is what centred places are rounded to."""

    length: int
    width: int
    height: int
    overhang: int = 0
    gap: int = 0
    max_weight: int = UNLIMITED
    grain: int = 1

    @property
    def volume(self) -> float:
        return float(self.length) * self.width * self.height


@dataclass(frozen=True)
class _Room:
    cell: int  # the side of a cell is 2 to this power
    boxes: int = 96
    spaces: int = 768
    tiles: int = 2 * _TILES


class Pile:
    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self._history: list[tuple[Record, Option, int, bool]] = []
        side = max((frame.length * frame.width) ** 0.5 / 3, max(frame.length, frame.width) / 64, 1)
        self._allocate(_Room(cell=round(log2(side + frame.overhang))))

    def __len__(self) -> int:
        return len(self._history)

    def _allocate(self, room: _Room) -> None:
        frame, self._room = self.frame, room
        columns, rows = (ceil((side + 2 * frame.overhang) / 2**room.cell) for side in (frame.length, frame.width))
        bounds = -frame.overhang, -frame.overhang, frame.length + frame.overhang, frame.width + frame.overhang
        fixed = *bounds, frame.height, frame.gap, frame.grain, frame.max_weight, room.cell, columns, rows
        self.arrays = Arrays(
            frame=np.array([fixed + (0,) * (len(layout.FRAME.descr) - len(fixed))], layout.FRAME),
            boxes=np.zeros(room.boxes, layout.BOX),
            polygons=np.zeros((room.boxes, layout.MOST_CORNERS, 2), np.int64),
            bounds=np.zeros(room.boxes, layout.SPACE),
            contacts=np.zeros(8 * room.boxes, np.int64),
            tiles=np.zeros((columns * rows, room.tiles), layout.TILE),
            tile_counts=np.zeros(columns * rows, np.int64),
            spaces=np.zeros(room.spaces, layout.SPACE),
            below=np.zeros(room.boxes, np.int64),
            level=np.zeros(room.boxes, np.int64),
            pieces=np.zeros(room.spaces + 1, layout.SPACE),
            points=np.zeros((2, layout.MOST_POINTS + 1, 2), np.int64),
            lines=np.zeros((2, 2 + 3 * candidates.SUPPORTS_AT_ONCE), np.int64),
        )
        self._spare: Arrays | None = None
        _lay_deck(self.arrays, frame.length, frame.width)

    def _rebuild(self, room: _Room) -> None:
        history, self._history = self._history, []
        self._allocate(room)
        for step in history:
            self._put(*step)

    def _grow(self, more_boxes: int) -> bool:
        """Make room in whatever is getting full. Returns whether anything was."""
        room, arrays = self._room, self.arrays
        count = len(self) + 1
        if count + more_boxes > room.boxes or 2 * arrays.boxes[count - 1]["contacts_end"] > len(arrays.contacts):
            room = replace(room, boxes=4 * (room.boxes + more_boxes))
        if 4 * self.spaces > room.spaces:
            room = replace(room, spaces=8 * room.spaces)
        if 2 * arrays.tile_counts.max() > room.tiles:
            room = self._finer(room)
        if grew := room != self._room:
            self._rebuild(room)
        return grew

    def _finer(self, room: _Room) -> _Room:
        if room.cell and 4 * len(self.arrays.tile_counts) <= _MOST_CELLS and len(self) > len(self.arrays.tile_counts):
            return replace(room, cell=room.cell - 1)
        return replace(room, tiles=2 * room.tiles)

    def put(self, item: Record, option: Option) -> int:
        """Returns `placing.SOUND`, or else why the pile refused the box."""
        return self._put(item, option, self.frame.gap, False)

    def find(self, item: Record, option: Option, tolerance: int) -> int:
        """The same for a box that stands there already. If it is refused it stays, and bears nothing."""
        return self._put(item, option, -tolerance, True)

    def _put(self, item: Record, option: Option, clearance: int, anyway: bool) -> int:
        x, y, z, turn, _ = option
        while (verdict := _put(self.arrays, item, turn, x, y, z, clearance, anyway)) == placing.ARRAYS_TOO_SMALL:
            if not self._grow(1):
                self._rebuild(
                    replace(
                        self._room, spaces=2 * self._room.spaces, tiles=2 * self._room.tiles, boxes=2 * self._room.boxes
                    )
                )
        if verdict == placing.SOUND or anyway:
            self._history.append((item, option, clearance, anyway))
            if len(self) % 32 == 0:
                self._grow(1)  # a crowded index is slow long before it is full
        return verdict

    @property
    def room(self) -> tuple[int, ...]:
        """What settles the shapes of its arrays."""
        return *self.arrays.tiles.shape, self._room.boxes, self._room.spaces

    @property
    def spaces(self) -> int:
        return int(self.arrays.frame[0]["spaces"])

    @property
    def surface(self) -> int:
        """The spaces and tiles that there are: what the cost of finding a place grows with."""
        return self.spaces + int(self.arrays.tile_counts.sum())

    def best_places(self, item: Record, heuristic: int, richness: int, count: int = 1, seed: int = 0) -> list[Option]:
        best = np.empty(count, layout.OPTION)
        found = _best_places(self.arrays, item, heuristic, richness, seed, best)
        return [Option(*row) for row in best[:found].tolist()]

    def cost_of(
        self, item: Record, option: Option, following: Records, heuristic: int, skips: bool
    ) -> tuple[float, bool]:
        self._grow(len(following) + 1)
        if self._spare is None:
            own = ("frame", "boxes", "tiles", "tile_counts", "spaces")
            self._spare = self.arrays._replace(**{name: getattr(self.arrays, name).copy() for name in own})
        options = np.array([option, option], layout.OPTION)
        return _cost_of(self.arrays, self._spare, item, options[0], following, heuristic, skips, options[1:])

    def polygon(self, box: int) -> np.ndarray:
        """The corners of the load-bearable polygon of a box, counted from 0."""
        return self.arrays.polygons[box + 1, : self.arrays.boxes[box + 1]["corners"]].copy()
