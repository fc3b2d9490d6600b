"""The value learner: it scores the outcome of each action, takes the best, and fits the scores by TD(lambda)."""

import jax
import jax.numpy as jnp
import numpy as np

from surefoot.agents import layers, optimiser, returns, whitening
from surefoot.agents.interface import Agent, Transitions, Tree, with_numbers
from surefoot.agents.settings import ValueSettings
from surefoot.policies.actor import Actor
from surefoot.policies.networks import outcome_values
from surefoot.policies.spaces import Array, Spaces


def build(structure: ValueSettings, spaces: Spaces) -> Agent:
    actor = Actor(spaces, "greedy", "outcomes", structure.activation)
    backend, width = layers.backend(structure.precision), spaces.measured // spaces.actions.mask_width

    def init(settings: ValueSettings, random: np.random.Generator) -> Tree:
        weights = layers.init_mlp(settings, random, width, 1, settings.actor_gain)
        return {"actor": optimiser.trainee(weights), "averaged": weights, "inputs": whitening.empty(width)}

    def value(weights: Tree, outcomes: Array, inputs: Array = None) -> Array:
        return outcome_values(backend, structure.activation, weights, outcomes, inputs)

    def targets(settings: ValueSettings, weights: Tree, rollout: Transitions, taken: Array) -> Array:
        """Play is greedy, so the value of a successor is that of the outcome taken from it."""
        values = value(weights, taken).reshape(rollout.reward.shape)
        last = actor.outputs(backend, weights, rollout.successor[-1]).max(axis=-1)
        following = jnp.concat([values[1:], last[None]])
        # After a time limit the next row is another episode's, so that outcome keeps its value.
        errors = returns.advantages(
            jnp.where(rollout.truncated, values, rollout.reward),
            values,
            following,
            rollout.terminated | rollout.truncated,
            rollout.truncated,
            settings.gamma,
            settings.td_lambda,
        )
        return (values + errors).ravel()

    def learn(state: Tree, memory: Tree, rollout: Transitions, step: Array) -> tuple[Tree, Tree]:
        settings = with_numbers(structure, state)
        rows = rollout.observation.reshape(-1, spaces.width)
        starts = rollout.action.ravel().astype(int) * width
        taken = jax.vmap(lambda row, start: jax.lax.dynamic_slice(row, (start,), (width,)))(rows, starts)
        target = targets(settings, state["averaged"], rollout, taken)
        size, rate = min(settings.batch_size, len(taken)), optimiser.rates(settings, step, state["budget"])[0]
        order = layers.shuffled(jax.random.fold_in(state["key"], step), len(taken), size, settings.epochs)

        moments = whitening.absorb(state["inputs"], taken)
        white = whitening.Whitening.of(moments, settings.whitening)
        inputs = white.inputs(taken)

        def descend(trainee: Tree, batch: Array) -> tuple[Tree, Array]:
            def loss(weights: Tree) -> Array:
                return jnp.mean((value(weights, taken[batch, :2], inputs[batch]) - target[batch]) ** 2)

            error, gradient = jax.value_and_grad(loss)(trainee["weights"])
            return optimiser.adam(trainee, gradient, rate, settings.adam_epsilon), error

        trainee, errors = jax.lax.scan(
            descend, state["actor"] | {"weights": white.enter(state["actor"]["weights"])}, order
        )
        trainee["weights"] = white.leave(trainee["weights"])
        recent = jnp.minimum(10 * len(taken) / step, 1)  # at first, old weights are far worse
        averaged = optimiser.blend(state["averaged"], trainee["weights"], jnp.maximum(settings.tau, recent))
        metrics = {"critic_loss": errors.mean(), "value": target.mean()}
        return state | {"actor": trainee, "averaged": averaged, "inputs": moments, "metrics": metrics}, memory

    return Agent(actor, init, lambda state: state["averaged"], learn, metrics=("critic_loss", "value"))
