"""Hands each step's status, counts and duration to the SQL and the webhook of `after:`."""

import html
import uuid
from collections import Counter
from dataclasses import asdict
from typing import Any

from elt_dbt.commands import webhook
from elt_dbt.commands.context import CommandContext
from elt_dbt.errors import EltError
from elt_dbt.results import RunResult, TransfersResult, run_document
from elt_dbt.secrets import masked

_WEBHOOK = "The webhook of after"
_COLUMNS = {name: f"rows_{name}" for name in ("new", "changed", "deleted", "identical")}
_SHOWN_PROBLEMS = 10


class Aftermath:
    def __init__(
        self, context: CommandContext, command: str, *, has_warehouse: bool = True
    ) -> None:
        """Renders the settings once before the work, so that a mistake in them stops it."""
        self._context, self._command, self._has_warehouse = context, command, has_warehouse
        self._mark = f"_elt_steps_{uuid.uuid4().hex}"
        self._settings = context.config.after(command, self._mark)
        if self._settings and self._settings.webhook:
            webhook.check_url(self._settings.webhook, _WEBHOOK)

    def report(self, result: RunResult | TransfersResult) -> list[str]:
        """Returns what went wrong in doing so. The webhook comes last, and is told of that too."""
        if not self._settings:
            return []
        steps: list[Any]
        if isinstance(result, RunResult):
            self._context.batch, self._context.as_of = result.batch, result.as_of
            document, steps, errors = run_document(result), result.tables, result.errors
        else:
            document, steps, errors = asdict(result), result.transfers, []
        problems = self._run_sql([asdict(step) for step in steps]) if self._has_warehouse else []
        bad = [
            f"{s.name}: {s.message or s.status}" for s in steps if s.status in ("refused", "failed")
        ]
        statuses = Counter[str](step.status for step in steps)
        summary = (
            ", ".join(f"{count} {status}" for status, count in statuses.items()) or "nothing to do"
        )
        lines = [f"{summary}.", *[*bad, *errors, *problems][:_SHOWN_PROBLEMS]]
        return problems + self._post(
            document | {"ok": result.ok and not problems, "errors": errors + problems}, lines
        )

    def report_error(self, error: EltError) -> None:
        """A command that stops on an error is when an alert is most needed."""
        self._post({"ok": False, "error": str(error)}, [str(error)])

    def _run_sql(self, steps: list[dict[str, Any]]) -> list[str]:
        context = self._context
        shared = {"batch": context.batch, "as_of": str(context.as_of.replace(tzinfo=None))}
        rows = [
            shared
            | {_COLUMNS.get(k, k): v for k, v in step.items()}
            | {"files": step.get("copied")}
            for step in steps
        ]
        try:
            settings = context.config.after(self._command, self._mark)
            if settings and settings.sql:
                with context.parsed().session() as session:
                    session.call("run_after", statements=settings.sql, mark=self._mark, steps=rows)
        except EltError as error:
            return [masked(f"The sql of after in elt.yml failed. {error}")]
        return []

    def _post(self, document: dict[str, Any], lines: list[str]) -> list[str]:
        if self._settings and self._settings.webhook:
            # Slack shows `text`, and reads <, > and & in it as markup.
            text = html.escape(f"elt-dbt {self._command}: " + "\n".join(lines), quote=False)
            try:
                content = {"text": masked(text), "command": self._command, **document}
                webhook.post(self._settings.webhook, content, _WEBHOOK)
            except EltError as error:
                return [str(error)]
        return []
