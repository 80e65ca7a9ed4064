"""Answers from a real Chromium, and who gets which data."""

import random
from collections import Counter

from tests.browser.volunteering import status_of, until, volunteer
from tests.factories import WORD_COUNT
from tests.stack import wait_for

SMALL_CHUNKS = ("--chunk-size", 20_000)


def prose(lines, *, words=50):
    rng = random.Random(lines)
    vocabulary = [f"wörd{number}" for number in range(words)]
    return "".join(" ".join(rng.choices(vocabulary, k=10)) + "\n" for _ in range(lines))


def test_chromium_computes_the_whole_of_a_job_with_results_too_large_for_the_socket(browser, stack, jobs):
    text = prose(6000, words=50_000)
    with volunteer(browser, stack) as page:
        job = jobs.start(WORD_COUNT, "--chunk-size", 100_000, text=text)
        status = jobs.ended(job)
        contribution = until(page, "s.records >= 6000")
    assert jobs.answer(job) == Counter(text.split())
    assert status["computed_by"] == {"volunteers": status["chunks"]["total"], "server": 0}
    assert (contribution["entries"], contribution["bytes"]) == (
        status["chunks"]["total"],
        status["bytes_served"],
    )


def test_the_server_finishes_a_job_whose_tab_is_closed_halfway(browser, stack, jobs):
    text = prose(4000)
    # Halfway through, a browser (which alone can compile a string) gets stuck until its tab is closed.
    stuck = """const count = map;
        map = (line, emit, context) => {
          if (context.line > 2000) try { Function("for (;;);")(); } catch {}
          count(line, emit);
        };"""
    with volunteer(browser, stack, trusted=True) as page:
        job = jobs.start(WORD_COUNT + stuck, *SMALL_CHUNKS, text=text)
        until(page, "s.records >= 1500")
        jobs.api.patch(f"jobs/{job}/", json={"server": "fallback"}).raise_for_status()
    computed_by = jobs.ended(job)["computed_by"]
    assert jobs.answer(job) == Counter(text.split())
    assert computed_by["volunteers"] > 0 and computed_by["server"] > 0


def test_jobs_on_one_dataset_share_each_download(browser, stack, jobs):
    text = prose(2000)
    first = jobs.start(WORD_COUNT, *SMALL_CHUNKS, text=text)
    dataset = jobs.status(first)["dataset"]
    second = jobs.start(WORD_COUNT, "--dataset", dataset)
    with volunteer(browser, stack, trusted=True) as page:
        ended = jobs.ended(first), jobs.ended(second)
        downloaded = until(page, "s.records >= 4000")["bytes"]
    assert jobs.answer(first) == jobs.answer(second) == Counter(text.split())
    # Which leases carry both jobs is the server's choice. The browser must fetch no more than they name.
    assert downloaded <= sum(status["bytes_served"] for status in ended)
    assert downloaded < 1.25 * jobs.api.get(f"datasets/{dataset}/").json()["stored_size"]


def test_a_server_or_trusted_dataset_sends_not_one_byte_to_an_anonymous_visitor(browser, stack, jobs):
    with volunteer(browser, stack) as page:
        trusted = jobs.start(WORD_COUNT, "--audience", "trusted", "--name", "Secret", text="secret\n")
        private = jobs.start(WORD_COUNT, "--audience", "server", "--server", "fallback", text="secret\n")
        # This one has no bytes, and shows that the visitor was offered work after the other two began.
        public = jobs.start("function map(n, emit) { emit(n, n); }", "--range", 1)
        assert jobs.ended(public)["computed_by"]["volunteers"] == 1
        until(page, "s.entries > 0")
        page.reload()
        until(page, "s.state == 'helping' && !s.reason")
        assert "Secret" not in page.content()
        assert (status_of(page)["entries"], status_of(page)["bytes"]) == (1, 0)
    assert jobs.ended(private)["bytes_served"] == jobs.status(trusted)["bytes_served"] == 0
    with volunteer(browser, stack, trusted=True):
        assert jobs.ended(trusted)["computed_by"] == {"volunteers": 1, "server": 0}


def test_a_trusted_browser_computes_nothing_from_a_damaged_side_file(browser, stack, jobs, tmp_path):
    (tmp_path / "table.txt").write_text(prose(100))
    code = 'function map(n, emit, context) { emit(n, context.text("table.txt")); }'
    job = jobs.start(code, "--range", 1, "--side-file", tmp_path / "table.txt")
    wait_for(lambda: jobs.status(job)["state"] == "running")
    [stored] = (stack.home / "storage" / "jobs" / str(job) / "side").iterdir()
    content = bytearray(stored.read_bytes())
    content[len(content) // 2] ^= 4
    stored.write_bytes(content)
    with volunteer(browser, stack, trusted=True):
        status = jobs.ended(job)
    assert (status["state"], status["computed_by"]["volunteers"]) == ("failed", 0)
    assert "table.txt is missing or corrupt" in status["error"]
