"""What erase, prune and correct share: show what would change, ask, and then do it."""

import getpass
import socket
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from elt_dbt.commands.context import CommandContext
from elt_dbt.errors import ConfigError
from elt_dbt.warehouse.selection import find_history
from elt_dbt.warehouse.session import Report

Status = Literal["planned", "pruned", "corrected", "unchanged", "refused"]
MAX_REASON = 1000  # characters


@dataclass(frozen=True)
class RewriteResult:
    """The result of prune or correct. An altered version counts as both removed and added."""

    name: str
    status: Status  # it stays `planned` if the user does not confirm
    removed: int | None = None
    added: int | None = None
    kept_in: list[str] = field(default_factory=list)
    message: str | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return self.status not in ("planned", "refused")


Agree = Callable[[RewriteResult], bool]


class Rewriter:
    """Calls the macro that rewrites one history. No connection stays open between two calls."""

    def __init__(
        self, context: CommandContext, table: str, reason: str | None, also: Collection[str] = ()
    ) -> None:
        if len(reason or "") > MAX_REASON:
            raise ConfigError(f"--reason has more than {MAX_REASON:,} characters. Shorten it.")
        self.context, self.dbt = context, context.parsed().with_late(_elt_batch=context.batch)
        self.node = find_history(self.dbt, context.stored_lock, table, also)
        entries = [e for _, _, e in context.stored_lock.entries() if e.node == self.node.name]
        self.entry = min(entries, key=lambda entry: entry.retired, default=None)
        self.signature = {"who": _who(), "reason": " ".join((reason or "").split()) or None}

    def run(self, command: str, order: Mapping[str, Any], agree: Agree) -> RewriteResult:
        planned = self.result(self.call(command, order, applies=False))
        if planned.status == "planned" and not planned.removed and not planned.added:
            return RewriteResult(planned.name, "unchanged", 0, 0, message=planned.message)
        if planned.status == "refused" or not agree(planned):
            return planned
        return self.result(self.call(command, order, applies=True))

    def call(self, command: str, order: Mapping[str, Any], *, applies: bool) -> Report:
        signature = self.signature if applies else None
        with self.dbt.session() as session:
            return session.report(
                "rewrite_history", self.node, command=command, order=order, signature=signature
            )

    def result(self, report: Report) -> RewriteResult:
        kept = [f"{table.schema}.{table.identifier}" for table in report.get("kept", [])]
        counts = (report.get("removed"), report.get("added"))
        return RewriteResult(self.node.name, report["status"], *counts, kept, report["message"])


def _who() -> str:
    user = "an unnamed user"
    with suppress(KeyError, OSError):  # a container's user may have no name
        user = getpass.getuser()
    return f"{user} on {socket.gethostname()}"
