"""What a reply holds: reasoning, JSON."""
