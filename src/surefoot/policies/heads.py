"""How a network's outputs become an action: the best one, or one drawn to explore."""

import numpy as np

from surefoot.policies.networks import Weights
from surefoot.policies.spaces import Actions, Array, Namespace

# Finite, so that a masked action has probability 0 without making NaN of 0 * log(0).
MASKED = -1e9


class Head:
    """Outputs are [batch, `outputs`]; noise is [batch, ...]; actions are [batch, `actions.width`]."""

    def __init__(self, actions: Actions) -> None:
        self.actions = actions

    @property
    def outputs(self) -> int:
        return self.actions.width

    def noise(self, random: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        return random.standard_normal((*shape, self.actions.width), np.float32)

    def best(self, xp: Namespace, outputs: Array) -> Array:
        return outputs

    def draw(self, weights: Weights, outputs: np.ndarray, noise: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class Gaussian(Head):
    """The outputs are the mean. Draws are clipped only on their way to the env."""

    def draw(self, weights: Weights, outputs: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return outputs + np.exp(weights["log_std"]) * noise


class Squashed(Head):
    """The tanh of a Gaussian whose mean and log deviation are the two halves of the outputs."""

    @property
    def outputs(self) -> int:
        return 2 * self.actions.width

    @staticmethod
    def split(xp: Namespace, outputs: Array) -> tuple[Array, Array]:
        half = outputs.shape[-1] // 2
        return outputs[..., :half], xp.minimum(xp.maximum(outputs[..., half:], -20.0), 2.0)

    def best(self, xp: Namespace, outputs: Array) -> Array:
        return xp.tanh(outputs[..., : self.actions.width])

    def draw(self, weights: Weights, outputs: np.ndarray, noise: np.ndarray) -> np.ndarray:
        mean, log_std = self.split(np, outputs)
        return np.tanh(mean + np.exp(log_std) * noise)


class Deterministic(Head):
    """The tanh of the outputs, with Gaussian noise added to explore."""

    def best(self, xp: Namespace, outputs: Array) -> Array:
        return xp.tanh(outputs)

    def draw(self, weights: Weights, outputs: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum(np.tanh(outputs) + weights["exploration"] * noise, -1), 1)


class Categorical(Head):
    """The outputs are masked logits. With an `exploration` weight, that share of draws is uniform."""

    @property
    def outputs(self) -> int:
        return self.actions.mask_width

    def noise(self, random: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        coin = random.random((*shape, 1))
        return np.concatenate([random.gumbel(size=(*shape, self.outputs)), coin], axis=-1, dtype=np.float32)

    def best(self, xp: Namespace, outputs: Array) -> Array:
        choices = [xp.argmax(outputs[..., span], axis=-1, keepdims=True) for span in self.actions.spans]
        return xp.astype(choices[0] if len(choices) == 1 else xp.concat(choices, axis=-1), xp.float32)

    def draw(self, weights: Weights, outputs: np.ndarray, noise: np.ndarray) -> np.ndarray:
        if "exploration" in weights:
            outputs = np.where((noise[:, -1:] < weights["exploration"]) & (outputs > MASKED), 0, outputs)
        return self.best(np, outputs + noise[:, :-1])


class Greedy(Categorical):
    """The outputs are masked values, and the best is always taken."""

    def noise(self, random: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        return np.zeros((*shape, 0), np.float32)

    def draw(self, weights: Weights, outputs: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return self.best(np, outputs)


class Uniform(Head):
    """Any continuous action alike."""

    def noise(self, random: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        return random.uniform(-1, 1, (*shape, self.actions.width)).astype(np.float32)

    def draw(self, weights: Weights, outputs: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return noise


HEADS: dict[str, type[Head]] = {
    "gaussian": Gaussian,
    "squashed": Squashed,
    "deterministic": Deterministic,
    "categorical": Categorical,
    "greedy": Greedy,
    "uniform": Uniform,
}
