"""A policy as an ONNX model."""

import os
from pathlib import Path

import ndonnx

from surefoot.errors import BadInput
from surefoot.files import atomic
from surefoot.policies.networks import plain
from surefoot.policies.policy import Policy


def export(policy: Policy, path: str | os.PathLike[str]) -> list[str]:
    """Write the deterministic policy, and return the names of its inputs. Its output is `action`."""
    if policy.actor.network == "none":
        raise BadInput("A random policy has no network to export.")
    spaces = policy.actor.spaces
    arguments = [
        ndonnx.argument(shape=("batch", *field.shape), dtype=ndonnx.int64 if field.sizes else ndonnx.float32)
        for field in spaces.fields
    ]
    inputs = {field.name: argument for field, argument in zip(spaces.fields, arguments, strict=True)}
    if len(inputs) < len(arguments) or inputs.keys() & {"action", "action_mask"}:
        inputs = {f"observation{index}": argument for index, argument in enumerate(arguments)}
    mask = None
    if spaces.actions.discrete:
        inputs["action_mask"] = ndonnx.argument(shape=("batch", spaces.actions.mask_width), dtype=ndonnx.bool)
        mask = inputs["action_mask"].astype(ndonnx.float32)
    rows = spaces.join(ndonnx, [argument.astype(ndonnx.float32) for argument in arguments], mask)
    weights = {name: ndonnx.asarray(array) for name, array in policy.weights.items()}
    action = spaces.actions.to_env(ndonnx, policy.actor.best(plain(ndonnx), weights, rows))
    atomic.write(Path(path), ndonnx.build(inputs, {"action": action}).SerializeToString())
    return list(inputs)
