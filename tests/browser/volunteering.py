"""Real browsers as volunteers, for tests and benchmarks."""

from contextlib import contextmanager
from functools import cache

from tests.browsers import USER_AGENT

NO_DATA_LIMIT = "1000000"


@cache
def invite_code(stack):
    return stack.shell(
        "from apps.accounts.trust import default_trusted_group as group\n"
        "from apps.volunteers.models import Invite\n"
        "print(Invite.objects.create(label='Test browsers', group=group()).code)"
    ).strip()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def status_of(page):
    return page.evaluate("Barnraise.status()")


def until(page, condition):
    """Wait until a JavaScript condition on the status, `s`, holds. Returns that status."""
    return page.evaluate(
        f"""() => new Promise((resolve, reject) => {{
            const fail = () => reject(new Error(JSON.stringify(Barnraise.status())));
            const check = (s) => ({condition}) ? resolve(s) : s.state == "unavailable" && fail();
            Barnraise.on("progress", check);
            check(Barnraise.status());
            setTimeout(fail, 60_000);
        }})"""
    )


def start_helping(page, *, effort=None):
    """Say yes in the open modal, and wait until the server has let the volunteer in."""
    press(page, "Start helping")
    until(page, "s.helped")
    if effort:
        page.get_by_label("Effort").fill(str(effort))
    until(page, "s.state == 'helping' && !s.reason")


@contextmanager
def visitor(browser, **options):
    """A page in a browser profile of its own."""
    context = browser.new_context(**{"user_agent": USER_AGENT} | options)
    context.set_default_timeout(60_000)
    try:
        yield context.new_page()
    finally:
        context.close()


@contextmanager
def volunteer(browser, stack, *, trusted=False, effort=None, url=None, **options):
    """A page that is helping, with no limit on data. `url` stands in for the stack's, as a proxy's would."""
    with visitor(browser, **options) as page:
        page.goto(f"{url or stack.url}/" + (f"?invite={invite_code(stack)}" if trusted else ""))
        start_helping(page, effort=effort)
        page.get_by_label("Daily data limit").select_option(NO_DATA_LIMIT)
        yield page
