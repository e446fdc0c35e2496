from research.models import KIND, ResearchSession
from web.access import RUNS, Access
from web.finding import holds, register_result

RESEARCH = Access(ResearchSession, parent=("run", RUNS), load=lambda sessions: sessions.select_related("run"))
register_result(KIND, lambda word: holds("research__report__artifact__content", word))
