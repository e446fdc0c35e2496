"""Requests that describe a change to Django 5.2 without naming a file, each with the file that has to change.

Model-labelled. The ranking's weights were chosen on TUNING; HELD_OUT was written at the same time and only scored.
"""

TUNING = {
    "Raise the default number of PBKDF2 iterations used when hashing passwords": "contrib/auth/hashers.py",
    "Reject passwords that are entirely made of one repeated character": "contrib/auth/password_validation.py",
    "Let the last page absorb more orphans when splitting results into pages": "core/paginator.py",
    "Send the preload directive with the Strict-Transport-Security header by default": "middleware/security.py",
    "Don't compress responses shorter than 500 bytes": "middleware/gzip.py",
    "Password reset links should stop working once the user's email changes": "contrib/auth/tokens.py",
    "Retry the SMTP connection once if opening it fails": "core/mail/backends/smtp.py",
    "When the in-memory cache is full, cull the least recently used entries first": "core/cache/backends/locmem.py",
    "Show 'just now' instead of '0 minutes' for the time elapsed since a date": "utils/timesince.py",
    "Accept upper-case letters in UUIDs captured from URL patterns": "urls/converters.py",
    "Log a warning when a signal receiver raises an exception during a robust send": "dispatch/dispatcher.py",
    "Signed values that are past their max age should report how old the signature is": "core/signing.py",
    "Ask for the email twice when creating a superuser interactively": (
        "contrib/auth/management/commands/createsuperuser.py"
    ),
    "Keep the newest flash messages when they don't all fit in the cookie": "contrib/messages/storage/cookie.py",
    "Use SHA-256 rather than MD5 for the hash in static file names in the manifest": "contrib/staticfiles/storage.py",
    "Give a clearer error when migrations have a circular dependency": "db/migrations/graph.py",
    "Spell out numbers up to twelve in Associated Press style": "contrib/humanize/templatetags/humanize.py",
    "Uploads kept in memory should switch to a temporary file at a smaller size": "core/files/uploadhandler.py",
    "Add a language attribute to each entry of Atom feeds": "utils/feedgenerator.py",
    "Make nested atomic blocks skip the savepoint when marked durable": "db/transaction.py",
}

HELD_OUT = {
    "Accept wildcard ports in trusted origins when checking for cross-site request forgery": "middleware/csrf.py",
    "Default the X-Frame-Options header to SAMEORIGIN": "middleware/clickjacking.py",
    "Allow email addresses with a quoted local part longer than 64 characters to validate": "core/validators.py",
    "Keep dots when turning a title into a slug": "utils/text.py",
    "Make the development server's reloader poll for changed files less often": "utils/autoreload.py",
    "Delete expired sessions from the database in batches": "contrib/sessions/backends/db.py",
    "Inactive users should still get their group permissions when authenticating": "contrib/auth/backends.py",
    "Serialize integers with pickle too when storing them in Redis": "core/cache/backends/redis.py",
    "Parse ISO 8601 durations that are given in weeks": "utils/dateparse.py",
    "Limit each sitemap page to 10,000 URLs": "contrib/sitemaps/__init__.py",
    "Return a 410 instead of redirecting when the stored redirect's new path is blank": (
        "contrib/redirects/middleware.py"
    ),
    "Let fixtures be loaded from zstd-compressed files": "core/management/commands/loaddata.py",
    "Encode sets as lists when dumping dates, decimals and UUIDs to JSON": "core/serializers/json.py",
    "The cycle tag should support being reset inside a for loop in templates": "template/defaulttags.py",
    "Raise an error when a multipart upload has too many header bytes in one part": "http/multipartparser.py",
    "Hide settings whose names contain CREDENTIAL on the technical error page": "views/debug.py",
    "Cascade deletes should collect related objects in larger batches": "db/models/deletion.py",
    "Add a 'past 30 days' choice to the admin sidebar for filtering by date": "contrib/admin/filters.py",
    "Complain when the management form reports more forms than the maximum allowed": "forms/formsets.py",
    "Turn on write-ahead logging whenever a new SQLite connection is opened": "db/backends/sqlite3/base.py",
}
