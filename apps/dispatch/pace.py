"""How much one volunteer is given, by how quick the server has seen it be."""

import math
from dataclasses import dataclass

from apps.dispatch.workers import Want, Worker

LEASE_MS = 4000
PREFETCH_MS = 1000
DEEPEST_PREFETCH = 3
TOO_LONG_TO_PREFETCH_MS = 20_000
LEEWAY = 4
FAST = 3
FAR_BEHIND = 20
BEHIND_IN_A_ROW = 3
NEWEST_WEIGHT = 0.3


@dataclass
class Pace:
    """`slowness` is the time that a lease takes this worker over the time that it takes the reference."""

    finished: int = 0
    slowness: float = 4
    lease_ms: float = 0
    behind: int = 0

    @property
    def needs_rest(self) -> bool:
        return self.behind >= BEHIND_IN_A_ROW

    def finish(self, *, took_ms: float, reference_ms: float) -> None:
        slowness = took_ms / reference_ms
        weight = NEWEST_WEIGHT if self.finished else 1
        self.slowness += weight * (min(slowness, FAR_BEHIND) - self.slowness)
        self.lease_ms += weight * (took_ms - self.lease_ms)
        self.behind = self.behind + 1 if slowness > FAR_BEHIND else 0
        self.finished += 1

    def lose(self) -> None:
        """It let its leases lapse, so it starts again from a probe."""
        self.finished = 0
        self.behind += 1

    def want(self, worker: Worker, *, slots: int, held: int, last_chunk: int | None) -> Want | None:
        capacity = self._capacity(slots)
        if capacity <= held:
            return None
        slowness = max(self.slowness, 1)
        return Want(
            worker,
            leases=capacity - held,
            lease_ms=LEASE_MS / slowness if self.finished else 0,
            patience=LEEWAY * slowness * math.ceil(capacity / slots),
            takes_stragglers=self.finished > 0 and slowness <= FAST and not held,
            turnaround_ms=self.lease_ms * math.ceil(capacity / slots),
            last_chunk=last_chunk,
        )

    def _capacity(self, slots: int) -> int:
        if not self.finished:
            return min(slots, 1)
        prefetch = min(math.ceil(PREFETCH_MS / max(self.lease_ms, 1)), DEEPEST_PREFETCH)
        if self.lease_ms > TOO_LONG_TO_PREFETCH_MS:
            prefetch = 0
        # It is earned a few at a time, so that one good answer cannot buy a stranger hundreds of leases.
        return min(slots * (1 + prefetch), 4 * self.finished)
