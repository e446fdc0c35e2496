"""Every write to a table that is not its workflow's."""

from tables.actions.edits import add_rows, delete_row, edit_row, refresh, rerun, set_columns
from tables.actions.tables import start_as_child, start_table

__all__ = ["add_rows", "delete_row", "edit_row", "refresh", "rerun", "set_columns", "start_as_child", "start_table"]
