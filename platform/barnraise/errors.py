"""The one exception that every interface shows to its user as it is."""


class Refusal(Exception):
    """A request that cannot be met. The message names the cause and the remedy."""


class DiskFull(Refusal):
    """Nothing is wrong with the request, and it may be repeated once there is room."""


def storable(text: str) -> str:
    """JavaScript's strings can hold NUL and lone surrogates, and Postgres takes neither."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\u0000")
