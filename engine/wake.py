"""The released address of `engine.store.wake`."""

from engine.store.wake import Listener, listeners, wake

__all__ = ["Listener", "listeners", "wake"]
