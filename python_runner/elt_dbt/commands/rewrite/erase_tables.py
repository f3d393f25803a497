"""Erases in the warehouse: in a history, the other tables that hold its rows, and the audit."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from pathlib import Path
from typing import Any

from elt_dbt.commands.rewrite.erase_result import ErasedPlace
from elt_dbt.commands.rewrite.erasure import Erasure
from elt_dbt.commands.rewrite.rewriter import Rewriter
from elt_dbt.commands.shared.row_values import Value, is_exact_null
from elt_dbt.commands.show.export import Rows, export, fetching
from elt_dbt.commands.show.keys import as_filter
from elt_dbt.commands.show.values import Column
from elt_dbt.errors import ConfigError, EltError
from elt_dbt.names import digest
from elt_dbt.values.times import spell_time
from elt_dbt.warehouse.audit import read_corrections, read_unfinished
from elt_dbt.warehouse.selection import ancestors_of, our_nodes
from elt_dbt.warehouse.session import Report


class TableEraser:
    def __init__(self, rewriter: Rewriter, erasure: Erasure, has_history: bool) -> None:
        self._rewriter, self._erasure, self._has_history = rewriter, erasure, has_history
        self._dbt, self._node = rewriter.dbt, rewriter.node
        # A dry run's scratch tables have these characters in their names, even if truncated.
        self._scratch = digest(self._node.name)[:7]
        fed = [n for n in our_nodes(self._dbt) if self._node in ancestors_of(self._dbt, n)]
        with self._dbt.session() as session:
            self._downstream = list(map(session.relation, fed))
            self._corrections = read_corrections(session, [self._node])[self._node.name]
            self.begun = [
                row.batch
                for row in read_unfinished(session, [self._node])[self._node.name]
                if row.state["erasing"] == self._digest(row.batch)
            ]

    def survey(self, folder: Path) -> tuple[Erasure, Report]:
        """Counts what would be erased, and writes the selected identities to a file in `folder`."""
        report: Report = {}

        def read(write: Callable[[Rows], None]) -> None:
            with self._dbt.session() as session:
                order, take = self._order(), fetching(write)
                session.report("survey_erasure", self._node, report, order=order, take=take)
            if report.get("status") == "refused":
                raise EltError(report["message"])

        def as_text() -> dict[int, Column]:
            return dict(enumerate(Column(each["name"], "text") for each in report["exported"]))

        path, erasure = folder / "selected.parquet", self._erasure
        export(path, read, as_text)
        if began := report.get("later_copy"):
            raise ConfigError(
                f"{self._node.name} has no key, and a row from before that time got an equal copy"
                f" on {spell_time(began.replace(tzinfo=UTC))}. Outside the history, the two cannot"
                " be told apart. Give a --before that is later than the copy, which is then erased"
                " too, or select other rows with --key."
            )
        if not report["identity"]:  # the warehouse has no table of this history
            return erasure, report
        identity = [column["name"] for column in report["identity"]]
        selected = path if erasure.filters or erasure.before else None
        found = replace(erasure, identity=identity, is_keyed=report["is_keyed"], selected=selected)
        return found, report

    def unfollowed_corrections(self, erasure: Erasure, report: Report) -> list[str]:
        """Warns that, without a key, a corrected row cannot be traced to its earlier copies."""
        warnings, tables = [], [table_name(each["table"]) for each in report["tables"]]
        for row in () if erasure.is_keyed else self._corrections:
            columns = row.state["rewrite"]["columns"]
            if erasure.before or erasure.filters.keys() & columns:
                kept = [name for name in tables if name.lower().endswith(row.batch[:8])]
                warnings.append(
                    f"{self._node.name} has no key, and {', '.join(columns)} was corrected on"
                    f" {spell_time(row.recorded_at.replace(microsecond=0))}. Outside the history,"
                    " those rows have their earlier values. If they are meant, erase with --key"
                    " both by the earlier values and by the corrected ones."
                    + "".join(f" The earlier ones are in {name}." for name in kept)
                )
        return warnings

    def count_in_source(self) -> int | None:
        """The selected rows in the source. None if the model's SQL cannot be run or cannot tell."""
        with suppress(EltError), self._dbt.session() as session:
            session.compile(self._node)
            return session.report("count_in_source", self._node, order=self._order()).get("rows")
        return None

    def begin(self) -> None:
        if not self.begun:
            batch, signature = self._rewriter.context.batch, self._rewriter.signature
            with self._dbt.session() as session:
                session.report(
                    "begin_erasure", self._node, digest=self._digest(batch), signature=signature
                )
            self.begun = [batch]

    def finish(self, notes: Sequence[str]) -> Report:
        with self._dbt.session() as session:
            session.report("drop_leftovers", self._node, scratch=self._scratch)
        order = self._order(notes)
        if self._has_history:
            return self._rewriter.call(command="erase", order=order, applies=True)
        with self._dbt.session() as session:
            return session.report(
                "erase_without_history", self._node, order=order, signature=self._rewriter.signature
            )

    def _order(self, notes: Sequence[str] = ()) -> dict[str, Any]:
        before = self._erasure.before
        return {
            "filters": list(self._erasure.filters),
            "filter_on": self._filter_on,
            "columns": list(self._erasure.columns),
            "before": before and before.isoformat(),
            "downstream": self._downstream,
            "scratch": self._scratch,
            "begun": self.begun,
            "notes": list(notes),
        }

    def _filter_on(self, name: str, column: Mapping[str, Any]) -> dict[str, Any]:
        """Skips values that do not fit the column's type here, since they cannot be in it."""
        filter = as_filter(column, [])
        for text in self._erasure.filters[name]:
            with suppress(ConfigError):
                filter["values"] += as_filter(column, [text])["values"]
        return filter

    def _digest(self, salt: str) -> str:
        """Identifies the request, so that a retry recognises its own unfinished erasure."""
        erasure = self._erasure
        filters = {name: _in_order(texts) for name, texts in erasure.filters.items()}
        asked = [salt, filters, sorted(erasure.columns), erasure.before]
        return hashlib.sha256(json.dumps(asked, sort_keys=True, default=str).encode()).hexdigest()


def _in_order(texts: Sequence[Value]) -> list[Any]:
    """Keeps None, the text "NULL" and a typed NULL apart, since each selects different rows."""
    exact = {json.dumps(text) for text in texts if is_exact_null(text)}
    others = {str(text) for text in texts if not is_exact_null(text)}
    return [*sorted(others), *([text] for text in sorted(exact))]


def reached_tables(report: Report) -> list[ErasedPlace]:
    tables = [each for each in report["tables"] if each["rows"] is not None]
    return [
        *(ErasedPlace(each["role"], table_name(each["table"]), each["rows"]) for each in tables),
        *(ErasedPlace("leftover", table_name(table), None) for table in report["leftovers"]),
        ErasedPlace("audit", "elt_loads", report["messages"]),
    ]


def unsearched_tables(report: Report) -> list[str]:
    return [
        f"{table_name(each['table'])} has neither the key nor the columns of --key, and may hold"
        " the values under other names. Drop it, or erase them there yourself."
        for each in report["tables"]
        if each["rows"] is None
    ]


def table_name(table: Any) -> str:
    return f"{table.schema}.{table.identifier}"
