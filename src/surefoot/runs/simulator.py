"""One run's envs, played with NumPy. On a CPU that picks an action faster than a call into JAX can."""

from contextlib import ExitStack, closing
from functools import cached_property, partial

import numpy as np

from surefoot import seeds
from surefoot.agents.interface import Transitions
from surefoot.envs.batch import SLOW_STEP_SECONDS, open_envs, step_seconds
from surefoot.envs.interface import Envs, Episode
from surefoot.errors import BadInput, WorkFailed
from surefoot.files.tensors import Tensors
from surefoot.policies.actor import Actor
from surefoot.policies.networks import Weights
from surefoot.runs.episodes import play
from surefoot.runs.job import Job

_PAGE = 256  # rows of noise drawn at once


def coloured(white: np.ndarray, exponent: float) -> np.ndarray:
    """Noise of the same variance whose power, along the first axis, falls as the frequency to this exponent."""
    gains = np.maximum(abs(np.fft.fftfreq(len(white))), 1 / len(white)) ** (-exponent / 2)
    gains /= np.sqrt(np.mean(gains**2))
    return np.fft.ifft(np.fft.fft(white.T) * gains).real.T.astype(np.float32)


class _Explorer:
    """An actor whose noise depends only on the seed and the time."""

    def __init__(self, actor: Actor, seed: int, envs: int, colour: float = 0) -> None:
        self._actor, self._seed, self._envs, self._page = actor, seed, envs, -1
        self._colour = colour

    def act(self, weights: Weights, observation: np.ndarray, row: int) -> np.ndarray:
        page, line = divmod(row, _PAGE)
        if page != self._page:
            random = np.random.default_rng([self._seed, page])
            self._page, self._noise = page, self._actor.head.noise(random, (_PAGE, self._envs))
            if self._colour:
                self._noise = coloured(self._noise, self._colour)
        if "outputs" in weights and self._actor.network != "none":  # a cue: the device has run the network
            return self._actor.head.draw(weights, weights["outputs"], self._noise[line])
        return self._actor.draw(weights, observation, self._noise[line])


class Simulator:
    def __init__(self, job: Job, actor: Actor, warmup: int) -> None:
        self._job, self._actor, self._warmup = job, actor, warmup
        count, seed = job.settings.num_envs, job.record.seed
        self._random = _Explorer(Actor.random(actor.spaces), seeds.derive(seed, "warmup", bits=64), count)
        colour = 0 if actor.spaces.actions.discrete else getattr(job.settings, "noise_colour", 0)
        self._trained = _Explorer(actor, seeds.derive(seed, "exploration", bits=64), count, colour)
        self._open = ExitStack()

    @cached_property
    def _subprocesses(self) -> bool:
        job = self._job
        if job.settings.subprocesses is not None:
            return job.settings.subprocesses
        several = job.settings.num_envs > 1 and not job.description.batches
        return several and step_seconds(job.source, job.description) > SLOW_STEP_SECONDS

    @cached_property
    def _envs(self) -> Envs:
        job, settings = self._job, self._job.settings
        envs = open_envs(
            job.source,
            job.description,
            settings.num_envs,
            limit=settings.max_episode_steps,
            info_keys=settings.info_keys,
            subprocesses=self._subprocesses,
        )
        return self._open.enter_context(closing(envs))

    def start(self, saved: Tensors | None) -> tuple[np.ndarray, bool]:
        """The observations, and whether the envs are exactly where `save` left them."""
        seed, count = self._job.record.seed, self._job.settings.num_envs
        streams = [seeds.derive(seed, "env", index, bits=62) for index in range(count)]
        try:
            self._observation, exact = self._envs.restore(saved) if saved else (self._envs.reset(streams), True)
        except WorkFailed as error:
            raise WorkFailed(f"At the first step: {error}") from error.__cause__
        return self._observation, exact

    def collect(self, weights: Weights, step: int, rows: int) -> tuple[np.ndarray, list[Episode], np.ndarray]:
        """Step every env `rows` times from `step`. Returns the lines, the episodes that ended and the observations."""
        count = self._job.settings.num_envs
        to_env, advance = self._actor.spaces.actions.to_env, self._envs.step
        observations, actions, results = [self._observation], [], []
        try:
            for row in range(step // count, step // count + rows):
                explorer = self._random if row * count < self._warmup else self._trained
                action = explorer.act(weights, observations[-1], row)
                if np.count_nonzero(np.isfinite(action)) < action.size:
                    raise WorkFailed("The policy gave NaN or infinity in its action. Try a lower learning_rate.")
                result = advance(to_env(np, action))
                observations.append(result.observation)
                actions.append(action)
                results.append(result)
        except (BadInput, WorkFailed) as error:
            raise WorkFailed(f"At step {(row + 1) * count:,}: {error}") from error.__cause__
        self._observation = observations.pop()
        _, successor, reward, terminated, truncated, episodes = zip(*results, strict=True)
        transitions = Transitions(
            np.array(observations),
            np.array(actions),
            np.array(reward, np.float32),
            np.array(successor),
            np.array(terminated),
            np.array(truncated),
        )
        return (
            transitions.to_lines(),
            [episode for ended in episodes for episode in ended if episode],
            self._observation,
        )

    def evaluate(self, weights: Weights, step: int) -> list[Episode]:
        job, choose = self._job, partial(self._actor.act, weights, deterministic=True)
        seed = seeds.derive(job.record.seed, "evaluation", step, bits=62)
        try:
            return play(job.source, job.description, job.settings, choose, seed, self._subprocesses)
        except (BadInput, WorkFailed) as error:
            raise WorkFailed(f"In the evaluation at step {step:,}: {error}") from error.__cause__

    def save(self) -> Tensors:
        return self._envs.save()

    def close(self) -> None:
        self._open.close()
