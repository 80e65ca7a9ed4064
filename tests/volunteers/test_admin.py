from html import unescape

import pytest
from django.contrib.auth.models import Group, Permission, User
from django.utils import timezone

from apps.accounts.roles import JOB_OWNERS, SITE_MANAGERS
from apps.accounts.trust import default_trusted_group
from apps.volunteers.consent import with_token
from apps.volunteers.embedding import tidy_origin
from apps.volunteers.funnel import funnel_of
from apps.volunteers.models import BrowserRule, Invite, Site, Volunteer
from apps.volunteers.sites import own_site
from barnraise.errors import Refusal
from tests.factories import WORD_COUNT, make_dataset, make_job, make_user
from tests.visitors import make_site, make_visit, make_volunteer

pytestmark = pytest.mark.django_db

ADMIN = "/admin/volunteers"


@pytest.fixture
def manager(client):
    user = User.objects.create_user("manager", is_staff=True)
    user.groups.add(Group.objects.get(name=SITE_MANAGERS))
    client.force_login(user)
    return user


@pytest.fixture
def superuser(client):
    client.force_login(User.objects.create_superuser("root"))


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("HTTPS://WWW.Example.org/", "https://www.example.org"),
        ("https://example.org:443", "https://example.org"),
        ("http://localhost:3000", "http://localhost:3000"),
        ("https://bücher.example", "https://xn--bcher-kva.example"),
        ("http://[::1]:8080/", "http://[::1]:8080"),
    ],
)
def test_an_origin_is_stored_as_a_browser_sends_it(typed, sent):
    assert tidy_origin(typed) == sent


@pytest.mark.parametrize(
    "typed",
    ["example.org", "*", "null", "https://*.example.org", "https://a.example/blog", "http://a:b", "ftp://a"],
)
def test_what_is_not_an_origin_is_refused(typed):
    with pytest.raises(Refusal):
        tidy_origin(typed)


def test_a_manager_adds_a_site_and_lands_on_its_snippet(client, manager, settings):
    settings.PUBLIC_URL = "https://crowd.example"
    owner = make_user("owner", groups=[JOB_OWNERS])
    form = {"name": "Blog", "purpose": "Science.", "origins": "https://Blog.example/", "owners": [owner.pk]}
    page = client.post(f"{ADMIN}/site/add/", form | {"asks": "with-work", "enabled": "on"}, follow=True)
    site = manager.managed_sites.get()
    assert site.origins == "https://blog.example"
    text = unescape(page.text)
    assert f'<script src="https://crowd.example/embed.js" data-site="{site.key}" defer></script>' in text
    assert "connect-src https://crowd.example wss://crowd.example" in text


def test_a_manager_reaches_only_their_own_sites_and_volunteers(client, manager):
    mine, theirs = make_site(name="Mine"), make_site(name="Theirs")
    mine.managers.add(manager)
    near, far = (with_token(make_volunteer(site=site)).get() for site in (mine, theirs))
    for listing in ("site", "volunteer"):
        text = client.get(f"{ADMIN}/{listing}/").text
        assert "Mine" in text and "Theirs" not in text
    for path in (f"site/{theirs.pk}", f"site/{own_site().pk}", f"volunteer/{far.pk}"):
        assert client.get(f"{ADMIN}/{path}/change/").status_code == 302
    client.post(f"{ADMIN}/volunteer/", {"action": "block", "_selected_action": [near.pk, far.pk]})
    assert list(Volunteer.objects.filter(blocked=True)) == [near]
    assert client.get(f"{ADMIN}/invite/").status_code == 403
    assert client.get(f"{ADMIN}/browserrule/").status_code == 403


def test_a_manager_can_delete_their_site_with_its_volunteers(client, manager):
    site = make_site()
    site.managers.add(manager)
    make_visit(site=site)
    client.post(f"{ADMIN}/site/{site.pk}/delete/", {"post": "yes"})
    assert not Site.objects.filter(pk=site.pk).exists() and not Volunteer.objects.exists()


def test_only_a_groups_members_can_invite_to_it(client, manager):
    manager.user_permissions.set(Permission.objects.filter(codename__endswith="_invite"))
    group = default_trusted_group()
    client.post(f"{ADMIN}/invite/add/", {"label": "Me", "group": group.pk})
    assert not Invite.objects.exists()
    manager.groups.add(group)
    page = client.post(f"{ADMIN}/invite/add/", {"label": "Me", "group": group.pk}, follow=True)
    assert f"http://testserver/?invite={Invite.objects.get().code}" in page.text


def test_a_revoked_link_says_so_to_whoever_opens_it(client, superuser):
    invite = Invite.objects.create(label="Lab", group=default_trusted_group())
    client.post(f"{ADMIN}/invite/", {"action": "revoke", "_selected_action": [invite.pk]})
    assert "expired or was revoked" in client.get("/", {"invite": invite.code}).text


def test_staff_see_each_volunteers_record_and_who_contributes(client, superuser):
    job, now = make_job(WORD_COUNT, make_dataset("a\n")), timezone.now()
    honest, liar, _idle = (make_visit().volunteer for _ in range(3))
    common = {"entry": job.entries.get(), "leased_at": now, "expires_at": now, "records": 1}
    for volunteer, outcome in [(honest, "accepted"), (honest, "confirmed"), (liar, "rejected")]:
        job.attempts.create(volunteer=volunteer, outcome=outcome, **common)
    assert funnel_of(own_site(), now=now).contributing == 1
    assert "2 good, 0 wrong" in client.get(f"{ADMIN}/volunteer/{honest.pk}/change/").text
    assert "server contradicted" in client.get(f"{ADMIN}/volunteer/{liar.pk}/change/").text
    listed = {
        standing: client.get(f"{ADMIN}/volunteer/", {"standing": standing}).context["cl"].result_count
        for standing in ("online", "mismatched", "blocked")
    }
    assert listed == {"online": 3, "mismatched": 1, "blocked": 0}


def test_a_link_to_a_family_opens_its_rule_or_starts_one(client, superuser):
    rule = BrowserRule.objects.get(family="Firefox")
    assert client.get(f"{ADMIN}/browserrule/for/?kind=browser&family=Firefox").url.endswith(
        f"/{rule.pk}/change/"
    )
    assert (
        'value="Vivaldi"'
        in client.get(f"{ADMIN}/browserrule/for/?kind=browser&family=Vivaldi", follow=True).text
    )
