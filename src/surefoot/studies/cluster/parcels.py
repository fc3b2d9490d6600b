"""A run folder's files on their way between two machines."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from surefoot.files import atomic, records
from surefoot.files.run import CHECKPOINT, EVAL_LOG, RECORD, TRAIN_LOG, RunRecord
from surefoot.policies.policy import BEST, LAST
from surefoot.runs.checkpoint import MANIFEST, Checkpoint, Manifest
from surefoot.studies.worker import ERROR_FILE

Parcel = dict[str, bytes]  # by name within the folder, in the order in which they must be written

_MANIFEST = f"{CHECKPOINT}/{MANIFEST}"


@dataclass
class Sender:
    """Reads what has changed in a folder, even while a checkpoint is being written to it."""

    folder: Path
    _sent: dict[str, object] = field(default_factory=dict)

    def parcel(self) -> Parcel:
        """Each file is read after those that vouch for it, and is to be written before them."""
        changed: dict[str, tuple[object, bytes]] = {}
        for name in (RECORD, _MANIFEST):
            self._read(name, changed)
        if _MANIFEST in changed:
            manifest = records.decode(Manifest, changed[_MANIFEST][1], self.folder / _MANIFEST)
            if not all(self._read(f"{CHECKPOINT}/{name}", changed) for name in manifest.files):
                return {}  # a newer checkpoint has just replaced this one
        for name in (TRAIN_LOG, EVAL_LOG, LAST, BEST, ERROR_FILE):
            self._read(name, changed)
        self._sent |= {name: stamp for name, (stamp, _) in changed.items()}
        return {name: content for name, (_, content) in reversed(changed.items())}

    def _read(self, name: str, changed: dict[str, tuple[object, bytes]]) -> bool:
        """Whether the file exists. A checkpoint's tensors never change, and the rest is small."""
        if name in self._sent and name.startswith(CHECKPOINT) and name != _MANIFEST:
            return True
        try:
            content = (self.folder / name).read_bytes()
        except FileNotFoundError:
            return False
        if self._sent.get(name) != hash(content):
            changed[name] = hash(content), content
        return True


def deliver(folder: Path, parcel: Parcel) -> None:
    if RECORD in parcel and not (folder / RECORD).exists():  # or, after a crash, the rest would look like a user's
        record = records.decode(RunRecord, parcel[RECORD], folder / RECORD)
        records.write(folder / RECORD, replace(record, status="running", step=0))
    for name, content in parcel.items():
        atomic.write(folder / name, content)
    if _MANIFEST in parcel:
        Checkpoint(folder / CHECKPOINT).remove_the_rest()
