"""Checks `hash_columns` at load time, when a landing may be hashed differently from its history.

The checks use only the manifests and the audit table, so a machine that only loads needs no secret.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from shlex import quote
from typing import Any

from elt_dbt.errors import RefusedError
from elt_dbt.ingest.column_rules import ColumnRules
from elt_dbt.ingest.hash_rules import reads, unhashed
from elt_dbt.ingest.pending import PendingLoads
from elt_dbt.lake.landing import Landing
from elt_dbt.lake.manifest import Hashing
from elt_dbt.names import stored_name


@dataclass(frozen=True)
class LastLoad:
    """The columns and the hashing of a history after its last load."""

    as_of: datetime
    columns: Collection[str]
    hashing: Hashing | None


def last_loaded(pending: PendingLoads, latest: Landing | None) -> LastLoad | None:
    """Describe the last load, or return None if there is none or it is unknown.

    `latest` is the landing that this run loaded most recently.
    """
    last, until = pending.position.last, pending.position.loaded_until
    audited = last.state if last else {}
    landing = latest or pending.last_landing()
    if not landing and until and not last:
        landing = next(pending.own.newest_first(), None)
    if landing and landing.label:
        columns = [*audited.get("columns", {}), *(each.name for each in landing.label.columns)]
        return LastLoad(landing.as_of, columns, landing.label.hashing)
    hashing = Hashing(**audited["hashing"]) if audited.get("hashing") else None
    columns = list(audited.get("columns") or pending.rules.entry.columns)
    return LastLoad(last.as_of, columns, hashing) if last else None


class HashChange:
    """How one landing's hashing differs from that of the history."""

    def __init__(self, rules: ColumnRules, before: LastLoad | None, landing: Landing) -> None:
        self._rules, self._settings = rules, rules.entry.settings
        self._before, self._landing = before, landing
        self._old, self._new = before.hashing if before else None, landing.manifest.hashing
        self._columns = [column.name for column in landing.manifest.columns]
        self._stored = list(dict.fromkeys(before.columns if before else []))

    def check(self) -> None:
        old, new, landing = self._old, self._new, self._landing
        is_comparable = old and new and (old.salt, old.version) == (new.salt, new.version)
        if old and new and is_comparable and old.check != new.check:
            raise RefusedError(
                f"The landing in {landing.place} was hashed with another secret than the history."
                " Land again with the earlier hash_secret. To switch to the new secret, raise"
                " hash_secret_version and land again."
            )
        if old and landing.is_in("landing"):  # an archived landing has passed this check before
            for name in unhashed(old, new.columns if new else [], self._columns, self._rules):
                raise RefusedError(
                    f"The landing in {landing.place} has {name} in clear, and the history has"
                    " hashes. Add the column to hash_columns and land again. If you want it stored"
                    " unhashed, list it in clear_columns."
                )
        self._check_partial_load(landing.manifest.load_under(self._settings.load))

    def for_macros(self) -> dict[str, Any] | None:
        if not (self._old or self._new):
            return None
        identity = self._rules.entry.key or self._columns
        return {"record": self._new and self._new.model_dump(), "rekeys": self._changes(identity)}

    def warnings(self) -> list[str]:
        """Return the warnings to show once the landing is loaded."""
        old, new, landing = self._old, self._new, self._landing
        was, now = (_hashed_among(self._columns, each, self._rules) for each in (old, new))
        filled = [column.name for column in landing.columns if column.nulls < landing.rows]
        wanted = self._settings.hashed_names()
        warnings = []
        if clear := [name for name in filled if name.lower() in wanted and name not in now]:
            warnings.append(
                f"The lake had {', '.join(clear)} in clear, from before hash_columns, and now the"
                " history has too. The first hashed load after it names the command that erases"
                " those values."
            )
        if ended := [name for name in was if name not in now and name.lower() not in wanted]:
            warnings.append(f"From this load on, {', '.join(ended)} is stored in clear.")
        if begun := [name for name in now if name not in was and self._former_columns(name)]:
            warnings.append(
                f"From this load on, {', '.join(begun)} is hashed. The earlier values remain in"
                f" clear, in the history and the lake. {self._way_to_erase(begun)}"
            )
        if _is_rotated(old, new):
            warnings.append("hash_secret has changed, so earlier hashes do not match later ones.")
        elif old and new and old.salt != new.salt:
            warnings.append("It is not known whether this landing has the history's hash_secret.")
        return warnings

    def _check_partial_load(self, load: str) -> None:
        """Refuse new hashes in a partial load, which could not match rows to their old versions."""
        if load in ("incremental", "events") and self._changes(self._rules.entry.key):
            raise RefusedError(
                f"The key is hashed differently than before, and under load: {load} each row would"
                " stay open under its old key too. Delete this landing, and give the table another"
                " name in elt.yml, so that a new history begins. For an incremental table whose"
                " source has every row, you may instead load once with load: full."
            )
        is_read_again = load == "events" and not self._landing.manifest.dated_file
        for name in self._columns if is_read_again else []:
            if self._changes([name]) and self._is_stored(name):
                raise RefusedError(
                    f"{name} is hashed differently than before, so the feed's rows would clash with"
                    " those in its log. Give the column another name under columns in elt.yml, and"
                    " run elt-dbt discover."
                )

    def _changes(self, names: Collection[str]) -> bool:
        return bool(self._before) and is_rehashed(names, self._old, self._new, self._rules)

    def _is_stored(self, name: str) -> bool:
        """Whether the column continues one of the history's columns, and is not a new column."""
        later = (new for old in self._stored for new in self._rules.later_names(old))
        return bool({name.lower(), stored_name(name).lower()} & set(map(str.lower, later)))

    def _former_columns(self, name: str) -> list[str]:
        """Return the history's columns that have held this column's values, by their new names."""
        names = self._settings.other_names(name)
        found = [self._rules.later_names(old)[-1] for old in self._stored if old.lower() in names]
        return list({each.lower(): stored_name(each) for each in found}.values())

    def _way_to_erase(self, names: list[str]) -> str:
        assert self._before
        time, start = self._landing.as_of, f"elt-dbt erase {self._rules.entry.node}"
        # Captured versions begin before the landing's time.
        if self._landing.manifest.holds == "changes":
            time = self._before.as_of + timedelta(microseconds=1)
        end = f"--before {time.replace(tzinfo=None).isoformat()}"
        conditions = f"{self._settings.skip_when or ''} {self._settings.deleted_when or ''}"
        needed = [
            n for n in names if n in self._rules.key_in(self._columns) or reads(conditions, n)
        ]
        if needed:
            return (
                f"The history is derived from {needed[0]}, so its earlier versions can only be"
                f" removed entirely. To remove them, run: {start} {end}"
            )
        columns = ",".join(column for name in names for column in self._former_columns(name))
        return f"To remove them, run: {start} --columns {quote(columns)} {end}"


def is_rehashed(
    names: Collection[str], old: Hashing | None, new: Hashing | None, rules: ColumnRules
) -> bool:
    """Whether equal values in these columns are stored differently under `old` and `new`."""
    was, now = _hashed_among(names, old, rules), _hashed_among(names, new, rules)
    return was != now or bool(now and _is_rotated(old, new))


def _is_rotated(old: Hashing | None, new: Hashing | None) -> bool:
    return bool(old and new and old.version != new.version and old.check != new.check)


def _hashed_among(names: Collection[str], hashing: Hashing | None, rules: ColumnRules) -> list[str]:
    hashed = set(hashing.columns if hashing else [])
    return [name for name in names if hashed and rules.entry.settings.other_names(name) & hashed]
