import gzip
import re

import pytest
from django.contrib.auth.models import Group, User
from django.test import Client
from django.utils import timezone

from apps.accounts.trust import TRUSTED_VOLUNTEERS, default_trusted_group
from apps.volunteers.admission import current_access
from apps.volunteers.funnel import funnel_of
from apps.volunteers.models import Invite, Visit, Volunteer
from apps.volunteers.sites import own_site
from barnraise import limits
from tests.factories import make_dataset, make_job, make_user
from tests.visitors import OWN_ORIGIN, SITE_ORIGIN, USER_AGENT, make_site, make_visit

pytestmark = pytest.mark.django_db

COUNT = "function map(line, emit) { emit(line, 1); }"
PHONE = USER_AGENT.replace("X11; Linux x86_64", "Linux; Android 10; K").replace("Safari", "Mobile Safari")


class Page(Client):
    def __init__(self, site=None, *, origin=None, agent=USER_AGENT, address="192.0.2.1"):
        self.site = site or own_site()
        headers = {"Origin": origin or (SITE_ORIGIN if site else OWN_ORIGIN), "User-Agent": agent}
        super().__init__(enforce_csrf_checks=True, headers=headers, REMOTE_ADDR=address)

    def tell(self, action, **fields):
        return self.post(f"/volunteer/{action}/", {"site": "" if self.site.own else self.site.key, **fields})

    def submit(self, action, *, form, **fields):
        csrf = self.get(form).cookies["csrftoken"].value
        assert self.post(action, {"csrfmiddlewaretoken": csrf, **fields}).url == "/"

    def agree(self, **fields):
        return self.tell("agree", purpose=self.site.purpose, **fields).json()["token"]

    def offered(self, **fields):
        return [job["name"] for job in self.tell("offer", **fields).json()["jobs"]]


@pytest.fixture
def jobs():
    dataset = make_dataset("a\n")
    return {
        audience: make_job(COUNT, dataset, name=f"{audience} <b>job</b>", audience=audience)
        for audience in ("server", "trusted", "public")
    }


def test_the_script_of_every_page_view_is_at_most_5_kb_gzipped(client):
    response = client.get("/embed.js", headers={"Accept-Encoding": "gzip"})
    assert b"Barnraise" in gzip.decompress(response.content)
    assert len(response.content) <= 5000


@pytest.mark.parametrize("action", ["offer", "agree", "check-in", "withdraw", "forget", "count"])
@pytest.mark.parametrize("embedded", [True, False])
def test_other_origins_are_refused(action, embedded):
    page = Page(make_site() if embedded else None, origin="https://other.example")
    response = page.tell(action, purpose=page.site.purpose, step="offered")
    assert response.status_code == 403 and "Access-Control-Allow-Origin" not in response
    assert not Volunteer.objects.exists()


def test_an_offer_stores_nothing_and_sets_no_cookie():
    response = Page(make_site()).tell("offer")
    assert response["Access-Control-Allow-Origin"] == SITE_ORIGIN
    assert response.json()["purpose"] == "Count things."
    assert not response.cookies and not Volunteer.objects.exists()


def test_an_offer_names_only_the_jobs_that_the_visitor_would_get(jobs):
    invite = Invite.objects.create(label="Lab", group=default_trusted_group())
    public, trusted = jobs["public"].name, jobs["trusted"].name
    assert Page().offered() == [public]
    assert Page().offered(invite=invite.code) == [trusted, public]
    assert Page(make_site(jobs["public"].owner)).offered(invite=invite.code) == [public]
    assert Page(make_site(make_user("someone else"))).offered() == []


def test_the_volunteer_page_lists_public_jobs_as_text(jobs):
    page = Page().get("/")
    assert re.findall(r"(\w+) &lt;b&gt;job", page.text) == ["public", "public"]
    assert "<b>job" not in page.text and not page.cookies


def test_a_phone_is_told_why_and_cannot_agree():
    page = Page(agent=PHONE)
    assert "Phones are not asked" in page.get("/").text
    assert page.tell("offer").json()["filtered"]["step"] == "phone"
    assert page.tell("agree", purpose=page.site.purpose).status_code == 400


def test_a_yes_to_an_older_purpose_is_not_recorded():
    assert "purpose changed" in Page().tell("agree", purpose="An older text.").json()["detail"]
    assert not Volunteer.objects.exists()


def test_agreeing_again_keeps_the_same_volunteer():
    page = Page()
    token = page.agree()
    page.tell("withdraw", token=token)
    assert page.tell("check-in", token=token).json() == {"consenting": False}
    assert page.agree(token=token) == token
    assert page.tell("check-in", token=token).json() == {"consenting": True}


def test_a_visitor_cannot_choose_their_token_or_carry_it_to_another_site():
    assert Page().agree(token="mine") != "mine"
    token = Page().agree()
    assert Page(make_site()).agree(token=token) != token


def test_a_change_of_effort_reaches_the_open_visit():
    token = Page().agree()
    make_visit(token)
    Page().tell("check-in", token=token, effort=85)
    assert Visit.objects.get().effort == 85


@pytest.mark.parametrize("fields", [{"effort": "101"}, {"effort": "much"}, {"effort": ""}, {"invite": "\0"}])
def test_junk_in_a_check_in_is_refused(fields):
    assert Page().tell("check-in", token=Page().agree(), **fields).status_code == 400


def test_a_member_is_trusted_until_they_sign_out():
    page = Page()
    User.objects.create_user("member", password="a long phrase").groups.add(default_trusted_group())
    page.submit("/sign-in/", form="/sign-in/", username="member", password="a long phrase")
    token = page.agree()
    page.tell("check-in", token=token)
    visit = make_visit(token)
    assert current_access([visit.pk])[visit.pk].group_ids == {default_trusted_group().pk}
    page.submit("/sign-out/", form="/")
    assert current_access([visit.pk])[visit.pk].group_ids == set()


def test_an_embedding_site_cannot_link_a_volunteer_to_an_account_or_an_invite():
    page = Page(make_site())
    page.force_login(make_user("member", groups=[TRUSTED_VOLUNTEERS]))
    invite = Invite.objects.create(label="Lab", group=Group.objects.create(name="Lab"))
    page.tell("check-in", token=page.agree(), invite=invite.code)
    assert list(Volunteer.objects.values_list("user", "invite")) == [(None, None)]


def test_registrations_are_limited_for_each_network(monkeypatch):
    monkeypatch.setattr(limits, "REGISTRATIONS_PER_NETWORK_HOUR", 2)
    known, _ = Page().agree(), Page(address="192.0.2.2").agree()
    assert "Too many" in Page().tell("agree", purpose=own_site().purpose).json()["detail"]
    assert Page().agree(token=known) == known
    assert Page(address="198.51.100.1").agree()


def test_the_funnel_counts_each_step_of_one_site():
    site = make_site()
    for step in ["offered", "offered", "offered", "declined", "tablet", "accepted", "nonsense"]:
        Page(site).tell("count", step=step)
    Page(site).agree()
    Page().agree()
    funnel = funnel_of(site, now=timezone.now())
    assert (funnel.offered, funnel.accepted, funnel.declined, funnel.contributing) == (3, 1, 1, 0)
    assert {reason: n for reason, n in funnel.turned_away.items() if n} == {"Tablet": 1}
