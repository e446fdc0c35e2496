"""Runs a project's command under bubblewrap, on a throwaway copy of its files. It isolates, or it refuses."""

from engine.tools.sandbox.process import Outcome, Unavailable
from engine.tools.sandbox.runner import Sandbox
from engine.tools.sandbox.setup import Setup, setup_paths

__all__ = ["Outcome", "Sandbox", "Setup", "Unavailable", "setup_paths"]
