"""Who asks for work, and what they are given."""

from dataclasses import dataclass

from apps.datasets.models import Chunk
from apps.jobs.models import Attempt

SLOW_LINK_BYTES_PER_MS = 1000
ROUND_TRIP_MS = 200


@dataclass(frozen=True)
class Worker:
    """A volunteer's visit, or with none, a process on one of the server's machines."""

    host: str = ""
    visit_id: int | None = None
    volunteer_id: int | None = None
    network: str = ""

    @property
    def is_server(self) -> bool:
        return self.visit_id is None


@dataclass(frozen=True, eq=False)
class Want:
    """Times are those of a server core; `patience` is how many times longer this worker is allowed."""

    worker: Worker
    leases: int = 1
    lease_ms: float = 0
    batch_ms: float | None = None
    patience: float | None = None
    takes_stragglers: bool = False
    turnaround_ms: float = 0
    last_chunk: int | None = None


@dataclass(eq=False)
class Lease:
    """One chunk, and an attempt for each entry on it. An attempt comes with its job and entry loaded."""

    chunk: Chunk
    attempts: list[Attempt]
    reference_ms: float
    seconds: float | None


def reference_ms(*, work_ms: float, download: int) -> float:
    """How long a lease takes a worker as quick as the server, on a modest link."""
    return ROUND_TRIP_MS + download / SLOW_LINK_BYTES_PER_MS + work_ms
