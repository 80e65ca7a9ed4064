import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.volunteers.browsers import DEFAULT_RULES, browser_of, why_filtered
from apps.volunteers.models import BrowserRule

RULES = [BrowserRule(kind=kind, family=family, minimum=minimum) for kind, family, minimum in DEFAULT_RULES]
WINDOWS, MAC = "Windows NT 10.0; Win64; x64", "Macintosh; Intel Mac OS X 10_15_7"


def chrome(system=WINDOWS, version=140, end="Safari/537.36", name="Chrome"):
    return f"Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) {name}/{version}.0.0.0 {end}"


def safari(version, system=MAC, end="Safari/605.1.15"):
    return f"Mozilla/5.0 ({system}) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/{version} {end}"


def reason(agent, hints=None, rules=RULES, touch=False):
    filtered = why_filtered(browser_of({"user-agent": agent, **(hints or {})}, touch=touch), rules)
    return filtered and filtered.reason


@pytest.mark.parametrize(
    ("agent", "expected"),
    [
        (chrome(), None),
        (chrome(version=123), None),
        (chrome("X11; CrOS x86_64 14541.0.0"), None),
        (chrome(end="Safari/537.36 Edg/140.0.0.0"), None),
        (chrome(end="Safari/537.36 Vivaldi/7.1"), None),
        ("Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0", None),
        (safari("17.5"), None),
        (safari("17.10"), None),
        (safari("17.4"), "browser"),
        (chrome(version=122), "browser"),
        ("Mozilla/5.0 (Windows NT 10.0; Trident/7.0; rv:11.0) like Gecko", "browser"),
        (chrome("Windows NT 6.1; Win64; x64"), "system"),
        (chrome("Windows NT 5.1"), "system"),
        (chrome("Macintosh; Intel Mac OS X 10_9_5"), "system"),
        (chrome("Linux; Android 10; K", end="Mobile Safari/537.36"), "phone"),
        (safari("18.5", "iPhone; CPU iPhone OS 18_5 like Mac OS X", "Mobile/15E148 Safari/604.1"), "phone"),
        (chrome("Linux; Android 10; K"), "tablet"),
        (safari("18.5", "iPad; CPU OS 18_5 like Mac OS X", "Mobile/15E148 Safari/604.1"), "tablet"),
        (chrome("X11; Linux x86_64", name="HeadlessChrome"), "bot"),
        (chrome(end="Safari/537.36 (compatible; Googlebot/2.1)"), "bot"),
        ("curl/8.5.0", "bot"),
        ("", "bot"),
    ],
)
def test_only_recent_desktop_browsers_take_part(agent, expected):
    assert reason(agent) == expected


def test_an_ipad_that_calls_itself_a_mac_is_known_by_its_touch_screen():
    assert reason(safari("18.5"), touch=True) == "tablet"
    assert reason(chrome(), touch=True) is None


def test_client_hints_give_away_a_device_that_asks_for_the_desktop_site():
    linux = chrome("X11; Linux x86_64")
    assert reason(linux, {"sec-ch-ua-mobile": "?1"}) == "phone"
    assert reason(linux, {"sec-ch-ua-mobile": "?0", "sec-ch-ua-platform": '"Android"'}) == "tablet"
    assert reason(linux, {"sec-ch-ua-mobile": "?0", "sec-ch-ua-platform": '"Linux"'}) is None


def test_a_rule_with_no_minimum_turns_the_whole_family_away():
    assert reason(chrome(), rules=[BrowserRule(kind="system", family="windows")]) == "system"


@given(st.text(), st.from_regex(r"\d{1,30}", fullmatch=True))
def test_any_user_agent_is_judged_and_fits_its_columns(junk, version):
    browser = browser_of({"user-agent": chrome(version=version, end=junk)})
    fields = browser.as_fields()
    assert len(fields["browser"]) <= 40 and len(fields["system"]) <= 40 and fields["browser_version"] < 2**31
    filtered = why_filtered(browser, RULES)
    assert filtered is None or filtered.message
