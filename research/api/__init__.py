from research.api import edits, sessions, sources

urlpatterns = [*sources.urlpatterns, *sessions.urlpatterns, *edits.urlpatterns]
