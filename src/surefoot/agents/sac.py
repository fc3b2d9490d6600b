"""Soft actor-critic (Haarnoja et al., 2018), with a fixed or a learned weight on the entropy.

With discrete actions the actor is categorical, and expectations over it are exact.
"""

from dataclasses import replace

import jax.numpy as jnp
import numpy as np
from jax.lax import stop_gradient

from surefoot.agents import off_policy
from surefoot.agents.distributions import categorical_entropy, expectation, squashed_sample
from surefoot.agents.interface import Agent, Metrics, Tree
from surefoot.agents.off_policy import Networks
from surefoot.agents.settings import SACSettings
from surefoot.policies.actor import Actor
from surefoot.policies.networks import Weights
from surefoot.policies.spaces import Array, Spaces


def _alpha(settings: SACSettings, actor: Weights) -> Array:
    return stop_gradient(jnp.exp(actor["log_alpha"])) if settings.alpha is None else settings.alpha


def _value_and_entropy(
    networks: Networks, actor: Weights, critics: Tree, observation: Array, noise: Array
) -> tuple[Array, Array]:
    outputs = networks.outputs(actor, observation)
    if networks.actor.spaces.actions.discrete:
        return expectation(outputs, networks.q_values(critics, observation).min(0)), categorical_entropy(outputs)
    action, log_prob = squashed_sample(outputs, noise)
    return networks.q_values(critics, observation, action).min(0), -log_prob


def next_value(
    settings: SACSettings, networks: Networks, actor: Weights, critics: Tree, successor: Array, noise: Array
) -> Array:
    value, entropy = _value_and_entropy(networks, actor, critics, successor, noise)
    if networks.actor.spaces.actions.discrete and settings.alpha is None:
        # A discrete entropy is never negative: as a reward it pays for wandering, and keeps a sparse goal unfound.
        return value
    return value + _alpha(settings, actor) * entropy


def alpha_loss(log_alpha: Array, settings: SACSettings, spaces: Spaces, observation: Array, entropy: Array) -> Array:
    if spaces.actions.discrete:
        # Of the allowed actions only: an entropy out of reach would drive alpha up for ever.
        target: Array = settings.target_entropy_share * jnp.log(spaces.mask(observation).sum(-1))
    else:
        target = settings.target_entropy * spaces.actions.width
    return log_alpha * stop_gradient(jnp.mean(entropy - target))


def actor_loss(
    actor: Weights, settings: SACSettings, networks: Networks, critics: Tree, observation: Array, noise: Array
) -> tuple[Array, Metrics]:
    heeded = critics if settings.cautious_actor else {"0": critics["0"]}
    value, entropy = _value_and_entropy(networks, actor, heeded, observation, noise)
    alpha = _alpha(settings, actor)
    loss = -jnp.mean(value + alpha * entropy)
    metrics = {"actor_loss": loss, "entropy": entropy.mean(), "alpha": alpha}
    if settings.alpha is None:
        loss += alpha_loss(actor["log_alpha"], settings, networks.actor.spaces, observation, entropy)
    return loss, metrics


def schedule(settings: SACSettings, left: Array) -> SACSettings:
    if settings.early_entropy is None:
        return settings
    return replace(settings, target_entropy=settings.target_entropy + left * settings.early_entropy)


def _learned_alpha(settings: SACSettings) -> Tree:
    return {"log_alpha": np.log(np.float32(settings.initial_alpha))} if settings.alpha is None else {}


def build(structure: SACSettings, spaces: Spaces) -> Agent:
    actor = Actor(spaces, "categorical" if spaces.actions.discrete else "squashed", "mlp", structure.activation)
    rules = off_policy.Rules(
        next_value,
        actor_loss,
        actor_metrics=("actor_loss", "entropy", "alpha"),
        target_actor=False,
        extra_weights=_learned_alpha,
        schedule=schedule,
    )
    return off_policy.build(structure, actor, rules)
