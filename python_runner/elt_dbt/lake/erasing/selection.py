"""Decides which rows of a landing an erasure applies to.

A row's "identity" is its key, or all of its columns if the table has no key.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import reduce
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, Field

from elt_dbt.lake.erasing.spelling import fitting, joined, means_null, spelled

UNTIL, MARK = "_elt_until", "_elt_mark"  # extra columns of the identities that the history reports
COMMIT, CHANGE = "_elt_commit", "_elt_change"  # of captured changes
_DELETE, _TRUNCATE = 1, 2
_IS_OURS = "coalesce(found, 'loaded') = 'loaded'"


class Rule(BaseModel):
    """An erasure's definition, without the values. Columns have the history's names."""

    filtered: list[str]
    identity: list[str]  # empty if rows are selected by the filters alone
    is_keyed: bool
    blanked: list[str]  # the columns to set to NULL. Without any, the rows are removed
    before: datetime | None
    types: dict[str, str]  # the types in which values are compared
    salt: Annotated[str, Field(pattern="^[0-9a-f]+$")] | None = None  # if only digests are known


@dataclass(frozen=True)
class View:
    """Where one landing holds the columns that a rule refers to."""

    names: Mapping[str, str]  # maps the history's names to the landing's, for the columns it has
    as_of: datetime
    load: str = "full"  # the load setting, or "capture"
    time: str | None = None  # the column that dates each row
    is_loaded: bool = True  # whether it was loaded into this history
    has_bare_keys: bool = False  # it may have key-only rows, whose NULLs are not real values

    @property
    def has_changes(self) -> bool:
        return self.load == "capture"

    @property
    def needed(self) -> list[str]:
        own = [self.time, CHANGE if self.has_changes else None]
        return list(dict.fromkeys(filter(None, [*self.names.values(), *own])))


class Selection:
    """The values and identities to erase. There may be millions, so they are kept in DuckDB."""

    def __init__(self, rule: Rule, engine: Any) -> None:
        self.rule, self._engine = rule, engine
        # Whether to keep, for now, the rows that match the filters for a key found only in the
        # lake. They are the only evidence of that key if the erasure has to be repeated.
        self.spares_witnesses = False
        engine.sql("create table wanted (place integer, value text)")
        engine.sql("create table kept (value text)")  # the history's keys
        # `found` is NULL for a key that the history selected. For a key that matched only in the
        # lake, it is 'kept' if the history has that key, and otherwise 'loaded' or 'unloaded'.
        engine.sql("create table selected (value text, until timestamptz, found text)")

    def want(self, filters: Mapping[str, Sequence[str]]) -> None:
        for place, name in enumerate(self.rule.filtered):
            texts, type = [*filters[name]], self.rule.types[name]
            values = spelled(pa.array(texts, pa.string()), type).drop_null()
            nulls = pa.nulls(int(means_null(texts, type)), values.type)
            values = joined([pa.concat_arrays([_whole(values), nulls])])
            self._run(f"insert into wanted select {place}, v from given", pa.table({"v": values}))

    def select(self, batch: Any) -> None:
        """Add a batch of identities from the history, with the history's column names."""
        view = View({name: name for name in self.rule.identity}, datetime.min)
        ends = batch[UNTIL] if UNTIL in batch.column_names else pa.nulls(len(batch))
        marks = batch[MARK] if MARK in batch.column_names else pa.repeat("selected", len(batch))
        ids, ends = self._identities(batch, view), fitting(ends, "timestamptz")
        given = pa.table({"id": ids, "until": ends, "mark": marks})
        self._run("insert into kept select id from given where mark = 'kept'", given)
        # In a feed, the row at a version's end time is the delete, which may repeat the values.
        until = "until + to_microseconds((mark = 'deleted')::integer)"
        self._run(
            f"insert into selected select id, coalesce({until}, 'infinity'), null from given"
            " where mark <> 'kept'",
            given,
        )

    def find_keys(self, batch: Any, view: View) -> None:
        """Select the keys of the rows that match the filters."""
        keys = (self._values(batch, view, name).is_valid() for name in self.rule.identity)
        place = "'loaded'" if view.is_loaded else "'unloaded'"
        found = f"case when id in (select value from kept) then 'kept' else {place} end"
        self._run(
            f"insert into selected select distinct id, null, {found} from given where has_key"
            f" and {self._matches_filters()} and id not in"
            f" (select value from selected where {_IS_OURS} or found in ('kept', {place}))",
            self._given(batch, view).append_column("has_key", reduce(pc.and_, keys)),
        )

    def count_found(self) -> int:
        """Count the keys that were found in the lake and not selected by the history."""
        count = "select count(distinct value) from selected where found is not null"
        return int(self._engine.sql(count).fetchall()[0][0])

    def hits(self, batch: Any, view: View) -> Any:
        """For each row, whether it is still to be removed or blanked."""
        given = self._given(batch, view)
        hits = self._run(f"select {self._condition(view)} from given order by place", given)
        tests = [hits.to_arrow_table().column(0).combine_chunks().fill_null(False)]
        if view.has_changes:
            tests.append(pc.not_equal(batch[CHANGE], _TRUNCATE))
        if self.rule.blanked:
            filled = (self._values(batch, view, name).is_valid() for name in self.rule.blanked)
            tests.append(reduce(pc.or_, filled))
        return _whole(reduce(pc.and_, tests))

    def without(self, batch: Any, view: View, hits: Any) -> Any:
        """Return the batch with the `hits` removed or blanked."""
        if not self.rule.blanked:
            return batch.filter(pc.invert(hits))
        blanked = {view.names.get(name) for name in self.rule.blanked}
        columns = [
            pc.if_else(hits, pa.scalar(None, values.type), values) if name in blanked else values
            for name, values in zip(batch.column_names, batch.columns, strict=True)
        ]
        return pa.table(columns, schema=batch.schema)

    def digests(self, salt: str) -> Any:
        """Export the selection as salted digests, which `recall` imports."""
        return self._engine.sql(
            f"select place, {_digest('value', salt)} as value, null as until from wanted union all"
            f" select null, {_digest('value', salt)}, until from selected where {_IS_OURS}",
        ).to_arrow_reader(65_536)

    def recall(self, digests: Any) -> None:
        self._run("insert into wanted select place, value from given where place >= 0", digests)
        self._run(
            "insert into selected select value, until, null from given where place is null", digests
        )

    def _condition(self, view: View) -> str:
        rule, met = self.rule, self._matches_filters()
        id = self._comparable("id")
        if rule.is_keyed and rule.filtered:
            # The history keeps a key whose rows matched the filters only in the lake, so the
            # batches that it has loaded must keep that key too.
            counts = _IS_OURS if view.is_loaded else "found is distinct from 'kept'"
            met = f"({met} or {id} in (select value from selected where {counts}))"
        if self.spares_witnesses:
            found = f"{id} in (select value from selected where found is not null)"
            met += f" and not coalesce({self._matches_filters()} and {found}, false)"
        if not rule.before:
            return met
        is_early = f"time < timestamptz '{rule.before.isoformat()}'"
        if view.load == "append":  # an identical row with a later time is a separate version
            return f"{met} and {is_early}"
        # A delete at the very end of a version belongs to that version.
        is_within = f"value = {id} and (time < until or (is_delete and time = until))"
        return f"{met} and ({is_early} or exists (select 1 from selected where {is_within}))"

    def _matches_filters(self) -> str:
        tests = [
            f"{self._comparable(f'f{place}')} in (select value from wanted where place = {place})"
            for place in range(len(self.rule.filtered))
        ]
        return f"({' and '.join(tests) or 'true'})"

    def _comparable(self, column: str) -> str:
        return _digest(column, self.rule.salt) if self.rule.salt else column

    def _given(self, batch: Any, view: View) -> Any:
        rule, count = self.rule, len(batch)
        given = {"place": pc.indices_nonzero(pa.repeat(True, count))}
        given |= {
            f"f{n}": self._filter_values(batch, view, name) for n, name in enumerate(rule.filtered)
        }
        given |= {"id": self._identities(batch, view)} if rule.identity else {}
        if rule.before:
            times = _whole(batch[view.time]) if view.time else pa.nulls(count)
            given["time"] = fitting(times, "timestamptz").fill_null(view.as_of.astimezone(UTC))
            changes = batch[CHANGE] if view.has_changes else pa.repeat(0, count)
            given["is_delete"] = pc.equal(changes, _DELETE)
        return pa.table(given)

    def _filter_values(self, batch: Any, view: View, name: str) -> Any:
        """Return a column for comparison with a filter. An unknown value does not match NULL."""
        values = self._spelled(batch, view, name)
        is_key = self.rule.is_keyed and name in self.rule.identity
        if name in view.names and (is_key or not view.has_bare_keys):
            return joined([values])
        return pc.if_else(values.is_valid(), joined([values]), None)

    def _identities(self, batch: Any, view: View) -> Any:
        return joined([self._spelled(batch, view, name) for name in self.rule.identity])

    def _spelled(self, batch: Any, view: View, name: str) -> Any:
        return spelled(self._values(batch, view, name), self.rule.types[name])

    def _values(self, batch: Any, view: View, name: str) -> Any:
        return _whole(batch[view.names[name]]) if name in view.names else pa.nulls(len(batch))

    def _run(self, statement: str, given: Any) -> Any:
        self._engine.register("given", given)
        return self._engine.sql(statement)


@contextmanager
def open_selection(rule: Rule) -> Iterator[Selection]:
    import duckdb  # it is slow to import, and most runs do without

    with TemporaryDirectory(prefix="elt-dbt-") as folder:
        limits: dict[str, Any] = {"memory_limit": "256MB", "threads": 2, "temp_directory": folder}
        with duckdb.connect(config=limits) as engine:
            yield Selection(rule, engine)


def _digest(column: str, salt: str) -> str:
    return f"sha256('{salt}' || {column})"


def _whole(values: Any) -> Any:
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
