from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from config import environment

_dotenv = Path.cwd() / ".env"
_in_dotenv = environment.load_dotenv(_dotenv)

# Loopwright

HOME = environment.home()
environment.load_saved_models(HOME)
MODELS = environment.models()
PUBLIC_URL = environment.url("LOOPWRIGHT_URL", "https", "http")
REDIS_URL = environment.url("REDIS_URL", "redis", "rediss", "unix")
SEARXNG_URL = environment.url("LOOPWRIGHT_SEARXNG_URL", "http", "https")
FETCH_ALLOW = environment.text("LOOPWRIGHT_FETCH_ALLOW").replace(",", " ").split()
EMBEDDINGS = environment.text("LOOPWRIGHT_EMBEDDINGS")
SANDBOX = environment.text("LOOPWRIGHT_SANDBOX")
SIGN_ON = environment.sign_on()
MCP_FILE = environment.text("LOOPWRIGHT_MCP")
MCP_SERVERS = environment.mcp_servers(MCP_FILE, people_join=bool(SIGN_ON and SIGN_ON["join"]))
CONCURRENCY = int(environment.number("LOOPWRIGHT_CONCURRENCY", 500))
LEASE_SECONDS = environment.number("LOOPWRIGHT_LEASE_SECONDS", 15)
RETRY_SECONDS = environment.number("LOOPWRIGHT_RETRY_SECONDS", 1)
SLOW_QUERY_SECONDS = environment.number("LOOPWRIGHT_SLOW_QUERY_SECONDS", 0.5)
SCALED = bool(REDIS_URL)
if SCALED and not environment.text("DATABASE_URL"):
    raise ImproperlyConfigured("REDIS_URL is set without DATABASE_URL. Set both to scale out, or neither.")

# Each has its routes in api.py and pages.py, and its workflow in workflow.py.
WORK_APPS = ["flows", "planning", "projects", "research", "tables"]

# Django

DEBUG = False
SECRET_KEY = environment.secret_key(HOME)
ROOT_URLCONF = "config.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

INSTALLED_APPS = [
    "config",
    *WORK_APPS,
    "knowledge",
    "web",
    "engine",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "knox",
    "axes",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    # Its migrations fail on SQLite, so none of ours depends on it.
    *(["procrastinate.contrib.django"] if SCALED else []),
]
PROCRASTINATE_READONLY_MODELS = False  # Workers delete stale jobs.

# All of it must be async-capable, or a held request would hold a thread too.
MIDDLEWARE = [
    "web.api.health.answer_healthz",
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "web.security.content_security_policy",
    "web.middleware.tidy_request",
    "web.middleware.allow_freeing_space",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
    "web.console.error_pages.OutagePages",
    "web.middleware.notice_hang_up",
    "web.middleware.hold_response",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

DATABASES = {"default": environment.database(HOME, _dotenv, _in_dotenv)}

_redis = {"address": REDIS_URL, "socket_connect_timeout": 2, "socket_timeout": 2}
CHANNEL_LAYERS: dict[str, Any] = {
    "default": {"BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer", "CONFIG": {"hosts": [_redis]}}
    if SCALED
    else {"BACKEND": "channels.layers.InMemoryChannelLayer", "CONFIG": {"capacity": 10_000, "group_expiry": 2**31}}
}

STATIC_URL = "/static/"
SERVESTATIC_USE_FINDERS = True

# Accounts and security

AUTH_USER_MODEL = "web.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
CSRF_FAILURE_VIEW = "web.console.error_pages.csrf_failure"

# Failures count per name and address together, so a stranger locks out nobody but themselves.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_CLIENT_IP_CALLABLE = "web.security.client_address"
AXES_LOCKOUT_CALLABLE = "web.console.account_pages.locked_out"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=10)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True

REST_KNOX = {"AUTH_HEADER_PREFIX": "Bearer", "TOKEN_TTL": None}

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    _public = urlsplit(PUBLIC_URL)
    ALLOWED_HOSTS.append(f"[{_public.hostname}]" if ":" in str(_public.hostname) else str(_public.hostname))
    CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
if PUBLIC_URL.startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT, SECURE_SSL_HOST = True, _public.netloc
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # HSTS for subdomains, and preloading, bind other sites on the domain. Its owner can add them at the proxy.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

MAX_REQUEST_BYTES = 256 * 2**20
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 2**20

# The API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "web.accounts.bearer.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated", "web.accounts.scopes.WithinScope"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["web.api.parsers.JsonParser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "web.api.parsers.Negotiation",
    "DEFAULT_PAGINATION_CLASS": "web.api.pagination.Pages",
    "DEFAULT_SCHEMA_CLASS": "web.api.schema.Schema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "web.api.errors.handle_exception",
    "URL_FORMAT_OVERRIDE": None,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Loopwright",
    "VERSION": "1.2.0",
    "DESCRIPTION": "Long LLM work that a person steers. The schema `Event` describes the frames of the websockets.",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api",
    "TAGS": [{"name": name} for name in ["runs", "knowledge", *WORK_APPS]],
    "POSTPROCESSING_HOOKS": ["drf_spectacular.hooks.postprocess_schema_enums", "web.api.schema.add_components"],
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "ENUM_NAME_OVERRIDES": {
        "RunStatus": "engine.models.Status.values",
        "Decision": "engine.models.Decision.values",
        "NoteOrigin": "planning.models.Note.Origin",
        "GenerationOrigin": "projects.models.Origin.values",
        "CellStatus": "research.serializers.fields.CELL_STATUSES",
        "TableCellStatus": "tables.models.STATUSES",
        "ColumnType": "tables.columns.TYPES",
        "ClaimKind": "knowledge.claims.drafts.KINDS",
        "ShareKind": "web.api.accounts.shares.KINDS",
        "ShareRoleName": "web.models.Share.Role",
        "DeliveryStatus": "web.models.Delivery.Status",
        "FiringOutcome": "web.models.Firing.Outcome",
        "OutcomeEnum": "engine.models.Outcome",
        "TaskStatus": "planning.models.Task.Status",
        "RerunStatus": "knowledge.answers.serializers.PROGRESS",
    },
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"()": "engine.process_log.TextFormatter"},
        "json": {"()": "engine.process_log.JsonFormatter"},
    },
    "filters": {"outages": {"()": "engine.process_log.WithoutQueueOutages"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": environment.log_format(), "filters": ["outages"]}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        # In an outage these log a traceback a second. Our own code reports it once.
        **{name: {"level": "CRITICAL"} for name in ["channels_redis", "psycopg"]},
        "procrastinate": {"level": "ERROR"},
        **{app: {"level": "INFO"} for app in ["config", "web", "engine", "knowledge", *WORK_APPS]},
    },
}
