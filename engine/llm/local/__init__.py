"""The built-in runtime, which runs a model on this machine."""
