"""Walls are trusted only once they have been seen to hold."""

import shlex
import socket
import tempfile
from dataclasses import replace
from pathlib import Path
from secrets import token_hex

from loopwright.errors import Unavailable
from loopwright.workspace.process import run_confined
from loopwright.workspace.walls import Walls

PROBE_SECONDS = 30

# A shell cannot connect, but the table of sockets tells whether it is on the listener's network.
_TRY = """
read -r text < {canary}; echo "$text"; echo changed > {canary}
while read -r _ address _; do echo "$address"; done < /proc/net/tcp && echo probed
"""


async def probe(walls: Walls) -> None:
    """Raises Unavailable, unless a command runs, and reaches neither a file nor a listener of ours."""
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        canary, text, port = Path(folder, "canary"), token_hex(), listener.getsockname()[1]
        canary.write_text(text)
        # So that the walls are what stops it, whoever it runs as.
        canary.chmod(0o666)
        canary.parent.chmod(0o755)
        view = replace(walls.view, hidden=[*walls.view.hidden, canary.parent])
        command = _TRY.format(canary=shlex.quote(str(canary)))
        output = (await run_confined(replace(walls, view=view, network=False), command, timeout=PROBE_SECONDS)).output
        if text in output or canary.read_text() != text:
            raise Unavailable("The sandbox does not hold: a command reached a file outside it.")
        if f":{port:04X}\n" in output:
            raise Unavailable("The sandbox does not hold: a command was on this machine's network.")
        if not output.endswith("probed\n"):
            raise Unavailable(f"The sandbox cannot run a command: {output.strip()}")
