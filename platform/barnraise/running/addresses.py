"""Where Postgres and Redis are: where the environment says, or else on sockets inside the home."""

import os
from urllib.parse import quote

from barnraise.home import Home

DATABASE_USER = "barnraise"
REDIS_SOCKET = "redis.sock"


def private_database_url(home: Home) -> str:
    folder = quote(str(home.short_path / home.postgres.name), safe="")
    return f"postgres://{DATABASE_USER}@{folder}:5432/postgres"


def private_redis_url(home: Home) -> str:
    return f"unix://{home.short_path / REDIS_SOCKET}"


def database_url(home: Home) -> str:
    return os.environ.get("DATABASE_URL") or private_database_url(home)


def redis_url(home: Home) -> str:
    return os.environ.get("REDIS_URL") or private_redis_url(home)
