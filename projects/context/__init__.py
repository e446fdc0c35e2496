"""Chooses what a model is shown of a project. Imports no Django."""
