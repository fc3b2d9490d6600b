"""Named values for the settings of the packing policies."""

from surefoot.agents.presets import Preset

_WATCHING = {"eval_episodes": 256, "eval_every": 250_000, "checkpoint_every": 1_000_000}

_VALUE = {
    **_WATCHING,
    "num_envs": 64,
    "rollout_steps": 1024,
    "hidden": (256, 64),
    "gamma": 1.0,
    "epochs": 3,
    "batch_size": 256,
    "learning_rate": 1e-3,
    "anneal_learning_rate": True,
    "orthogonal_init": True,
}

# Gao and Chong's settings, on those of GOPT (Xiong et al., 2024).
_GOPT = {
    **_WATCHING,
    "network": "transformer",
    "hidden": (128, 128),
    "orthogonal_init": True,
    "critic_gain": 0.1,
    "num_envs": 128,
    "rollout_steps": 4000,
    "batch_size": 256,
    "learning_rate": 7e-5,
    "clip": 0.3,
    "gamma": 1.0,
    "gae_lambda": 0.96,
    "entropy_coefficient": 0.003,
    "normalize_advantages": "minibatch",
}
_GOPT_SMALL = {
    **_GOPT,
    "token_width": 32,
    "blocks": 2,
    "heads": 1,
    "hidden": (64,),
    "rollout_steps": 2048,
    "learning_rate": 6e-4,
    "anneal_learning_rate": True,
    "gae_lambda": 0.7,
    "value_coefficient": 20.0,
    "entropy_coefficient": 0.02,
    "max_grad_norm": 1.0,
}

PRESETS = {
    "default": {"value": Preset(_VALUE)},
    "gopt": {"ppo": Preset(_GOPT)},
    "gopt-small": {"ppo": Preset(_GOPT_SMALL)},
}
