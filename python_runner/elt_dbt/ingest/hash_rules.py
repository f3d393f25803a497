"""Checks `hash_columns` at extract time: the secret, and settings that would expose a column."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property

from elt_dbt.config import Source
from elt_dbt.config.lock import LockedTable
from elt_dbt.errors import RefusedError, did_you_mean
from elt_dbt.ingest.column_rules import ColumnRules
from elt_dbt.ingest.position import Position
from elt_dbt.ingest.provenance import OwnLandings
from elt_dbt.lake.manifest import Hashing
from elt_dbt.names import first_of, similar_names
from elt_dbt.sources.shape import Shape

_END = datetime.max.replace(tzinfo=UTC)
_ORDERING = ("watermark", "changed_at", "dedupe_by")
_TEXT = "'(?:[^']|'')*'"
_HASH = "'[0-9a-f]{64}'"
# The only tests that a condition may apply to a hashed column: for NULL, or against literal hashes.
_TESTS_OF_HASHES = (
    rf"[\"`\]]?\s*(is\s+(not\s+)?null|(=|<>|!=)\s*{_HASH}|(not\s+)?in\s*\((\s*{_HASH}\s*,?)+\s*\))"
)


@dataclass(frozen=True)
class HashRules:
    rules: ColumnRules
    source: Source
    neighbours: Collection[LockedTable]  # the source's other tables
    own: OwnLandings
    position: Position
    first_salt: Callable[[], str]

    def secret(self) -> bytes:
        return self._secret

    @cached_property
    def _secret(self) -> bytes:
        return self.source.secret()

    @cached_property
    def record(self) -> Hashing | None:
        """The hashing to record in the manifests. Refuses unsafe settings and a changed secret."""
        settings = self.rules.entry.settings
        if not (names := settings.hashed_names()):
            return None
        for name in sorted(names):
            self._check_uses(name)
        version = settings.hash_secret_version
        for before in self._earlier:
            if version <= before.version and _check(self._secret, before.salt) != before.check:
                raise RefusedError(
                    "hash_secret is not the one that this table was hashed with, so every hash"
                    " would change. Use the earlier secret. To switch to the new one, set"
                    f" hash_secret_version: {before.version + 1} in elt.yml and run elt-dbt"
                    " discover."
                )
        salt = self._earlier[0].salt if self._earlier else self.first_salt()
        check = _check(self._secret, salt)
        return Hashing(columns=sorted(names), version=version, salt=salt, check=check)

    def check_names(self, met: Collection[str], kept: Collection[str], may_vary: bool) -> None:
        """Refuse to store a hashed column unhashed, or to hash a column that the source lacks.

        `met` are the source's columns. With `may_vary`, they can differ from one extract to the
        next.
        """
        settings = self.rules.entry.settings
        for before in self._earlier:
            for name in unhashed(before, settings.hashed_names(), kept, self.rules):
                raise RefusedError(
                    f"The column {name} was hashed, and would now be stored in clear. List it in"
                    " hash_columns, or in clear_columns if you want it stored unhashed. Then run"
                    " elt-dbt discover."
                )
        for name in self._absent(met):
            is_declared = self._is_declared(name)
            is_left_out = self._has_had(name) and not self._new(self._undecided(kept))
            if not ((may_vary and (is_declared or is_left_out)) or self._is_for_others(name, met)):
                raise RefusedError(
                    f"hash_columns names {name}, which the source does not"
                    f" have.{did_you_mean(name, kept)} Correct the name, or use renamed if the"
                    " column has a new one. If this table does not have the column, move it to the"
                    " table's clear_columns. If only some files or rows have it, give it a type"
                    " under columns. Then run elt-dbt discover."
                )

    def doubts(self, shape: Shape) -> dict[str, str]:
        """Warn of unhashed columns in one extract that may hold a hashed column's values."""
        absent = list(self._absent(shape.seen))
        for name in self.rules.entry.settings.hash_columns:
            clear = self._undecided(sorted(shape.read))
            if name in absent:
                is_expected = self._is_declared(name) or self._has_had(name)
                is_suspicious = is_expected or not self._is_in_neighbours(name)
                suspects = similar_names(name, clear) or (self._new(clear) if is_suspicious else [])
            else:  # a migration may have copied it
                suspects = similar_names(name, self._new(clear)) if self._columns_before() else []
            if suspects:
                return {
                    "hash_columns": f"These columns are stored in clear, and may have the values of"
                    f" {name}: {first_of(suspects, 12)}. If one does, list it in hash_columns and"
                    " erase it. Otherwise list it in clear_columns."
                }
        return {}

    def _is_declared(self, name: str) -> bool:
        return any(map(self.rules.declared_type, self.rules.entry.settings.other_names(name)))

    def _undecided(self, columns: Collection[str]) -> list[str]:
        settings = self.rules.entry.settings
        decided = settings.hashed_names() | set(map(str.lower, settings.clear_columns))
        return [n for n in columns if n.lower() not in decided and not n.startswith("_elt_")]

    def _new(self, columns: Collection[str]) -> list[str]:
        before = self._columns_before()
        return [name for name in columns if name.lower() not in before]

    def _has_had(self, name: str) -> bool:
        entry = self.rules.entry
        known = self._columns_before() | set(map(str.lower, entry.columns))
        return bool(entry.settings.other_names(name) & known)

    def _absent(self, met: Collection[str]) -> Iterator[str]:
        settings, known = self.rules.entry.settings, set(map(str.lower, met))
        return (name for name in settings.hash_columns if not settings.other_names(name) & known)

    def _is_for_others(self, name: str, met: Collection[str]) -> bool:
        """Whether the name is a source-wide default that is meant for the source's other tables."""
        table = self.own.table[1]
        if name in self.source.settings_of([table])[table].hash_columns or self._has_had(name):
            return False
        return self._is_in_neighbours(name) or not met

    def _is_in_neighbours(self, name: str) -> bool:
        return any(
            each.settings.other_names(name) & set(map(str.lower, each.columns))
            for each in self.neighbours
        )

    def _check_uses(self, name: str) -> None:
        settings = self.rules.entry.settings
        for setting in _ORDERING:
            if (getattr(settings, setting) or "").lower() == name:
                raise RefusedError(
                    f"{setting} needs the order of {name}, and hashes have none. Take the column"
                    f" out of hash_columns, or choose another {setting}."
                )
        for setting in ("skip_when", "deleted_when"):
            if reads(getattr(settings, setting), name, unless=_TESTS_OF_HASHES):
                raise RefusedError(
                    f"{setting} reads {name}, of which it would see only the hash. Compute the"
                    " condition in a column with an expression, list that column in clear_columns,"
                    " and test that column instead."
                )
        decided = {*settings.hashed_names(), *settings.clear_columns, *settings.excluded_names()}
        for extract in settings.all_extracts().values():
            for key, column in extract.columns.items():
                is_decided = {key.lower(), (column.name or key).lower()} & {
                    *map(str.lower, decided)
                }
                if not is_decided and reads(column.expression, name):
                    raise RefusedError(
                        f"The expression of {key} reads {name} before it is hashed, and may reveal"
                        f" its values. List {key} in hash_columns too, or in clear_columns."
                    )

    @cached_property
    def _earlier(self) -> list[Hashing]:
        """The previous hashing, according to both the audit table and the lake.

        Either may be unavailable: the lake can be lost, and --land-only does not read the
        warehouse.
        """
        record, newest = self.position.record, self.own.last_before(_END)
        audited = record.loads[0].state.get("hashing") if record and record.loads else None
        found = [audited and Hashing(**audited), newest and newest.manifest.hashing]
        return [each for each in found if each]

    def _columns_before(self) -> set[str]:
        last, newest = self.position.last, self.own.last_before(_END)
        landed = [column.name for column in newest.columns] if newest else []
        return set(map(str.lower, [*landed, *(last.state.get("columns", {}) if last else [])]))


def unhashed(
    before: Hashing, hashed: Collection[str], columns: Collection[str], rules: ColumnRules
) -> list[str]:
    """Return the columns that are no longer hashed, but are not listed in clear_columns."""
    settings = rules.entry.settings
    meant = {*hashed, *map(str.lower, settings.clear_columns)}
    aliases = {name: settings.other_names(name) for name in columns}
    return [name for name, own in aliases.items() if own & {*before.columns} and not own & meant]


def reads(sql: str | None, name: str, unless: str = "$.") -> bool:
    """Whether the SQL mentions the column, ignoring mentions that the pattern `unless` follows."""
    code = re.sub(_TEXT, lambda text: text[0] if re.fullmatch(_HASH, text[0]) else "''", sql or "")
    return bool(re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w|{unless})", code))


@cache
def _check(secret: bytes, salt: str) -> str:
    """Fingerprint the secret. This is slow on purpose, and too short to confirm a guess."""
    return hashlib.scrypt(secret, salt=salt.encode(), n=2**14, r=8, p=5, dklen=4).hex()
