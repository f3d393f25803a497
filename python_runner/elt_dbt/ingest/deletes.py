"""`detect_deletes`: an incremental extract also reads the keys of the rows that it skips."""

from collections.abc import Sequence
from dataclasses import replace

from elt_dbt.errors import RefusedError
from elt_dbt.ingest.column_rules import ColumnRules
from elt_dbt.lake.landing import Landing
from elt_dbt.lake.manifest import KEY_ONLY, Holds
from elt_dbt.names import find_name
from elt_dbt.sources.reader import LowerBound, Reader
from elt_dbt.sources.shape import Shape


def with_key(
    bound: LowerBound | None, rules: ColumnRules, shape: Shape, reader: Reader
) -> LowerBound | None:
    """Add the key columns to the lower bound if the table detects deletes.

    Returns None if that is impossible. The table is then read in full, which also finds deletes.
    """
    if not rules.entry.settings.detects_deletes:
        return bound
    if not reader.is_database:
        raise RefusedError(
            "detect_deletes needs a database, since files and functions cannot return only their"
            " keys. If the source has every row, use load: full. Otherwise remove detect_deletes."
        )
    mapped = shape.map(reader.names(), reader.origin, is_seen=False)
    sources = {column.name: column.source for column in mapped}
    key = tuple(sources[name] for name in rules.key_in(sources))
    is_possible = bound and key and not find_name(KEY_ONLY, sources)
    return replace(bound, key=key) if bound and is_possible else None


def holds_of(rules: ColumnRules, is_incremental: bool) -> Holds | None:
    if not rules.entry.settings.detects_deletes:
        return None
    return "keys" if is_incremental else "all"


def check_key(landing: Landing, rules: ColumnRules, key: str | Sequence[str] | None) -> None:
    """Refuse a landing whose deletes were detected by another key than the model's.

    A key-only row has NULL in all other columns, so under another key it would count as deleted.
    """
    manifest = landing.manifest
    renames = rules.renames([column.name for column in manifest.columns])
    read = [renames.get(name, name) for name in manifest.key]
    names = [key] if isinstance(key, str) else key or []
    is_other = not names or not all(rules.find(name, read) for name in names)
    # CDC reports a changed key only for exactly the key with which the changes were captured.
    if manifest.key and (is_other or (manifest.holds == "changes" and len(names) < len(read))):
        raise RefusedError(
            f"The landing in {landing.place} finds deletes by the key {', '.join(read)}, and the"
            " model has another. Load it under that key, and change the key in elt.yml afterwards."
        )
