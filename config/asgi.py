"""The ASGI application. Run it with `loopwright serve`, which also starts what drives runs and relays live events."""

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.handlers.asgi import ASGIHandler

from web.live.websockets import websocket_urlpatterns

application = ProtocolTypeRouter({"http": ASGIHandler(), "websocket": URLRouter(websocket_urlpatterns)})
