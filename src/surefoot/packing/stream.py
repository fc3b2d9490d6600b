"""A robot cell's conversation with a packer: a JSON request a line, and a JSON answer to each."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from surefoot.errors import BadInput, unknown
from surefoot.files import records
from surefoot.packing import columns
from surefoot.packing.boxes import Box, Placement
from surefoot.packing.journal import Journal
from surefoot.packing.packer import Inspection, Packer
from surefoot.packing.plan_writing import placement_fields
from surefoot.packing.plans import Bin, OrderPlan, Plan, Step

Message = dict[str, Any]

_MOST_BOXES = 10_000  # in one request
_FIELDS = {
    "place": {"box", "buffer", "upcoming"},
    "undo": set(),
    "next_bin": set(),
    "measure": {"position", "angle", "index"},
    "observe": {"heights", "tolerance"},
    "state": set(),
}


class Stream:
    def __init__(self, packer: Packer, journal: Path | None = None) -> None:
        self._packer = packer
        self._closed: list[tuple[Placement, ...]] = []
        self._answers: dict[str, tuple[str, Message]] = {}  # by key: the request's digest, and its answer
        self._journal = journal and Journal(journal, {"bin": packer.size, **asdict(packer.limits)})
        for number, entry in enumerate(self._journal.entries if self._journal else (), 2):
            try:
                self._repeat(entry["request"], entry["answer"])
            except (AttributeError, LookupError, TypeError, ValueError) as error:
                self.close()
                raise records.damaged(journal, f"line {number} does not follow from those before it: {error}") from None  # type: ignore[arg-type]

    def answer(self, line: str | bytes) -> Message:
        """A bad request changes nothing, and gets an answer with `error`."""
        request: Any = None
        try:
            request = _parse(line)
            if (key := request.get("key")) is not None and json.dumps(key) in self._answers:
                digest, answer = self._answers[json.dumps(key)]
                if digest != _digest(request):
                    raise BadInput(f"The key {key!r} was used for a different request.")
                return answer
            op, fields = _split(request)
            answer = ({} if key is None else {"key": key}) | getattr(self, f"_{op}")(**fields)
        except BadInput as error:
            return ({"key": request["key"]} if request and "key" in request else {}) | {"error": str(error)}
        if op != "state":
            if self._journal:
                self._journal.add({"request": request, "answer": answer})
            self._remember(request, answer)
        return answer

    def _remember(self, request: Message, answer: Message) -> None:
        if request.get("key") is not None:
            self._answers[json.dumps(request["key"])] = _digest(request), answer

    def _repeat(self, request: Message, answer: Message) -> None:
        """A box goes where the answer said, whatever the policy would choose now."""
        op, fields = _split(request)
        if op != "place":
            getattr(self, f"_{op}")(**fields)
        elif answer["placed"]:
            box = self._buffer(fields.get("box"), fields.get("buffer"))[answer.get("choice", 0)]
            self._packer.put(box, answer["position"], answer["rotation"])
        self._remember(request, answer)

    def _boxes(self, objects: Any, where: str) -> list[Box]:
        if isinstance(objects, list) and len(objects) > _MOST_BOXES:
            raise BadInput(f"{where} has more than {_MOST_BOXES:,} boxes.")
        table = columns.table_of(objects, where, strict=True)
        if unusable := table.columns.keys() & {"quantity", "order", "sequence", "bin", "x", "y", "z", "depth"}:
            raise BadInput(f"{where}: a streamed box has no {unusable.pop()}. Send each box on its own.")
        reader = columns.BoxReader(table, self._packer.limits)
        return [reader.box(row) for row in table.rows]

    def _buffer(self, box: Any, buffer: Any) -> list[Box]:
        if (box is None) == (not buffer):
            raise BadInput("Give one box, or a buffer of boxes.")
        return self._boxes([box], "The request") if box is not None else self._boxes(buffer, "buffer")

    @property
    def _where(self) -> Message:
        return {"bin": len(self._closed) + 1, "boxes": len(self._packer.placements)}

    def _place(self, box: Any = None, buffer: Any = None, upcoming: Any = None) -> Message:
        boxes = self._buffer(box, buffer)
        if (placed := self._packer.choose(boxes, self._boxes(upcoming or [], "upcoming"))) is None:
            reasons = [self._packer.why_not(box) for box in boxes]
            return {"placed": False, "reason": "no_room" if "no_room" in reasons else reasons[0], **self._where}
        choice = {"choice": boxes.index(placed.box)} if buffer else {}
        return {"placed": True, **choice, **placement_fields(placed), **self._where}

    def _undo(self) -> Message:
        return {"removed": placement_fields(self._packer.undo()), **self._where}

    def _next_bin(self) -> Message:
        self._closed.append(self._packer.placements)
        self._packer.next_bin()
        return self._where

    def _measure(self, position: Any = None, angle: Any = 0, index: Any = -1) -> Message:
        return self._inspected(self._packer.measure(position, angle, index))

    def _observe(self, heights: Any = None, tolerance: Any = None) -> Message:
        return self._inspected(self._packer.observe(heights, tolerance))

    def _inspected(self, inspection: Inspection) -> Message:
        doubtful = [{"index": index, "reason": reason} for index, reason in inspection.doubtful.items()]
        obstacles = [obstacle._asdict() for obstacle in inspection.obstacles]
        return {"stable": inspection.stable, "doubtful": doubtful, "obstacles": obstacles, **self._where}

    def _state(self) -> Message:
        return {"placements": [placement_fields(placed) for placed in self._packer.placements], **self._where}

    def plan(self) -> Plan:
        order, count = OrderPlan("stream"), 0
        for placements in filter(None, (*self._closed, self._packer.placements)):
            order.bins.append(
                Bin(self._packer.size, [Step(step, step, placed) for step, placed in enumerate(placements, count)])
            )
            count += len(placements)
        return Plan(self._packer.limits, [order], self._packer.method)

    def close(self) -> None:
        if self._journal:
            self._journal.close()


def _parse(line: str | bytes) -> Message:
    def refuse(name: str) -> None:
        raise ValueError(f"{name} is not a JSON number; write null")

    try:
        request = json.loads(line, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"The line is not JSON: {error}.") from None
    if not isinstance(request, dict):
        raise BadInput("A request is a JSON object.")
    return request


def _split(request: Message) -> tuple[str, Message]:
    """The operation and its fields. A box's own fields may stand in the request itself."""
    fields = {name: value for name, value in request.items() if name not in ("op", "key")}
    if (op := str(request.get("op", "place")).replace("-", "_")) not in _FIELDS:
        raise unknown("op", op, _FIELDS)
    others = {name: fields.pop(name) for name in list(fields) if name not in _FIELDS[op]}
    if others and op == "place" and not fields.keys() & {"box", "buffer"}:
        return op, fields | {"box": others}
    if others:
        raise BadInput(f"{op} takes no {next(iter(others))!r}.")
    return op, fields


def _digest(request: Message) -> str:
    return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()
