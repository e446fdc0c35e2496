from flows.models import Session
from knowledge.reading.coverage import Coverage, coverage_of_run


def coverage_of(session: Session) -> Coverage:
    """Of all that its roles were shown. Empty until they have been shown any documents."""
    named = [session.batch_id, *(role.get("batch_id") for role in session.definition["roles"])]
    return coverage_of_run(session.run, list(filter(None, named)))
