"""The Content-Security-Policy, and whose failed sign-ins count together."""

from ipaddress import IPv6Network, ip_address

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.utils.decorators import async_only_middleware

from web.middleware import Handler

POLICY = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
# Swagger UI and the admin style elements inline. Their scripts are held to the same rule as the console's.
TOOLS_POLICY = f"{POLICY}; style-src 'self' 'unsafe-inline'; img-src 'self' data:"


@async_only_middleware
def content_security_policy(get_response: Handler) -> Handler:
    async def middleware(request: HttpRequest) -> HttpResponseBase:
        response = await get_response(request)
        if response.get("Content-Type", "").startswith("text/html"):
            is_tool = request.path.startswith(("/admin/", "/api/docs"))
            response.setdefault("Content-Security-Policy", TOOLS_POLICY if is_tool else POLICY)
        return response

    return middleware


def client_address(request: HttpRequest) -> str | None:
    """Behind a proxy, the address that the proxy saw. The header's earlier entries are the client's own claims."""
    try:
        address = ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return None
    # This server speaks no TLS, so an https address means that there is a proxy.
    proxied = address.is_private if settings.PUBLIC_URL.startswith("https:") else address.is_loopback
    if settings.PUBLIC_URL and proxied:
        try:
            address = ip_address(request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip())
        except ValueError:
            return str(address)
    address = getattr(address, "ipv4_mapped", None) or address
    # One IPv6 subscriber has a whole /64.
    return str(address if address.version == 4 else IPv6Network((int(address), 64), strict=False).network_address)
