from tests.research.conftest import research, start

__all__ = ["research", "start"]
