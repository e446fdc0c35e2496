"""A call to a model behind an HTTP server."""
