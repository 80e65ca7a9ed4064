import httpx
import pytest

from tests.browser.hosting import Jobs, embedding_site


@pytest.fixture(scope="session")
def host(stack):
    with embedding_site(stack) as host:
        yield host


@pytest.fixture
def jobs(stack, tmp_path):
    with httpx.Client(
        base_url=f"{stack.url}/api/v1/", headers={"Authorization": f"Bearer {stack.token}"}
    ) as api:
        jobs = Jobs(stack, api, tmp_path)
        yield jobs
        for job in jobs.started:
            jobs.cancel(job)
