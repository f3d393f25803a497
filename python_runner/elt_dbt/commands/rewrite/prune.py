"""`elt-dbt prune`: removes old versions, or merges those that differ only in ignored columns."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta

from elt_dbt.commands.rewrite.rewriter import Agree, Rewriter, RewriteResult
from elt_dbt.errors import ConfigError
from elt_dbt.values.times import parse_as_of, time_ago

_REBUILD = "The lake has its own retention, and a rebuild from it brings pruned versions back."


@dataclass(frozen=True)
class Pruning:
    before: datetime | None = None
    ignored: bool = False

    def __post_init__(self) -> None:
        if not self.before and not self.ignored:
            raise ConfigError("Say what to prune: give --before, --ignored or both.")
        if self.before and self.before > datetime.now(UTC):
            raise ConfigError("--before is in the future. Give a past time, or an age such as 7y.")


def parse_before(before: str | date | timedelta, now: datetime) -> datetime:
    if isinstance(before, timedelta):
        with suppress(OverflowError):  # before the year 1
            return now - before
    text = str(before)
    if re.fullmatch(r"[\d.]+ *m", text.strip().lower()):
        raise ConfigError(f"--before {text} could be minutes or months. Write min or months.")
    with suppress(ConfigError):
        return time_ago(text, now) or parse_as_of(text)
    raise ConfigError(
        f"--before is {text}. Write a time such as 2019-01-01, or an age such as 7y, 18 months"
        " or 90d."
    )


def prune(rewriter: Rewriter, pruning: Pruning, agree: Agree) -> RewriteResult:
    def explained(result: RewriteResult) -> RewriteResult:
        has_lake = rewriter.node.config.meta.get("elt_staged") and result.removed
        return replace(result, message=f"{result.message} {_REBUILD}") if has_lake else result

    order = {"before": pruning.before and pruning.before.isoformat(), "ignored": pruning.ignored}
    return explained(rewriter.run("prune", order, lambda planned: agree(explained(planned))))
