"""OpenAI, and every server that speaks like it."""

import re

from engine.llm.hosted.call import complete
from engine.llm.registry import ProviderRecord, Service, TokenLimits


def _limits(name: str) -> TokenLimits:
    reasons = re.match(r"(o\d|gpt-[5-9])(?!.*chat)", name)
    return TokenLimits(200_000, 32_768) if reasons else TokenLimits()  # Reasoning counts as output.


RECORD = ProviderRecord(
    "openai",
    complete,
    _limits,
    Service(
        "OPENAI_BASE_URL",
        "https://api.openai.com/v1",
        ("OPENAI_API_KEY",),
        apis=("chat", "responses"),
        efforts=("none", "minimal", "low", "medium", "high", "xhigh", "max"),
        vendor_api="responses",  # From GPT-5.4 on, chat completions refuses tools with reasoning.
        vendor_limit_name="max_completion_tokens",  # Its reasoning models refuse the older name.
        header_variables={"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"},
        custom_headers_variable="OPENAI_CUSTOM_HEADERS",
    ),
    calls_tools=True,
    listed_as="openai",
    suggested="gpt-6.2-sol",
)
