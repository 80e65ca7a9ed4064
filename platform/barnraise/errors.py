"""The one exception that every interface shows to its user as it is."""


class Refusal(Exception):
    """A request that cannot be met. The message names the cause and the remedy."""
