"""The admin's page for a new job, as its script posts it."""

import re
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.datasets.models import Dataset
from apps.jobs.models import Job
from apps.jobs.programs import side_files_of
from tests.factories import WORD_COUNT, answer_of, finish, make_dataset, make_job, make_user

pytestmark = pytest.mark.django_db

ADD, TRY = "/admin/jobs/job/add/", "/admin/jobs/job/try/"


@pytest.fixture
def post(client):
    client.force_login(make_user())
    usual = {"name": "Words", "code": WORD_COUNT, "audience": "server", "source": "dataset"}
    usual |= {"server": "fallback", "verify": "confirm", "priority": 0, "skip_bad": 0, "seed": 0}
    return lambda url, **fields: client.post(url, usual | fields)


def test_a_job_gets_its_parameters_and_side_files_as_they_were_typed(post):
    code = '\r\nfunction map(n, emit, c) {\r\n  emit(n, c.params.text + c.text("t.txt"));\r\n}'
    side_file = SimpleUploadedFile("t.txt", b"!")
    params = {"param_name": ["text", ""], "param_value": [" a\r\nb", ""]}
    reply = post(ADD, source="range", range=2, code=code, side_files=side_file, **params)
    job = Job.objects.get()
    assert reply.json() == {"url": f"/admin/jobs/job/{job.pk}/change/"}
    assert job.code == code.replace("\r", "")
    assert answer_of(finish(job)) == [(0, " a\nb!"), (1, " a\nb!")]


def test_the_audience_must_be_chosen(post):
    reply = post(ADD, dataset=make_dataset("a").pk, audience="")
    assert list(reply.json()["errors"]) == ["audience"]
    assert not Job.objects.exists()


def test_two_parameters_cannot_share_a_name(post):
    reply = post(ADD, source="range", range=1, param_name=["k", "k"], param_value=["1", "2"])
    assert reply.json()["errors"] == {"__all__": ["Each parameter needs a name of its own."]}


def test_dropped_files_take_the_jobs_audience_only_when_it_starts(post):
    dataset = make_dataset("a", audience="server")
    fields = {"source": "files", "uploaded": dataset.pk, "audience": "public"}
    assert post(TRY, **fields).status_code == 200
    assert post(ADD, **fields, skip_bad=10**6).status_code == 400
    assert Dataset.objects.get().audience == "server"
    assert post(ADD, **fields).status_code == 200
    assert Dataset.objects.get().audience == "public"


def test_a_chosen_dataset_is_never_widened(post):
    reply = post(ADD, dataset=make_dataset("a", audience="server").pk, audience="public")
    assert "wider than its dataset's" in reply.json()["errors"]["__all__"][0]
    assert Dataset.objects.get().audience == "server"


def test_another_owners_dataset_and_job_are_out_of_reach(post, client):
    theirs = make_job(WORD_COUNT, make_dataset("secret", make_user("other")))
    unused = make_dataset("secret", theirs.owner)
    assert list(post(TRY, dataset=unused.pk).json()["errors"]) == ["dataset"]
    assert list(post(TRY, source="files", uploaded=unused.pk).json()["errors"]) == ["uploaded"]
    assert list(post(TRY, source="range", range=1, clone=theirs.pk).json()["errors"]) == ["clone"]
    assert client.get(ADD, {"clone": theirs.pk}).status_code == 404
    assert client.get("/admin/jobs/job/preview/", {"dataset": unused.pk}).status_code == 404


def test_try_shows_output_log_and_estimate_and_saves_nothing(post):
    code = 'function map(n, emit) { console.log("<i>seen", n); emit("<b>", n); }'
    html = post(TRY, source="range", range=3, code=code, name="", audience="").json()["html"]
    assert html.count("<td>&lt;b&gt;</td>") == 3
    assert "&lt;i&gt;seen 2" in html
    assert "Volunteers will not pay off" in html
    assert not Dataset.objects.exists()
    assert not Job.objects.exists()


@pytest.mark.parametrize("fault", ["line.no.such;", "let = = 1;"])
def test_try_names_the_line_of_an_error(post, fault):
    code = f"\nfunction map(line, emit) {{\n  {fault}\n}}"
    assert post(TRY, dataset=make_dataset("a\nb").pk, code=code).json()["line"] == 3


def test_a_clone_keeps_the_side_files_that_are_ticked(post, client):
    job = make_job(WORD_COUNT, make_dataset("a"), {"keep": b"1", "drop": b"2"}, params={"items": "x"})
    page = client.get(ADD, {"clone": job.pk}).text
    assert 'name="param_name" value="items"' in page
    assert "function combine(a, b) { return a + b; }" in page
    post(ADD, dataset=job.dataset_id, clone=job.pk, kept_side_files=["keep"])
    assert dict(side_files_of(Job.objects.latest("pk"))) == {"keep": b"1"}


def test_the_tutorials_job_adds_up_the_sample_log(post):
    root = Path(__file__).parents[2]
    code = re.search(r"```js\n(.*?)```", (root / "docs/tutorial.md").read_text(), re.DOTALL)[1]
    log = (root / "fixtures/data/access.log").read_text()
    expected = {}
    for path, size in re.findall(r'"\w+ (\S+) HTTP/1.1" \d+ (\S+)', log):
        totals = expected.setdefault(path, {"hits": 0, "bytes": 0})
        totals["hits"] += 1
        totals["bytes"] += 0 if size == "-" else int(size)
    post(ADD, dataset=make_dataset(log).pk, code=code)
    assert dict(answer_of(finish(Job.objects.get()))) == expected
