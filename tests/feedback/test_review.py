import csv
import io

import pytest

from apps.accounts.roles import FEEDBACK_REVIEWERS, JOB_OWNERS
from apps.feedback.models import Answer
from tests.factories import make_user
from tests.feedback.answering import answer
from tests.history import NOON
from tests.visitors import SITE_ORIGIN, make_site, make_volunteer

ANSWERS = "/admin/feedback/answer/"
INBOX = "/admin/feedback/comment/"


@pytest.fixture(autouse=True)
def _five_answers_and_a_reviewer(db, client):
    for smoothness, effort, rate in [(6, 25, 60), (5, 25, 55), (1, 100, 20)]:
        answer(
            client,
            token=make_volunteer(),
            part="helped",
            smoothness=smoothness,
            effort=effort,
            frame_rate=rate,
        )
    answer(client, smoothness=6, opinion=0, comment="<script>alert(1)</script>")
    site = make_site(survey=True)
    answer(client, site=site.key, origin=SITE_ORIGIN, smoothness=2, part="filtered", comment='=1+1,"é"\nmore')
    Answer.objects.filter(site=site).update(browser="Safari", created_at=NOON)
    client.force_login(make_user("reviewer", groups=[FEEDBACK_REVIEWERS]))


def test_each_question_has_its_distribution(client):
    smoothness, opinion = (question["votes"] for question in client.get(ANSWERS).context["questions"])
    assert (smoothness.counts, smoothness.median, smoothness.mean) == ([0, 1, 1, 0, 0, 1, 2], 5, 4)
    assert (opinion.counts, opinion.total) == ([1, 0, 0, 0, 4, 0, 0], 5)


def test_smoothness_is_set_against_effort_and_frame_rate(client):
    effort, frames = client.get(ANSWERS).context["against"].values()
    assert [votes.mean for votes in effort.values()] == [4, 5.5, None, None, 1]
    assert [votes.median for votes in frames.values()] == [1, None, None, 5.5]


def test_the_figures_and_the_export_follow_the_filters(client):
    site = Answer.objects.get(browser="Safari").site_id
    filters = {
        "part__exact=helped": 3,
        "browser=Chrome": 4,
        f"site__id__exact={site}": 1,
        "created_at__year=2030": 1,
    }
    for query, count in filters.items():
        assert client.get(f"{ANSWERS}?{query}").context["questions"][0]["votes"].total == count
        assert len(list(csv.DictReader(io.StringIO(client.get(f"{ANSWERS}export/?{query}").text)))) == count
    assert "No answer matches" in client.get(f"{ANSWERS}?browser=Lynx").text
    assert client.get(f"{ANSWERS}export/?nonsense=1").status_code == 400


def test_comments_stay_text_in_pages_and_spreadsheets(client):
    for url in (ANSWERS, INBOX):
        assert "&lt;script&gt;alert(1)" in client.get(url).text
    newest = next(csv.DictReader(io.StringIO(client.get(f"{ANSWERS}export/").text)))
    assert (newest["comment"], newest["participation"]) == ('\'=1+1,"é"\nmore', "filtered")


def test_a_reviewer_works_through_the_inbox_and_cannot_alter_an_answer(client):
    first, second = client.get(INBOX).context["cl"].result_list
    client.post(INBOX, {"action": "flag", "_selected_action": first.pk})
    assert "Comments (1 new)" in client.get(INBOX).text
    client.post(f"{INBOX}{second.pk}/change/", {"review": "reviewed", "note": "Harmless", "opinion": 6})
    kept = Answer.objects.exclude(comment="").values_list("review", "note", "opinion")
    assert list(kept) == [("flagged", "", 4), ("reviewed", "Harmless", 0)]


def test_a_job_owner_sees_no_feedback(client):
    client.force_login(make_user("owner", groups=[JOB_OWNERS]))
    assert {client.get(url).status_code for url in (ANSWERS, INBOX, f"{ANSWERS}export/")} == {403}
