"""How a child tells its supervisor that it can take work."""

import os
from pathlib import Path

READY_FILE = "BARNRAISE_READY_FILE"


def announce_ready() -> None:
    if path := os.environ.get(READY_FILE):
        Path(path).touch()
