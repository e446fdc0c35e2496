"""Recognises files that hold credentials, and the passwords in other files: in URLs, and set by such a name.

The terminal sends no such file, and the server shows a model neither.
"""

import re
import string
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache

MASK = "[secret]"
MAX_NAME = 80
LEADS = ("-p", "-P", r"\n", r"\r", r"\t")  # They end in a letter, yet a password may follow at once: `mysql -popal`.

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
# How the name of a password's setting ends, in small letters. Each is looked for alone, which is far quicker.
_SETTING_NAMES = [
    re.compile(rf"""{name}(?=["'\]]{{0,2}}[ \t]*[:=>,\r\n'v])""")
    for name in (
        r"pass(?:w(?:or)?d|phrase|(?<=[_.-]pass)|(?<=dbpass))",
        r"pwd(?<=[\w.;]pwd)",
        "secret",
        r"key(?:(?<=api.key)|(?<=apikey)|(?<=secret.key)|(?<=secretkey)|(?<=access.key)|(?<=accesskey))(?:_base)?",
        "token",
    )
]
_NAME_LETTERS = f"{string.ascii_letters}{string.digits}_.-"
_IN_QUOTES = r"""(?P<quote>["'])(?![\s)+,;.])(?P<value>(?:(?!(?P=quote))[^\\\n]|\\.){3,200})(?P=quote)"""
# What follows the name. As in `password: str = "x"`, `['password'] => 'x'` and `name="password" value="x"`.
_ASSIGNED = re.compile(rf"""(?:["']?\]?(?::[ \t]*\w+)?[ \t]*(?:=>|:=|[=:])[ \t]*|["'] value=){_IN_QUOTES}""")
_DEFINED = re.compile(rf"""["'], ?{_IN_QUOTES}""")  # As in `define('DB_PASSWORD', 'x')`.
_IN_A_STRING = re.compile(r"""=(?P<value>[^\s&;"'`<>]{3,200})""")  # As in `Server=db;Password=x`.
_BARE = re.compile(
    r"""(?mx) (?: = | (?P<alone> [ \t]*[:=][ \t]+ | \r?\n[ \t]+value:[ ] | > ) )
    (?P<quote>["']?) (?P<value>[^\s"'`<]{3,200}+) (?P=quote) (?(alone) (?=</ | [ \t\r]*$ | [ \t]+\#) )"""
)
# A constant, a type, a template's tag, or the name of a variable that holds it.
_NO_PASSWORD = re.compile(
    r"(?i:true|false|null|none|nil|yes|str|string|required|optional)|(\$[{(]|\{[{%]|<%).*|<.*>|\[.*\]"
    r"|[A-Z_]+_(KEY|TOKEN|SECRET|PASSWORD)"
)
_TOKEN_LIKE = re.compile(r"(?=\w)((?=.*\d)(?=.*[A-Za-z]).{6,}|\S{20,})")
# What made-up passwords are made of.
_STOCK = re.compile(
    r"(?i)pass(?:w(?:or)?d)?|secret|token|key|test|fake|dummy|example|sample|invalid|wrong|new|old|short|user|admin"
    r"|your|foo|bar|abc(?:de?f?)?|0?123(?:45?6?7?8?9?0?)?"
)
_BETWEEN_WORDS = re.compile(r"[-_.,/ ]")
# In these, a value with no quotes is a name or a type.
_CODE = re.compile(
    r"\.(pyi?|[mc]?[jt]sx?|rb|php|go|rs|java|kts?|scala|swift|dart|cs|c|cc|cpp|h|hpp|exs?|lua|pl|sql|tf|graphql"
    r"|html|vue|svelte)$"
)


def has_secret_name(path: str) -> bool:
    lowered = path.lower()
    return bool(_NAME.fullmatch(lowered.rpartition("/")[2]) or _FOLDER.search(lowered)) and not is_template(path)


def is_template(path: str) -> bool:
    return bool(_TEMPLATE.search(path.lower().rpartition("/")[2]))


def is_secret(path: str, text: str) -> bool:
    return has_secret_name(path) or has_private_key(text) or any(pattern.search(text) for pattern in _TOKENS)


def has_private_key(text: str) -> bool:
    return any(pattern.search(text) for pattern in _PRIVATE_KEYS)


def secret_values(path: str, text: str) -> list[str]:
    """What to mask if a command prints a secret file."""
    # A source file with a key in it is mostly code, whose words a failure needs.
    return (_VALUE if has_secret_name(path) else _KEY).findall(text)


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def settings_in(path: str, text: str) -> frozenset[str]:
    """The passwords and tokens that a file sets by such a name, and those in its URLs."""
    values = (
        found["value"] for name, found in _settings(text, not is_code(path)) if _is_password(name, found["value"])
    )
    return passwords_in(text).union(values)


@lru_cache(maxsize=4096)
def looks_real(password: str) -> bool:
    """Whether it is neither made up, like "testpass123", nor what code is made of: a name, a path or a number."""
    rest = _BETWEEN_WORDS.sub("", own := _STOCK.sub("", password))
    if len(rest) < 6 or rest.isdigit() or "://" in password:
        return False
    return not rest.isalpha() or ("-" in password and "/" not in password and own == password)


def replace_anywhere(text: str, passwords: Iterable[str], replacement: Callable[[str], str]) -> str:
    """Wherever one stands, but for inside a longer word."""
    if not (held := sorted((password for password in passwords if password in text), key=len, reverse=True)):
        return text
    start = "|".join([r"(?<!\w)", *(f"(?<={re.escape(lead)})" for lead in LEADS)])
    pattern = rf"(?:{start})(?:{'|'.join(map(re.escape, held))})(?!\w)"
    # Chinese and Japanese set no word off with spaces.
    return re.sub(pattern, lambda found: replacement(found[0]), text, flags=re.ASCII)


def replace_settings(text: str, passwords: Collection[str], replacement: Callable[[str], str]) -> str:
    """Only where one is set: a password such as "postgres" is also a word."""
    pieces, done = [], 0
    for _, found in _settings(text, True) if passwords else ():
        if found["value"] in passwords and found.start("value") >= done:
            pieces += [text[done : found.start("value")], replacement(found["value"])]
            done = found.end("value")
    return "".join([*pieces, text[done:]])


def _settings(text: str, bare_too: bool) -> Iterator[tuple[str, re.Match[str]]]:
    """Each name that sounds like a password's, with its value, in the order of the text."""
    lowered = text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")  # Only ASCII, so as long.
    for end in sorted(found.end() for pattern in _SETTING_NAMES for found in pattern.finditer(lowered)):
        before = text[max(end - MAX_NAME, 0) : end]
        lead = before.rstrip(_NAME_LETTERS)
        name, forms = before[len(lead) :], [_ASSIGNED]
        if name.isupper() and lead.endswith(("('", '("', "( '")):
            forms.append(_DEFINED)
        if lead.endswith(("?", "&", ";")):
            forms.append(_IN_A_STRING)
        elif bare_too:
            forms.append(_BARE)
        if found := next(filter(None, (form.match(text, end) for form in forms)), None):
            yield name.lower(), found


def _is_password(name: str, value: str) -> bool:
    if _NO_PASSWORD.fullmatch(value) or _VARIABLE.fullmatch(value):
        return False
    if name.endswith("token"):  # Also a lexer's word, and a limit.
        return bool(_TOKEN_LIKE.fullmatch(value))
    is_label = name.endswith(value.lower()) and value.lower() != "secret"
    return not (is_label or (" " in value and "password" in value.lower()))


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
