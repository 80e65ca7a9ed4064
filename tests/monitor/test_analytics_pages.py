import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.accounts.roles import FEEDBACK_REVIEWERS, JOB_OWNERS
from apps.monitor.analytics import report
from apps.volunteers.models import Visit
from tests.factories import make_user
from tests.history import NOON, at, past_attempt, past_job
from tests.visitors import make_visit

OVERALL = "/admin/monitor/analytics/"


@pytest.fixture
def owner(db, client):
    user = make_user("owner", groups=[JOB_OWNERS])
    client.force_login(user)
    return user


def visit_of(seconds):
    visit = make_visit()
    Visit.objects.filter(pk=visit.pk).update(started_at=NOON, ended_at=at(seconds))
    return visit


def test_with_no_attempts_the_page_says_so_and_draws_nothing(owner, client):
    text = client.get(OVERALL).text
    assert "Nothing has been computed yet" in text
    assert "data-chart" not in text


def test_an_owner_sees_the_figures_of_their_own_jobs_alone(owner, client):
    own, other = past_job(owner), past_job(make_user("other"), name="Secret plan", bytes_served=5000)
    for number, (ms, seconds) in enumerate([(10, 20), (20, 30), (90, 100)]):
        past_attempt(own, number, finished=2, visit=visit_of(seconds), map_ms=ms, bytes_served=7)
    past_attempt(own, 3, map_ms=1000)
    past_attempt(other, map_ms=5, visit=visit_of(1))

    for url in (OVERALL, f"{OVERALL}job/{own.pk}/"):
        page = client.get(url, {"by": "volunteers"})
        tally, [phase] = page.context["tally"], page.context["phases"]
        assert (tally.assigned, tally.served, tally.volunteers) == (4, 21, 3)
        assert (phase["name"], phase["spread"].median, phase["spread"].mean) == ("map", 20, 40)
        assert page.context["visits"] == {"count": 3, "median": "30 s", "mean": "50 s"}
        assert [(load.volunteers, load.entries) for load in page.context["loads"]] == [(3, 1.5)]
        assert page.context["ever"]["all_bytes_served"] == 0
        assert "Secret plan" not in page.text
        assert "family=Chrome" not in page.text
    assert client.get(f"{OVERALL}job/{other.pk}/").status_code == 404


def test_a_reviewer_cannot_open_the_analytics(db, client):
    client.force_login(make_user("reviewer", groups=[FEEDBACK_REVIEWERS]))
    assert client.get(OVERALL).status_code == 403
    assert OVERALL not in client.get("/admin/").text


def test_a_browsers_row_leads_to_its_rule(db, client):
    client.force_login(User.objects.create_superuser("root"))
    past_attempt(past_job(), visit=make_visit(), outcome="erred")
    link = "/admin/volunteers/browserrule/for/?kind=browser&family=Chrome"
    assert link.replace("&", "&amp;") in client.get(OVERALL).text
    assert client.get(link, follow=True).context["original"].family == "Chrome"


def test_the_page_reads_a_bounded_sample_and_says_so(owner, client, monkeypatch):
    monkeypatch.setattr(report, "SAMPLE", 3)
    job = past_job(owner)
    for number in range(6):
        past_attempt(job, number, map_ms=number + 1)
    with CaptureQueriesContext(connection) as queries:
        page = client.get(OVERALL)
    assert "latest 3 attempts" in page.text
    assert page.context["phases"][0]["spread"].median == 5
    assert all("LIMIT" in query["sql"] for query in queries if "jobs_attempt" in query["sql"])
