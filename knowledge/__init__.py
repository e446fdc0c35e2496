"""Batches of sources, and how they are read, searched and cited. Any kind of work may use them."""
