"""Anthropic, and servers that speak its Messages API."""

from engine.llm.hosted.call import complete
from engine.llm.registry import ProviderRecord, Service, TokenLimits

RECORD = ProviderRecord(
    "anthropic",
    complete,
    lambda name: TokenLimits(200_000, 32_000),
    Service(
        "ANTHROPIC_BASE_URL",
        "https://api.anthropic.com",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        apis=("messages",),
        efforts=("low", "medium", "high", "xhigh", "max"),
        headers={"anthropic-version": "2026-10-21"},
        custom_headers_variable="ANTHROPIC_CUSTOM_HEADERS",
        workspace_header="anthropic-workspace-id",
        workspace_variable="ANTHROPIC_WORKSPACE_ID",
        embeds=False,
    ),
    calls_tools=True,
    listed_as="anthropic",
    suggested="claude-sonnet-5-5",
)
