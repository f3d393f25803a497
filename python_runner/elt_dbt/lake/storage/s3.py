"""Which credentials, region and endpoint an S3 store gets."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from elt_dbt.lake.storage.access import Access, short_names, variable, with_defaults
from elt_dbt.lake.storage.aws_profile import Profile

_PAIR = ("access_key_id", "secret_access_key")
# obstore's sources of credentials, in the order in which it looks for them.
_SOURCES = (
    *_PAIR,
    "web_identity_token_file",
    "container_credentials_relative_uri",
    "container_credentials_full_uri",
)
_NO_CREDENTIALS = (
    "No credentials were found, so the machine's role was tried. Set AWS_ACCESS_KEY_ID and"
    " AWS_SECRET_ACCESS_KEY, or name a profile in AWS_PROFILE, even if it is default."
)


@dataclass(frozen=True)
class _Keys:
    """Static keys as a provider, so that obstore does not add the environment's session token."""

    access_key_id: str
    secret_access_key: str = field(repr=False)
    token: str | None = field(repr=False)

    def __call__(self) -> dict[str, Any]:
        return {**vars(self), "expires_at": None}


def s3_access(options: Mapping[str, str], region: str | None) -> Access:
    """Raises ValueError if the options' credentials cannot be used by themselves."""
    config = dict(options)
    profile = config.pop("profile", None) or config.pop("aws_profile", None)
    stated = short_names(config)
    endpoint = stated.get("endpoint") or stated.get("endpoint_url")
    access = Access(with_defaults(config, {"region": region}), endpoint)
    given = [name for name in _SOURCES if name in stated]
    if profile and given:
        raise ValueError(f"it has both profile and {given[0]}, and needs only one")
    if profile:
        return _isolated(_with_profile(access, Profile.named(profile)))
    if given:
        return _isolated(replace(access, provider=_own_keys(stated, given[0])))
    return access if variable(*map(_variable_of, _SOURCES)) else _default_access(access)


def _own_keys(stated: Mapping[str, str], source: str) -> _Keys | None:
    """Return the store's own keys, or None if obstore is to find the credentials, as for a role."""
    if source not in _PAIR:
        if rival := _first_set(_SOURCES[: _SOURCES.index(source)]):
            raise ValueError(f"{rival} would be used in place of its {source}, so unset that")
        return None
    token = stated.get("session_token") or stated.get("token") or None
    if missing := [name for name in _PAIR if name not in stated]:
        # The environment may hold the rest of this pair, but not another pair.
        if variable(_variable_of(source)) not in (None, stated[source]):
            raise ValueError(f"it has {source} without {missing[0]}")
        return None
    return _Keys(stated["access_key_id"], stated["secret_access_key"], token)


def _isolated(access: Access) -> Access:
    """Override the variables that would skip the store's credentials or send them elsewhere."""
    config = with_defaults(access.config, {"skip_signature": "false"})
    if access.endpoint and variable("AWS_ENDPOINT_URL_S3"):  # which outranks `endpoint`
        config.setdefault("aws_endpoint_url_s3", access.endpoint)
    return replace(access, config=config)


def _default_access(access: Access) -> Access:
    """Use AWS_PROFILE, or else the machine's role.

    The variable may be meant for other programs, so a profile that cannot be read is ignored.
    """
    if not (name := variable("AWS_PROFILE", "AWS_DEFAULT_PROFILE")):
        return replace(access, advice=_NO_CREDENTIALS)
    try:
        return _with_profile(access, Profile.named(name))
    except ValueError as error:
        return replace(access, advice=f"The machine's role was tried, because {error}.")


def _with_profile(access: Access, profile: Profile) -> Access:
    """Use the profile. As in the AWS CLI, its region and endpoint are only defaults."""
    elsewhere = variable("AWS_ENDPOINT", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3")
    endpoint = None if access.endpoint or elsewhere else profile.endpoint
    config = with_defaults(access.config, {"default_region": profile.region, "endpoint": endpoint})
    advice = f"If the profile uses SSO, run: aws sso login --profile {profile.name}"
    return Access(config, access.endpoint or endpoint, provider=profile, advice=advice)


def _first_set(options: tuple[str, ...]) -> str | None:
    return next((name for name in map(_variable_of, options) if name in os.environ), None)


def _variable_of(option: str) -> str:
    return f"AWS_{option.upper()}"
