"""A session and its sources, laid out for the console."""
