"""What `up --demo` loads: each example job on made-up data, and a long public job to watch and to join."""

import tempfile
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User

from apps.datasets.lifecycle import add_dataset, create_range
from apps.datasets.models import Audience, Dataset
from apps.jobs.lifecycle import submit_job
from apps.jobs.models import Job
from apps.jobs.states import LIVE
from apps.sandbox.examples import FIXTURES, Example, examples
from barnraise import limits

LONG_JOB = "Percolation threshold"
# About five minutes of the server alone, however many cores it has.
TRIALS_A_CORE = 2_000_000
# An example on a range is cut down to seconds, so that it does not compete with the long job.
EXAMPLE_RECORDS = 300


def load_demo(owner: User, scratch: Path) -> None:
    """Adds only what is missing, so it can run at every start."""
    jobs = Job.objects.filter(owner=owner)
    for example in examples():
        if not jobs.filter(name=example.title).exists():
            dataset = _sample_for(example, owner, scratch)
            _submit(
                dataset, name=example.title, purpose=example.purpose, code=example.code, params=example.params
            )
    if not jobs.filter(name=LONG_JOB, state__in=LIVE).exists():
        _submit(
            create_range(
                owner, TRIALS_A_CORE * settings.CORES, name="Random grids", audience=Audience.PUBLIC
            ),
            name=LONG_JOB,
            purpose="Find how porous a rock must be before water seeps through, by simulating random grids.",
            code=(FIXTURES / "percolation.js").read_text(encoding="utf-8"),
            # Under `confirm` the server would redo all of a lone visitor's work, and so not yield to it.
            verify=Job.Verify.SPOT_CHECK,
            priority=-1,
        )


def _sample_for(example: Example, owner: User, scratch: Path) -> Dataset:
    if example.records:
        return create_range(owner, min(example.records, EXAMPLE_RECORDS), audience=Audience.PUBLIC)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        paths = example.write_sample(Path(folder))
        return add_dataset(owner, paths, audience=Audience.PUBLIC, chunk_size=64 * limits.KIB)


def _submit(dataset: Dataset, **fields: Any) -> None:
    submit_job(Job(owner=dataset.owner, dataset=dataset, audience=Audience.PUBLIC, **fields))
