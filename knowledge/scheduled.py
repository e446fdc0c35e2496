from knowledge.actions import refetch_sources
from knowledge.models import Batch
from web.access import Verb, may
from web.models import User


def fetch_again(batch: Batch, user: User) -> list[str]:
    """Before a scheduled refresh. Gives the reasons why any page stays as it was."""
    if may(user, Verb.EDIT, batch):
        return refetch_sources(batch=batch, user=user)[1]
    has_pages = batch.sources.exclude(url="").exists()
    return ["Its web pages were not fetched again, since the batch is not yours to edit."] if has_pages else []
