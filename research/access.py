from research.models import ResearchSession
from web.access import RUNS, Access

RESEARCH = Access(ResearchSession, parent=("run", RUNS), load=lambda sessions: sessions.select_related("run"))
