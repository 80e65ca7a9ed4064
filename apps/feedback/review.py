"""The figures and the export that reviewers get, for whichever answers they have filtered."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean, median
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse

from apps.feedback.models import QUESTIONS, Answer
from apps.monitor.analytics.charts import bars
from barnraise.spreadsheets import safe_cell

EFFORT_BANDS = {
    "Did not help": ~Q(part=Answer.Part.HELPED),
    "1–25%": Q(effort__lte=25),
    "26–50%": Q(effort__gt=25, effort__lte=50),
    "51–75%": Q(effort__gt=50, effort__lte=75),
    "76–100%": Q(effort__gt=75),
}
FRAME_RATE_BANDS = {
    "Under 30": Q(frame_rate__lt=30),
    "30–45": Q(frame_rate__gte=30, frame_rate__lt=45),
    "45–55": Q(frame_rate__gte=45, frame_rate__lt=55),
    "55 and over": Q(frame_rate__gte=55),
}
COLUMNS = {
    "date": "created_at",
    "site": "site__name",
    "participation": "part",
    **{name: name for name in (*QUESTIONS, "effort", "frame_rate", "browser", "browser_version", "system")},
    **{name: name for name in ("comment", "review", "note")},
}


@dataclass(frozen=True)
class Votes:
    """How many chose each of 0 to 6."""

    counts: list[int]

    @property
    def values(self) -> list[int]:
        return [value for value, count in enumerate(self.counts) for _ in range(count)]

    @property
    def total(self) -> int:
        return sum(self.counts)

    @property
    def median(self) -> float | None:
        return median(self.values) if self.total else None

    @property
    def mean(self) -> float | None:
        return fmean(self.values) if self.total else None


def votes_on(question: str, answers: QuerySet[Answer]) -> Votes:
    counts = dict(answers.order_by().values_list(question).annotate(Count("pk")))
    return Votes([counts.get(value, 0) for value in QUESTIONS[question][1].values])


def smoothness_by(bands: Mapping[str, Q], answers: QuerySet[Answer]) -> dict[str, Votes]:
    return {name: votes_on("smoothness", answers.filter(band)) for name, band in bands.items()}


def summary_of(answers: QuerySet[Answer]) -> dict[str, Any]:
    questions = []
    for name, (text, scale) in QUESTIONS.items():
        votes = votes_on(name, answers)
        chart = bars(text, map(str, scale.values), {"Answers": votes.counts}, height=170)
        rows = list(zip(scale.choices, votes.counts, strict=True))
        questions.append({"text": text, "votes": votes, "chart": chart, "rows": rows})
    against = {"effort": EFFORT_BANDS, "frames a second": FRAME_RATE_BANDS}
    return {
        "questions": questions,
        "against": {name: smoothness_by(bands, answers) for name, bands in against.items()},
    }


def write_csv(answers: QuerySet[Answer], out: HttpResponse) -> None:
    writer = csv.writer(out)
    writer.writerow(COLUMNS)
    for row in answers.values_list(*COLUMNS.values()).iterator():
        writer.writerow(safe_cell(cell) if isinstance(cell, str) else cell for cell in row)
