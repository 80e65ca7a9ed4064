"""How long the analytics pages take to open in Chromium with a million attempts stored."""

import time
from functools import partial

from benchmarks.bench import Bench
from benchmarks.browser_rows import chromium
from tests.browser.volunteering import visitor
from tests.stack import Stack

JOBS = 10
ATTEMPTS_A_JOB = 100_000
VISITS = 500

# Made-up attempts in a throwaway home: waves of volunteers, of whom one in fifty fails.
ATTEMPTS_SQL = """
INSERT INTO jobs_attempt (job_id, entry_id, by, volunteer_id, visit_id, network, host, as_partner, outcome,
    error, leased_at, expires_at, finished_at, records, bytes_served, bytes_saved, digest, output_name,
    skipped_count, request_ms, init_ms, map_ms, group_ms, combine_ms, upload_ms)
SELECT %(job)s, %(entry)s, 'anonymous', who, who, '', '', false,
    CASE WHEN n %% 50 = 0 THEN 'expired' ELSE 'confirmed' END, '', leased, leased, leased + '2 s', 100,
    700000, 0, md5(n::text), '', 0, 100 + 300 * random(), 20 + 20 * random(),
    (300 + 2 * who) * (0.8 + random() / 2), 9 * random(), 3 * random(), 40 * random()
FROM generate_series(1, %(attempts)s) n,
    LATERAL (SELECT 1 + (n / 40 + n %% (2 + n %% 10000 / 100)) %% %(visits)s AS who,
        now() - (%(days)s * interval '1 day') + n * interval '0.1 s' AS leased) wave
"""


def fill() -> None:
    """Runs inside the server's Django."""
    from django.contrib.auth.models import User
    from django.db import connection

    from apps.datasets.lifecycle import create_range
    from apps.jobs.models import Job
    from apps.jobs.schedule import cut_entries
    from tests.visitors import make_visit

    owner = User.objects.get(username="admin")
    dataset = create_range(owner, 1000, audience="public")
    for _ in range(VISITS):
        make_visit()
    with connection.cursor() as cursor:
        # Checking a million foreign keys would take most of the time.
        cursor.execute("SET session_replication_role = replica")
        for days in range(JOBS, 0, -1):
            fields = {"audience": "public", "trusted_group": dataset.trusted_group, "state": "paused"}
            job = Job.objects.create(
                owner=owner,
                dataset=dataset,
                name=f"Job {days}",
                entries_total=1,
                done_by_volunteers=1,
                **fields,
            )
            cut_entries(job)
            sizes = {"attempts": ATTEMPTS_A_JOB, "visits": VISITS, "days": days}
            cursor.execute(ATTEMPTS_SQL, {"job": job.pk, "entry": job.entries.get().pk, **sizes})
        cursor.execute("ANALYZE")


def analytics(bench: Bench) -> None:
    with Stack(bench.scratch / "analytics") as stack, chromium() as browser, visitor(browser) as page:
        stack.shell("from benchmarks.analytics_pages import fill; fill()")
        stack.sign_in(page)

        def open_page(path: str) -> float:
            start = time.perf_counter()
            page.goto(f"{stack.url}/admin/monitor/analytics/{path}")
            seconds = time.perf_counter() - start
            assert page.locator("[data-chart] canvas").count()
            return seconds

        paths = {"all jobs": "", "the newest job": f"job/{JOBS}/", "the oldest": "job/1/"}
        times = bench.medians({name: partial(open_page, path) for name, path in paths.items()}, repeats=5)
    measured = "; ".join(f"{name} **{seconds:.2f} s**" for name, seconds in times.items())
    bench.report(
        "Analytics pages in Chromium, with a million attempts", measured, "1 s", max(times.values()) <= 1
    )
