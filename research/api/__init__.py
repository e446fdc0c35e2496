from research.api import edits, follow_ups, sessions

urlpatterns = [*sessions.urlpatterns, *edits.urlpatterns, *follow_ups.urlpatterns]
