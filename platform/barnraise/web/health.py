"""What a load balancer or an uptime check asks."""

from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from redis import Redis, RedisError


def database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return False
    return True


def redis_answers() -> bool:
    try:
        with Redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2) as redis:
            return bool(redis.ping())
    except RedisError:
        return False


@require_safe
@never_cache
def health(request: HttpRequest) -> JsonResponse:
    database = database_answers()
    # Without Redis work goes on, only slower, so that is no reason to take this process out of service.
    return JsonResponse({"database": database, "redis": redis_answers()}, status=200 if database else 503)
