"""Work that starts by itself."""
