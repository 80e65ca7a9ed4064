"""One page of a job's answer, and its chart."""

import json
import math
from typing import Any, Literal, NamedTuple

from django import forms
from django.http import QueryDict

from apps.jobs.answers import page_of_answer
from apps.jobs.models import Job
from apps.jobs.tables import brief, is_number, show, tabulate, value_in
from barnraise.ranking import Row

PAGE_ROWS = 50
BARS = 15
LINE_POINTS = 2000
# Finding the largest values reads the whole answer. Past this size that waits until the owner sorts by them.
CHARTED_UNASKED = 500_000


class Query(forms.Form):
    q = forms.CharField(required=False, max_length=200)
    sort = forms.ChoiceField(required=False, choices=[("key", "key"), ("value", "value")])
    by = forms.CharField(required=False, strip=False, empty_value=None)
    descending = forms.BooleanField(required=False)
    page = forms.IntegerField(required=False, min_value=1, max_value=10**12)


class Bar(NamedTuple):
    """`left` and `width` are per cent of the chart, written out so that no locale can touch them."""

    key: str
    value: str
    left: str
    width: str


def answer_page(job: Job, parameters: QueryDict) -> dict[str, Any]:
    query = Query(parameters)
    query.is_valid()
    asked = query.cleaned_data
    search, page, descending = asked.get("q", ""), asked.get("page") or 1, asked["descending"]
    sort: Literal["key", "value"] = "value" if asked.get("sort") == "value" else "key"
    by = asked.get("by")
    offset = (page - 1) * PAGE_ROWS
    found = page_of_answer(
        job, offset=offset, limit=PAGE_ROWS, search=search, sort=sort, by=by, descending=descending
    )
    table = tabulate(found.rows)
    context = {"table": table, "total": found.total, "first": offset + 1, "last": offset + len(found.rows)}
    context |= {"search": search, "sort": sort, "by": by, "descending": descending}
    context |= {"page": page, "pages": math.ceil(found.total / PAGE_ROWS)}
    numeric = [column.field for column in table.columns if column.numeric]
    if numeric and found.total > 1 and (job.answer_rows <= CHARTED_UNASKED or sort == "value"):
        context |= _chart(job, search, by if by in numeric else numeric[0], found.total)
    return context


def _chart(job: Job, search: str, field: str | None, total: int) -> dict[str, Any]:
    name = field or "value"
    rows = page_of_answer(job, limit=LINE_POINTS, search=search).rows if total <= LINE_POINTS else []
    if len(rows) > BARS and all(is_number(row["key"]) for row in rows):
        values = [value if is_number(value := value_in(row, field)) else None for row in rows]
        title = f"{name} by key"
        series = [{"name": name, "values": values}]
        line = {"kind": "line", "title": title, "x": [row["key"] for row in rows], "series": series}
        return {"chart_title": title, "line": json.dumps(line)}
    if total <= BARS:
        return {"chart_title": f"{name} by key", "bars": _bars(rows, field)}
    rows = page_of_answer(job, limit=BARS, search=search, sort="value", by=field, descending=True).rows
    return {"chart_title": f"The {BARS} largest, by {name}", "bars": _bars(rows, field)}


def _bars(rows: list[Row], field: str | None) -> list[Bar]:
    pairs = [(row["key"], value) for row in rows if is_number(value := value_in(row, field))]
    reach = [0, *(value for _, value in pairs)]
    low, span = min(reach), max(reach) - min(reach) or 1
    return [
        Bar(brief(key), show(value), f"{(min(value, 0) - low) / span:.2%}", f"{abs(value) / span:.2%}")
        for key, value in pairs
    ]
