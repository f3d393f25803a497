"""A profile in ~/.aws as a provider of credentials: keys, a role, a process or SSO."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from elt_dbt.secrets import describe_error, keep_secret

# botocore may return keys that expire in ten minutes. We avoid obstore's own botocore provider,
# which caches keys for thirty minutes and signs in as soon as the store is opened.
_LIFETIME = timedelta(minutes=9)


@dataclass
class Profile:
    name: str
    region: str | None
    endpoint: str | None
    _session: Any = None

    @classmethod
    def named(cls, name: str) -> Self:
        """Read the profile without signing in. Raises ValueError if it cannot be used."""
        try:
            from botocore.exceptions import BotoCoreError
        except ImportError:
            raise ValueError(
                f"the AWS profile {name} needs botocore (run: pip install botocore)"
            ) from None
        try:
            settings = _new_session(name).get_scoped_config()
        except BotoCoreError as error:
            raise ValueError(f"an AWS profile cannot be read: {describe_error(error)}") from None
        return cls(name, settings.get("region"), settings.get("endpoint_url"))

    def __call__(self) -> dict[str, Any]:
        """obstore calls this from one thread at a time, before a request."""
        session, self._session = self._session or _new_session(self.name), None
        if not (credentials := session.get_credentials()):
            raise ValueError(f"The AWS profile {self.name} has no credentials")
        keys = credentials.get_frozen_credentials()
        self._session = session  # keep only a session that works; a failed one caches its error
        keep_secret(keys.secret_key)
        keep_secret(keys.token)
        return {
            "access_key_id": keys.access_key,
            "secret_access_key": keys.secret_key,
            "token": keys.token,
            "expires_at": datetime.now(UTC) + _LIFETIME,
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle without the session, so that another process signs in by itself."""
        return type(self), (self.name, self.region, self.endpoint)


def _new_session(profile: str) -> Any:
    """Create a session. With an explicit profile, botocore ignores the environment's keys."""
    from botocore.session import Session

    return Session(profile=profile)
