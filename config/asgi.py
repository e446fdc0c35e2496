"""The ASGI application. Run it with `loopwright serve`, which also starts what drives runs and relays live events."""

from typing import IO, Any

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.handlers.asgi import ASGIHandler

from web.live.websockets import websocket_urlpatterns
from web.mcp_endpoint import WithMcp


class Handler(ASGIHandler):
    """Reads a large body from the file in which `config.server` took it in, where Django would make a copy."""

    async def handle(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            await super().handle(scope, receive, send)
        finally:
            if file := scope.get("body_file"):
                file.close()

    def create_request(self, scope: Any, body_file: IO[bytes]) -> Any:
        return super().create_request(scope, scope.get("body_file") or body_file)


application = ProtocolTypeRouter({"http": WithMcp(Handler()), "websocket": URLRouter(websocket_urlpatterns)})
