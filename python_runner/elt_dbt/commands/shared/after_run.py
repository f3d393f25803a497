"""Passes each step's status, counts and duration to the SQL and the webhook of `after:`."""

import html
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any, TypeVar

from elt_dbt.commands.context import CommandContext
from elt_dbt.commands.shared import webhook
from elt_dbt.errors import EltError
from elt_dbt.results import COUNTS, RunResult, TransfersResult, run_document
from elt_dbt.secrets import masked
from elt_dbt.warehouse.dbt_errors import explaining_parse_errors

Result = TypeVar("Result", RunResult, TransfersResult)

_WEBHOOK = "The webhook of after"
_COLUMNS = {name: f"rows_{name}" for name in COUNTS}
_SHOWN_PROBLEMS = 10


@contextmanager
def with_hooks(
    context: CommandContext, command: str, *, has_warehouse: bool = True
) -> Iterator["AfterRunHooks"]:
    """Registers the command as active, and posts any error that stops it to the webhook."""
    with context.active(command):
        hooks = AfterRunHooks(context, command.split()[0], has_warehouse)
        try:
            with explaining_parse_errors():
                yield hooks
        except EltError as error:
            hooks.post({"ok": False, "error": str(error)}, [str(error)])
            raise


class AfterRunHooks:
    def __init__(self, context: CommandContext, command: str, has_warehouse: bool) -> None:
        """Renders the settings once up front, so that a mistake in them stops the work early."""
        self._context, self._command, self._has_warehouse = context, command, has_warehouse
        self._placeholder = f"_elt_steps_{uuid.uuid4().hex}"
        self._settings = context.config.after(command, self._placeholder)
        if self._settings and self._settings.webhook:
            webhook.check_url(self._settings.webhook, _WEBHOOK)

    def report(self, result: Result) -> Result:
        """Runs the SQL, then the webhook, and adds their failures to the result's errors."""
        if not self._settings:
            return result
        if isinstance(result, RunResult):
            self._context.batch, self._context.as_of = result.batch, result.as_of
            problems = self._notify(run_document(result), "tables", result.errors, result.ok)
        else:
            problems = self._notify(asdict(result), "transfers", result.errors, result.ok)
        return replace(result, errors=result.errors + problems)

    def _notify(
        self, document: dict[str, Any], field: str, errors: list[str], ok: bool
    ) -> list[str]:
        steps = document[field]
        problems = self._run_sql(steps) if self._has_warehouse else []
        bad = [s for s in steps if s["status"] in ("refused", "failed")]
        causes = [f"{s['name']}: {s['message'] or s['status']}" for s in bad] + errors + problems
        statuses = Counter(step["status"] for step in steps)
        summary = ", ".join(f"{count} {status}" for status, count in statuses.items())
        lines = [f"{summary or 'nothing to do'}.", *causes[:_SHOWN_PROBLEMS]]
        document |= {"ok": ok and not problems, "errors": errors + problems}
        return problems + self.post(document, lines)

    def _run_sql(self, steps: list[dict[str, Any]]) -> list[str]:
        context = self._context
        shared = {"batch": context.batch, "as_of": str(context.as_of.replace(tzinfo=None))}
        renamed = ({_COLUMNS.get(key, key): value for key, value in s.items()} for s in steps)
        rows = [shared | step | {"files": step.get("copied")} for step in renamed]
        try:
            settings = context.config.after(self._command, self._placeholder)
            if settings and settings.sql:
                with context.session() as session:
                    session.call(
                        "run_after",
                        statements=settings.sql,
                        placeholder=self._placeholder,
                        steps=rows,
                    )
        except EltError as error:
            return [masked(f"The sql of after in elt.yml failed. {error}")]
        return []

    def post(self, document: dict[str, Any], lines: list[str]) -> list[str]:
        if self._settings and self._settings.webhook:
            # Slack shows `text`, and reads <, > and & in it as markup.
            text = html.escape(f"elt-dbt {self._command}: " + "\n".join(lines), quote=False)
            try:
                content = {"text": masked(text), "command": self._command, **document}
                webhook.post(self._settings.webhook, content, _WEBHOOK)
            except EltError as error:
                return [str(error)]
        return []
