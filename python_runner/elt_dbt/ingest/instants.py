"""Extracts all tables of a source as of the same moment."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from elt_dbt.ingest.capture.source import SourceCapture
from elt_dbt.ingest.lander import RowMeter
from elt_dbt.ingest.table_run import TableRun


class SourceInstant:
    """Holds a source's consistent read from the start of its first table to the end of its last."""

    def __init__(
        self, tables: list[TableRun], capture: SourceCapture | None, meter: RowMeter
    ) -> None:
        self._landers = [table.pending.lander for table in tables if table.pending.lander]
        self._capture, self._meter, self._left = capture, meter, len(tables)
        self._held, self._is_entered, self._lock = ExitStack(), False, threading.Lock()
        self._capture_error: BaseException | None = None
        self.warnings: list[str] = capture.warnings if capture else []

    @contextmanager
    def for_one_table(self) -> Iterator[None]:
        try:
            with self._lock:
                if not self._is_entered:
                    self._is_entered = True
                    self._enter()
            yield
        finally:
            with self._lock:
                self._left -= 1
                if not self._left:
                    self.close()

    def extract(self, table: TableRun) -> None:
        pending, capture = table.pending, self._capture
        if not pending.lander:
            return
        is_captured, is_logged = (
            table.entry.settings.is_captured,
            capture and capture.has(table.name),
        )
        if is_logged and self._capture_error:
            raise self._capture_error
        if capture and (is_logged or not pending.options.is_dated):
            pending.as_of = capture.as_of
        if not pending.needs_extract():
            return
        if capture and is_logged:
            capture.land(table.name, self._meter)
        if is_captured and not is_logged:  # a comparison with the source does not read the log
            pending.note_extract(pending.lander.land_as(pending.as_of, self._meter, holds="all"))
        elif not is_captured:
            landing = pending.lander.land(
                pending.as_of, self._meter, is_dated=False, base=pending.base()
            )
            pending.note_extract(landing)

    def close(self) -> None:
        self._held.close()

    def _enter(self) -> None:
        if not self._landers:
            return
        if capture := self._capture:
            self._held.callback(capture.release)  # runs last, after the locks are released
            self._held.callback(capture.report_gaps)
            with self._noting_capture_error():
                capture.open()
        reads = [
            (lander.table, extract)
            for lander in self._landers
            for extract in lander.deliveries.extracts.values()
        ]
        instant = self._landers[0].connector.one_instant
        self._held.enter_context(instant(reads, self.warnings, is_needed=bool(capture)))
        if capture and not self._capture_error:
            with self._noting_capture_error():
                self._held.enter_context(capture.reading(self._meter))

    @contextmanager
    def _noting_capture_error(self) -> Iterator[None]:
        """Record an error of the change log, which fails the captured tables and no others."""
        try:
            yield
        # Catch Ctrl+C too, or the tables would load without their changes.
        except BaseException as error:
            self._capture_error = error
            if not isinstance(error, Exception):
                raise
