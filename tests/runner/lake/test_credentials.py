"""Which credentials sign a store's requests. All endpoints, even for metadata, are the mock's."""

import base64
import hashlib
import hmac
import json
import os
import re
import sys
from pathlib import Path

import pytest

from elt_dbt.config import Lake
from elt_dbt.errors import ConfigError, StoreError
from elt_dbt.lake.storage import open_lake, open_store
from elt_dbt.lake.storage.azure import azure_access
from elt_dbt.secrets import masked
from support.forks import in_fork
from support.mock_store import mock_store

OUR_KEYS = {
    "AWS_ACCESS_KEY_ID": "ours",
    "AWS_SECRET_ACCESS_KEY": "our-secret",
    "AWS_SESSION_TOKEN": "our-token",
}
VENDOR_KEYS = {"access_key_id": "vendor", "secret_access_key": "vendor-secret"}
AZURE_KEYS = {name: base64.b64encode(f"{name}-key".encode()).decode() for name in ("ours", "other")}
KEY, OTHER_KEY = AZURE_KEYS.values()
OUR_ACCOUNT = {"AZURE_STORAGE_ACCOUNT_NAME": "acme", "AZURE_STORAGE_ACCOUNT_KEY": KEY}
CLI_ACCOUNT = {"AZURE_STORAGE_ACCOUNT": "acme", "AZURE_STORAGE_KEY": KEY}
SAS = "sv=1&sig=vendor-signature"

needs_botocore = pytest.mark.needs("stores")  # moto installs it


@pytest.fixture
def server(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("AWS_", "AZURE_", "IDENTITY_", "BOTO_")):
            monkeypatch.delenv(name)
    with mock_store() as server:
        server.objects = {"/box/file": b"content"}
        for name in ("AWS_ENDPOINT_URL", "AWS_METADATA_ENDPOINT", "AZURE_STORAGE_ENDPOINT"):
            monkeypatch.setenv(name, server.url)
        for name in ("AWS_ENDPOINT_URL_STS", "AZURE_AUTHORITY_HOST", "AZURE_MSI_ENDPOINT"):
            monkeypatch.setenv(name, f"{server.url}/identity")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.setenv("BOTO_CONFIG", str(tmp_path / "none"))
        monkeypatch.setenv("HOME", str(tmp_path))
        monkeypatch.setenv("PATH", str(tmp_path))
        yield server


@pytest.fixture
def export(server, monkeypatch):
    def export(variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value.replace("URL", server.url))

    return export


@pytest.fixture
def program(tmp_path):
    """Gives a function that puts a program on the PATH, which prints `answer` as JSON."""

    def write(name, answer, status=0):
        script = f"#!/bin/sh\necho '{json.dumps(answer)}' >&{1 + status}\nexit {status}\n"
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)

    return write


@pytest.fixture
def profiles(server, tmp_path, program):
    keys = {"AccessKeyId": "process", "SecretAccessKey": "process-secret", "SessionToken": "t"}
    program("vault", {"Version": 1, **keys})
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/config").write_text(f"""
[profile filed]
aws_access_key_id = filed
aws_secret_access_key = filed-secret
region = eu-north-1
endpoint_url = {server.url}/filed
[profile process]
credential_process = vault
[profile empty]
[profile sso]
sso_session = acme
sso_account_id = 1
sso_role_name = loader
[sso-session acme]
sso_start_url = {server.url}/start
sso_region = eu-west-1
""")


def opened(scheme, options):
    return open_store(f"{scheme}://box", options, Path(), "the path")


def read(scheme, options):
    assert opened(scheme, options).read("file") == b"content"


def aws_signer(server):
    """The last request's key, session token and region."""
    headers = server.requests[-1].headers
    key, region = re.search(r"Credential=(\w+)/\d+/([\w-]+)", headers["Authorization"]).groups()
    return key, headers["x-amz-security-token"], region


def azure_signer(server):
    """The last request's SAS, its bearer token, or its account and the name of its key."""
    request = server.requests[-1]
    if not (match := re.fullmatch(r"SharedKey (\w+):(.+)", request.headers["Authorization"] or "")):
        return request.headers["Authorization"] or request.query
    own = sorted(f"{n}:{v}" for n, v in request.headers.items() if n.startswith("x-ms-"))
    lines = ["GET", *[""] * 5, request.headers["Date"], *[""] * 5, *own]
    signed = "\n".join([*lines, f"/{match[1]}{request.path}"]).encode()
    names = {
        hmac.digest(base64.b64decode(key), signed, "sha256"): name
        for name, key in AZURE_KEYS.items()
    }
    return match[1], names[base64.b64decode(match[2])]


@pytest.mark.parametrize(
    ("options", "variables", "signer"),
    [
        (VENDOR_KEYS, {}, ("vendor", None)),
        ({f"AWS_{n.upper()}": v for n, v in VENDOR_KEYS.items()}, {}, ("vendor", None)),
        (VENDOR_KEYS | {"session_token": "theirs"}, {}, ("vendor", "theirs")),
        (VENDOR_KEYS | {"token": ""}, {}, ("vendor", None)),
        (VENDOR_KEYS, {"AWS_SKIP_SIGNATURE": "true"}, ("vendor", None)),
        (VENDOR_KEYS, {"AWS_PROFILE": "another"}, ("vendor", None)),
        ({}, {"AWS_PROFILE": "another"}, ("ours", "our-token")),
        ({"virtual_hosted_style_request": "false"}, {}, ("ours", "our-token")),
        ({"access_key_id": "ours"}, {}, ("ours", "our-token")),
    ],
)
def test_s3_uses_either_its_options_or_the_environment_for_keys(
    options, variables, signer, server, export
):
    export(OUR_KEYS | variables)
    read("s3", options)
    assert aws_signer(server)[:2] == signer


def test_s3_keys_go_to_their_own_endpoint(server, export):
    export({"AWS_ENDPOINT_URL_S3": "URL/ours"})
    read("s3", VENDOR_KEYS | {"endpoint": server.url})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"access_key_id": "vendor"}, "it has access_key_id without secret_access_key"),
        ({"secret_access_key": "vendor-secret"}, "it has secret_access_key without access_key_id"),
        (VENDOR_KEYS | {"profile": "filed"}, "it has both profile and access_key_id"),
        (
            {"web_identity_token_file": "vendor.jwt", "role_arn": "vendor"},
            "AWS_ACCESS_KEY_ID would be used in place of its web_identity_token_file, so unset",
        ),
    ],
)
def test_s3_credentials_that_would_be_mixed_are_refused(options, message, export):
    export(OUR_KEYS)
    with pytest.raises(ConfigError, match=message):
        opened("s3", options)


def test_s3_uses_the_role_in_its_options_if_no_variable_overrides_it(server, tmp_path):
    keys = {"AccessKeyId": "role", "SecretAccessKey": "role-secret", "Token": "t"}
    server.objects["/role"] = json.dumps(keys | {"Expiration": "2100-01-01T00:00:00Z"}).encode()
    (token := tmp_path / "token").write_text("pod")
    options = {"container_authorization_token_file": str(token)}
    read("s3", options | {"container_credentials_full_uri": f"{server.url}/role"})
    assert aws_signer(server)[:2] == ("role", "t")


@pytest.mark.parametrize(
    ("settings", "region"),
    [
        ({}, "us-west-2"),
        ({"region": "eu-west-1"}, "eu-west-1"),
        ({"region": "eu-west-1", "storage_options": {"AWS_REGION": "eu-west-3"}}, "eu-west-3"),
    ],
)
def test_the_lakes_region_reaches_its_store(settings, region, server, export):
    export(OUR_KEYS | {"AWS_REGION": "us-west-2"})
    open_lake(Lake(url="s3://box", **settings), Path()).read("file")
    assert aws_signer(server) == ("ours", "our-token", region)


def test_a_lake_on_azure_ignores_its_region(export):
    export(OUR_ACCOUNT)
    assert open_lake(Lake(url="az://box", region="westeurope"), Path()).read("file") == b"content"


@needs_botocore
@pytest.mark.parametrize(
    ("options", "variables", "signer"),
    [
        ({}, {"AWS_PROFILE": "filed"}, ("filed", None, "eu-north-1")),
        ({}, {"AWS_PROFILE": "filed", "AWS_REGION": "us-west-2"}, ("filed", None, "us-west-2")),
        ({}, {"AWS_PROFILE": "filed"} | OUR_KEYS, ("ours", "our-token", "us-east-1")),
        ({"profile": "filed", "region": "eu-west-3"}, OUR_KEYS, ("filed", None, "eu-west-3")),
        ({"profile": "process"}, {"AWS_PROFILE": "filed"}, ("process", "t", "us-east-1")),
    ],
)
def test_an_aws_profile_signs(options, variables, signer, server, export, profiles):
    export(variables)
    read("s3", options)
    assert aws_signer(server) == signer


@needs_botocore
def test_a_profiles_endpoint_is_the_stores_address(server, profiles, monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    store = opened("s3", {"profile": "filed"})
    assert store.address == ("s3://box", None, f"{server.url}/filed")  # before anything is sent
    server.objects["/filed/box/file"] = b"filed"
    assert (store.read("file"), masked("filed-secret")) == (b"filed", "*****")


@needs_botocore
def test_sso_says_how_to_sign_in_and_then_signs(server, profiles, tmp_path):
    keys = {"accessKeyId": "sso", "secretAccessKey": "sso-secret", "sessionToken": "t"}
    role = {"roleCredentials": keys | {"expiration": 4_000_000_000_000}}
    server.objects["/federation/credentials"] = json.dumps(role).encode()
    store, cache = opened("s3", {"profile": "sso"}), tmp_path / ".aws/sso/cache"

    def work():  # in a fork, whose helper process finds the cache under this HOME
        with pytest.raises(StoreError, match=r"run: aws sso login --profile sso$"):
            store.read("file")
        cache.mkdir(parents=True)
        token = {"accessToken": "signed-in", "expiresAt": "2100-01-01T00:00:00Z"}
        (cache / f"{hashlib.sha1(b'acme').hexdigest()}.json").write_text(json.dumps(token))
        assert store.read("file") == b"content"

    in_fork(work, seconds=120)
    assert server.requests[0].headers["x-amz-sso_bearer_token"] == "signed-in"
    assert aws_signer(server)[:2] == ("sso", "t")


@needs_botocore
def test_a_profile_that_is_missing_or_empty_says_so(profiles, export):
    with pytest.raises(ConfigError, match=r"profile \(typo\) could not be found"):
        opened("s3", {"profile": "typo"})
    with pytest.raises(StoreError, match="The AWS profile empty has no credentials"):
        read("s3", {"profile": "empty"})
    export({"AWS_PROFILE": "typo"})
    with pytest.raises(StoreError, match=r"role was tried, because .* \(typo\) could not be found"):
        read("s3", {})


def test_without_botocore_a_profile_says_what_to_install(export, monkeypatch):
    monkeypatch.setitem(sys.modules, "botocore.exceptions", None)
    with pytest.raises(ConfigError, match="pip install botocore"):
        opened("s3", {"profile": "filed"})
    export({"AWS_PROFILE": "filed"})
    with pytest.raises(StoreError, match=r"role was tried, because .* pip install botocore"):
        read("s3", {})


@pytest.mark.parametrize(
    ("options", "variables", "signer"),
    [
        ({"account_name": "vendor", "sas_token": SAS}, OUR_ACCOUNT, SAS),
        ({"azure_storage_sas_key": SAS}, OUR_ACCOUNT | {"AZURE_SKIP_SIGNATURE": "true"}, SAS),
        ({"sas_token": SAS}, OUR_ACCOUNT | {"AZURE_CREDENTIAL_TYPE": "access_key"}, SAS),
        ({"sas_token": SAS, "account_key": ""}, CLI_ACCOUNT, SAS),
        (
            {"account_name": "vendor", "account_key": OTHER_KEY},
            {"AZURE_STORAGE_TOKEN": "ours"},
            ("vendor", "other"),
        ),
        ({"client_id": "app", "client_secret": "app-secret", "tenant_id": "t"}, OUR_ACCOUNT, "app"),
        ({"msi_resource_id": "vendor"}, OUR_ACCOUNT, "machine"),
        ({"use_azure_cli": "true"}, OUR_ACCOUNT, "cli"),
        ({"use_azure_cli": "false"}, OUR_ACCOUNT, ("acme", "ours")),
        ({"account_name": "stated"}, OUR_ACCOUNT, ("stated", "ours")),
        ({}, CLI_ACCOUNT, ("acme", "ours")),
        ({}, CLI_ACCOUNT | {"AZURE_STORAGE_ACCOUNT_KEY": OTHER_KEY}, ("acme", "other")),
        ({"account_name": "acme"}, {"AZURE_STORAGE_KEY": KEY}, ("acme", "ours")),
        ({"account_name": "vendor"}, CLI_ACCOUNT, "machine"),
        ({}, {"AZURE_STORAGE_ACCOUNT": "acme", "AZURE_STORAGE_SAS_TOKEN": SAS}, SAS),
        ({}, CLI_ACCOUNT | {"AZURE_STORAGE_AUTH_MODE": "login"}, "cli"),
        ({}, CLI_ACCOUNT | {"AZURE_USE_AZURE_CLI": "true"}, "cli"),
        ({}, {"AZURE_STORAGE_ACCOUNT_NAME": "acme"}, "machine"),
    ],
)
def test_azure_uses_either_its_options_or_the_environment_for_credentials(
    options, variables, signer, server, export, program
):
    export(variables)
    expiry = "2100-01-01 00:00:00.000000"
    program("az", {"accessToken": "cli", "expiresOn": expiry, "tokenType": "Bearer"})
    for path, token in {"/identity": "machine", "/identity/t/oauth2/v2.0/token": "app"}.items():
        answer = {"access_token": token, "expires_on": "4000000000", "expires_in": 3600}
        server.objects[path] = json.dumps(answer).encode()
    read("az", options)
    assert azure_signer(server) in (signer, f"Bearer {signer}")


@pytest.mark.parametrize(
    ("credential", "signer"),
    [(f"AccountKey={KEY}", ("acme", "ours")), (f"SharedAccessSignature={SAS}", SAS)],
)
def test_a_connection_string_signs(credential, signer, server, export, monkeypatch):
    monkeypatch.delenv("AZURE_STORAGE_ENDPOINT")
    export({"AZURE_STORAGE_CONNECTION_STRING": f"AccountName=acme;BlobEndpoint=URL;{credential};"})
    assert azure_access({}).config["endpoint"] == server.url  # before anything is sent
    read("az", {})
    assert (azure_signer(server), opened("az", {}).account) == (signer, "acme")
    assert masked(credential.partition("=")[2]) == "*****"


@pytest.mark.parametrize(
    ("text", "options", "place"),
    [
        ("AccountName=acme;EndpointSuffix=example", {}, ("acme", "https://acme.blob.example")),
        ("BlobEndpoint=https://acme.blob.example/", {}, ("acme", "https://acme.blob.example/")),
        ("AccountName=acme;EndpointSuffix=example", {"account_name": "vendor"}, ("vendor", None)),
    ],
)
def test_a_connection_strings_endpoint_applies_only_to_its_own_account(
    text, options, place, export, monkeypatch
):
    monkeypatch.delenv("AZURE_STORAGE_ENDPOINT")
    export({"AZURE_STORAGE_CONNECTION_STRING": text})
    access = azure_access(options)
    assert (access.account, access.config.get("endpoint")) == place


def test_a_store_that_cannot_sign_in_names_the_remedy(export, program):
    with pytest.raises(StoreError, match=r"No credentials were found.*AWS_PROFILE"):
        read("s3", {})
    export({"AZURE_STORAGE_ACCOUNT": "acme"})
    with pytest.raises(StoreError, match=r"run az login and set AZURE_USE_AZURE_CLI=true"):
        read("az", {})
    export({"AZURE_USE_AZURE_CLI": "true"})
    with pytest.raises(StoreError, match=r"not installed.*Run: az login"):
        read("az", {})
    program("az", "The token has expired", status=1)
    with pytest.raises(StoreError, match=r"The token has expired.*Run: az login"):
        read("az", {})


@pytest.mark.needs("time")
def test_a_forked_child_signs_like_its_parent(server, export):
    export(OUR_KEYS | OUR_ACCOUNT)
    in_fork(lambda: read("s3", VENDOR_KEYS), seconds=120)
    assert aws_signer(server)[:2] == ("vendor", None)
    in_fork(lambda: read("az", {"sas_token": SAS}), seconds=120)
    assert azure_signer(server) == SAS
