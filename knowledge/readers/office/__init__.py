"""Formats that are a zip of XML parts. Call these through `isolated`."""
