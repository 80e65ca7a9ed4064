"""Job code in Chromium and Firefox, embedded on another site, in another time zone, without its cookies."""

import json
import os

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from tests.browser.hosting import Listener
from tests.browser.volunteering import press, visitor
from tests.browsers import QUIET, chromium_path, firefox_path, geckodriver_path
from tests.sandbox.running import ADDER
from tests.stack import wait_for

ELSEWHERE = os.environ | {"TZ": "Asia/Kolkata"}

# The runtime takes host APIs away from a job. This has them all, and so tries the sandbox alone.
BARE_WORKER = """(target) => new Promise((resolve) => {
  const tries = async (target) => {
    const opened = (thing) =>
      new Promise((yes, no) => Object.assign(thing, {onopen: yes, onsuccess: yes, onerror: no}));
    const ways = {
      arithmetic: () => 1 + 1,
      fetch: () => fetch(target + "/fetch", {mode: "no-cors"}),
      xhr: () => { const xhr = new XMLHttpRequest(); xhr.open("GET", target + "/xhr", false); xhr.send(); },
      importScripts: () => importScripts(target + "/importScripts"),
      import: () => import(target + "/import"),
      socket: () => opened(new WebSocket(target.replace("http", "ws") + "/socket")),
      events: () => opened(new EventSource(target + "/events")),
      font: () => new FontFace("f", `url(${target}/font)`).load(),
      indexedDB: () => opened(indexedDB.open("x")),
      caches: () => caches.open("x"),
      files: () => navigator.storage.getDirectory(),
      cookies: () => cookieStore.getAll(),
      page: () => parent.document.title,
    };
    const reached = [];
    for (const [name, way] of Object.entries(ways)) try { await way(); reached.push(name); } catch {}
    postMessage({reached, origin: self.origin, offset: new Date(0).getTimezoneOffset()});
  };
  const worker = new Worker(URL.createObjectURL(new Blob([`(${tries})(${JSON.stringify(target)})`])));
  worker.onmessage = ({data}) => resolve(data);
})"""
FROM_THE_FRAME = """() => {
  const ways = [() => document.title, () => document.cookie, () => localStorage, () => parent.document.title];
  return ways.flatMap((way) => { try { return way(); } catch { return []; } });
}"""
CURIOUS_JOB = """
const NAMES = "fetch XMLHttpRequest WebSocket importScripts indexedDB caches localStorage document Worker";
function map(n, emit, context) {
  try { Function("url", "import(url).catch(() => {})")(context.params.target + "/job"); } catch {}
  emit("reached", NAMES.split(" ").filter((name) => name in globalThis));
  const date = new Date(2024, 0, 1, 2, 30);
  emit("date", [date.toISOString(), new Date(0).getHours(), Date.parse("2024-07-01T12:00"), `${date}`]);
  const module = new WebAssembly.Module(context.bytes("add.wasm"));
  emit("wasm", new WebAssembly.Instance(module).exports.add(40, 2));
}
"""
# Only browsers let a job compile a string, so the server's preflight and its own run get through.
LOOPS_IN_BROWSERS = """
function map(n, emit) {
  let loop = () => {};
  try { loop = Function("for (;;);"); } catch {}
  loop();
  emit("ended", true);
}
"""


class Chromium:
    def __init__(self, page):
        self.page, self.goto, self.run = page, page.goto, page.evaluate

    def agree(self):
        press(self.page, "Start helping")

    def run_in_frame(self, function, argument=None):
        return self.page.frames[1].evaluate(function, argument)


class Firefox:
    def __init__(self, driver):
        self.driver, self.goto = driver, driver.get

    def run(self, function, argument=None):
        return self.driver.execute_script(f"return ({function})(arguments[0])", argument)

    def agree(self):
        wait_for(lambda: self._ours("dialog button"))[0].click()

    def run_in_frame(self, function, argument=None):
        self.driver.switch_to.frame(self._ours("iframe")[0])
        try:
            return self.run(function, argument)
        finally:
            self.driver.switch_to.default_content()

    def _ours(self, selector):
        hosts = self.driver.find_elements(By.TAG_NAME, "barnraise-ui")
        return [
            found for host in hosts for found in host.shadow_root.find_elements(By.CSS_SELECTOR, selector)
        ]


def in_chromium(request):
    arguments = [*QUIET, "--test-third-party-cookie-phaseout"]
    chromium = request.getfixturevalue("browser").browser_type
    browser = chromium.launch(executable_path=chromium_path(), args=arguments, env=ELSEWHERE)
    with browser, visitor(browser) as page:
        yield Chromium(page)


def in_firefox(request):
    options = webdriver.FirefoxOptions()
    options.binary_location = firefox_path()
    options.add_argument("-headless")
    options.set_preference("network.cookie.cookieBehavior", 1)
    with webdriver.Firefox(options, webdriver.FirefoxService(geckodriver_path(), env=ELSEWHERE)) as driver:
        yield Firefox(driver)


@pytest.fixture(scope="module", params=[in_chromium, in_firefox], ids=["chromium", "firefox"])
def guest(request, host):
    for guest in request.param(request):
        guest.goto(f"{host.url}/open")
        guest.run("() => void Barnraise.ask()")
        guest.agree()
        wait_for(lambda: is_connected(guest), "the volunteer to connect")  # noqa: B023
        yield guest


def is_connected(guest):
    status = guest.run("() => Barnraise.status()")
    return status["state"] == "helping" and not status["reason"]


def test_the_sandbox_reaches_no_network_storage_cookie_or_page(guest):
    with Listener() as target:
        outside = guest.run(BARE_WORKER, target.url)
        assert {"fetch", "xhr", "importScripts", "indexedDB"} <= set(outside["reached"]) and target.asked
        target.asked.clear()
        inside = guest.run_in_frame(BARE_WORKER, target.url)
        assert inside == {"reached": ["arithmetic"], "origin": "null", "offset": -330}
        assert guest.run_in_frame(FROM_THE_FRAME) == ["Barnraise sandbox"]
        assert target.asked == []


def test_a_job_finds_no_way_out_and_gives_the_servers_answer_in_another_time_zone(guest, jobs, tmp_path):
    (wasm := tmp_path / "add.wasm").write_bytes(ADDER)
    with Listener() as target:
        job = jobs.start(CURIOUS_JOB, "--range", 1, "--param", f"target={target.url}", "--side-file", wasm)
        # The server computes it too, and would take the credit if the two results differed.
        assert jobs.ended(job)["computed_by"] == {"volunteers": 1, "server": 0}
        assert target.asked == []
    answer = jobs.answer(job)
    assert answer["reached"] == [] and answer["wasm"] == 42
    assert answer["date"][:3] == ["2024-01-01T02:30:00.000Z", 0, 1719835200000]


def test_an_endless_loop_is_ended_and_the_next_job_runs(guest, jobs, stack):
    looping = jobs.start(LOOPS_IN_BROWSERS, "--range", 1)
    wait_for(lambda: guest.run("() => Barnraise.status().working"), "the loop to begin")
    after = jobs.start("function map(n, emit) { emit(n, n); }", "--range", 1)
    assert jobs.ended(after)["computed_by"]["volunteers"] == 1
    wait_for(lambda: not guest.run("() => Barnraise.status().working"), "the loop to end")
    errors = stack.shell(
        f"import json; from apps.jobs.models import Attempt\n"
        f"print(json.dumps([*Attempt.objects.filter(job={looping}, by='anonymous').values_list('error')]))"
    )
    assert json.loads(errors) == [["One record took over 4 seconds, so the job was ended."]]
