from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.utils import timezone

from apps.volunteers.admission import Access, TurnedAway, current_access
from apps.volunteers.consent import forget, forget_lapsed, with_token, withdraw_consent
from apps.volunteers.models import BrowserRule, Invite, Site, Visit, Volunteer
from apps.volunteers.networks import network_of
from barnraise import limits
from tests.factories import make_user
from tests.visitors import OWN_ORIGIN, SITE_ORIGIN, make_site, make_visit, make_volunteer

pytestmark = pytest.mark.django_db


def access_of(visit):
    return current_access([visit.pk]).get(visit.pk)


def test_a_visit_records_the_browser_and_the_effort_but_no_address():
    token = make_volunteer()
    with_token(token).update(effort=75)
    visit = make_visit(token, address="198.51.100.7")
    assert (visit.browser, visit.browser_version, visit.system, visit.effort) == ("Chrome", 156, "Linux", 75)
    stored = str([*Visit.objects.values(), *Volunteer.objects.values()])
    assert "198.51" not in stored and token not in stored


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("192.0.2.1", "192.0.2.254", True),
        ("192.0.2.1", "192.0.3.1", False),
        ("192.0.2.1", "::ffff:192.0.2.9", True),
        ("192.0.2.1", "2002:c000:0209::1", True),
        ("2001:db8:1:1::1", "2001:db8:1:ffff::2", True),
        ("2001:db8:1::1", "2001:db8:2::1", False),
        ("", "not an address", True),
    ],
)
def test_addresses_are_grouped_into_networks(one, other, same):
    assert (network_of(one) == network_of(other)) is same


@pytest.mark.parametrize(
    "end_consent",
    [
        lambda token: withdraw_consent(token, now=timezone.now()),
        forget,
        lambda token: with_token(token).update(blocked=True),
        lambda token: with_token(token).update(consent_until=timezone.now() - timedelta(seconds=1)),
        lambda token: Site.objects.update(purpose="Something else."),
        lambda token: Site.objects.update(enabled=False),
    ],
    ids=["withdrawn", "forgotten", "blocked", "lapsed", "new purpose", "site off"],
)
def test_without_consent_an_open_socket_gets_nothing_and_a_new_one_is_refused(end_consent):
    token = make_volunteer()
    visit = make_visit(token)
    assert access_of(visit) == Access(None, frozenset())
    end_consent(token)
    assert access_of(visit) is None
    with pytest.raises(TurnedAway) as refusal:
        make_visit(token)
    assert not refusal.value.retry


@pytest.mark.parametrize("token", ["guess", "\0", "\ud800"])
def test_a_made_up_token_is_refused(token):
    with pytest.raises(TurnedAway, match="No consent"):
        make_visit(token)


@pytest.mark.parametrize("origin", ["https://other.example", "http://news.example", "null", OWN_ORIGIN])
def test_a_sites_token_works_only_from_its_origins(origin):
    with pytest.raises(TurnedAway, match="origin"):
        make_visit(site=make_site(), origin=origin)


def test_a_token_of_our_own_pages_is_refused_from_an_embedding_site():
    make_site()
    with pytest.raises(TurnedAway, match="origin"):
        make_visit(trusted=True, origin=SITE_ORIGIN)


def test_a_raised_minimum_version_applies_at_the_next_socket():
    BrowserRule.objects.update_or_create(kind="browser", family="Chrome", defaults={"minimum": "157"})
    with pytest.raises(TurnedAway, match="Chrome 157 or newer"):
        make_visit()


def test_a_full_network_is_asked_to_retry_and_others_are_let_in(monkeypatch):
    monkeypatch.setattr(limits, "SOCKETS_PER_NETWORK", 2)
    first, _ = make_visit(), make_visit()
    with pytest.raises(TurnedAway) as refusal:
        make_visit()
    assert refusal.value.retry
    assert make_visit(address="198.51.100.1")
    Visit.objects.filter(pk=first.pk).update(seen_at=timezone.now() - timedelta(minutes=1))
    assert make_visit()


def test_an_embedding_site_serves_its_owners_and_trusts_nobody():
    owner = make_user("owner")
    assert access_of(make_visit(site=make_site(owner), trusted=True)) == Access({owner.pk}, frozenset())


@pytest.mark.parametrize("ending", [{"revoked": True}, {"expires_at": timezone.now()}])
def test_an_invite_gives_trust_until_it_ends(ending):
    group = Group.objects.create(name="Lab")
    visit = make_visit(trusted=group)
    assert access_of(visit).group_ids == {group.pk}
    Invite.objects.update(**ending)
    assert access_of(visit).group_ids == set()


def test_one_query_answers_for_a_whole_batch(django_assert_num_queries):
    visits = [make_visit(trusted=number % 2 == 1) for number in range(4)]
    with django_assert_num_queries(1):
        access = current_access(visit.pk for visit in visits)
    assert [bool(access[visit.pk].group_ids) for visit in visits] == [False, True, False, True]


def test_volunteers_are_forgotten_half_a_year_after_their_consent_ends():
    make_visit()
    forget_lapsed(now=timezone.now() + timedelta(days=209))
    assert Volunteer.objects.exists()
    forget_lapsed(now=timezone.now() + timedelta(days=211))
    assert not Volunteer.objects.exists() and not Visit.objects.exists()
