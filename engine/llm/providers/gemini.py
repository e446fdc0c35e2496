"""Gemini, through its OpenAI-style address."""

from engine.llm.hosted.call import complete
from engine.llm.registry import ProviderRecord, Service, TokenLimits

RECORD = ProviderRecord(
    "gemini",
    complete,
    lambda name: TokenLimits(1_000_000, 32_768),
    Service(
        "GEMINI_BASE_URL",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        apis=("chat",),
        efforts=("none", "minimal", "low", "medium", "high"),
        # Google's stand-in for the signature of a call that another model made.
        unsigned_call={"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}},
    ),
    calls_tools=True,
    listed_as="google",
    suggested="gemini-3.8-flash",
)
