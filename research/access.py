from django.db.models import Q

from knowledge.access import BATCHES
from research.models import KIND, ResearchSession
from web.access import RUNS, Access
from web.finding import holds, register_result

RESEARCH = Access(ResearchSession, parent=("run", RUNS), load=lambda sessions: sessions.select_related("run"))
RUNS.open_to_readers(KIND, lambda user: Q(research__batch__in=BATCHES.visible_to(user)))
register_result(KIND, lambda word: holds("research__report__artifact__content", word))
