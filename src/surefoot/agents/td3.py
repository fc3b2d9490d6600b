"""Twin delayed DDPG (Fujimoto, van Hoof and Meger, 2018).

DDPG (Lillicrap et al., 2015) is the same with one critic, no delay and no noise on the target.
With discrete actions the actor is categorical, and expectations over it are exact.
"""

import jax.numpy as jnp

from surefoot.agents import off_policy
from surefoot.agents.distributions import categorical_entropy, expectation
from surefoot.agents.interface import Agent, Metrics, Tree
from surefoot.agents.layers import elementwise
from surefoot.agents.off_policy import Networks
from surefoot.agents.settings import TD3Settings
from surefoot.policies.actor import Actor
from surefoot.policies.networks import Weights
from surefoot.policies.spaces import Array, Spaces

_SATURATED = 2.5  # its tanh is 0.987


def next_value(
    settings: TD3Settings, networks: Networks, actor: Weights, critics: Tree, successor: Array, noise: Array
) -> Array:
    outputs = networks.outputs(actor, successor)
    if networks.actor.spaces.actions.discrete:
        return expectation(outputs, networks.q_values(critics, successor).min(0))
    action = elementwise(jnp.tanh, outputs)
    if settings.target_noise is not None:
        limit = settings.target_noise_clip
        action = jnp.clip(action + jnp.clip(settings.target_noise * noise, -limit, limit), -1, 1)
    return networks.q_values(critics, successor, action).min(0)


def actor_loss(
    actor: Weights, settings: TD3Settings, networks: Networks, critics: Tree, observation: Array, noise: Array
) -> tuple[Array, Metrics]:
    outputs = networks.outputs(actor, observation)
    first = {"0": critics["0"]}
    if not networks.actor.spaces.actions.discrete:
        loss = -networks.q_values(first, observation, elementwise(jnp.tanh, outputs)).mean()
        # Far out on the tanh no gradient of Q could bring an action back.
        excess = jnp.maximum(jnp.abs(outputs) - _SATURATED, 0)
        return loss + settings.saturation_penalty * jnp.mean(excess**2), {"actor_loss": loss}
    values = networks.q_values(first, observation)[0]
    # A softmax that only climbs Q saturates and can no longer change its mind. The entropy prevents that,
    # and measuring each state's values by their spread makes one weight right for any scale of reward.
    allowed = networks.actor.spaces.mask(observation)
    best = values.max(-1, where=allowed, initial=-1e9, keepdims=True)
    regrets = jnp.where(allowed, best - values, 0)
    regrets = regrets / (regrets.max(-1, keepdims=True) + 1e-8)
    loss = jnp.mean(expectation(outputs, regrets) - settings.softness * categorical_entropy(outputs))
    return loss, {"actor_loss": -expectation(outputs, values).mean()}


def build(structure: TD3Settings, spaces: Spaces) -> Agent:
    actor = Actor(spaces, "categorical" if spaces.actions.discrete else "deterministic", "mlp", structure.activation)
    rules = off_policy.Rules(
        next_value,
        actor_loss,
        actor_metrics=("actor_loss",),
        target_actor=True,
        exploration=lambda settings: {"exploration": settings.exploration_noise},
    )
    return off_policy.build(structure, actor, rules)
