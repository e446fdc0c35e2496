"""What drives runs. No app imports it."""
