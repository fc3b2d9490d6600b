"""Random actions: the lower bound that every learner should beat."""

from surefoot.agents.interface import Agent, unchanged
from surefoot.agents.settings import Settings
from surefoot.policies.actor import Actor
from surefoot.policies.spaces import Spaces


def build(structure: Settings, spaces: Spaces) -> Agent:
    return Agent(Actor.random(spaces), init=lambda settings, random: {}, policy=lambda state: {}, learn=unchanged)
