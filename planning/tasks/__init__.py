"""A finished plan's tasks."""
