"""Models that run on this machine, the starter among them."""

from engine.llm.local.runtime import complete
from engine.llm.providers import openai
from engine.llm.registry import ProviderRecord, TokenLimits
from engine.llm.specs import STARTER

STARTER_NOTICE = (
    "The starter model is tiny: it shows how Loopwright works, but it writes poorly. For real work, "
    f"set LOOPWRIGHT_MODELS=openai:{openai.RECORD.suggested} and OPENAI_API_KEY, or name any other strong model."
)


def _limits(name: str) -> TokenLimits:
    return TokenLimits(2048, 320) if f"local:{name}".lower() == STARTER.lower() else TokenLimits(8192, 2048)


RECORD = ProviderRecord("local", complete, _limits, built_in_runtime=True, at_once=2)
