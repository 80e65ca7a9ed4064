"""The modal and the badge, on a site that embeds the script."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.hosting import PURPOSE, Listener
from tests.browser.test_computing import SMALL_CHUNKS, prose
from tests.browser.volunteering import press, start_helping, status_of, until, visitor
from tests.factories import WORD_COUNT
from tests.stack import wait_for

IPAD = (
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) "
    "Version/18.5 Safari/605.1.15"
)
ONE_KEY = "function map(n, emit) { emit(0, 1); } function combine(a, b) { return a + b; }"
CONNECTED = "s.state == 'helping' && !s.reason"


def settled(page, url):
    page.goto(url)
    return page.evaluate("Barnraise.ready.then(() => Barnraise.status().state)")


def helping(page, host):
    page.goto(host.url)
    page.evaluate("void Barnraise.ask()")
    start_helping(page)


def change_choices(page, changes):
    page.evaluate(
        """(changes) => {
            const key = `barnraise:${Barnraise.server}:${Barnraise.site}`;
            localStorage[key] = JSON.stringify({...JSON.parse(localStorage[key] ?? "{}"), ...changes});
        }""",
        changes,
    )


def engines(page):
    return [worker for worker in page.workers if not worker.url.startswith("blob:null")]


def test_a_site_asks_only_while_there_is_work_and_does_nothing_before_the_answer(page, host, jobs):
    requests = []
    page.on("request", lambda request: requests.append(request.url.rpartition(":")[2].partition("/")[2]))
    assert settled(page, f"{host.url}/open") == "unasked"
    assert requests == ["open", "embed.js", "volunteer/offer/"]

    job = jobs.start(ONE_KEY, "--range", 1, "--name", "Ones", "--purpose", "To see <i>how many</i>.")
    page.reload()
    dialog = page.get_by_role("dialog", name="The news asks")
    expect(dialog).to_contain_text(PURPOSE, timeout=60_000)
    expect(dialog).to_contain_text("Ones: To see <i>how many</i>.")
    expect(dialog).not_to_have_css("color", "rgb(255, 0, 0)")
    yes, no = (dialog.get_by_role("button", name=name) for name in ("Start helping", "No thanks"))
    looks = (
        "(button) => [button.offsetWidth, getComputedStyle(button).background, getComputedStyle(button).font]"
    )
    assert yes.evaluate(looks) == no.evaluate(looks)
    assert (page.workers, len(page.frames), page.evaluate("localStorage.length")) == ([], 1, 0)
    assert [cookie["name"] for cookie in page.context.cookies()] == ["secret"]

    # A key that was meant for the page answers nothing; Tab and Enter do.
    for key in ("Enter", "Space"):
        page.keyboard.press(key)
    assert status_of(page)["state"] == "asking"
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert jobs.ended(job)["computed_by"]["volunteers"] == 1


@pytest.mark.parametrize(
    ("button", "state", "lapse"),
    [("Start helping", "helping", {"until": 1}), ("No thanks", "declined", {"purpose": "An older one."})],
)
def test_an_answer_is_remembered_until_it_expires_or_the_purpose_changes(page, stack, button, state, lapse):
    page.goto(stack.url)
    press(page, button)
    until(page, f"s.state == '{state}'")
    page.reload()
    until(page, f"s.state == '{state}'")
    change_choices(page, lapse)
    page.reload()
    until(page, "s.state == 'asking'")


def test_pause_stop_and_forget_me(page, host, jobs):
    helping(page, host)
    page.evaluate(
        "heard = []; ['stop', 'forget'].forEach((name) => Barnraise.on(name, () => heard.push(name)))"
    )
    press(page, "Pause")
    job = jobs.start(ONE_KEY, "--range", 1)
    assert (status_of(page)["state"], jobs.status(job)["chunks"]["done"]) == ("paused", 0)
    press(page, "Resume")
    expect(page.get_by_role("region", name="Helping The news")).to_contain_text(
        "1 piece done", timeout=60_000
    )

    token = page.evaluate("Barnraise.token()")
    press(page, "Stop")
    wait_for(lambda: status_of(page) and not page.workers and len(page.frames) == 1, "the workers to end")
    press(page, "Forget me")
    page.get_by_text("You are forgotten.").wait_for()
    assert page.evaluate("[heard, localStorage.length]") == [["stop", "forget"], 0]
    known = f"from apps.volunteers.consent import with_token; print(with_token({token!r}).count())"
    assert jobs.stack.shell(known) == "0\n"


def test_tabs_of_one_site_share_one_engine_and_hand_it_over(page, host, jobs):
    helping(page, host)
    others = [page.context.new_page() for _ in range(2)]
    for other in others:
        other.goto(host.url)
        until(other, CONNECTED)
    others[0].get_by_label("Effort").fill("75")
    until(page, "s.effort == 75")
    assert [len(engines(tab)) for tab in (page, *others)] == [1, 0, 0]

    page.close()
    assert jobs.ended(jobs.start(ONE_KEY, "--range", 1))["computed_by"]["volunteers"] == 1
    for other in others:
        until(other, "s.entries == 1")
    assert sorted(len(engines(tab)) for tab in others) == [0, 1]
    press(others[0], "Stop")
    until(others[1], "s.state == 'stopped'")


def test_downloads_stop_at_the_cap_until_it_is_raised(page, host, jobs):
    helping(page, host)
    change_choices(page, {"dailyMegabytes": 0.01})
    page.evaluate("Barnraise.resume()")
    job = jobs.start(WORD_COUNT, *SMALL_CHUNKS, text=prose(2000))
    assert 0 < until(page, "s.state == 'paused' && /data limit/.test(s.reason)")["bytes"] <= 10_000
    page.reload()
    assert until(page, "s.state == 'paused'")["bytes"] <= 10_000
    page.get_by_label("Daily data limit").select_option("50")
    assert jobs.ended(job)["computed_by"]["server"] == 0


def test_work_pauses_on_battery_and_under_save_data(page, host):
    page.add_init_script(
        """battery = Object.assign(new EventTarget(), {charging: true});
        navigator.getBattery = async () => battery;
        Object.defineProperty(navigator.connection, "saveData", {value: false, writable: true});"""
    )
    helping(page, host)
    page.evaluate("battery.charging = false; battery.dispatchEvent(new Event('chargingchange'))")
    until(page, "s.state == 'paused' && /battery/.test(s.reason)")
    page.get_by_label("Keep working on battery").check()
    until(page, CONNECTED)
    page.evaluate(
        "navigator.connection.saveData = true; navigator.connection.dispatchEvent(new Event('change'))"
    )
    until(page, "s.state == 'paused' && /save data/.test(s.reason)")


def test_a_tab_whose_timers_never_fire_keeps_working(page, host, jobs):
    helping(page, host)
    for frame in page.frames:
        frame.evaluate("setTimeout = setInterval = requestAnimationFrame = () => 0")
    assert jobs.ended(jobs.start(ONE_KEY, "--range", 1))["computed_by"]["volunteers"] == 1


def test_a_sandbox_that_dies_is_replaced(page, host):
    helping(page, host)
    page.locator("barnraise-ui iframe").evaluate("(frame) => frame.remove()")
    until(page, "/new sandbox/.test(s.reason)")
    until(page, CONNECTED)
    assert len(page.frames) == 2


def test_a_script_with_an_older_protocol_is_reloaded(page, host):
    def age(route):
        script, changed = re.subn(r"protocol:\w+", "protocol:0", route.fetch().text())
        aged.append(changed)
        route.fulfill(body=script, content_type="text/javascript")

    aged = []
    page.context.route("**/volunteer-engine.js*", age, times=1)
    helping(page, host)
    assert aged == [1]


def test_a_blocked_volunteer_is_cut_off_and_told(page, host, stack):
    helping(page, host)
    token = page.evaluate("Barnraise.token()")
    stack.shell(f"from apps.volunteers.consent import with_token; with_token({token!r}).update(blocked=True)")
    assert "no longer take part" in until(page, "s.state == 'filtered'")["reason"]


@pytest.mark.parametrize(
    ("options", "script", "why"),
    [
        ({"user_agent": None}, "", "looks like a program"),
        (
            {"user_agent": IPAD},
            "Object.defineProperty(navigator, 'maxTouchPoints', {value: 5})",
            "Tablets are not",
        ),
        ({}, "delete window.DecompressionStream", "lacks a feature"),
    ],
    ids=["headless", "ipad", "features"],
)
def test_a_filtered_visitor_is_not_asked_and_is_told_why(browser, stack, options, script, why):
    with visitor(browser, **options) as page:
        page.add_init_script(script)
        assert settled(page, stack.url) == "filtered"
        assert page.evaluate("Barnraise.ask()")["state"] == "filtered"
        expect(page.get_by_role("region", name="This computer")).to_contain_text(why)


def test_the_script_gives_up_quietly_on_another_origin_or_when_blocked(page, host):
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    with Listener() as stranger:
        stranger.pages = host.pages
        assert settled(page, stranger.url) == "unavailable"
    page.goto(f"{host.url}/no-workers")
    page.evaluate("void Barnraise.ask()")
    press(page, "Start helping")
    until(page, "s.state == 'unavailable'")
    assert page.locator("barnraise-ui").count() == 0 and errors == []
