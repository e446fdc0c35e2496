"""The product's settings, plus the small workflow that the engine's tests play."""

from config.settings import *  # noqa: F403
from config.settings import INSTALLED_APPS, WORK_APPS

WORK_APPS = [*WORK_APPS, "tests.toy"]
INSTALLED_APPS = [*INSTALLED_APPS, "tests.toy"]
