"""Decides whether an extract can be incremental, and computes its lower bound.

The macros make the same decision for tables in the warehouse. tests/cases/rules/ tests both
implementations against the same cases.
"""

import json
from contextlib import suppress
from dataclasses import dataclass

from elt_dbt.config.lock import LockedTable
from elt_dbt.errors import RefusedError
from elt_dbt.ingest.column_rules import ColumnRules
from elt_dbt.lake.landing import Landing
from elt_dbt.lake.manifest import KEY_ONLY, Manifest
from elt_dbt.names import digest
from elt_dbt.sources.reader import LowerBound, Reader
from elt_dbt.sources.shape import Shape
from elt_dbt.sources.watermark import less_lookback
from elt_dbt.values.types import UNKNOWN

# If one of these settings changes, the stored watermark is no longer valid.
_DECIDING = {
    "watermark", "lookback", "load", "ignore", "dedupe_by", "deleted_when", "renamed",
    "skip_when", "exclude_columns", "table", "query", "python", "columns", "extracts",
    "hash_columns", "hash_secret_version",
}  # fmt: skip


def settings_digest(entry: LockedTable, address: str) -> str:
    settings = entry.settings.model_dump(include=_DECIDING, exclude_defaults=True)
    return digest(json.dumps([address, entry.key, settings], sort_keys=True))


@dataclass(frozen=True)
class IncrementalExtract:
    base: Landing
    rules: ColumnRules

    def is_allowed(self, address: str) -> bool:
        entry, settings = self.rules.entry, self.rules.entry.settings
        # If dedupe_by is not the watermark, an older row may outrank a recent row of the same key,
        # so every row has to be read.
        is_ranked = settings.load == "incremental" and settings.dedupe_by not in (
            None,
            settings.watermark,
        )
        with suppress(RefusedError):
            is_same = self.base.manifest.settings == settings_digest(entry, address)
            return is_same and settings.load != "full" and not is_ranked
        return False

    def lower_bound(self, extract: str, shape: Shape, reader: Reader) -> LowerBound | None:
        highest, types = self.watermark(extract), _types(self.base.manifest)
        names = list(types if reader.columns is None else reader.columns)
        mapped = {column.name: column for column in shape.map(names, reader.origin, is_seen=False)}
        watermark = self.rules.watermark_in(types) or ""
        if highest is None or watermark not in mapped:
            return None
        column, type = mapped[watermark], types[watermark]
        value = less_lookback(highest, type, self.rules.entry.settings.lookback)
        bound = LowerBound(column.source, type, value, column.settings)
        is_comparable = shape.types(reader).get(watermark, UNKNOWN) in (type, UNKNOWN)
        return bound if value is not None and is_comparable and reader.can_start_at(bound) else None

    def was_enough(self, manifests: list[Manifest]) -> bool:
        """Whether the incremental extract can be used, or the table must be read again in full.

        For example, a new column needs a full extract, because the older rows have no values for
        it.
        """
        before, now = _types(self.base.manifest), _types(manifests[0])
        # If a key column changed its type, its keys might not match, and would count as deleted.
        fixed = [self.rules.watermark_in(now) or "", *manifests[0].key]
        return all(now.get(name) == before.get(name) for name in fixed) and all(
            _own(manifest) <= _own(self.base.manifests[manifest.extract]) for manifest in manifests
        )

    def watermark(self, extract: str) -> str | None:
        return self.base.manifests[extract].watermark

    def own_columns(self, extract: str) -> set[str]:
        return _own(self.base.manifests[extract])


def _types(manifest: Manifest) -> dict[str, str]:
    return {column.name: column.type for column in manifest.columns}


def _own(manifest: Manifest) -> set[str]:
    others = [*manifest.absent, *[KEY_ONLY] * (manifest.holds == "keys")]
    return {column.name.lower() for column in manifest.columns if column.name not in others}
