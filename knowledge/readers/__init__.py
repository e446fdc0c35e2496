"""Turns files, pages and search results into plain text. Nothing here touches the database."""
