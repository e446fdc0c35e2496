"""Recognises files that hold credentials, and passwords in URLs.

The terminal sends no such file, and the server shows a model neither.
"""

import re
from collections.abc import Callable

MASK = "[secret]"

_NAME = re.compile(
    r"""
    \.env([._-].*)? | .*\.env | \.envrc | \.flaskenv | \.dev\.vars
    | .*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate|ovpn)(\.(bak|old|backup|json))?
    | id_(rsa|dsa|ecdsa|ed25519)(?!.*\.pub$).*
    | [._]netrc | \.(npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|s3cfg|my\.cnf) | kubeconfig
    | \.?(.*[._-])?(secrets?|credentials?)([._-].*)?\.(json|ya?ml|toml|ini|cfg|conf|txt|properties|xml)
    | \.?(secrets?|credentials?) | service[._-]?account.*\.json | token\.(json|txt)
    | terminal_token | secret_key | loopwright\.sqlite3.*
    """,
    re.VERBOSE,
)
_FOLDER = re.compile(r"(^|/)(\.(ssh|aws|gnupg|kube|secrets|envs)/|\.docker/config\.json$|secrets/[^/.]+(\.txt)?$)")
_TEMPLATE = re.compile(r"[._-](example|sample|template|dist)(\.|$)|^(example|sample|template)\.")
# Each pattern begins with a literal, which keeps a scan of a whole project quick.
_PRIVATE_KEYS = [
    re.compile(pattern)
    for pattern in (
        r"""PRIVATE KEY( BLOCK)?[- ]----(\\[rn]|[\s"'+,]|[\w-]{4,20}: .{1,80}\n){0,40}[A-Za-z0-9+/]{40}""",
        r"Private-Lines: \d+\s+[A-Za-z0-9+/]{40}",  # PuTTY's.
        r"AGE-SECRET-KEY-1[0-9A-Z]{58}",
        r"\AGITCRYPTKEY",
    )
]
_TOKENS = [
    re.compile(pattern)
    for pattern in (
        r"AKIA(?![0-9A-Z]{9}EXAMPLE)[0-9A-Z]{16}\b",
        r"sk-(?<![\w-]sk-)(?=[\w-]{0,60}\d)(?=[\w-]{0,60}[A-Z])[\w-]{32}",
        r"k_live_[0-9A-Za-z]{20}",
        r"gh[pousr]_[0-9A-Za-z]{36}",
        r"github_pat_\w{50}",
        r"glpat-[\w-]{20}",
        r"xox[abprs]-\d{8,}-[0-9A-Za-z-]{10}",
        r"AIza[\w-]{35}",
        r"hf_[0-9A-Za-z]{34}\b",
    )
]
# A password may hold an @, as a user's name may. One that holds a slash must not be a port and a path.
_IN_USER_INFO = re.compile(
    r"""
    (:\\?/\\?/ [^\s/:"'`<>]{0,200} :)
    ( [^\s/"'`<>]{1,200} (?=@[\w\[/$%{])
    | (?!\d+[/?\#]|[$\#{]) (?:(?!://)[^\s"'`<>@]){1,200} (?=@[\w\[$%{]) )
    """,
    re.VERBOSE | re.ASCII,
)
_URL = re.compile(r"""://[^\s"'`<>]+""", re.ASCII)
_IN_QUERY = re.compile(r"(?i)([?&;](?:ssl)?(?:password|passwd|pwd|pass)=)([^&;]*[^&;.,)\\])")
# Code that stands where a password will be.
_VARIABLE = re.compile(r"[$#]?\{[^:]*\}|\$\(.*\)|\$([A-Z_][A-Z0-9_]*|[A-Za-z_]+)|%(\(\w+\))?[sv]|%[A-Z_]+%|[{$]+|\*+")
# What follows a line's first = or :, or else the whole line.
_VALUE = re.compile(r"""^(?:[^=:\n]{0,100}[=:])?[ \t"']*([^\s"']{6,})""", re.MULTILINE)
_KEY = re.compile(r"(?=[\w+/-]{0,100}\d)[\w+/-]{20,}")
_FIELD = r"(?:passw(?:or)?d|_pass|secret|(?:secret|api|access)_?key|token)"
# A value that is a field's own name is a label, and one that starts with $ < { or % is filled in later.
_QUOTED = re.compile(
    rf"""(?i){_FIELD}["']?[ \t]*(?:=>?|:)[ \t]*["'](?![$<{{%]|\w*{_FIELD}["'])([^\s"'][^\n"']{{3,}})["']"""
)
_BARE = re.compile(
    rf"""(?im){_FIELD}(?:=|:[ \t]+|[ \t]=[ \t]|>)([^\s"'$<{{%(\[][^\s(<]{{3,}})(?:</|[ \t\r]*$|[ \t]+#)"""
)
# In these, a value with no quotes is a name or a type.
_CODE = (".py", ".pyi", ".js", ".mjs", ".cjs", ".ts", ".tsx", ".rb", ".php", ".go", ".rs", ".java", ".c", ".h", ".html")


def has_secret_name(path: str) -> bool:
    lowered = path.lower()
    name = lowered.rpartition("/")[2]
    return bool(_NAME.fullmatch(name) or _FOLDER.search(lowered)) and not _TEMPLATE.search(name)


def is_secret(path: str, text: str) -> bool:
    return has_secret_name(path) or has_private_key(text) or any(pattern.search(text) for pattern in _TOKENS)


def has_private_key(text: str) -> bool:
    return any(pattern.search(text) for pattern in _PRIVATE_KEYS)


def secret_values(path: str, text: str) -> list[str]:
    """What to mask if a command prints a secret file."""
    # A source file with a key in it is mostly code, whose words a failure needs.
    return (_VALUE if has_secret_name(path) else _KEY).findall(text)


def settings_in(path: str, text: str) -> set[str]:
    """The passwords and tokens that a file sets."""
    return {*passwords_in(text), *_QUOTED.findall(text), *(() if path.endswith(_CODE) else _BARE.findall(text))}


def scannable(data: bytes) -> str:
    """The ASCII in any bytes, UTF-16 and binary files included."""
    return data.replace(b"\0", b"").decode("latin-1")


def replace_passwords(text: str, replacement: Callable[[str], str] = lambda password: MASK) -> str:
    """In each URL, whether before its @ or in its query."""

    def replaced(found: re.Match[str]) -> str:
        return found[0] if found[2] == MASK or _VARIABLE.fullmatch(found[2]) else found[1] + replacement(found[2])

    return _URL.sub(lambda url: _IN_QUERY.sub(replaced, url[0]), _IN_USER_INFO.sub(replaced, text))


def passwords_in(text: str) -> frozenset[str]:
    found: set[str] = set()

    def note(password: str) -> str:
        found.add(password)
        return password

    replace_passwords(text, note)
    return frozenset(found)
