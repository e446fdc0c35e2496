"""Line icons on a 16 by 16 grid."""

from django.utils.html import format_html

_RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5"
PATHS = {
    "alert": "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01",
    "book": "M8 4C6.5 2.8 4 2.6 2 3v9.5c2-.4 4.5-.2 6 1c1.5-1.2 4-1.4 6-1V3c-2-.4-4.5-.2-6 1v9.5",
    "branch": "M4.5 2v12M4.5 10.5c0-3.5 7-1.5 7-5.5V2.5M9.5 4.5l2-2l2 2",
    "chat": "M2 3h12v8H7l-3 2.5V11H2z",
    "check": "M3 8.5l3.2 3.2L13 4.5",
    "close": "M4 4l8 8M12 4l-8 8",
    "code": "M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5",
    "copy": "M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3",
    "down": "M8 3v10M4 9l4 4l4-4",
    "download": "M8 2v8M4.5 7L8 10.5L11.5 7M2.5 13.5h11",
    "edit": "M2.5 13.5l.7-3.2l8-8l2.5 2.5l-8 8z",
    "file": "M3.5 1.75H9l3.5 3.5v9h-9zM9 2v3.5h3.5",
    "folder": "M1.75 3H6l1.5 2h6.75v8H1.75z",
    "info": f"{_RING}M8 7.5V11M8 5v.01",
    "list": "M6.5 4H14M6.5 8H14M6.5 12H14M2 4l1 1l1.5-2M2 8l1 1l1.5-2M2.5 12h1.5",
    "loop": "M13.5 8a5.5 5.5 0 1 1-1.8-4.1M12.5 1.5v3h-3",
    "more": "M3 7.5v1M8 7.5v1M13 7.5v1",
    "pause": "M5.5 3v10M10.5 3v10",
    "person": "M8 2.25a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 0 0 0-5.5M2.75 14c.5-5 10-5 10.5 0",
    "play": "M4.5 2.75L13 8l-8.5 5.25z",
    "plus": "M8 3v10M3 8h10",
    "search": "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.5 10.5L14 14",
    "step": "M3.5 3l7 5l-7 5zM13 3v10",
    "table": "M2 2.75h12v10.5H2zM2 6.25h12M2 9.75h12M6 2.75v10.5",
    "trash": "M2.5 4.5h11M6 4.5V2.5h4v2M4 4.5l.6 9h6.8l.6-9",
    "up": "M8 13V3M4 7l4-4l4 4",
    "upload": "M8 10.5v-8M4.5 5.5L8 2l3.5 3.5M2.5 13.5h11",
}


def icon(name: str) -> str:
    return format_html('<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="{}"/></svg>', PATHS[name])
