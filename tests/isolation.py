"""A pytest plugin, loaded before Django's settings, that keeps tests away from any real installation."""

import atexit
import os
import shutil
import signal
import tempfile

from hypothesis import HealthCheck, settings

for name in list(os.environ):
    if name in {"DATABASE_URL", "REDIS_URL"} or (name.startswith("BARNRAISE_") and name != "BARNRAISE_CACHE"):
        del os.environ[name]

os.environ["BARNRAISE_HOME"] = tempfile.mkdtemp(prefix="barnraise-test-")
atexit.register(shutil.rmtree, os.environ["BARNRAISE_HOME"], ignore_errors=True)

# A shell starts a background job with Ctrl-C ignored, and every command under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
