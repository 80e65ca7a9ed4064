"""An owner in the admin, from a dropped file to the download, under the real content security policy."""

import csv
import json
import random
from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.browser.volunteering import press, visitor, volunteer

expect.set_options(timeout=60_000)

SALES = """function map(row, emit, context) {
  console.log("saw", row.town);
  context.count("rows");
  const region = JSON.parse(context.text("regions.json"))[row.town];
  emit(region + context.params.suffix, Number(row.%s));
}
function combine(a, b) { return a + b; }"""
REGIONS = {"Köln": "west", "Görlitz": "<b>east</b>", "Lübeck": "=north"}


@pytest.fixture
def owner(browser, stack):
    with visitor(browser, timezone_id="Asia/Tokyo") as page:
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        stack.sign_in(page)
        yield page
    assert faults == []


def type_code(page, code):
    page.get_by_role("textbox", name="Code").press("Control+a")
    page.keyboard.press("Delete")
    page.keyboard.insert_text(code)


def cells(page, kind):
    return page.locator(f"[data-cell={kind}] b")


def test_an_untidy_file_becomes_a_downloaded_answer(owner, browser, stack, tmp_path):
    draw = random.Random(1)
    sales = [(draw.choice(list(REGIONS)), draw.randrange(100)) for _ in range(300)]
    text = "town;amount\r\n" + "".join(f"{town};{amount}\r\n" for town, amount in sales)
    (tmp_path / "sales.csv").write_bytes(text.encode("cp1252"))
    (tmp_path / "regions.json").write_text(json.dumps(REGIONS))
    totals = Counter()
    for town, amount in sales:
        totals[f"{REGIONS[town]}!"] += amount

    owner.get_by_role("link", name="New job").click()
    owner.set_input_files("#files", tmp_path / "sales.csv")
    expect(owner.locator("#preview")).to_contain_text("encoding")
    owner.get_by_label("Encoding").fill("windows-1252")
    press(owner, "Read them again")
    expect(owner.locator("#preview")).to_contain_text(f'{{"town":"{sales[0][0]}","amount":"{sales[0][1]}"}}')

    # An option that changes later still counts, without the button.
    owner.get_by_label("Chunk size").fill("1000")
    owner.get_by_label("Side files").set_input_files(tmp_path / "regions.json")
    press(owner, "Add a parameter")
    owner.get_by_label("Parameter's name").fill("suffix")
    owner.get_by_label("Parameter's value").fill("!")
    type_code(owner, SALES % "amuont")
    press(owner, "Try")
    expect(owner.locator("#trial")).to_contain_text("line 2 of sales.csv")
    expect(owner.locator(".cm-lintRange-error").first).to_contain_text("emit")
    type_code(owner, SALES % "amount")
    owner.keyboard.press("Control+Enter")
    for shown in ["On the server alone", "west!", "saw Köln"]:
        expect(owner.locator("#trial")).to_contain_text(shown)

    # The refusal costs nothing: the upload, the code, the parameter and the side file are used below.
    press(owner, "Start the job")
    expect(owner.locator(".errorlist")).to_contain_text("Choose who may compute")
    owner.get_by_label("Any visitor").check()
    owner.get_by_text("Timing, checks and bad records").click()
    owner.get_by_label("The server", exact=True).select_option("checks-only")
    press(owner, "Start the job")

    expect(owner.locator("#notices")).to_contain_text("No volunteer")
    expect(cells(owner, "w")).not_to_have_text("0")
    total = cells(owner, "w").inner_text()
    assert int(total) > 3
    with volunteer(browser, stack):
        expect(owner.locator("#state")).to_have_text("Done")
    expect(cells(owner, "d")).to_have_text(total)
    expect(owner.locator("#findings .counters")).to_have_text("rows300")
    expect(owner.get_by_role("row", name="Anonymous volunteers")).to_contain_text("100%")
    owner.locator("#grid canvas").click(position={"x": 5, "y": 5})
    expect(owner.locator("#entry")).to_contain_text("Chrome")
    owner.keyboard.press("End")
    expect(owner.locator("#entry")).to_contain_text("to 300")

    owner.get_by_role("link", name="See the answer").click()
    owner.get_by_role("link", name="value").click()
    expect(owner.locator("#answer td:first-child")).to_have_text([key for key, _ in totals.most_common()])
    expect(owner.locator("#chart rect")).to_have_count(3)
    with owner.expect_download() as download:
        owner.get_by_role("link", name="Download CSV").click()
    rows = list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert rows == [
        ["key", "value"],
        *([key.replace("=", "'="), str(n)] for key, n in sorted(totals.items())),
    ]

    press(owner, "Use as a dataset")
    expect(owner.locator("#preview")).to_contain_text('{"key":"west!"')


def test_an_example_is_scheduled_on_the_owners_clock_then_cloned(owner, stack):
    owner.goto(f"{stack.url}/admin/jobs/job/add/")
    owner.get_by_label("Start from an example").select_option("word-count")
    press(owner, "Use its sample data")
    owner.get_by_label("Server only").check()
    owner.get_by_text("Timing, checks and bad records").click()
    owner.get_by_label("Start at").fill("2099-01-01T09:00")
    press(owner, "Start the job")
    expect(owner.locator("#notices")).to_contain_text("2099-01-01 00:00 UTC")
    owner.get_by_role("link", name="Code and settings").click()
    expect(owner.get_by_label("Start at")).to_have_value("2099-01-01T09:00")

    press(owner, "Cancel")
    expect(cells(owner, "f")).to_have_text("1")
    owner.get_by_role("link", name="Clone and edit").click()
    expect(owner.get_by_label("Any visitor")).to_be_disabled()
    press(owner, "Start the job")
    expect(owner.locator("#state")).to_have_text("Done")


def test_the_grid_is_right_again_after_a_lost_message(owner, stack, tmp_path):
    lost = []

    def lose_the_first_change(socket):
        def relay(message):
            update = json.loads(message)
            if "cells" in update and update["number"] and not lost:
                lost.append(update)
            else:
                socket.send(message)

        socket.connect_to_server().on_message(relay)

    (tmp_path / "job.js").write_text("function map(n, emit) { emit(n, n); }")
    later = ["--start-at", "2099-01-01T00:00Z", "--detach"]
    job = stack.cli("run", tmp_path / "job.js", "--range", 3, *later).stdout.strip()
    owner.route_web_socket("**/ws/jobs/**", lose_the_first_change)
    owner.goto(f"{stack.url}/admin/jobs/job/{job}/change/")
    expect(cells(owner, "w")).to_have_text("1")
    stack.cli("cancel", job)
    expect(cells(owner, "f")).to_have_text("1")
    assert lost
