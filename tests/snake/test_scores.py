from datetime import timedelta

import pytest
from django.utils import timezone

from apps.snake.models import Score
from apps.snake.rules import least_seconds
from apps.snake.scores import issue_ticket
from barnraise import limits
from tests.feedback.answering import answer, post


def ticket(seconds=600):
    return issue_ticket(now=timezone.now() - timedelta(seconds=seconds))


def publish(client, **fields):
    fields = {"ticket": ticket(), "name": "Adder", "apples": 10} | fields
    return post(
        client,
        "/snake/publish/",
        **fields,
        **{} if "survey_token" in fields else {"survey_token": answer(client)},
    )


def listed(client, **fields):
    return [tuple(row.values()) for row in post(client, "/snake/scores/", **fields).json()["scores"]]


def test_the_least_time_is_five_steps_an_apple_at_each_speed():
    assert least_seconds(7) == pytest.approx(5 * (5 * 0.150 + 2 * 0.135))


def test_the_survey_comes_before_a_score(db, client):
    assert "Answer the survey first" in publish(client, survey_token="").text
    assert listed(client) == []


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"apples": 381}, "not possible"),
        ({"apples": 0}, "not possible"),
        ({"apples": 10**30}, "Apples"),
        ({"ticket": "made up"}, "did not see this game"),
        ({"name": " "}, "Name"),
        ({"name": "x" * 21}, "Name"),
        ({"name": "a\u202eb"}, "invisible"),
    ],
)
def test_an_impossible_entry_is_refused(db, client, fields, why):
    assert why in publish(client, **fields).json()["detail"]
    assert not Score.objects.exists()


def test_a_score_needs_the_time_that_it_takes(db, client):
    fresh = post(client, "/snake/start/").json()["ticket"]
    assert "not possible" in publish(client, ticket=fresh, apples=380).text
    assert "too long ago" in publish(client, ticket=ticket(13 * 3600)).text
    assert publish(client, apples=380).status_code == 200


def test_a_game_is_published_once_and_a_player_holds_one_place(db, client):
    player, game = answer(client), ticket()
    publish(client, survey_token=player, ticket=game)
    assert "published already" in publish(client, ticket=game).text
    assert "best of 10 stands" in publish(client, survey_token=player, apples=9).text
    publish(client, survey_token=player, apples=12, name="<b>蛇</b>")
    assert listed(client, survey_token=player) == [(1, "<b>蛇</b>", 12, True)]
    post(client, "/survey/forget/", survey_token=player)
    assert listed(client) == []


def test_the_list_has_the_best_ten_and_the_players_own_place(db, client):
    for apples in (*range(11, 21), 5):
        publish(client, apples=apples)
    player = answer(client)
    publish(client, survey_token=player, apples=5, name="Late")
    rows = listed(client, survey_token=player)
    assert [row[2] for row in rows[:10]] == list(range(20, 10, -1))
    assert rows[10:] == [(12, "Late", 5, True)]


def test_a_flood_from_one_network_is_refused(db, client, monkeypatch):
    monkeypatch.setattr(limits, "SCORES_PER_NETWORK_HOUR", 2)
    assert [publish(client).status_code for _ in range(3)] == [200, 200, 400]
    assert publish(client, address="198.51.100.1").status_code == 200


def test_staff_can_remove_an_entry(db, client, admin_user):
    publish(client)
    client.force_login(admin_user)
    client.post(f"/admin/snake/score/{Score.objects.get().pk}/delete/", {"post": "yes"})
    assert listed(client) == []
