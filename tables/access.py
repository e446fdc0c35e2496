from tables.models import Table
from web.access import RUNS, Access

TABLES = Access(Table, parent=("run", RUNS), load=lambda tables: tables.select_related("run"))
