"""Which credentials, account and endpoint an Azure store gets."""

import os
import re
import shutil
from collections.abc import Mapping

from elt_dbt.lake.storage.access import Access, is_on, short_names, variable, with_defaults
from elt_dbt.secrets import keep_secret

# obstore's `credential_type` for each option that is a credential, in its order of preference.
_TYPES = {
    "fabric_session_token": "auto",
    **dict.fromkeys(("token", "bearer_token"), "bearer_token"),
    **dict.fromkeys(("account_key", "access_key", "master_key"), "access_key"),
    "federated_token_file": "workload_identity",
    "client_secret": "client_secret",
    **dict.fromkeys(("sas_token", "sas_key"), "sas_token"),
    "use_azure_cli": "azure_cli",
    **dict.fromkeys(("object_id", "msi_resource_id"), "managed_identity"),
}
# The variables in which obstore finds credentials by itself.
_VARIABLES = re.compile(
    "AZURE_(STORAGE_(TOKEN|(ACCOUNT|ACCESS|MASTER|SAS)_KEY|SAS_TOKEN)|(STORAGE_)?CLIENT_SECRET"
    "|FABRIC_SESSION_TOKEN|FEDERATED_TOKEN_FILE|OBJECT_ID|MSI_RESOURCE_ID|CREDENTIAL_TYPE)"
)
_ADVICE = {
    "azure_cli": "The Azure CLI must be installed and signed in. Run: az login",
    None: (
        "No credentials were found for this account, so the machine's identity was tried. Set"
        " AZURE_STORAGE_ACCOUNT_KEY or AZURE_STORAGE_SAS_TOKEN, or run az login and set"
        " AZURE_USE_AZURE_CLI=true."
    ),
}


def azure_access(options: Mapping[str, str]) -> Access:
    stated = short_names(options)
    account = stated.get("account_name") or variable("AZURE_STORAGE_ACCOUNT_NAME")
    is_emulated = is_on(stated.get("use_emulator") or variable("AZURE_STORAGE_USE_EMULATOR"))
    place, credentials = ({}, {}) if is_emulated else _cli_settings(account)
    account = account or place.get("account_name")
    config = with_defaults(options, place)
    if kind := stated.get("credential_type") or _type_of(stated):
        config = with_defaults(config, {"credential_type": kind, "skip_signature": "false"})
    elif any(_VARIABLES.fullmatch(name) and os.environ[name] for name in os.environ):
        kind = "auto"
    elif is_on(stated.get("use_azure_cli") or variable("AZURE_USE_AZURE_CLI")):
        kind = "azure_cli"
    else:
        kind = _type_of(credentials)
        config = with_defaults(config, {**credentials, "credential_type": kind})
    return Access(config, stated.get("endpoint"), account, advice=_ADVICE.get(kind, ""))


def _type_of(stated: Mapping[str, str | None]) -> str | None:
    given = {name for name, value in stated.items() if value}
    if not is_on(stated.get("use_azure_cli")):
        given.discard("use_azure_cli")
    return next((kind for name, kind in _TYPES.items() if name in given), None)


def _cli_settings(account: str | None) -> tuple[dict[str, str | None], dict[str, str | None]]:
    """Read the address and credentials in the Azure CLI's variables, if they fit `account`."""
    place, credentials = _connection_string() or (
        {
            "account_name": variable("AZURE_STORAGE_ACCOUNT"),
            "endpoint": variable("AZURE_STORAGE_SERVICE_ENDPOINT"),
        },
        {"account_key": variable("AZURE_STORAGE_KEY")},
    )
    for secret in credentials.values():
        keep_secret(secret)
    if account and place["account_name"] not in (None, account):
        place, credentials = {}, {}
    if variable("AZURE_STORAGE_ENDPOINT", "AZURE_ENDPOINT"):
        place.pop("endpoint", None)
    if variable("AZURE_STORAGE_AUTH_MODE") == "login" and shutil.which("az"):
        credentials = {"use_azure_cli": "true"}
    return place, credentials


def _connection_string() -> tuple[dict[str, str | None], dict[str, str | None]] | None:
    if not (text := variable("AZURE_STORAGE_CONNECTION_STRING")):
        return None
    pairs = (part.partition("=") for part in text.split(";"))
    parts = {name.strip().lower(): value.strip() for name, _, value in pairs}
    account, endpoint = parts.get("accountname"), parts.get("blobendpoint")
    if not account and (host := re.match(r"https?://(\w+)\.blob\.", endpoint or "")):
        account = host[1]  # the portal's SAS connection strings omit the account name
    if account and not endpoint and (suffix := parts.get("endpointsuffix")):
        endpoint = f"{parts.get('defaultendpointsprotocol', 'https')}://{account}.blob.{suffix}"
    return (
        {"account_name": account, "endpoint": endpoint},
        {"account_key": parts.get("accountkey"), "sas_token": parts.get("sharedaccesssignature")},
    )
