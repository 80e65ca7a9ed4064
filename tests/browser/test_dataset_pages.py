"""The dataset admin as an owner uses it, against the real server."""

import pytest
from playwright.sync_api import expect

from barnraise import limits

WAIT = {"timeout": 60_000}
LINE = b"x" * 1023 + b"\n"


@pytest.fixture
def new_dataset(stack, page):
    stack.sign_in(page)

    def add(path):
        page.goto(f"{stack.url}/admin/datasets/dataset/add/")
        page.set_input_files("[type=file]", path)
        page.get_by_label("Server only").check()
        page.get_by_role("button", name="Add dataset").click()

    return add


def test_an_untidy_file_is_mended_without_a_second_upload(page, new_dataset, tmp_path):
    (path := tmp_path / "sales.csv").write_bytes(b"Sales\r\ntown;n\r\nK\xf6ln;1,5\r\n")
    new_dataset(path)
    expect(page.get_by_role("alert")).to_contain_text("sales.csv, line 3: the byte 0xF6", **WAIT)
    page.get_by_label("Encoding").fill("windows-1252")
    page.get_by_label("Header line").fill("2")
    page.get_by_role("button", name="read the files again").click()
    shown = ["record.town", "record.n", '"Köln"', '"1,5"']
    expect(page.locator(".dataset-records code")).to_have_text(shown, **WAIT)


def test_files_are_not_sent_before_an_audience_is_chosen(stack, page, new_dataset):
    page.goto(f"{stack.url}/admin/datasets/dataset/add/")
    page.set_input_files("[type=file]", {"name": "a.txt", "mimeType": "text/plain", "buffer": b"a\n"})
    page.get_by_role("button", name="Add dataset").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose the audience")


@pytest.mark.parametrize("resumed_from", ["the form", "the dataset's page"])
def test_a_broken_upload_goes_on_with_the_missing_piece(stack, page, new_dataset, tmp_path, resumed_from):
    lines = limits.UPLOAD_PIECE_BYTES // len(LINE) + 10
    (path := tmp_path / "long.txt").write_bytes(LINE * lines)
    page.route("**/pieces/1/", lambda route: route.fulfill(status=400, json={"detail": "Cut off."}))
    with page.expect_response("**/pieces/0/") as first_piece:
        new_dataset(path)
    expect(page.get_by_role("alert")).to_have_text("Cut off.")
    page.unroute("**/pieces/1/")

    sent = []
    page.on("request", lambda request: request.method == "PUT" and sent.append(request.url.split("/")[-2]))
    if resumed_from == "the form":
        new_dataset(path)
    else:
        page.goto(f"{stack.url}/admin/datasets/dataset/{first_piece.value.url.split('/')[6]}/change/")
        page.set_input_files("[type=file]", path)
    expect(page.locator(".stats dd").first).to_contain_text(f"{lines:,}", **WAIT)
    assert sent == ["1"]
