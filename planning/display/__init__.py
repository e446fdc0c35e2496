"""What a person is shown of a plan: at its gates, on its page, and as a file."""
