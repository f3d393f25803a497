"""Posts a JSON document to a webhook. The URL is a credential, so no message includes it."""

import json
import queue
import threading
from collections.abc import Mapping
from http.client import responses
from typing import Any
from urllib.parse import urlsplit

from elt_dbt.errors import ConfigError, EltError
from elt_dbt.secrets import keep_secret
from elt_dbt.values.times import json_time


def check_url(url: str, setting: str) -> None:
    keep_secret(url)
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise ConfigError(f"{setting} in elt.yml must be a URL that starts with https://.")


def post(url: str, document: Mapping[str, Any], setting: str, seconds: float = 30) -> None:
    """Posts once, and gives up after `seconds` in total. `setting` names the URL in messages."""
    check_url(url, setting)
    body = json.dumps(document, default=json_time)
    outcome = queue.SimpleQueue[str | None]()
    # In a thread, because a socket's timeout restarts with each byte and does not cover DNS.
    threading.Thread(target=lambda: outcome.put(_send(url, body, seconds)), daemon=True).start()
    try:
        problem = outcome.get(timeout=seconds)
    except queue.Empty:
        problem = f"gave no answer within {seconds:g} s. Check that its server is up"
    if problem:
        raise EltError(f"{setting} in elt.yml {problem}.")


def _send(url: str, body: str, seconds: float) -> str | None:
    """Returns what went wrong, if anything. The library's own messages would quote the URL."""
    import requests  # slow to import

    try:
        # The timeout only ends a thread that post() has given up on. The body is never read.
        with requests.post(
            url,
            body,
            headers={"Content-Type": "application/json"},
            timeout=seconds + 5,
            allow_redirects=False,
            stream=True,
        ) as answer:
            return _refusal(answer.status_code)
    except requests.exceptions.SSLError:
        return "has no trusted certificate. Check the URL, or set REQUESTS_CA_BUNDLE"
    except (OSError, ValueError) as error:
        return f"cannot be reached ({type(error).__name__}). Check the URL and the network"


def _refusal(status: int) -> str | None:
    if 200 <= status < 300:
        return None
    answered = f"answered {status} {responses.get(status, '')}".rstrip()
    if 300 <= status < 400:
        return f"{answered}, and redirects are not followed. Give the final URL"
    if status == 429 or status >= 500:
        return f"{answered}. Try again later"
    return f"{answered}. Check that the URL is still valid"
