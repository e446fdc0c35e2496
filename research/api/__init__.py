from research.api import edits, sessions

urlpatterns = [*sessions.urlpatterns, *edits.urlpatterns]
