"""The routes for what a user sets up around their runs."""
