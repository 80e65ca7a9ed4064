from apps.datasets.models import Dataset
from apps.jobs.models import Job
from tests.datasets.stored import partitioned, queued, stored_records
from tests.factories import make_user

PAGES = "/admin/datasets/dataset/"


def form_of(dataset, **changes):
    return {"name": dataset.name, "audience": "server", "trusted_group": dataset.trusted_group_id, **changes}


def test_a_range_is_made_only_once_its_audience_is_chosen(signed_in):
    form = signed_in.get(f"{PAGES}add/").context["adminform"].form
    given = {field.name: field.value() for field in form if field.value() is not None} | {"range": 12}
    assert list(signed_in.post(f"{PAGES}add/", given).context["adminform"].form.errors) == ["audience"]
    signed_in.post(f"{PAGES}add/", given | {"audience": "public"})
    assert Dataset.objects.values_list("records", "audience", "state").get() == (12, "public", "ready")


def test_the_preview_shows_records_as_text(signed_in, owner):
    dataset = partitioned(queued(owner, b'"<b>\\ud83d"\n12345678901234567890\n', "<i>.jsonl"))
    page = signed_in.get(f"{PAGES}{dataset.pk}/change/").text
    assert "&quot;&lt;b&gt;\\ud83d&quot;" in page
    assert "&quot;12345678901234567890&quot;" in page
    assert "<i>" not in page


def test_a_damaged_chunk_is_reported_in_place_of_the_preview(signed_in, owner, settings):
    dataset = partitioned(queued(owner, b"a\n"))
    (settings.MEDIA_ROOT / dataset.chunks.get().stored_name).write_bytes(b"junk")
    assert "(a.txt from line 1) is corrupt in storage" in signed_in.get(f"{PAGES}{dataset.pk}/change/").text


def test_a_failure_shows_the_files_top_and_can_be_mended_in_place(signed_in, owner):
    dataset = partitioned(queued(owner, b"Sales in May\nk,v\n1,2\n", "a.csv"))
    address = f"{PAGES}{dataset.pk}/change/"
    page = signed_in.get(address).text
    assert "--header-line" in page
    assert "Sales in May" in page
    given = form_of(dataset, format="csv", header_line=2, chunk_size=100, _retry="")
    assert "There is no encoding" in signed_in.post(address, given | {"encoding": "x"}, follow=True).text
    signed_in.post(address, given)
    assert stored_records(partitioned(dataset)) == [{"k": "1", "v": "2"}]


def test_a_shared_dataset_can_be_read_but_not_changed_or_deleted(signed_in, owner):
    dataset = partitioned(queued(make_user("other"), b"secret\n", name="Theirs"))
    address = f"{PAGES}{dataset.pk}/"
    assert "Theirs" not in signed_in.get(PAGES).text
    assert "secret" not in signed_in.get(f"{address}change/", follow=True).text

    dataset.shared_with = owner.groups.create(name="Analysts")
    dataset.save()
    assert "secret" in signed_in.get(f"{address}change/").text
    assert signed_in.post(f"{address}change/", form_of(dataset, audience="public")).status_code == 403
    assert signed_in.post(f"{address}delete/", {"post": "yes"}).status_code == 403
    selection = {"action": "delete_selected", "_selected_action": dataset.pk, "post": "yes"}
    assert signed_in.post(PAGES, selection).status_code == 403
    assert Dataset.objects.get().audience == "server"


def test_deleting_waits_for_the_datasets_jobs(signed_in, owner):
    dataset = partitioned(queued(owner, b"a\n"))
    job = Job.objects.create(owner=owner, dataset=dataset, trusted_group=dataset.trusted_group)
    address = f"{PAGES}{dataset.pk}/delete/"
    assert "1 job that uses a.txt" in signed_in.post(address, {"post": "yes"}).text
    job.delete()
    signed_in.post(address, {"post": "yes"})
    assert not Dataset.objects.exists()
