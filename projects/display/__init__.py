"""Files and their changes, laid out for the console."""
