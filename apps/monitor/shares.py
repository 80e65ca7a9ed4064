"""Who computed a job's entries, who confirmed them, and whose results the server contradicted."""

from dataclasses import dataclass

from django.db.models import Count, QuerySet

from apps.jobs.models import Attempt, Job

By, Outcome = Attempt.By, Attempt.Outcome
NAMES = {By.ANONYMOUS: "Anonymous volunteers", By.TRUSTED: "Trusted volunteers", By.SERVER: "The server"}


@dataclass(frozen=True)
class Share:
    """Counts of entries. One entry may be confirmed twice: by a partner, and by the server's audit."""

    who: str
    computed: int
    confirmed: int


def shares_of(job: Job) -> list[Share]:
    standing = job.attempts.filter(outcome__in=[Outcome.ACCEPTED, Outcome.CONFIRMED])
    counts = {
        (by, outcome): n for by, outcome, n in standing.values_list("by", "outcome").annotate(n=Count("*"))
    }
    shares = (
        Share(name, counts.get((by, Outcome.ACCEPTED), 0), counts.get((by, Outcome.CONFIRMED), 0))
        for by, name in NAMES.items()
    )
    return [share for share in shares if share.computed or share.confirmed]


def mismatches_of(job: Job) -> QuerySet[Attempt]:
    rejected = job.attempts.filter(outcome=Outcome.REJECTED).defer("output", "counters")
    return rejected.select_related("entry", "volunteer").order_by("-pk")
