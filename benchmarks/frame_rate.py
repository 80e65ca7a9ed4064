"""Snake's frame rate in Chromium, with no work and with work at the default effort."""

from statistics import median

from playwright.sync_api import Page

from benchmarks.bench import Bench
from benchmarks.browser_rows import BY_VOLUNTEERS, chromium
from benchmarks.forecast_error import HEAVY_JOB
from tests.browser.volunteering import until, volunteer

SECONDS = 4

# Circles the snake, restarts it if it dies, and counts the frames in which it is being played.
PLAY = """(seconds) => new Promise((resolve) => {
  const press = (code, key = code) => dispatchEvent(new KeyboardEvent("keydown", { code, key }));
  const turns = ["ArrowUp", "ArrowRight", "ArrowDown", "ArrowLeft"];
  let turn = 0, frames = 0, start;
  press("KeyR", "r");
  const steering = setInterval(() => press(turns[turn++ % 4]), 450);
  requestAnimationFrame(function frame(now) {
    if (document.getElementById("arena").dataset.screen != "playing") press("KeyR", "r");
    else if (start) frames++;
    start ??= now;
    if (now - start < seconds * 1000) return requestAnimationFrame(frame);
    clearInterval(steering);
    resolve(1000 * frames / (now - start));
  });
})"""


def rates(page: Page) -> tuple[float, float]:
    page.evaluate("Barnraise.pause()")
    until(page, "s.state == 'paused' && !s.working")
    # Chromium takes up to two seconds to end a busy worker.
    page.wait_for_timeout(2500)
    idle = page.evaluate(PLAY, SECONDS)
    page.evaluate("Barnraise.resume()")
    until(page, "s.working")
    return idle, page.evaluate(PLAY, SECONDS)


def snake(bench: Bench) -> None:
    server = bench.server
    with chromium() as browser, volunteer(browser, server.stack, trusted=True) as page:
        # Trusted, so that the server checks nothing and takes no processor from the browser beside it.
        server.submit(HEAVY_JOB, server.range(200_000), **BY_VOLUNTEERS)
        page.goto(f"{server.stack.url}/snake/")
        until(page, "s.working")
        idle, busy = map(median, zip(*(rates(page) for _ in range(bench.repeats)), strict=True))
        effort = until(page, "s.records > 0")["effort"]
    server.clear()
    measured = (
        f"**{busy / idle:.0%}** kept: {busy:.1f} frames a second at {effort}% effort, {idle:.1f} without work"
    )
    bench.report("Snake while a job is computed", measured, "95%", busy / idle >= 0.95)
