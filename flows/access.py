from flows.models import Flow, Role, Session
from web.access import RUNS, Access

FLOWS = Access(Flow, shared_as="flow")
ROLES = Access(Role)
SESSIONS = Access(Session, parent=("run", RUNS), load=lambda sessions: sessions.select_related("run"))
