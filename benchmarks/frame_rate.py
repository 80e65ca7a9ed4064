"""Snake's frame rate in Chromium, with no work and with work at the default effort."""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

from benchmarks.forecast_error import HEAVY_JOB
from tests.browser.volunteering import until, volunteer
from tests.browsers import launch_chromium
from tests.stack import Stack

ROUNDS = 3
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


def main() -> None:
    with (
        TemporaryDirectory() as folder,
        Stack(Path(folder) / "home") as stack,
        sync_playwright() as playwright,
    ):
        (job := Path(folder) / "job.js").write_text(HEAVY_JOB)
        # Trusted, so that the server checks nothing and takes no processor from the browser beside it.
        options = ["--range", "200000", "--audience", "trusted", "--server", "checks-only", "--detach"]
        with volunteer(launch_chromium(playwright), stack, trusted=True) as page:
            stack.cli("run", job, *options).check_returncode()
            page.goto(f"{stack.url}/snake/")
            until(page, "s.working")
            idle, busy = zip(*(rates(page) for _ in range(ROUNDS)), strict=True)
            status = until(page, "s.records > 0")
    for name, seen in {"Without work": idle, f"At {status['effort']}% effort": busy}.items():
        print(f"{name}: {median(seen):.1f} frames/s ({min(seen):.1f} to {max(seen):.1f})")
    print(f"Kept: {median(busy) / median(idle):.1%}, while computing {status['records']:,} records")


if __name__ == "__main__":
    main()
