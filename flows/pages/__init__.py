from flows.models import KIND
from flows.pages import library, sessions, theater
from web.kinds import Kind, register_kind

register_kind(
    Kind(
        name=KIND,
        label="Session",
        section="Sessions",
        icon="chat",
        pitch="Roles debate, draft and critique through a flow with loops.",
        start_label="New session",
        list_page="sessions",
        start_page="new-session",
        run_page="session",
        paths=("/sessions", "/flows", "/roles"),
    )
)

urlpatterns = [*sessions.urlpatterns, *theater.urlpatterns, *library.urlpatterns]
