"""A policy as an ONNX model."""

import json
import os
from dataclasses import asdict
from pathlib import Path

import ndonnx
from spox._future import ValuePropBackend, value_prop_backend

from surefoot.errors import BadInput
from surefoot.files import atomic
from surefoot.policies.networks import plain
from surefoot.policies.policy import Policy, load


# Or else each constant would be worked out in an onnxruntime session of its own, with its own threads.
@value_prop_backend(ValuePropBackend.REFERENCE)
def export(policy: Policy | str | os.PathLike[str], out: str | os.PathLike[str], best: bool = False) -> dict[str, str]:
    """Write a policy, or that of a run folder or policy file, with its deterministic `action` as the output.

    Returns the type and shape of each input, by name. The model's metadata say where the policy came from.
    """
    if Path(out).suffix.lower() != ".onnx":
        raise BadInput(f"A model is written to an .onnx file; got {out}.")
    policy = policy if isinstance(policy, Policy) else load(policy, best)
    if policy.actor.network == "none":
        raise BadInput("A random policy has no network to export.")
    spaces = policy.actor.spaces
    arguments = [
        ndonnx.argument(shape=("batch", *field.shape), dtype=ndonnx.int64 if field.sizes else ndonnx.float32)
        for field in spaces.fields
    ]
    inputs = {field.name: argument for field, argument in zip(spaces.fields, arguments, strict=True)}
    if len(inputs) < len(arguments) or inputs.keys() & {"action", "action_mask"}:  # ONNX needs distinct names
        inputs = {f"observation.{index}.{field.name}": arguments[index] for index, field in enumerate(spaces.fields)}
    mask = None
    if spaces.actions.discrete:
        inputs["action_mask"] = ndonnx.argument(shape=("batch", spaces.actions.mask_width), dtype=ndonnx.bool)
        mask = inputs["action_mask"].astype(ndonnx.float32)
    rows = spaces.join(ndonnx, [argument.astype(ndonnx.float32) for argument in arguments], mask)
    weights = {name: ndonnx.asarray(array) for name, array in policy.weights.items()}
    action = spaces.actions.to_env(ndonnx, policy.actor.best(plain(ndonnx), weights, rows))
    model = ndonnx.build(inputs, {"action": action})
    for name, value in asdict(policy.origin).items():
        model.metadata_props.add(key=name, value=value if isinstance(value, str) else json.dumps(value))
    atomic.write(Path(out), model.SerializeToString())
    return {
        name: f"{array.dtype.unwrap_numpy()} [{', '.join(map(str, ('batch', *array.shape[1:])))}]"
        for name, array in inputs.items()
    }
