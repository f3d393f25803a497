"""`elt-dbt idle`: sends a signal if no run, backfill or transfer of the project is active."""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from elt_dbt.commands import activity
from elt_dbt.commands.shared import webhook
from elt_dbt.config import Config, Idle
from elt_dbt.errors import ConfigError, EltError
from elt_dbt.results import IdleResult
from elt_dbt.secrets import describe_error, masked

_WEBHOOK = "The webhook of idle"
_OUTPUT_BYTES = 2**20
_SHOWN_CHARACTERS = 500


def signal_if_idle(config: Config, root: Path) -> IdleResult:
    if not config.has_idle:
        raise ConfigError(
            "elt.yml does not say how to signal. Add idle: with a webhook or a command, such as"
            " idle: {command: [sudo, shutdown, now]}."
        )
    settings = config.idle
    # Check the URL first, so that a mistake in it is reported even while the project is busy.
    if settings.webhook is not None:
        webhook.check_url(settings.webhook, _WEBHOOK)
    try:
        active = activity.active(root)
    except activity.RegisterError as error:
        message = f"No signal was sent, since it is unknown what is active. {error}"
        return IdleResult("unknown", message)
    if active:
        return IdleResult("busy", "The project is busy, so no signal was sent.", active)
    try:
        return IdleResult("signalled", f"Nothing is active. {_signal(settings, root)}")
    except EltError as error:
        return IdleResult("failed", f"Nothing is active, but the signal failed. {error}")


def _signal(settings: Idle, root: Path) -> str:
    if not settings.webhook:
        return _run(settings.command, root, settings.timeout_seconds)
    document = {"text": masked(settings.message)}
    webhook.post(settings.webhook, document, _WEBHOOK, settings.timeout_seconds)
    return "Posted the message to the webhook."


def _run(command: Sequence[str], root: Path, seconds: float) -> str:
    """Only the program is named in messages, since its arguments may hold a token."""
    program = masked(command[0])
    try:
        # A pipe would keep us waiting for whatever the command leaves running.
        with tempfile.TemporaryFile() as output:
            status = subprocess.call(
                command,
                cwd=root,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                timeout=seconds,
            )
            said = _quoted(output)
    except subprocess.TimeoutExpired:
        raise EltError(
            f"{program} was stopped after {seconds:g} s. If it needs longer, raise timeout_seconds."
        ) from None
    except (OSError, ValueError) as error:
        raise EltError(
            f"Cannot run {program}: {describe_error(error)}. Give the program's full path as the"
            " first item of command, and each argument as an item of its own."
        ) from None
    if status:
        raise EltError(f"{program} exited with status {status}.{said}")
    return f"Ran {program}.{said}"


def _quoted(output: IO[bytes]) -> str:
    """The end of a command's output. It is masked before it is cut, or half a secret could show."""
    output.seek(max(0, output.seek(0, 2) - _OUTPUT_BYTES))
    text = " ".join(masked(output.read(_OUTPUT_BYTES).decode(errors="replace")).split())
    return f" It said: {text[-_SHOWN_CHARACTERS:]}" if text else ""
