import shutil
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
import tasks
from gymnasium.vector.utils import concatenate, create_empty_array
from support import LEARNERS, task, train

import surefoot
from surefoot.envs.spaces import convert
from surefoot.policies.export import export
from surefoot.policies.networks import encode

SPACES = [
    *((algorithm, "nested", actions) for algorithm in (*LEARNERS, "random") for actions in ("lopsided", "offset")),
    ("ppo", "discrete", "multidiscrete"),
    ("vpg", "multidiscrete", "multibinary"),
    ("ppo", "multibinary", "unbounded"),
    ("sac", "box", "offset"),
    ("ppo", "box", "scalar"),
]


@pytest.mark.parametrize(("algorithm", "observations", "actions"), SPACES)
def test_every_space_trains_acts_and_exports(algorithm, observations, actions):
    arguments = {"observations": observations, "actions": actions}
    run = train(algorithm, task("Spaced"), 128, env_args=arguments, normalize_observations=True, eval_every=128)
    policy, space = run.policy, tasks.OBSERVATIONS[observations]
    space.seed(0)
    singles = [space.sample() for _ in range(50)]
    batch = concatenate(space, singles, create_empty_array(space, 50))
    for deterministic in (True, False):
        assert all(tasks.ACTIONS[actions].contains(policy.act(one, deterministic=deterministic)) for one in singles)
    if algorithm == "random":
        return
    expected = policy.act(batch)
    assert expected == pytest.approx(np.array([policy.act(one) for one in singles]), abs=1e-4)

    names = export(policy, "policy.onnx")
    fields = policy.actor.spaces.fields
    inputs = {field.name: field.pick(batch).astype(np.int64 if field.sizes else np.float32) for field in fields}
    if "action_mask" in names:
        inputs["action_mask"] = np.ones((50, policy.actor.spaces.actions.mask_width), bool)
        inputs["action_mask"][::2, 0] = False
        expected = policy.act(batch, inputs["action_mask"])
    assert onnxruntime.InferenceSession("policy.onnx").run(["action"], inputs)[0] == pytest.approx(expected, abs=1e-4)


def test_categories_become_one_hot_after_the_measured_values():
    spaces = convert(tasks.OBSERVATIONS["nested"], tasks.ACTIONS["offset"])
    observation = {"arm": (3, [0.5, 8]), "grip": [1, 0], "level": 0.25, "slots": [0, 2]}
    rows = spaces.flatten(observation, [1, 0, 1], single=True)
    assert encode(np, spaces, {}, rows).tolist() == [[0.5, 8, 0.25, 0, 1, 0, 0, 1, 1, 0, 1, 0, 0, 0, 1]]
    assert spaces.mask(rows).tolist() == [[True, False, True]]


def test_each_action_is_scaled_to_its_own_bounds_once():
    actions = convert(tasks.OBSERVATIONS["box"], tasks.ACTIONS["lopsided"]).actions
    scaled = actions.to_env(np, np.float32([[-1, 0, 1, 0.5], [9, -9, 0, 0]]))
    assert scaled == pytest.approx(np.array([[[-3, 20.25], [0.001, 0.5]], [[-1, 0.5], [0.0005, 0]]]))


def test_a_policy_file_acts_alone_and_without_jax():
    run = train("ppo", task("Walk"), 128, normalize_observations=True)
    assert abs(run.policy.weights["normaliser.scale"][0] - 1) > 0.1
    shutil.move(run.path / "policy.safetensors", "alone.safetensors")
    shutil.rmtree(run.path)
    script = (
        "import sys, surefoot; print(float(surefoot.load('alone.safetensors').act([0.5])[0]));"
        "assert not {'jax', 'gymnasium'} & set(sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert float(printed) == surefoot.load("alone.safetensors").act([0.5])[0]


@pytest.mark.parametrize(
    ("change", "mask", "message"),
    [
        ({"level": [[1, 2]]}, None, "'level' has shape"),
        ({"level": np.nan}, None, r"level\[0\] is not a finite"),
        ({"slots": [0, 3]}, None, "'slots' holds 3"),
        ({"arm": None}, None, "no numbers for 'arm.1'"),
        ({}, [0, 0, 0], "allows no action"),
        ({}, [1, 1], "mask has shape"),
    ],
)
def test_act_refuses_what_is_not_an_observation(change, mask, message):
    policy = train("random", task("Spaced"), 10, env_args={"observations": "nested"}).policy
    with pytest.raises(surefoot.BadInput, match=message):
        policy.act({"arm": (3, [0.5, 8]), "grip": [1, 0], "level": 0.25, "slots": [0, 2]} | change, mask)
