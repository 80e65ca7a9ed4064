"""The front page, and a job's monitor, answer and settings."""

import re
from datetime import timedelta

import pytest
from django.utils import timezone

from apps.accounts.roles import FEEDBACK_REVIEWERS, SITE_MANAGERS
from apps.datasets.models import Dataset
from apps.jobs.cells import cells_of
from apps.jobs.lifecycle import cancel_job
from apps.jobs.models import Attempt, Job, ServerWorker
from apps.monitor.panels import measure, panels_of
from apps.monitor.shares import Share, shares_of
from apps.monitor.templatetags.figures import compact, share_of
from apps.monitor.throughput import Rates, history_of, rates_of
from apps.volunteers.models import Visit
from tests.factories import WORD_COUNT, finish, make_dataset, make_job, make_user
from tests.visitors import make_site, make_visit

pytestmark = pytest.mark.django_db


@pytest.fixture
def job(client):
    client.force_login(make_user())
    return make_job(WORD_COUNT, make_dataset("a b\nb c\nc d\nd <i>\n", chunk_size=1), name="Count <words>")


def url(job, page):
    return f"/admin/jobs/job/{job.pk}/{page}/"


def attempt(job, number, by, outcome, at=None, **fields):
    at = at or timezone.now()
    times = {"leased_at": at, "expires_at": at, "finished_at": at}
    entry = job.entries.get(number=number)
    return Attempt.objects.create(
        job=job, entry=entry, by=by, outcome=outcome, **{"records": 1} | times | fields
    )


def panels_for(job, user):
    return panels_of(job, measure(job, user, now=timezone.now()))


def keys_in(page):
    return re.findall(r"<tr><td>(.*?)</td>", page.text)


def test_cells_follow_the_entries_and_a_cancelled_jobs_unfinished_ones_are_red(job):
    job.entries.filter(number=0).update(state="done")
    job.entries.filter(number=1).update(state="leased")
    job.entries.filter(number=2).update(needs="partner")
    assert cells_of(job) == "dckw"
    cancel_job(job)
    assert cells_of(job) == "dfff"


@pytest.mark.parametrize("page", ["change", "answer", "settings", "entry"])
def test_only_its_owner_opens_a_jobs_pages(client, job, page):
    assert client.get(url(job, page), {"number": 0}).status_code == 200
    client.force_login(make_user("other"))
    assert client.get(url(job, page), {"number": 0}).status_code == 404
    client.force_login(make_user("reviewer", [FEEDBACK_REVIEWERS]))
    assert client.get(url(job, page), {"number": 0}).status_code == 403


def test_the_buttons_move_a_job_and_an_illegal_move_is_explained(client, job):
    for move, state in [
        ("pause", "paused"),
        ("resume", "running"),
        ("cancel", "cancelled"),
        ("retry", "running"),
    ]:
        client.post(url(job, "move"), {"move": move})
        assert Job.objects.get().state == state
    assert "so it cannot be resumed" in client.post(url(job, "move"), {"move": "resume"}, follow=True).text
    client.force_login(make_user("other"))
    assert client.post(url(job, "move"), {"move": "cancel"}).status_code == 404


def test_settings_change_but_the_code_does_not(client, job):
    client.post(url(job, "settings"), {"name": "New", "priority": 3, "server": "always", "code": "changed"})
    assert list(Job.objects.values_list("name", "priority", "code")) == [("New", 3, WORD_COUNT)]


def test_an_owner_deletes_a_job_and_its_dataset_stays(client, job):
    finish(job)
    client.post(url(job, "delete"), {"post": "yes"})
    assert (Job.objects.count(), Dataset.objects.count()) == (0, 1)


def test_a_cell_shows_its_records_workers_timings_and_errors(client, job):
    volunteer = make_visit().volunteer
    attempt(job, 3, "anonymous", "erred", volunteer=volunteer, error="<script>")
    attempt(job, 3, "server", "accepted", host="loft", map_ms=1234)
    html = client.get(url(job, "entry"), {"number": 3}).text
    for text in ["4 to 4", "d &lt;i&gt;", str(volunteer), "&lt;script&gt;", "loft", "1,234 ms"]:
        assert text in html


def test_shares_and_mismatches_name_who_did_what(job, admin_user):
    volunteer = make_visit().volunteer
    for number in (0, 1):
        attempt(job, number, "anonymous", "accepted")
    attempt(job, 0, "anonymous", "confirmed")
    attempt(job, 1, "server", "confirmed")
    attempt(job, 2, "server", "accepted")
    attempt(job, 2, "anonymous", "rejected", volunteer=volunteer)
    assert shares_of(job) == [Share("Anonymous volunteers", 2, 1), Share("The server", 1, 1)]
    link = f"/admin/volunteers/volunteer/{volunteer.pk}/change/"
    assert link in panels_for(job, admin_user)["findings"]
    assert link not in panels_for(job, job.owner)["findings"]


def test_throughput_counts_accepted_records_by_who_computed_them(job):
    job.record_ms = 0
    after = lambda seconds: job.started_at + timedelta(seconds=seconds)  # noqa: E731
    attempt(job, 0, "server", "accepted", after(0.5), records=100)
    attempt(job, 1, "trusted", "accepted", after(11.2), records=30)
    attempt(job, 2, "anonymous", "accepted", after(11.7), records=20)
    attempt(job, 2, "server", "confirmed", after(11.8), records=20)
    assert rates_of(job, now=after(12)) == Rates(volunteers=5, server=0)
    volunteers, server = (series["values"] for series in history_of(job, now=after(12))["series"])
    assert (volunteers, server) == ([0] * 11 + [50], [100] + [0] * 11)


def test_a_rider_of_another_owner_is_counted_but_not_named(job):
    other = make_user("other")
    Dataset.objects.update(shared_with=other.groups.get())
    make_job(WORD_COUNT, job.dataset, name="Mine too")
    make_job(WORD_COUNT, job.dataset, name="Theirs", owner=other)
    Job.objects.update(record_ms=1)
    sidebar = panels_for(Job.objects.get(pk=job.pk), job.owner)["sidebar"]
    assert "Mine too" in sidebar
    assert "1 job of other owners" in sidebar
    assert "Theirs" not in sidebar


def test_the_answer_is_paged_searched_and_sorted(client):
    client.force_login(make_user())
    job = finish(
        make_job("function map(n, emit) { emit(`k${100 + n}`, {up: n, down: -n}); }", make_dataset(120))
    )
    page = lambda **query: keys_in(client.get(url(job, "answer"), query))  # noqa: E731
    assert page() == [f"k{n}" for n in range(100, 150)]
    assert page(page=3) == [f"k{n}" for n in range(200, 220)]
    assert page(q="k21", sort="value", by="down") == [f"k{n}" for n in range(219, 209, -1)]
    assert page(sort="value", by="up", descending=1)[0] == "k219"
    assert page(page="x", sort="y") == page()


def test_bars_start_from_zero_and_text_gets_no_chart(client):
    client.force_login(make_user())
    signed = finish(make_job("function map(n, emit) { emit(`<${n}`, [-1, 3][n]); }", make_dataset(2)))
    page = client.get(url(signed, "answer"))
    assert keys_in(page) == ["&lt;0", "&lt;1"]
    assert re.findall(r'x="(\S+)%" width="(\S+)%"', page.text) == [("0.00", "25.00"), ("25.00", "75.00")]
    text = finish(make_job("function map(n, emit) { emit(n, 'a'); }", make_dataset(2)))
    assert 'id="chart"' not in client.get(url(text, "answer")).text


def test_an_answer_becomes_the_next_jobs_dataset(client, job):
    reply = client.post(url(finish(job), "reuse"))
    dataset = Dataset.objects.latest("pk")
    assert reply.url == f"/admin/jobs/job/add/?dataset={dataset.pk}"
    assert (dataset.format, dataset.audience) == ("jsonl", "server")


def test_the_front_page_says_whether_server_workers_are_alive(client, job):
    ServerWorker.objects.create(name="loft", cores=4, seen_at=timezone.now() + timedelta(hours=1))
    assert "4 cores on 1 machine" in client.get("/admin/").text
    ServerWorker.objects.update(seen_at=timezone.now() - timedelta(minutes=5))
    assert ">Down<" in client.get("/admin/").text


def test_the_front_page_shows_each_role_only_its_own(client, job):
    manager, site = make_user("manager", [SITE_MANAGERS]), make_site()
    site.managers.add(manager)
    for where in (site, None):
        make_visit(site=where)
    Visit.objects.update(seen_at=timezone.now() + timedelta(hours=1))

    def seen_by(user):
        client.force_login(user)
        page = client.get("/admin/").text
        return "Count &lt;words&gt;" in page, re.findall(r"Volunteers online</dt><dd>(\d+)", page)

    assert seen_by(job.owner) == (True, ["2"])
    assert seen_by(make_user("other")) == (False, ["2"])
    assert seen_by(manager) == (False, ["1"])
    assert seen_by(make_user("reviewer", [FEEDBACK_REVIEWERS])) == (False, [])


def test_figures_never_round_up_to_all_or_down_to_none():
    assert [share_of(part, 1000) for part in (0, 1, 999, 1000)] == ["0%", "<1%", "99%", "100%"]
    assert [compact(n) for n in (0, 0.25, 999, 999.6, 1_250_000)] == ["0", "0.25", "999", "1 k", "1.25 M"]
