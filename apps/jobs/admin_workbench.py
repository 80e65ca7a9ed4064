"""The one page on which a job is made. Its script posts the form, so a refusal leaves the page as it was."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from django.contrib.auth.decorators import permission_required
from django.contrib.auth.models import User
from django.db import transaction
from django.forms import model_to_dict
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.urls import reverse

from apps.datasets.access import datasets_open_to
from apps.datasets.forms import NewDatasetForm
from apps.datasets.lifecycle import add_dataset
from apps.datasets.models import READ_OPTIONS
from apps.datasets.preview import preview_of
from apps.jobs.access import jobs_of
from apps.jobs.forecast import estimate_trial
from apps.jobs.forms import JobForm
from apps.jobs.lifecycle import CLONED, submit_job
from apps.jobs.models import Job
from apps.jobs.preflight import try_job
from apps.jobs.tables import tabulate
from apps.sandbox.examples import examples
from apps.sandbox.work import JobError, SandboxLost
from barnraise.errors import Refusal
from barnraise.rows import as_text

PREVIEWED = 4
CODE_LINE = re.compile(r"\bline (\d{1,9}) of the job:")
FIRST_CODE = """\
// Called once a record. Emit any number of keys, each with a value.
function map(record, emit, context) {
  emit("records", 1);
}

// Optional: folds two values of one key.
function combine(a, b) {
  return a + b;
}
"""


def blank_form(request: HttpRequest) -> dict[str, Any]:
    """The page's context: empty, or filled in from `?dataset=` or `?clone=`."""
    initial: dict[str, Any] = {"code": FIRST_CODE}
    dataset_form = NewDatasetForm(auto_id="reading_%s")
    context: dict[str, Any] = {"title": "New job", "reading": [dataset_form[name] for name in READ_OPTIONS]}
    if "dataset" in request.GET:
        initial |= {"source": "dataset", "dataset": request.GET["dataset"]}
    if "clone" in request.GET:
        original = get_object_or_404(jobs_of(request.user), pk=_id_in(request, "clone"))
        initial |= model_to_dict(original, CLONED) | {"source": "dataset", "clone": original.pk}
        context |= {"params": sorted(original.params.items()), "side_files": original.side_files.all()}
        context["title"] = f"Clone of {original.name}"
    shown = ("name", "title", "description", "purpose", "code", "params", "records")
    context["examples"] = [{field: getattr(example, field) for field in shown} for example in examples()]
    return {**context, "form": JobForm(owner=cast(User, request.user), initial=initial)}


def start_view(request: HttpRequest, on_start: Callable[[Job], object]) -> HttpResponse:
    def start(job: Job, side_files: dict[str, bytes]) -> dict[str, Any]:
        on_start(submit_job(job, side_files))
        return {"url": reverse("admin:jobs_job_change", args=[job.pk])}

    return _with_job(request, start, trial=False)


def try_view(request: HttpRequest) -> HttpResponse:
    return _with_job(request, _try, trial=True)


def preview_view(request: HttpRequest) -> HttpResponse:
    dataset = get_object_or_404(datasets_open_to(request.user), pk=_id_in(request, "dataset"))
    context: dict[str, Any] = {"dataset": dataset}
    try:
        context["records"] = [as_text(shown.record) for shown in preview_of(dataset, PREVIEWED)]
    except Refusal as refusal:
        context["refusal"] = refusal
    return render(request, "jobs/preview.html", context)


@permission_required("datasets.add_dataset", raise_exception=True)
def sample_view(request: HttpRequest) -> HttpResponse:
    example = next((each for each in examples() if each.name == request.POST.get("example")), None)
    if example is None or example.records is not None:
        raise Http404
    with tempfile.TemporaryDirectory() as folder:
        dataset = add_dataset(cast(User, request.user), example.write_sample(Path(folder)))
    return JsonResponse({"dataset": dataset.pk})


def _with_job(
    request: HttpRequest, use: Callable[[Job, dict[str, bytes]], dict[str, Any]], *, trial: bool
) -> HttpResponse:
    form = JobForm(request.POST, request.FILES, owner=cast(User, request.user), trial=trial)
    if form.is_valid():
        try:
            with transaction.atomic():
                reply = use(*form.build())
                # A trial leaves no range behind.
                transaction.set_rollback(trial)
            return JsonResponse(reply)
        except (Refusal, JobError, SandboxLost) as refusal:
            form.add_error(None, str(refusal))
    return JsonResponse({"errors": form.errors}, status=400)


def _try(job: Job, side_files: dict[str, bytes]) -> dict[str, Any]:
    try:
        trial = try_job(job, side_files)
    except JobError as error:
        context: dict[str, Any] = {"error": str(error), "log": error.log}
    else:
        context = {"trial": trial, "error": trial.reduce_error, "log": trial.log, "dataset": job.dataset}
        context |= {"table": tabulate(trial.rows), "counters": sorted(trial.counters.items())}
        context["advice"] = estimate_trial(job, trial).advice
    line = CODE_LINE.search(context["error"])
    html = render_to_string("jobs/trial.html", context)
    return {"html": html, "error": context["error"], "line": line and int(line[1])}


def _id_in(request: HttpRequest, name: str) -> int:
    given = request.GET.get(name, "")
    return int(given) if given.isdecimal() and len(given) < 19 else 0
