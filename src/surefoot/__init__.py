"""Train, compare and tune reinforcement learning algorithms for robots."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from surefoot.registration import register_envs

if TYPE_CHECKING:
    from surefoot.errors import BadInput, WorkFailed
    from surefoot.packing.api import pack
    from surefoot.packing.boxes import Box, Placement
    from surefoot.packing.packer import Packer
    from surefoot.packing.proof.verify import verify
    from surefoot.packing.viewer.view import view
    from surefoot.packing_rl.fitting import fit
    from surefoot.policies.export import export
    from surefoot.policies.policy import Policy, load
    from surefoot.reports.report import Report, report
    from surefoot.runs.evaluation import evaluate
    from surefoot.runs.folder import Run
    from surefoot.runs.training import train
    from surefoot.studies.api import compare, study, tune

__all__ = [
    "BadInput",
    "Box",
    "Packer",
    "Placement",
    "Policy",
    "Report",
    "Run",
    "WorkFailed",
    "compare",
    "evaluate",
    "export",
    "fit",
    "load",
    "pack",
    "report",
    "study",
    "train",
    "tune",
    "verify",
    "view",
]

# Imported on first use, so that loading a policy does not import JAX and `--help` imports nothing.
_HOMES = {
    "BadInput": "errors",
    "WorkFailed": "errors",
    "Policy": "policies.policy",
    "load": "policies.policy",
    "export": "policies.export",
    "evaluate": "runs.evaluation",
    "Run": "runs.folder",
    "train": "runs.training",
    "Report": "reports.report",
    "report": "reports.report",
    "compare": "studies.api",
    "study": "studies.api",
    "tune": "studies.api",
    "Box": "packing.boxes",
    "Placement": "packing.boxes",
    "Packer": "packing.packer",
    "pack": "packing.api",
    "fit": "packing_rl.fitting",
    "verify": "packing.proof.verify",
    "view": "packing.viewer.view",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'surefoot' has no attribute {name!r}")
    return getattr(import_module(f"surefoot.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


register_envs()
