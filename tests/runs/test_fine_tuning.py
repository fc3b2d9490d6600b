import shutil
from pathlib import Path

import numpy as np
import pytest
from support import as_options, outcome, rows, task, tiny, train

import surefoot
from surefoot.runs.checkpoint import Checkpoint

CHOICE = task("Choice")


def state(run):
    return Checkpoint(run.path / "checkpoint").tensors()


def tune(algorithm, donor, steps, out="tuned", **options):
    return surefoot.train(algorithm, CHOICE, steps=steps, init_from=donor, out=out, seed=5, progress=False, **options)


@pytest.mark.parametrize(("algorithm", "critic"), [("ppo", "critic/weights"), ("td3", "targets/critics/1")])
def test_a_run_starts_with_its_donors_settings_networks_and_skill(algorithm, critic):
    donor = train(algorithm, CHOICE, 1280, gamma=0.5, **{"exploration_noise": 0.1} if algorithm == "td3" else {})
    tuned, fresh = tune(algorithm, donor, 60), train(algorithm, CHOICE, 60, "fresh", seed=5)
    assert tuned.record.settings["gamma"] == 0.5
    for name in (f"agent/{critic}/hidden0.weight", "agent/actor/weights/output.weight"):
        assert np.array_equal(state(tuned)[name], state(donor)[name])
    returns = [float(rows(run.path / "train.csv")[-1]["return"]) for run in (tuned, fresh)]
    assert returns[0] > 0.5 > returns[1]  # so the donor played the warm-up


def test_a_policy_file_gives_its_actor_and_normaliser_to_another_algorithm():
    donor = train("vpg", task("Walk"), 128, normalize_observations=True)
    shutil.copy(donor.path / "policy.safetensors", "alone.safetensors")
    tuned = tune("ppo", "alone.safetensors", 10, **tiny("ppo", normalize_observations=True))
    assert tuned.policy.weights.keys() == donor.policy.weights.keys()
    for name, array in donor.policy.weights.items():
        assert tuned.policy.weights[name] == pytest.approx(array)


def test_it_resumes_exactly_and_without_its_donor():
    donor, other = train("td3", CHOICE, 100), train("td3", CHOICE, 100, "other", seed=1)
    straight = tune("td3", donor, 300, "straight", eval_every=100)
    assert tune("td3", donor, 300, eval_every=100, callback=lambda _: True).record.step == 100
    with pytest.raises(surefoot.BadInput, match="did not start from"):
        tune("td3", other, 300)
    shutil.rmtree(donor)
    assert outcome(tune("td3", None, 300)) == outcome(straight)


@pytest.mark.parametrize(
    ("algorithm", "env", "settings", "message"),
    [
        ("td3", CHOICE, {"hidden": (8,)}, "hidden0.bias is (16,) there and (8,) here"),
        ("td3", CHOICE, {"normalize_observations": True}, "normaliser.mean is absent there"),
        ("sac", CHOICE, {}, "Use td3"),
        ("td3", "Pendulum-v1", {}, "other observations or actions"),
    ],
)
def test_a_donor_that_does_not_fit_is_refused(cli, algorithm, env, settings, message):
    train("td3", CHOICE, 100)
    status, _, error = cli("train", algorithm, env, "--init-from", "run", *as_options(tiny(algorithm, **settings)))
    assert (status, message in error, Path("runs").exists()) == (2, True, False)
