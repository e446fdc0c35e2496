"""The engine's admin pages, and the classes that every app's admin.py builds on."""

from django.contrib import admin

from engine.admin import history, runs, usage
from engine.admin.base import ActionAdmin, ActionForm, DeletesByAction, ReadOnlyAdmin, choice_filter
from engine.admin.display import block, excerpt, link, list_link
from engine.admin.long_lists import LongListAdmin

__all__ = [
    "ActionAdmin",
    "ActionForm",
    "DeletesByAction",
    "LongListAdmin",
    "ReadOnlyAdmin",
    "block",
    "choice_filter",
    "excerpt",
    "history",
    "link",
    "list_link",
    "runs",
    "usage",
]

admin.site.site_header = admin.site.site_title = "Loopwright admin"
admin.site.index_title = "Runs and data"
admin.site.enable_nav_sidebar = False  # Beside it and the filters, a laptop has no room for a list's columns.
