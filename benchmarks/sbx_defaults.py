"""Train SBX with its own defaults for some seconds, and print its final return. Runs in the peers' environment.

Its clock starts after its first updates, so it compiles for free, and it ends a rollout that it has begun.
Usage: sbx_defaults.py ALGORITHM ENV SEED SECONDS EPISODES
"""

import json
import sys
import time

import gymnasium
import sbx
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor


def main(algorithm, env, seed, seconds, episodes):
    model = getattr(sbx, algorithm.upper())("MlpPolicy", env, seed=int(seed))
    turn = model.n_steps if algorithm == "ppo" else model.learning_starts + 10
    model.learn(turn)
    began = time.perf_counter()
    while (spent := time.perf_counter() - began) < float(seconds):
        model.learn(turn, reset_num_timesteps=False)
    fresh = Monitor(gymnasium.make(env))
    fresh.reset(seed=1000 + int(seed))
    mean, _ = evaluate_policy(model, fresh, n_eval_episodes=int(episodes))
    print(json.dumps({"steps": model.num_timesteps, "seconds": spent, "return": float(mean)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
