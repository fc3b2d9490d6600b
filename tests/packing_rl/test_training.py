import json
from pathlib import Path

import gymnasium
import numpy as np
import onnxruntime
import pytest
from support import outcome

import surefoot
from surefoot import Box, Packer
from surefoot.packing.learned import stored
from surefoot.policies.networks import NUMPY
from surefoot.policies.transformer import transformer
from surefoot.registration import OUTCOMES_ENV, SPACES_ENV

WATCHING = {"eval_every": 512, "eval_episodes": 8, "num_envs": 8, "rollout_steps": 64, "batch_size": 32}
SETUPS = {
    "value": (OUTCOMES_ENV, None, {"hidden": (16,), "learning_rate": 0.01}),
    "ppo": (SPACES_ENV, "gopt-small", {"hidden": (8,), "token_width": 8, "heads": 2, "blocks": 1}),
}


def observations(name, count, **arguments):
    env, found = gymnasium.make(name, **arguments), []
    seen, info = env.reset(seed=0)
    while len(found) < count:
        found.append(seen | {"action_mask": info["action_mask"].astype(bool)})
        seen, _, over, _, info = env.step(info["action_mask"].argmax())
        seen, info = env.reset() if over else (seen, info)
    return {key: np.array([one[key] for one in found]) for key in found[0]}


def train(algorithm, out, **options):
    env, preset, settings = SETUPS[algorithm]
    task = {"bin": (7, 2, 1), "unit": "cell", "items": [[[1, 2, 1], [3, 2, 1], [3, 2, 1], [7, 2, 1]]], "places": 4}
    return surefoot.train(
        algorithm,
        env,
        steps=1536,
        preset=preset,
        env_args=task,
        out=out,
        progress=False,
        **WATCHING | settings | options,
    )


@pytest.mark.parametrize("algorithm", SETUPS)
def test_it_learns_a_puzzle_resumes_exactly_packs_and_exports(algorithm):
    """The bin fills only if the first box stands across it. Along it, a cell is lost and a box with it."""
    run = train(algorithm, "whole")
    assert run.final_return == pytest.approx(1)
    assert run.policy.origin.step == 1536
    train(algorithm, "parts", callback=lambda evaluated: True)
    assert outcome(train(algorithm, "parts")) == outcome(run)
    assert Packer((7, 2, 1), "cell", run, effort=0).place(Box(2, 1, 1)).size == (1, 2, 1)
    assert (
        surefoot.train(
            "random",
            SETUPS[algorithm][0],
            steps=8,
            env_args=run.record.env_args,
            out="random",
            eval_episodes=30,
            progress=False,
        ).final_return
        < 0.95
    )

    seen, policy = observations(run.record.env, 40, **run.record.env_args), run.policy
    surefoot.export(run, "policy.onnx")
    (actions,) = onnxruntime.InferenceSession("policy.onnx").run(None, seen)
    rows = policy.actor.spaces.flatten(seen, seen["action_mask"], single=False)
    outputs = policy.actor.outputs(NUMPY, policy.weights, rows)
    assert outputs[np.arange(40), actions] == pytest.approx(outputs.max(axis=1), abs=1e-4)  # mirror images tie


def test_the_transformer_ignores_padding_and_the_order_of_spaces():
    seen, weights = observations(SPACES_ENV, 5), stored.shipped("gopt").policy.weights
    box, spaces = seen["box"][-1:], seen["spaces"][-1:]
    real = spaces[:, spaces[0, :, -1] > 0]
    assert 1 < real.shape[1] < spaces.shape[1]
    padded, bare = (transformer(NUMPY, weights, box, tokens)[0].reshape(2, -1) for tokens in (spaces, real[:, ::-1]))
    assert padded[:, : real.shape[1]] == pytest.approx(bare[:, ::-1], abs=1e-3)
    assert np.ptp(bare) > 0.1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["value", SPACES_ENV], OUTCOMES_ENV),
        (["ppo", "CartPole-v1", "--preset", "gopt"], SPACES_ENV),
        (["sac", SPACES_ENV, "--preset", "gopt"], "is for ppo"),
        (["ppo", SPACES_ENV, "--set", "network=transformer"], "normalize_observations"),
    ],
)
def test_a_network_needs_its_env(cli, arguments, message):
    status, _, error = cli("train", *arguments)
    assert (status, message in error) == (2, True)


@pytest.mark.parametrize("algorithm", SETUPS)
def test_a_packing_learner_can_be_tuned(algorithm):
    env, preset, _ = SETUPS[algorithm]
    assert len(surefoot.tune(algorithm, env, preset=preset, trials=2, seeds=1, dry_run=True).runs) == 5


def test_fit_holds_orders_out_and_its_folder_is_a_policy(cli):
    rows = [f"{order},secret,{500 + order},380,{height}" for order in range(10) for height in (150, 300, 300)]
    Path("orders.csv").write_text("\n".join(["order,name,length,width,height", *rows, "0,pole,3000,50,50"]))
    status, output, error = cli(
        "fit", "orders.csv", "--bin", "1200x800x900", "--steps", 1024, "--trials", 4, "--out", "mine", "--json"
    )
    result = json.loads(output)
    assert (status, result["held_out_orders"], "too large" in error) == (0, 2, True)
    assert result["interval"][0] <= result["gain"] == pytest.approx(result["fill"] - result["auto_fill"])
    assert result["fill"] > 0.5
    trained_on = surefoot.Run("mine").record.env_args["items"]
    assert len({box[0] for order in trained_on for box in order}) == 8
    assert "secret" not in Path("mine/run.json").read_text()
    assert (
        cli("pack", "orders.csv", "--bin", "1200x800x900", "--policy", "mine", "--effort", 8, "--out", "plan.json")[0]
        == 0
    )
    assert surefoot.verify("plan.json").safe
    status, _, error = cli("pack", "orders.csv", "--policy", "mine")
    assert (status, "bin of 1200x800x900 mm" in error) == (2, True)


@pytest.mark.parametrize(
    ("boxes", "message"), [([], "empty"), ([Box(5000, 1, 1)], "None of"), ([Box(9, 9, 9)], "up to 400")]
)
def test_fit_refuses_what_it_cannot_learn(boxes, message):
    with pytest.raises(surefoot.BadInput, match=message):
        surefoot.fit(boxes, out="mine")
    assert not Path("mine").exists()
