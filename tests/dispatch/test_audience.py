"""Data reaches only those whom its audience admits."""

import pytest
from django.contrib.auth.models import Group

from apps.datasets.models import Dataset
from apps.volunteers.models import Invite, Volunteer
from tests.factories import WORD_COUNT, make_job, make_user
from tests.visitors import make_site
from tests.words import word_count, words_dataset


@pytest.mark.parametrize(
    ("dataset", "job", "served"),
    [
        ("server", "server", []),
        ("trusted", "trusted", ["member"]),
        ("public", "server", []),
        ("public", "trusted", ["member"]),
        ("public", "public", ["stranger", "member", "outsider", "embedded"]),
    ],
)
def test_only_the_audience_hears_of_a_job(crowd, dataset, job, served):
    make_job(WORD_COUNT, words_dataset(10, audience=dataset), audience=job)
    visitors = {
        "stranger": crowd.add()[0],
        "member": crowd.add(trusted=True)[0],
        "outsider": crowd.add(trusted=Group.objects.create(name="Others"))[0],
        "embedded": crowd.add(trusted=True, site=make_site(make_user()))[0],
        "elsewhere": crowd.add(site=make_site(make_user("another")))[0],
    }
    crowd.exchange()
    assert [name for name, member in visitors.items() if member.heard] == served


@pytest.mark.parametrize(
    "bar",
    [
        lambda: Dataset.objects.update(audience="server"),
        lambda: Volunteer.objects.update(blocked=True),
        lambda: Volunteer.objects.all().delete(),
    ],
)
def test_access_is_checked_again_at_acceptance(crowd, bar):
    job = word_count(3, server="checks-only")
    [member] = crowd.add(trusted=True)
    crowd.exchange()
    bar()
    member.work()
    crowd.exchange()
    assert [attempt.outcome for attempt in job.attempts.all()] == ["abandoned"]


def test_a_result_needs_a_check_once_its_volunteers_trust_is_revoked(crowd):
    job = word_count(1, server="checks-only")
    [member] = crowd.add(trusted=True)
    crowd.exchange()
    Invite.objects.update(revoked=True)
    member.work()
    crowd.exchange()
    assert job.entries.get().needs == "trusted"


def test_a_blocked_volunteer_is_sent_away(crowd):
    [member] = crowd.add()
    Volunteer.objects.update(blocked=True)
    crowd.wait()
    assert [message["type"] for message in member.seat.outbox] == ["refused"]
