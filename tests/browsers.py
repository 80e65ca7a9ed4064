"""Finds the browsers that the tests drive, and fails without them."""

import os
import shutil
import subprocess
import sys

from barnraise.running.programs import fetch_programs

# Headless Chromium's own user agent counts as a bot.
USER_AGENT = (
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/156.0.0.0 Safari/537.36"
)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def _on_path(*names):
    return next(filter(None, map(shutil.which, names)), None)


def chromium_path():
    """The system's Chromium; None stands for Playwright's own."""
    return _on_path("chromium", "chromium-browser", "google-chrome")


def launch_chromium(playwright, *arguments):
    return playwright.chromium.launch(executable_path=chromium_path(), args=[*QUIET, *arguments])


def firefox_path():
    return _on_path("firefox-esr", "firefox") or str(fetch_programs("firefox") / "FirefoxApp" / "firefox")


def geckodriver_path():
    return _on_path("geckodriver") or str(fetch_programs("geckodriver") / "geckodriver")


def install_missing():
    """Debian's packages where we may install them; otherwise Playwright's and conda-forge's builds."""
    found = {"chromium": chromium_path(), "firefox-esr": _on_path("firefox-esr", "firefox")}
    missing = [package for package, path in found.items() if not path]
    if missing and os.geteuid() == 0 and shutil.which("apt-get"):
        subprocess.run(["apt-get", "update", "-qq"], check=False)
        subprocess.run(["apt-get", "install", "-qq", "-y", "--no-install-recommends", *missing], check=False)
    if not chromium_path():
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    print("Browsers:", chromium_path() or "Playwright's Chromium", firefox_path(), geckodriver_path())


if __name__ == "__main__":
    install_missing()
