"""PDF, from placed characters to words, lines and running text. Call it through `isolated`."""
