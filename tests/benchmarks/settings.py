"""The product's settings, with a line in the log for each claim."""

from config.settings import *  # noqa: F403
from config.settings import LOGGING

LOGGING["loggers"]["engine.runtime.intake"] = {"level": "DEBUG"}
