"""Joining a Ray cluster, or saying soon why not."""

import logging
import os
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from surefoot.errors import BadInput

_KNOCK_SECONDS, _JOIN_SECONDS, _ANSWER_SECONDS = 4, 6, 120


def connect(address: str) -> bool:
    """Whether a connection was made, rather than found: a program that has joined a cluster keeps its own."""
    if find_spec("ray") is None:
        raise BadInput('--ray needs Ray. In Surefoot\'s folder, run: pip install ".[ray]"')
    if address != "auto":
        _knock(address)
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    if ray.is_initialized():
        return False
    joined: Future[Any] = Future()

    def join() -> None:
        try:
            joined.set_result(ray.init(address, logging_level=logging.ERROR, log_to_driver=True))
        except Exception as error:
            joined.set_exception(error)

    # Ray would keep trying for minutes. On a thread it also leaves our signal handlers alone.
    threading.Thread(target=join, daemon=True).start()
    try:
        joined.result(_JOIN_SECONDS)
    except Exception as error:
        reason = str(error).partition("\n")[0] or f"no answer in {_JOIN_SECONDS} seconds"
        raise BadInput(f"Cannot join a Ray cluster at {address}: {reason}") from None
    return True


def _knock(address: str) -> None:
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError("write it as HOST:PORT, ray://HOST:PORT or auto")
        socket.create_connection((parts.hostname, parts.port), _KNOCK_SECONDS).close()
    except (OSError, ValueError) as error:
        raise BadInput(f"Cannot reach a Ray cluster at {address}: {error}.") from None


def nodes() -> list[dict[str, Any]]:
    """Those that are alive and offer cores."""
    import ray

    return [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]


def ask(among: list[dict[str, Any]], question: Callable[[], Any], **resources: Any) -> list[Any]:
    """Each node's answer."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy as OnNode

    task: Any = ray.remote(num_cpus=0, **resources)(lambda: question())
    try:
        calls = [task.options(scheduling_strategy=OnNode(node["NodeID"], soft=False)).remote() for node in among]
        return ray.get(calls, timeout=_ANSWER_SECONDS)
    except ray.exceptions.RayError as error:
        reason = str(error).strip().rpartition("\n")[2]
        raise BadInput(f"A node of the cluster cannot run Surefoot: {reason}. Install it on every node.") from None


def check_installed() -> None:
    ours = version("surefoot")
    if others := set(ask(nodes(), lambda: version("surefoot"))) - {ours}:
        raise BadInput(
            f"This machine has Surefoot {ours}, and a node of the cluster has {others.pop()}. Install the same."
        )
