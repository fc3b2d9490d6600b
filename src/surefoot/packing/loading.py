"""One order into as many bins as it needs."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from surefoot.errors import BadInput
from surefoot.packing.boxes import Box, Placement
from surefoot.packing.decisions import MOST_AHEAD
from surefoot.packing.geometry.features import RECENT
from surefoot.packing.orders import Order
from surefoot.packing.packer import Packer
from surefoot.packing.plans import Bin, OrderPlan, Step, Unplaced
from surefoot.packing.units import Size

MOST_OPEN_BINS = 100
_BATCH = 4 * MOST_AHEAD
_BATCHES_BEFORE_A_NEW_BIN = 4  # trying all of a huge buffer in every bin would take time by its square


@dataclass(frozen=True, kw_only=True)
class Method:
    """None is no limit. `preview` counts the boxes that are seen beyond the `buffer`."""

    preview: int | None = None
    buffer: int | None = 1
    open_bins: int = 1
    max_bins: int | None = None


class _Buffer:
    """The boxes within reach, by kind, since equal boxes need to be tried only once."""

    def __init__(self) -> None:
        self._kinds: dict[Box, deque[int]] = {}
        self.size = 0

    def add(self, index: int, box: Box) -> None:
        self._kinds.setdefault(box, deque()).append(index)
        self.size += 1

    def take(self, box: Box) -> int:
        self.size -= 1
        index = self._kinds[box].popleft()
        if not self._kinds[box]:
            del self._kinds[box]
        return index

    def oldest(self) -> Box:
        return min(self._kinds, key=lambda box: self._kinds[box][0])

    def everything(self) -> list[Box]:
        return [box for box, indices in self._kinds.items() for _ in indices]

    def batches(self) -> Iterator[list[Box]]:
        """All of it, in batches of a bounded size. Among many kinds, those that were added first come first."""
        boxes = (box for box, indices in self._kinds.items() for _ in range(min(len(indices), MOST_AHEAD)))
        while batch := list(islice(boxes, _BATCH)):
            yield batch


class Loader:
    def __init__(self, size: Size, make: Callable[..., Packer], method: Method) -> None:
        """`make(size, seen=boxes)` gives the packer of a bin."""
        self._size, self._make, self._method = size, make, method
        self._open: list[tuple[Packer, Bin]] = []
        self._seen: deque[Box] = deque(maxlen=RECENT)

    def _new_packer(self, size: Size) -> Packer:
        return self._make(size, seen=self._seen)

    def _may_open(self, plan: OrderPlan) -> bool:
        return self._method.max_bins is None or len(plan.bins) < self._method.max_bins

    def _resume(self, start: OrderPlan) -> OrderPlan:
        """The earlier plan's last bins are in reach again, once every box of it has passed the rules."""
        plan = OrderPlan(start.id, [Bin(bin.size, list(bin.steps)) for bin in start.bins], list(start.unplaced))
        for bin in plan.bins:
            packer = self._new_packer(bin.size)
            try:
                for placed in bin.placements:
                    packer.put(placed.box, placed.position, placed.rotation)
            except BadInput as error:
                raise BadInput(f"Cannot go on from the order {start.id}. {error}") from None
            self._open = [*self._open, (packer, bin)][-self._method.open_bins :]
        return plan

    def load(self, order: Order, start: OrderPlan | None = None) -> OrderPlan:
        method = self._method
        plan = self._resume(start) if start else OrderPlan(order.id)
        first, step = 1 + max(plan.indices, default=-1), 1 + max((step.step for step in plan.steps), default=-1)
        empty, reasons = self._new_packer(self._size), dict[Box, str]()
        waiting: deque[tuple[int, Box]] = deque()
        for index, box in enumerate(order.boxes, first):
            reason = reasons.get(box) or reasons.setdefault(box, empty.why_not(box))
            if reason == "no_room":
                waiting.append((index, box))
            else:
                plan.unplaced.append(Unplaced(index, box, reason))

        if method.buffer is None:  # the largest bases first, so that each batch holds the likeliest boxes
            waiting = deque(sorted(waiting, key=lambda entry: (entry[1].fragile, -entry[1].length * entry[1].width)))
        buffer = _Buffer()
        preview = min(MOST_AHEAD if method.preview is None else method.preview, MOST_AHEAD * empty.searches)
        while waiting or buffer.size:
            while waiting and buffer.size != method.buffer:
                buffer.add(*waiting.popleft())
            upcoming = [box for _, box in islice(waiting, preview)]
            ends = len(waiting) < preview or buffer.size != method.buffer  # only where an empty place is in sight
            if found := self._place_one(buffer, upcoming, not self._may_open(plan), ends):
                bin, placed = found
                bin.steps.append(Step(buffer.take(placed.box), step, placed))
                self._seen.append(placed.box)
                step += 1
            elif self._may_open(plan):
                self._open_a_bin(plan)
            else:  # with no more to come, nothing can change for any of them
                for box in [buffer.oldest()] if waiting else buffer.everything():
                    plan.unplaced.append(Unplaced(buffer.take(box), box, "no_room"))
        plan.unplaced.sort(key=lambda entry: entry.index)
        return plan

    def _place_one(self, buffer: _Buffer, upcoming: list[Box], last: bool, ends: bool) -> tuple[Bin, Placement] | None:
        """`last` is whether no more bins may be opened."""
        for packer, bin in self._open:
            for boxes in islice(buffer.batches(), None if last else _BATCHES_BEFORE_A_NEW_BIN):
                skips = last or self._method.open_bins > 1
                if placed := packer.choose(boxes, upcoming, skips=skips, ends=ends):
                    return bin, placed
        return None

    def _open_a_bin(self, plan: OrderPlan) -> None:
        """The fullest one makes way for it."""
        if len(self._open) == self._method.open_bins:
            self._open.remove(max(self._open, key=lambda pair: sum(placed.box.volume for placed in pair[1].placements)))
        plan.bins.append(Bin(self._size))
        self._open.append((self._new_packer(self._size), plan.bins[-1]))
