"""The environment of a command: what says where the tools are, and what the person named."""

import getpass
import os
from contextlib import suppress
from pathlib import Path

from loopwright.workspace import toolchains

_PASSED = toolchains.VARIABLES | {
    *(
        "PATH",
        "SHELL",
        "LANG",
        "LANGUAGE",
        "TZ",
        "XDG_CACHE_HOME",
        "XDG_DATA_HOME",
        "CC",
        "CXX",
        "CI",
        "RUST_BACKTRACE",
    ),
    *("PYTHONPATH", "PYENV_VERSION", "CONDA_DEFAULT_ENV", "RUSTUP_TOOLCHAIN", "GOTOOLCHAIN", "RBENV_VERSION"),
}
_PASSED_UNCONFINED = {
    *("TMPDIR", "TEMP", "TMP", "DEVELOPER_DIR", "SDKROOT"),
    *("SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMFILES"),
}
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
# Otherwise they try again and again, or fail though they have all that they need.
_OFFLINE = {"UV_OFFLINE": "1", "CARGO_NET_OFFLINE": "true", "PIP_RETRIES": "0", "npm_config_offline": "true"}


def plain_variables(*, confined: bool, network: bool) -> dict[str, str]:
    names = _PASSED if confined else _PASSED | _PASSED_UNCONFINED
    is_online = network or not confined
    variables = {
        name: value
        for name, value in os.environ.items()
        if name in names or name.startswith("LC_") or (is_online and name.upper() in _PROXIES)
    }
    user, home = "user", Path.home().resolve()
    with suppress(KeyError, OSError):  # A container's user may have no name, and no home but the root folder.
        user = getpass.getuser()
    variables |= {"HOME": str(home if home.name else "/home/user"), "USER": user, "LOGNAME": user}
    return variables | {"UV_LINK_MODE": "copy"} | ({} if is_online else _OFFLINE)
