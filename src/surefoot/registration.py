"""Our envs' entries in Gymnasium's registry, made as soon as both packages are imported, in either order.

Importing Gymnasium for this would treble the time that a command needs to start.
"""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

SPACES_ENV, OUTCOMES_ENV = "surefoot/Packing-v0", "surefoot/PackingOutcomes-v0"


def _register(gymnasium: ModuleType) -> None:
    for name, view, places in ((SPACES_ENV, "spaces", 16), (OUTCOMES_ENV, "outcomes", 24)):
        gymnasium.register(
            name,
            "surefoot.packing_rl.envs:PackingEnv",
            vector_entry_point="surefoot.packing_rl.envs:PackingVectorEnv",
            kwargs={"view": view, "places": places},
        )


class _Watcher:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "gymnasium" or not (spec := PathFinder.find_spec(name, path)):
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_register(module: ModuleType) -> None:
            execute(module)
            _register(module)

        loader.exec_module = execute_and_register
        return spec


def register_envs() -> None:
    if "gymnasium" in sys.modules:
        _register(sys.modules["gymnasium"])
    else:
        sys.meta_path.insert(0, _Watcher)
