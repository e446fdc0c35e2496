from importlib.util import find_spec

from django.conf import settings
from django.contrib import admin
from django.urls import include, path

_modules = [f"{app}.{module}" for app in [*settings.WORK_APPS, "knowledge"] for module in ("api", "pages")]

urlpatterns = [
    path("", include("web.api.urls")),
    path("", include("web.urls")),
    *(path("", include(module)) for module in _modules if find_spec(module)),
    path("admin/", admin.site.urls),
]

handler400 = "web.console.error_pages.bad_request"
handler403 = "web.console.error_pages.forbidden"
handler404 = "web.console.error_pages.not_found"
handler500 = "web.console.error_pages.server_error"
