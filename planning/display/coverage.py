from knowledge.reading import Shelf
from knowledge.reading.coverage import Coverage, read_by, shares_of
from planning.models import Plan


def coverage_of(plan: Plan) -> Coverage:
    """Of all that its agents were shown. Empty until they have been shown any documents."""
    shelf = Shelf(plan.run.owner_id, plan.batch_id) if plan.batch_id else None
    read = read_by(plan.run) if shelf and shelf.is_open() else None
    return Coverage.of(shelf.versions(), shares_of(read)) if shelf and read else Coverage([])
