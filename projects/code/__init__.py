"""Reads source code without running it: syntax, definitions, imports and static review. Imports no Django."""
