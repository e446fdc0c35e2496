"""The released address of `engine.store.wake`."""

from engine.store.wake import listeners, wake

__all__ = ["listeners", "wake"]
