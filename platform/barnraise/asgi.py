"""The ASGI application: Django for HTTP, and the volunteers' and the monitor's sockets."""

import os
from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "barnraise.settings")
# Consumers import models, so Django is set up first.
http: Any = get_asgi_application()

from apps.dispatch.routing import websocket_urlpatterns as volunteer_routes
from apps.jobs.waiting import hold_until_ended
from apps.monitor.routing import websocket_urlpatterns as monitor_routes
from barnraise.web.backpressure import with_backpressure
from barnraise.web.proxies import RealClient
from barnraise.web.sockets import no_such_socket, signed_in

sockets = [
    *volunteer_routes,
    *signed_in(monitor_routes),
    no_such_socket,
]

router = ProtocolTypeRouter({"http": hold_until_ended(http), "websocket": URLRouter(sockets)})
application = with_backpressure(RealClient(router))
