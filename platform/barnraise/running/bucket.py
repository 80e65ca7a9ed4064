"""Readies an S3 bucket, so that a wrong setting stops the start rather than the first job."""

import logging

from botocore.exceptions import BotoCoreError, ClientError
from django.core.files.storage import default_storage

from barnraise.errors import Refusal

log = logging.getLogger(__name__)

# Any site may embed Barnraise. What admits a reader is the link's signature, not its origin.
BROWSERS_MAY_READ = {"CORSRules": [{"AllowedOrigins": ["*"], "AllowedMethods": ["GET"]}]}


def prepare_bucket() -> None:
    bucket = default_storage.bucket  # type: ignore[attr-defined]
    try:
        bucket.meta.client.head_bucket(Bucket=bucket.name)
    except (BotoCoreError, ClientError) as error:
        raise Refusal(
            f"Cannot use the bucket {bucket.name}: {error}. Create it, and check BARNRAISE_S3_ENDPOINT, "
            "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        ) from error
    try:
        try:
            bucket.Cors().load()
        except ClientError as error:
            if error.response["Error"]["Code"] != "NoSuchCORSConfiguration":
                raise
            bucket.Cors().put(CORSConfiguration=BROWSERS_MAY_READ)
    except ClientError as error:
        log.warning("See that the bucket's CORS rules allow GET from any origin, for volunteers: %s", error)
