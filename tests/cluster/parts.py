"""The servers round a cluster, all on loopback: nginx with the shipped configuration, and S3."""

import json
import shutil
import socket
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from barnraise.running.programs import fetch_programs
from barnraise.running.supervisor import Service
from tests.stack import wait_for

SHIPPED = Path(__file__).parents[2] / "deploy" / "nginx.conf"
KEYS = {"accessKey": "barnraise", "secretKey": "only-for-this-test"}


def free_ports(count):
    with ExitStack() as held:
        listeners = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


def start_s3(supervisor, folder):
    """The environment that points Barnraise at it."""
    folder.mkdir()
    identity = {"name": "barnraise", "credentials": [KEYS], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{kind}" for part in ["s3", "master", "volume", "filer"] for kind in ["", ".grpc"]]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    options = ["-ip=127.0.0.1", "-dir=.", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"]
    # With no origins allowed of its own accord, the browser depends on the rule that Barnraise sets.
    options += ["-s3.allowedOrigins=", "-master.volumeSizeLimitMB=64", "-volume.max=32"]
    options += ["-master.telemetry=false", *(f"-{name}={port}" for name, port in ports.items())]
    supervisor.start(Service("s3", [fetch_programs("seaweedfs=4") / "weed", "server", *options], folder))
    env = {
        "BARNRAISE_S3_BUCKET": "barnraise",
        "BARNRAISE_S3_ENDPOINT": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": KEYS["accessKey"],
        "AWS_SECRET_ACCESS_KEY": KEYS["secretKey"],
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    client = boto3.client(
        "s3",
        endpoint_url=env["BARNRAISE_S3_ENDPOINT"],
        region_name="us-east-1",
        aws_access_key_id=KEYS["accessKey"],
        aws_secret_access_key=KEYS["secretKey"],
        config=Config(retries={"total_max_attempts": 1}),
    )

    def bucket_made():
        with suppress(BotoCoreError, ClientError):
            return client.create_bucket(Bucket="barnraise")

    wait_for(bucket_made, "the S3 server")
    return env


def start_nginx(supervisor, folder, https_port, web_ports):
    """The shipped file with only its name, ports and paths changed. Returns the certificate."""
    folder.mkdir()
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *request.split(), "-keyout", "privkey.pem", "-out", "fullchain.pem"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    site = SHIPPED.read_text()
    for shipped, here in {
        "listen 80;": f"listen 127.0.0.1:{free_ports(1)[0]};",
        "listen 443": f"listen 127.0.0.1:{https_port}",
        ":8001 ": f":{web_ports[0]} ",
        ":8002 ": f":{web_ports[1]} ",
        "barnraise.example.org": "127.0.0.1",
        "/etc/ssl/barnraise": str(folder),
        "/var/log/nginx": str(folder),
    }.items():
        assert shipped in site
        site = site.replace(shipped, here)
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    spill = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    main = "daemon off; master_process off; pid nginx.pid; events {}"
    (folder / "nginx.conf").write_text(f"{main} http {{ {spill}\n{site} }}")
    nginx = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    assert nginx, "Install nginx"
    command = [nginx, "-p", folder, "-c", folder / "nginx.conf", "-e", "stderr"]
    supervisor.start(Service("nginx", command, folder))
    wait_for((folder / "nginx.pid").exists, "nginx")
    return folder / "fullchain.pem"
