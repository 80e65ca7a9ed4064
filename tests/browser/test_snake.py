from playwright.sync_api import expect

from apps.accounts.roles import FEEDBACK_REVIEWERS
from tests.browser.hosting import embedding_site
from tests.browser.volunteering import press, start_helping, until, visitor

SUM = "function map(n, emit) { emit('sum', n); } function combine(a, b) { return a + b; }"
PHONE = (
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
    "Version/17.5 Mobile/15E148 Safari/604.1"
)


def on_screen(page, screen):
    page.wait_for_selector(f"#arena[data-screen={screen}]")


def publish(page, name):
    """Left alone, the snake eats the apple in front of it and runs into the wall."""
    on_screen(page, "over")
    page.get_by_label("Your name").fill(name)
    press(page, "Publish score")


def answer_survey(page, comment):
    survey = page.get_by_role("dialog", name="Two quick questions")
    survey.wait_for()
    assert (survey.get_by_role("radio").count(), survey.locator(":checked").count()) == (14, 0)
    survey.get_by_label("5 Smooth").check()
    survey.get_by_label("Good for research").check()
    survey.get_by_label("Anything else").press_sequentially(comment)
    press(page, "Send")
    survey.wait_for(state="detached")


def answers_saying(stack, comment):
    fields = "'part', 'effort', 'site__name'"
    query = f"list(Answer.objects.filter(comment={comment!r}).values_list({fields}))"
    return stack.shell(f"from apps.feedback.models import Answer; print({query})").strip()


def test_a_player_helps_answers_once_and_publishes_and_a_reviewer_reads_it(browser, page, stack, jobs):
    page.goto(f"{stack.url}/snake/")
    start_helping(page)
    job = jobs.start(SUM, "--range", "1000")
    press(page, "Play")
    until(page, "s.entries > 0")
    jobs.ended(job)
    assert (jobs.answer(job), jobs.status(job)["computed_by"]["volunteers"]) == ({"sum": 499_500}, 1)
    expect(page.locator("#entries")).not_to_have_text("0")

    publish(page, "<b>Adder</b>")
    answer_survey(page, "words wrap pads")
    page.locator("#scores [aria-current=true]", has_text="<b>Adder</b>").wait_for()

    # With their entry removed, the same score can be published again, now with no survey in between.
    stack.shell(
        "from django.contrib.auth.models import Group, User\n"
        "from apps.snake.models import Score\n"
        "Score.objects.all().delete()\n"
        "user = User.objects.create_user('snake-reviewer', password='a long phrase', is_staff=True)\n"
        f"user.groups.add(Group.objects.get(name={FEEDBACK_REVIEWERS!r}))"
    )
    page.reload()
    press(page, "Play")
    publish(page, "Again")
    page.get_by_text("Your score is published").wait_for()

    with visitor(browser) as reviewer:
        stack.sign_in(reviewer, "snake-reviewer", "a long phrase")
        reviewer.get_by_role("link", name="Survey answers").first.click()
        reviewer.locator("[data-chart] canvas").first.wait_for()
        expect(reviewer.locator("#result_list tr", has_text="words wrap pads")).to_contain_text("Helped")
        assert reviewer.goto(f"{stack.url}/admin/jobs/job/{job}/change/").status in (403, 404)


def test_a_filtered_visitor_plays_on_a_crisp_board_and_can_be_forgotten(browser, stack):
    with visitor(
        browser, user_agent=PHONE, device_scale_factor=2, viewport={"width": 390, "height": 700}
    ) as page:
        page.goto(f"{stack.url}/snake/")
        page.get_by_text("Phones are not asked").wait_for()
        page.wait_for_function("() => board.width == 2 * board.clientWidth")
        page.keyboard.type("  ")
        on_screen(page, "paused")
        page.keyboard.press("r")
        publish(page, "Pocket")
        answer_survey(page, "phone")
        page.locator("#scores", has_text="Pocket").wait_for()
        assert answers_saying(stack, "phone") == "[('filtered', None, 'Barnraise')]"

        page.get_by_text("What is kept about you").click()
        press(page, "Delete all of it")
        page.locator("#scores", has_text="Pocket").wait_for(state="detached")
        assert page.evaluate("localStorage.length") == 0


def test_an_embedding_site_offers_the_survey_when_a_volunteer_stops(page, stack):
    with embedding_site(stack) as host:
        stack.shell(
            "from apps.volunteers.models import Site\n"
            f"Site.objects.filter(key={host.key!r}).update(survey=True)"
        )
        page.goto(host.url)
        page.evaluate("void Barnraise.ask()")
        start_helping(page, effort=25)
        press(page, "Stop")
        answer_survey(page, "news")
        assert answers_saying(stack, "news") == "[('helped', 25, 'The news')]"
