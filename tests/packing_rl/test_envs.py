import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import surefoot
from surefoot import Box, Packer
from surefoot.registration import OUTCOMES_ENV, SPACES_ENV

each_env = pytest.mark.parametrize("name", [SPACES_ENV, OUTCOMES_ENV])


def any_allowed(info, random):
    return (info["action_mask"] * random.uniform(0.1, 1, info["action_mask"].shape)).argmax(-1)


@each_env
@pytest.mark.parametrize(
    "items", ["rs64", "cut", "mixed", [[300, 200, 100], {"length": 600, "width": 400, "height": 99, "tips": True}]]
)
def test_gymnasium_accepts_it(name, items):
    check_env(gymnasium.make(name, items=items).unwrapped)


@pytest.mark.parametrize("imports", ["surefoot, gymnasium", "gymnasium, surefoot"])
def test_it_is_registered_whichever_is_imported_first(imports):
    subprocess.run([sys.executable, "-c", f"import {imports}; gymnasium.spec({SPACES_ENV!r})"], check=True)


@pytest.mark.parametrize("margin", [0, 0.1, 0.3])
def test_the_mask_is_the_packers_rule_and_the_rewards_add_up_to_the_fill(margin):
    env, random = gymnasium.make(SPACES_ENV, bin=(10, 8, 10), margin=margin, places=40), np.random.default_rng(0)
    for seed in range(4):
        (seen, info), total, over = env.reset(seed=seed), 0, False
        packer, heights = Packer((10, 8, 10), "cell", "lowest", cog_margin=margin), np.zeros((10, 8), int)

        def put(action, seen=seen, packer=packer, heights=heights):
            length, width, height = np.rint(10 * seen["box"][action // 40]).astype(int).tolist()
            x, y, _, right, back, _ = np.rint(10 * seen["spaces"][action % 40]).astype(int).tolist()
            if x + length > right or y + width > back:
                raise surefoot.BadInput("outside its space")
            return packer.put(Box(length, width, height), (x, y, heights[x : x + length, y : y + width].max()))

        while not over:
            for action, allowed in enumerate(info["action_mask"]):
                if allowed:
                    put(action, seen)
                    packer.undo()
                else:
                    with pytest.raises(surefoot.BadInput):
                        put(action, seen)
            placed = put(action := any_allowed(info, random), seen)
            (x, y, z), (length, width, height) = placed.position, placed.size
            heights[x : x + length, y : y + width] = z + height
            seen, reward, over, _, info = env.step(action)
            total += reward
        assert total == pytest.approx(sum(placed.box.volume for placed in packer.placements) / 800)


def test_a_masked_action_places_nothing_and_ends_the_episode():
    env = gymnasium.make(SPACES_ENV)
    _, info = env.reset(seed=0)
    assert env.step(info["action_mask"].argmin())[1:3] == (0, True)


@each_env
def test_a_batch_goes_on_exactly_from_its_saved_state(name):
    first, second = (gymnasium.make_vec(name, 3, items="mixed") for _ in range(2))
    (_, info), random, ends = first.reset(seed=1), np.random.default_rng(0), 0
    second.reset(seed=2)
    for step in range(80):
        if step == 40:
            second.load_state(first.save_state())
        seen, rewards, ended, _, after = first.step(actions := any_allowed(info, random))
        if step >= 40:
            np.testing.assert_equal(second.step(actions)[:3], (seen, rewards, ended))
            ends += ended.sum()
        info = after
    assert ends


def test_a_batch_outgrows_its_arrays():
    envs = gymnasium.make_vec(SPACES_ENV, 2, bin=(7, 7, 7), unit="cell", items=[[1, 1, 1]])
    (_, info), rewards = envs.reset(seed=0), []
    for _ in range(343):
        _, reward, ended, _, info = envs.step(info["action_mask"].argmax(1))
        rewards.append(reward)
    assert (np.sum(rewards, axis=0), list(ended)) == (pytest.approx([1, 1]), [True, True])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"items": []}, "empty"),
        ({"items": "rs65"}, "rs64"),
        ({"items": [[1, 2]]}, "list of boxes"),
        ({"items": 5}, "list of boxes"),
        ({"bin": "4x4x4"}, "no place even in the empty bin"),
        ({"items": "grocery", "bin": "40ft"}, "up to 400"),
        ({"places": 0}, "places"),
        ({"margin": 0.7}, "cog_margin"),
        ({"marging": 0.2}, "marging"),
    ],
)
def test_a_bad_task_is_refused(arguments, message):
    with pytest.raises(surefoot.BadInput, match=message):
        surefoot.train("random", SPACES_ENV, steps=10, env_args=arguments)
