"""The released address of `engine.store.states`."""

from engine.store.states import TRANSITIONS, On, allows, begin, move

__all__ = ["TRANSITIONS", "On", "allows", "begin", "move"]
