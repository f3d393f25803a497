"""Has the tables of each source extracted as of one moment."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from elt_dbt.ingest.lander import Lander
from elt_dbt.ingest.table_run import TableRun

Work = Callable[[TableRun], None]


class _SourceInstant:
    """It lasts from the start of a source's first table to the end of its last."""

    def __init__(self, landers: list[Lander], warnings: list[str]) -> None:
        self._landers, self._warnings, self._left = landers, warnings, len(landers)
        self._held, self._is_entered, self._lock = ExitStack(), False, threading.Lock()

    @contextmanager
    def for_one_table(self) -> Iterator[None]:
        with self._lock:
            if not self._is_entered:
                self._is_entered = True
                self._enter()
        try:
            yield
        finally:
            with self._lock:
                self._left -= 1
                if not self._left:
                    self.close()

    def _enter(self) -> None:
        reads = [
            (lander.table, extract)
            for lander in self._landers
            for extract in lander.deliveries.extracts.values()
        ]
        self._held.enter_context(self._landers[0].connector.one_instant(reads, self._warnings))

    def close(self) -> None:
        self._held.close()


@contextmanager
def at_one_instant(work: Work, tables: list[TableRun], warnings: list[str]) -> Iterator[Work]:
    """Wraps the work on each table. Start them source by source, so that no lock is kept idle."""
    landers = defaultdict(list)
    for table in tables:
        if table.pending.lander:
            landers[table.source].append(table.pending.lander)
    with ExitStack() as cleanup:  # after Ctrl+C, some tables never start
        instants = {
            source: cleanup.enter_context(closing(_SourceInstant(own, warnings)))
            for source, own in landers.items()
        }

        def wrapped(table: TableRun) -> None:
            if not table.pending.lander:
                return work(table)
            with instants[table.source].for_one_table():
                return work(table)

        yield wrapped
