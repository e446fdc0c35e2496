"""Tells other servers of events: `outbox` writes each delivery with its event, and `sender` sends it."""
