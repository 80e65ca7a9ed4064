import re
from datetime import timedelta

from django.utils import timezone

from apps.accounts.models import Token
from apps.accounts.roles import JOB_OWNERS
from apps.accounts.tokens import issue_home_token, issue_token, user_of
from tests.factories import make_user


def call_api(client, secret):
    return client.get("/api/v1/jobs/", headers={"Authorization": f"Bearer {secret}"}).status_code


def test_a_token_made_in_the_admin_is_shown_once_stored_hashed_and_dead_once_revoked(client, owner):
    client.force_login(owner)
    made = client.post("/admin/accounts/token/add/", {"name": "laptop"})
    secret = re.search(r"barn_[0-9a-f]{64}", made.text)[0]
    token = Token.objects.get()
    assert "no-store" in made["Cache-Control"]
    assert secret not in f"{Token.objects.values().get()} {client.cookies} {dict(client.session)}"
    for page in ("", f"{token.pk}/change/", f"{token.pk}/history/"):
        shown = client.get(f"/admin/accounts/token/{page}").text
        assert "laptop" in shown and secret not in shown
    assert call_api(client, secret) == 200
    assert Token.objects.get().used_on is not None

    client.post("/admin/accounts/token/", {"action": "revoke", "_selected_action": token.pk})
    assert call_api(client, secret) == 401


def test_an_owner_cannot_make_or_revoke_a_token_of_another(client, owner):
    other = make_user("other", groups=[JOB_OWNERS])
    secret = issue_token(other, "theirs")
    client.force_login(owner)
    client.post("/admin/accounts/token/", {"action": "revoke", "_selected_action": Token.objects.get().pk})
    client.post("/admin/accounts/token/add/", {"name": "mine", "user": other.pk})
    assert user_of(secret) == other
    assert Token.objects.get(name="mine").user == owner


def test_an_expired_token_and_a_deactivated_account_open_nothing(client, owner):
    assert call_api(client, issue_token(owner, "old", timezone.now() - timedelta(seconds=1))) == 401
    secret = issue_token(owner, "new", timezone.now() + timedelta(days=1))
    assert call_api(client, secret) == 200
    owner.is_active = False
    owner.save()
    assert call_api(client, secret) == 401


def test_a_token_gives_no_more_than_its_users_role(client, db):
    assert call_api(client, issue_token(make_user("nobody", groups=[]), "any")) == 403


def test_the_homes_token_is_kept_while_it_works_and_replaced_when_revoked(owner):
    first = issue_home_token(owner)
    assert issue_home_token(owner, first) == first
    Token.objects.all().delete()
    second = issue_home_token(owner, first)
    assert second != first and user_of(second) == owner
