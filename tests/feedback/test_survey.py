import pytest

from apps.feedback.models import Answer
from apps.volunteers.consent import forget
from barnraise import limits
from tests.feedback.answering import ANSWER, answer, post
from tests.visitors import SITE_ORIGIN, make_site, make_volunteer

pytestmark = pytest.mark.django_db


def asked(client, **fields):
    return post(client, "/survey/questions/", **fields).json()["questions"]


def test_two_questions_have_seven_labels_each(client):
    assert [(q["name"], len(set(q["labels"]))) for q in asked(client)] == [("smoothness", 7), ("opinion", 7)]


def test_the_surveys_token_holds_once(client):
    token = answer(client)
    assert asked(client, survey_token=token) == []
    assert "already answered" in post(client, "/survey/answer/", survey_token=token, **ANSWER).text
    assert asked(client, survey_token="made up")
    assert token not in str(Answer.objects.values().get())


def test_a_volunteer_who_lost_the_surveys_token_still_answers_once(client):
    token = make_volunteer()
    answer(client, token=token, part="helped", effort=40, frame_rate=59.5)
    assert post(client, "/survey/answer/", token=token, **ANSWER).status_code == 400
    stored = Answer.objects.values_list("part", "effort", "frame_rate", "browser", "system").get()
    assert stored == ("helped", 40, 59.5, "Chrome", "Linux")


@pytest.mark.parametrize(("said", "kept"), [("helped", "declined"), ("filtered", "filtered")])
def test_only_a_volunteer_can_have_helped(client, said, kept):
    answer(client, part=said, effort=40)
    assert Answer.objects.values_list("part", "effort").get() == (kept, None)


@pytest.mark.parametrize(
    "bad",
    [
        {"smoothness": ""},
        {"smoothness": 7},
        {"opinion": -1},
        {"part": "other"},
        {"effort": 101},
        {"frame_rate": "nan"},
        {"comment": "x" * 2001},
        {"comment": "\0"},
    ],
)
def test_a_bad_answer_is_refused(client, bad):
    assert post(client, "/survey/answer/", **ANSWER | bad).status_code == 400
    assert not Answer.objects.exists()


def test_zero_is_an_answer(client):
    answer(client, smoothness=0, opinion=0)
    assert Answer.objects.values_list("smoothness", "opinion").get() == (0, 0)


def test_forgetting_deletes_that_visitors_answer_alone(client):
    volunteer, survey_token = make_volunteer(), answer(client)
    answer(client, token=volunteer, part="helped")
    answer(client, comment="Stays")
    forget(volunteer)
    post(client, "/survey/forget/", survey_token=survey_token)
    post(client, "/survey/forget/")
    assert Answer.objects.get().comment == "Stays"


def test_a_site_must_switch_the_survey_on(client):
    off, on = make_site(), make_site(survey=True)
    assert asked(client, site=off.key, origin=SITE_ORIGIN) == []
    assert post(client, "/survey/answer/", site=off.key, origin=SITE_ORIGIN, **ANSWER).status_code == 400
    assert post(client, "/survey/answer/", site=on.key, **ANSWER).status_code == 403
    answer(client, site=on.key, origin=SITE_ORIGIN)
    assert Answer.objects.get().site == on


def test_a_flood_from_one_network_is_refused(client, monkeypatch):
    monkeypatch.setattr(limits, "ANSWERS_PER_NETWORK_HOUR", 2)
    addresses = ["192.0.2.1", "192.0.2.2", "192.0.2.3", "198.51.100.1"]
    replies = [post(client, "/survey/answer/", address=address, **ANSWER) for address in addresses]
    assert [reply.status_code for reply in replies] == [200, 200, 400, 200]
