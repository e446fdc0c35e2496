"""Web pages, and the chapters of an EPUB."""
