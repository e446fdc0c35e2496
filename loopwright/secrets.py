"""Recognises files that hold credentials. The terminal sends none, and the server shows none to a model."""

import re

_NAME = re.compile(
    r"""
    \.env([._-].*)? | .*\.env | \.envrc | \.flaskenv | \.dev\.vars
    | .*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate|ovpn)(\.(bak|old|backup|json))?
    | id_(rsa|dsa|ecdsa|ed25519)(?!.*\.pub$).*
    | [._]netrc | \.(npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|s3cfg|my\.cnf) | kubeconfig
    | \.?(.*[._-])?(secrets?|credentials?)([._-].*)?\.(json|ya?ml|toml|ini|cfg|conf|txt|properties|xml)
    | \.?(secrets?|credentials?) | service[._-]?account.*\.json | token\.(json|txt)
    """,
    re.VERBOSE,
)
_FOLDER = re.compile(r"(^|/)(\.(ssh|aws|gnupg|kube|secrets|envs)/|\.docker/config\.json$|secrets/[^/.]+(\.txt)?$)")
_TEMPLATE = re.compile(r"[._-](example|sample|template|dist)(\.|$)|^(example|sample|template)\.")
# Each pattern begins with a literal, which keeps a scan of a whole project quick.
_CREDENTIALS = [
    re.compile(pattern)
    for pattern in (
        r"""PRIVATE KEY( BLOCK)?-----(\\[rn]|[\s"'+,]|[\w-]{4,20}: .{1,80}\n){0,40}[A-Za-z0-9+/]{40}""",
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


def has_secret_name(path: str) -> bool:
    lowered = path.lower()
    name = lowered.rpartition("/")[2]
    return bool(_NAME.fullmatch(name) or _FOLDER.search(lowered)) and not _TEMPLATE.search(name)


def is_secret(path: str, text: str) -> bool:
    return has_secret_name(path) or any(pattern.search(text) for pattern in _CREDENTIALS)
