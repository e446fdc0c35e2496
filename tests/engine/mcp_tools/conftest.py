import json

import pytest

from engine.tools import mcp


@pytest.fixture
def set_up(tmp_path):
    """Reads an entry as an operator writes it."""

    def set_up(entry, name="books"):
        (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {name: entry}}))
        return mcp.read_servers(str(tmp_path / "mcp.json"))[name]

    yield set_up
    (tmp_path / "silent").unlink(missing_ok=True)
    mcp.disconnect()
