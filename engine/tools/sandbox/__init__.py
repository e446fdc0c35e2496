"""Runs a project's command under bubblewrap, on a throwaway copy of its files. It isolates, or it refuses."""

from engine.tools.sandbox.changes import Written
from engine.tools.sandbox.runner import Sandbox
from engine.tools.sandbox.setup import Setup, setup_paths
from loopwright.errors import Unavailable
from loopwright.workspace.process import Outcome

__all__ = ["Outcome", "Sandbox", "Setup", "Unavailable", "Written", "setup_paths"]
