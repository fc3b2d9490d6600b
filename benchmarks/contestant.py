"""Train with one library, in turns. Runs in that library's own environment.

The clock is in the env, so every library is timed alike: its whole loop, after it has compiled.
It prints a line when it is ready, then takes a turn for each line on stdin and prints the turn's seconds.
Usage: contestant.py LIBRARY CASE_AS_JSON
"""

import json
import sys
import tempfile
import time
from contextlib import suppress

import gymnasium
import numpy as np

WARMUP = 500  # random steps, off-policy
ROLLOUT = 2048
EVAL_EPISODES = 10


class Enough(Exception):
    """Ends a run whose budget, and so whose replay buffer, is the full million steps."""


class Clock(gymnasium.Wrapper):
    """Times the training env, which is the first to take a step."""

    owner = None

    def __init__(self, case):
        super().__init__(gymnasium.make(case["env"]))
        self.turn, self.began = case["turn"], time.perf_counter()
        self.steps = -2 * ROLLOUT if case["algorithm"] == "ppo" else -WARMUP - 150

    def step(self, action):
        Clock.owner = Clock.owner or self
        if Clock.owner is self:
            if self.steps >= 0 and self.steps % self.turn == 0:
                print("seconds", time.perf_counter() - self.began, flush=True)
                if not sys.stdin.readline():
                    raise Enough
                self.began = time.perf_counter()
            self.steps += 1
        return self.env.step(action)


def surefoot_train(case, make):
    import surefoot

    settings = {"hidden": case["hidden"], "eval_every": case["eval_every"], "eval_episodes": EVAL_EPISODES}
    if case["algorithm"] != "ppo":
        settings |= {"warmup": WARMUP, "update_every": case["every"]}
    with tempfile.TemporaryDirectory() as folder:
        surefoot.train(
            case["algorithm"], make, steps=10**6, preset="hassan", out=folder, device="cpu", progress=False, **settings
        )


def peer_train(library, case, make):
    import stable_baselines3
    import torch
    from stable_baselines3.common.callbacks import EvalCallback
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.noise import NormalActionNoise
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    torch.set_num_threads(1)
    algorithms = __import__("sbx") if library == "sbx" else stable_baselines3

    def vector():
        env = make()
        if library == "sbx" and isinstance(env.observation_space, gymnasium.spaces.Discrete):
            env = gymnasium.wrappers.FlattenObservation(env)  # SBX has no one-hot encoding of its own
        envs = DummyVecEnv([lambda: Monitor(env)])
        return VecNormalize(envs, norm_obs=False) if case["algorithm"] == "ppo" else envs

    env = vector()
    if case["algorithm"] == "ppo":
        settings = {"learning_rate": 1e-4, "n_steps": ROLLOUT, "batch_size": 64, "n_epochs": 10, "clip_range_vf": 0.2}
    else:
        settings = {"learning_rate": 3e-4, "batch_size": 256, "learning_starts": WARMUP}
        settings |= {"train_freq": case["every"], "gradient_steps": case["every"]}
    if case["algorithm"] in ("td3", "ddpg"):
        zeros = np.zeros(env.action_space.shape)
        settings["action_noise"] = NormalActionNoise(zeros, zeros + 0.1)
    model = getattr(algorithms, case["algorithm"].upper())(
        "MlpPolicy", env, policy_kwargs={"net_arch": case["hidden"]}, seed=0, device="cpu", **settings
    )
    evaluation = None
    if case["eval_every"]:
        evaluation = EvalCallback(vector(), n_eval_episodes=EVAL_EPISODES, eval_freq=case["eval_every"], verbose=0)
    model.learn(10**6, callback=evaluation)


def main(library, case):
    with suppress(Enough):
        if library == "surefoot":
            surefoot_train(case, lambda: Clock(case))
        else:
            peer_train(library, case, lambda: Clock(case))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
