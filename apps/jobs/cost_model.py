"""The cost model, T = O + sum(tw + tr) / (W * D(W)), as pure arithmetic. docs/analytics.md explains it."""

import math
from dataclasses import dataclass

from barnraise.limits import MIB

CROWDS = (10, 100, 1000)

# What verification costs; dispatch, a layer above, applies these rules.
CONFIRMING_CROWD = 6
AUDIT_SHARE = 0.05
PROBATION = 10


@dataclass(frozen=True)
class Work:
    """What is left of a job."""

    entries: int
    chunks: int
    core_seconds: float
    stored_bytes: float
    output_bytes: float
    verify: str | None = None  # None when the volunteers are trusted.
    server_helps: bool = False  # It computes beside the volunteers.


@dataclass(frozen=True)
class Installation:
    """The model's constants. Each default is an assumption, which holds until it is named in `measured`."""

    cores: int
    uplink: float
    finish_seconds: float = 0.2
    reduce_rate: float = 20 * MIB
    entry_seconds: float = 0.02
    slowdown: float = 2.0
    downlink: float = 50e6 / 8
    pace: float = 1.0
    contention: float = 0.0
    largest_crowd: int = 0
    measured: frozenset[str] = frozenset()

    def damping(self, volunteers: float) -> float:
        """D(W): the share of a lone volunteer's throughput that each of W keeps."""
        return 1 / (1 + self.contention * (volunteers - 1))

    def overhead(self, work: Work) -> float:
        """O: reducing, and writing the answer."""
        return self.finish_seconds + work.output_bytes / self.reduce_rate


@dataclass(frozen=True)
class Forecast:
    volunteers: int
    seconds: float
    limit: str
    extrapolated: bool = False


def on_server(work: Work, installation: Installation) -> Forecast:
    return Forecast(
        0, installation.overhead(work) + _server_seconds(work, installation), "the server's cores"
    )


def with_volunteers(work: Work, installation: Installation, volunteers: int) -> Forecast:
    """Volunteers, the uplink and the server's checks all run at once, so the slowest sets the time."""
    busy = max(min(volunteers, work.entries), 1)
    copies, checked = verification_cost(work, busy)
    # A chunk that is cut into several entries is downloaded once by each volunteer who gets one of them.
    downloads = min(work.entries, work.chunks * busy) / max(work.chunks, 1)
    served = copies * downloads * work.stored_bytes
    tw = copies * work.core_seconds * installation.slowdown
    tr = (served + copies * work.output_bytes) / installation.downlink
    alone = _server_seconds(work, installation)
    bounds = {
        "the volunteers' speed": (tw + tr) / (installation.pace * busy * installation.damping(busy)),
        "the server's uplink": served / installation.uplink,
        "the server's checks": checked * alone,
    }
    limit = max(bounds, key=bounds.__getitem__)
    seconds = bounds[limit]
    if work.server_helps and seconds > 0:
        # The volunteers' share s takes s * seconds; the server's takes (1 - s + s * checked) * alone.
        seconds *= alone / (seconds + (1 - checked) * alone)
    beyond = volunteers > installation.largest_crowd
    return Forecast(volunteers, installation.overhead(work) + seconds, limit, beyond)


def verification_cost(work: Work, volunteers: int) -> tuple[float, float]:
    """How many volunteers compute each entry, and the share of entries that the server computes again."""
    if work.verify is None:
        return 1, 0.0
    checked, each = 1.0, work.entries / volunteers
    if work.verify == "spot-check" and each > PROBATION:
        # A streak of n takes about n more results to grow by one, so it grows as a square root.
        checked = math.sqrt(PROBATION**2 + 2 * (each - PROBATION)) / each
    return (1 + checked, AUDIT_SHARE * checked) if volunteers >= CONFIRMING_CROWD else (1, checked)


def _server_seconds(work: Work, installation: Installation) -> float:
    busy = max(min(installation.cores, work.entries), 1)
    return (work.core_seconds + work.entries * installation.entry_seconds) / busy


def in_words(seconds: float) -> str:
    """A duration, to no more precision than a forecast has."""
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 1 else "under 1 s"
