"""S3 and Azure Blob Storage on loopback, played by moto and Azurite."""

import base64
import hmac
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from email.utils import formatdate
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from support.warehouses import free_port

BUCKET, ACCOUNT = "lake", "standin"
KEY = base64.b64encode(b"dummy").decode()
ENDPOINTS = {"s3": "AWS_ENDPOINT_URL", "az": "AZURE_STORAGE_ENDPOINT"}
AZURITE = Path(sys.prefix, "azurite/node_modules/.bin/azurite-blob")


@dataclass
class Lake:
    scheme: str
    engine: str  # the engines that are tested with this store


LAKES = [
    Lake("file", "duckdb"),
    Lake("s3", "postgres snowflake redshift"),
    Lake("az", "duckdb synapse"),
]


def configure_environment():
    """Points all clients, including those in subprocesses, at the local servers only."""
    for name in [name for name in os.environ if name.upper().startswith(("AWS_", "AZURE_"))]:
        del os.environ[name]
    os.environ.update(
        AWS_EC2_METADATA_DISABLED="true",
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{free_port()}",
        AWS_ALLOW_HTTP="true",
        AWS_REGION="us-east-1",
        AWS_ACCESS_KEY_ID="dummy",
        AWS_SECRET_ACCESS_KEY="dummy",
        AZURE_STORAGE_ENDPOINT=f"http://127.0.0.1:{free_port()}/{ACCOUNT}",
        AZURE_ALLOW_HTTP="true",
        AZURE_STORAGE_ACCOUNT_NAME=ACCOUNT,
        AZURE_STORAGE_ACCOUNT_KEY=KEY,
    )


@contextmanager
def store_server(scheme):
    """Yields the URL of an empty bucket or container."""
    port = urlsplit(os.environ[ENDPOINTS[scheme]]).port
    command, create = {"s3": (_moto, _create_bucket), "az": (_azurite, _create_container)}[scheme]
    with (
        tempfile.TemporaryDirectory(prefix="elt-store-") as folder,
        Path(folder, "log").open("w") as log,
        subprocess.Popen(
            command(str(port)),
            cwd=folder,
            env={**os.environ, "AZURITE_ACCOUNTS": f"{ACCOUNT}:{KEY}"},
            stdout=log,
            stderr=log,
        ) as process,
    ):
        try:
            if not _comes_up(process, port):
                raise RuntimeError(f"No server for {scheme}:\n{Path(log.name).read_text()}")
            create(port)
            yield f"{scheme}://{BUCKET}"
        finally:
            process.kill()


def _moto(port):
    return [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", port]


def _azurite(port):
    if not AZURITE.exists():
        raise RuntimeError("Azurite is not installed. Run: make test-all")
    flags = ["--skipApiVersionCheck", "--disableTelemetry", "--inMemoryPersistence", "--silent"]
    return [AZURITE, "--blobHost", "127.0.0.1", "--blobPort", port, *flags]


def _comes_up(process, port):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return True
        time.sleep(0.05)
    return False


def _create_bucket(port):
    _put(port, f"/{BUCKET}", {})


def _create_container(port):
    """obstore cannot create a container, so this signs the request itself."""
    path = f"/{ACCOUNT}/{BUCKET}"
    headers = {"x-ms-date": formatdate(usegmt=True), "x-ms-version": "2023-11-03"}
    lines = ["PUT", *[""] * 11, *map(":".join, headers.items()), f"/{ACCOUNT}{path}"]
    signed = "\n".join([*lines, "restype:container"]).encode()
    signature = base64.b64encode(hmac.digest(base64.b64decode(KEY), signed, "sha256")).decode()
    headers["Authorization"] = f"SharedKey {ACCOUNT}:{signature}"
    _put(port, f"{path}?restype=container", headers)


def _put(port, path, headers):
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("PUT", path, headers=headers)
        answer = connection.getresponse()
        if answer.status >= 300:
            raise RuntimeError(f"PUT {path} gave {answer.status}: {answer.read().decode()}")
