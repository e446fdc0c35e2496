from django.db.models import Exists, OuterRef, Q

from tables.models import KIND, Cell, Table
from web.access import RUNS, Access
from web.finding import holds, register_result

TABLES = Access(Table, parent=("run", RUNS), load=lambda tables: tables.select_related("run"))
register_result(KIND, lambda word: Q(Exists(Cell.objects.filter(holds("value", word), table=OuterRef("pk")))))
