"""Reading a finished job's answer: as a download, a page of a table, or a new dataset."""

import codecs
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import BinaryIO, Literal, cast

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import connection
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from apps.datasets.lifecycle import add_streams
from apps.datasets.models import Audience, Dataset
from apps.jobs.models import ANSWER_FORMAT, Job
from barnraise.errors import Refusal
from barnraise.ranking import FEW_ROWS, Offsets, Order, Row, ordered_offsets, parse_lines
from barnraise.rows import Output, render_answer
from barnraise.streaming import stream

ORDERS_KEPT = 16

# A pass over a large answer takes seconds, so the latest orders are kept for the pages that follow.
_orders: dict[tuple[str, Order, bool], Offsets] = {}
_orders_lock = threading.Lock()


@dataclass(frozen=True)
class AnswerPage:
    rows: list[Row]
    total: int


def open_answer(job: Job) -> BinaryIO:
    if job.state != Job.State.DONE:
        remedy = "Retry it." if job.state in Job.ENDED else "Wait until it is done."
        raise Refusal(f"Job {job.pk} has no answer: its state is “{job.state}”. {remedy}")
    if job.answer_format != ANSWER_FORMAT:
        raise Refusal(f"The answer of job {job.pk} was written by a newer release. Upgrade to read it.")
    with suppress(FileNotFoundError):
        if default_storage.size(job.answer_name) == job.answer_size:
            return cast(BinaryIO, default_storage.open(job.answer_name))
    raise Refusal(
        f"The answer of job {job.pk} is missing from storage, or is not whole. "
        "Restore a backup, or clone the job."
    )


def download_answer(job: Job, output: Output, *, bom: bool = False) -> StreamingHttpResponse:
    """With `bom`, CSV begins with the mark by which Excel knows UTF-8."""
    with ExitStack() as stack:
        file = stack.enter_context(open_answer(job))
        if not connection.in_atomic_block:
            # A download can take hours, and would keep its connection from the pool all that time.
            connection.close()
        blocks = render_answer(file, output)
        stack.pop_all()
    if bom and output.csv:
        blocks = chain([codecs.BOM_UTF8], blocks)
    ending, content_type = ("csv", "text/csv") if output.csv else ("jsonl", "application/x-ndjson")
    response = StreamingHttpResponse(stream(blocks, file), content_type=f"{content_type}; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, f"{_stem(job)}.{ending}") or ""
    if output == Output():
        response["Content-Length"] = job.answer_size
    response["Cache-Control"] = "private, no-store"
    # Else nginx copies the whole answer to its own disk.
    response["X-Accel-Buffering"] = "no"
    return response


def page_of_answer(
    job: Job,
    *,
    offset: int = 0,
    limit: int = 50,
    search: str = "",
    sort: Literal["key", "value"] = "key",
    by: str | None = None,
    descending: bool = False,
) -> AnswerPage:
    order = Order(search, sort, by if sort == "value" else None, descending)
    stop = offset + limit
    with open_answer(job) as file:
        if order == Order() and stop <= FEW_ROWS:
            return AnswerPage(
                parse_lines(list(islice(iter(file.readline, b""), offset, stop))), job.answer_rows
            )
        offsets = _offsets_of(job, file, order, few=sort == "value" and stop <= FEW_ROWS)
        return AnswerPage(parse_lines(list(offsets.lines(file, offset, stop))), offsets.total)


def dataset_from_answer(
    job: Job, owner: User, *, name: str = "", audience: str | None = None, **settings: object
) -> Dataset:
    """Each record is a row, `{key, value}`. Only the server sees it unless the owner says otherwise."""
    with open_answer(job) as file:
        return add_streams(
            owner,
            [(f"{_stem(job)}.jsonl", file)],
            name=name or f"Answer of {job.name}"[:200],
            audience=audience or Audience.SERVER,
            **{"trusted_group": job.trusted_group} | settings,
        )


def _offsets_of(job: Job, file: BinaryIO, order: Order, *, few: bool) -> Offsets:
    key = (f"{job.pk} {job.finished_at}", order, few)
    offsets = _orders.get(key) or ordered_offsets(file, order, first=FEW_ROWS if few else None)
    with _orders_lock:
        _orders.pop(key, None)
        _orders[key] = offsets
        if len(_orders) > ORDERS_KEPT:
            del _orders[next(iter(_orders))]
    return offsets


def _stem(job: Job) -> str:
    return slugify(job.name)[:80] or f"job-{job.pk}"
