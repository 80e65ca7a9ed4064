"""What a visitor browses with, and whether that may take part."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile

import ua_parser
from crawleruseragents import is_crawler

from apps.volunteers.models import BrowserRule, FunnelCount

Step = FunnelCount.Step
Kind = BrowserRule.Kind

# Older versions lack the runtime's toWellFormed or the pages' light-dark(), or get no security fixes.
DEFAULT_RULES = [
    (Kind.BROWSER, "Chrome", "123"),
    (Kind.BROWSER, "Chromium", "123"),
    (Kind.BROWSER, "Edge", "123"),
    (Kind.BROWSER, "Opera", "109"),
    (Kind.BROWSER, "Firefox", "120"),
    (Kind.BROWSER, "Safari", "17.5"),
    (Kind.BROWSER, "IE", ""),
    (Kind.SYSTEM, "Windows", "10"),
    (Kind.SYSTEM, "Mac OS X", "10.15"),
]
MOBILE_SYSTEMS = {"Android", "iOS", "Windows Phone", "KaiOS", "BlackBerry OS", "Symbian OS", "HarmonyOS"}
# The parser's patterns take time that grows with the text, which a stranger writes.
LONGEST_AGENT = 400

EXCUSES = {
    Step.PHONE: "Phones are not asked to help, to spare their batteries and data plans.",
    Step.TABLET: "Tablets are not asked to help, to spare their batteries and data plans.",
    Step.BOT: "This looks like a program, not a person, and only a person can agree to help.",
}


@dataclass(frozen=True)
class Browser:
    family: str
    version: tuple[int, ...]
    system: str
    system_version: tuple[int, ...]
    device: Step | None  # None is a person's computer.

    def as_fields(self) -> dict[str, str | int]:
        """All that is stored of it."""
        major = self.version[0] if self.version else 0
        return {"browser": self.family[:40], "browser_version": major, "system": self.system[:40]}


@dataclass(frozen=True)
class Filtered:
    reason: Step
    message: str


def browser_of(headers: Mapping[str, str], *, touch: bool = False) -> Browser:
    """`headers` has lower-case names, or ignores case. `touch` is what the page found."""
    browser = _parse(headers.get("user-agent", "")[:LONGEST_AGENT])
    if browser.device:
        return browser
    # "Request desktop site" changes the user agent, but not the hints or the screen.
    if headers.get("sec-ch-ua-mobile") == "?1":
        return replace(browser, device=Step.PHONE)
    if headers.get("sec-ch-ua-platform", "").strip('"') in MOBILE_SYSTEMS:
        return replace(browser, device=Step.TABLET)
    # An iPad calls itself a Mac, and no Mac has a touch screen.
    if touch and browser.system == "Mac OS X":
        return replace(browser, device=Step.TABLET)
    return browser


def why_filtered(browser: Browser, rules: Iterable[BrowserRule]) -> Filtered | None:
    if browser.device:
        return Filtered(browser.device, EXCUSES[browser.device])
    used = {
        Kind.BROWSER.value: (browser.family, browser.version),
        Kind.SYSTEM.value: (browser.system, browser.system_version),
    }
    for rule in rules:
        family, version = used[rule.kind]
        if family.casefold() != rule.family.casefold():
            continue
        if not rule.minimum:
            return Filtered(Step(rule.kind), f"{family} cannot take part here. Another {rule.kind} may.")
        if _padded(version) < _padded(_numbers(*rule.minimum.split("."))):
            return Filtered(Step(rule.kind), f"Helping needs {family} {rule.minimum} or newer.")
    return None


def add_default_rules(**_: object) -> None:
    """Runs after every migration, and leaves alone a table that staff have made their own."""
    if not BrowserRule.objects.exists():
        BrowserRule.objects.bulk_create(BrowserRule(kind=k, family=f, minimum=m) for k, f, m in DEFAULT_RULES)


@lru_cache(maxsize=2048)
def _parse(agent: str) -> Browser:
    name = ua_parser.parse_user_agent(agent) or ua_parser.UserAgent()
    system = ua_parser.parse_os(agent) or ua_parser.OS()
    device = None
    if not agent.startswith("Mozilla/") or "Other" in (name.family, system.family) or is_crawler(agent):
        device = Step.BOT
    elif re.search(r"iPad|Tablet|Silk/", agent):
        device = Step.TABLET
    elif "Mobi" in agent or "iPhone" in agent:
        device = Step.PHONE
    elif system.family in MOBILE_SYSTEMS:
        device = Step.TABLET
    version, system_version = _numbers(name.major, name.minor), _numbers(system.major, system.minor)
    return Browser(name.family, version, system.family, system_version, device)


def _numbers(*parts: str | None) -> tuple[int, ...]:
    """Versions with names, such as Windows XP, come out empty and so older than any minimum."""
    readable = takewhile(lambda part: re.fullmatch(r"[0-9]{1,8}", part), (part or "" for part in parts))
    return tuple(map(int, readable))


def _padded(version: tuple[int, ...]) -> tuple[int, ...]:
    return (*version, 0, 0)[:2]
