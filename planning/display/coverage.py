from knowledge.reading.coverage import Coverage, coverage_of_run
from planning.models import Plan


def coverage_of(plan: Plan) -> Coverage:
    """Of all that its agents were shown. Empty until they have been shown any documents."""
    return coverage_of_run(plan.run, [plan.batch_id] if plan.batch_id else [])
