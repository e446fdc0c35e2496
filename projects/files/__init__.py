"""A project's files as plain data: paths, contents, snapshots, archives and diffs. Imports no Django."""
