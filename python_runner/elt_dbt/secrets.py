"""Keeps secrets out of messages, whichever library wrote them."""

import os
import re
from urllib.parse import unquote

_SECRET_NAME = re.compile("(?i)(secret|token|password|api_?key|access_key)$")
_IN_A_URL = re.compile(
    r"(?i)(://[^/\s:@]*:)[^\s@]+(?=@)|([?&][\w-]*(?:sig|signature|key|token|secret|password)=)[^&\s]+"
)
_known: set[str] = set()


def keep_secret(value: str | None) -> None:
    if value:
        _known.add(value)


def masked(text: str) -> str:
    marked = {
        value
        for name, value in os.environ.items()
        if name.startswith("DBT_ENV_SECRET_") or (len(value) > 11 and _SECRET_NAME.search(name))
    }
    for secret in sorted((_known | marked) - {""}, key=len, reverse=True):
        # A short secret is masked only as a whole word. Masking it inside words would reveal it.
        pattern = re.escape(secret) if len(secret) > 7 else rf"(?<!\w){re.escape(secret)}(?!\w)"
        text = re.sub(pattern, "*****", text)
    return _IN_A_URL.sub(r"\1\2*****", text)


def without_quotations(text: str) -> str:
    """Hides the values that a library's message quotes, which may contain quotes themselves."""
    return re.sub(r"""(?s)(?<!\w)b?['"].*['"]|(?<!\w)['"].*""", "(not shown)", text)


def holds_password(text: str) -> bool:
    return bool(_IN_A_URL.search(text))


def describe_error(error: BaseException) -> str:
    """A library's error message, masked and shortened to fit into one of our sentences."""
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return masked(" ".join(text.split("\n\nDebug source")[0].split())).rstrip(".")[:600]


def keep_secrets_of(setting: str, value: str) -> None:
    """Registers the secrets in one value of elt.yml: a URL's password, a webhook or a key."""
    if re.search("(?i)webhook|key(?!_id)|secret|token|sas", setting):
        keep_secret(value)
    for password in re.findall(r"(?i)://[^/:@]*:(.+)@|(?:password|pwd)=([^&;]+)", value):
        keep_secret("".join(password))
        keep_secret(unquote("".join(password)))
