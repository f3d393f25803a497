"""Identifies where a table is read from, without opening the source or revealing its secrets."""

import json
import re
import socket
from contextlib import suppress
from pathlib import Path

from elt_dbt.config import Config, Extract
from elt_dbt.config.lock import LockedTable
from elt_dbt.config.resolving import MOVES_BY_RUN, READS_BY_RUN
from elt_dbt.lake.manifest import Origin
from elt_dbt.lake.storage import open_store
from elt_dbt.names import digest
from elt_dbt.secrets import masked

_READING = {*Extract.model_fields, "extracts"} - {"retention_days"}
_SECRET_OPTION = re.compile("(?i)pass|pwd|secret|token|key")
_LOOPBACK = re.compile(r"localhost|127\.[\d.]+|::1|/.*|")


def origin_of(name: str, table: str, entry: LockedTable, config: Config, root: Path) -> Origin:
    """Raises ConfigError on a machine that does not know the source's address."""
    source, extracts = config.sources[name].with_address(), entry.settings.all_extracts().values()
    if source.url:
        address, place, local = database_address(source.url, root)
    elif source.path:
        address, place, local = _folder(source.path, source.storage_options, root)
    else:  # a function may call any server, so its origin is never exact
        address, place, local = (
            ", ".join(sorted({str(e.python) for e in extracts})),
            None,
            str(root),
        )
    # Only templated settings tell targets apart. The others may be edited between runs.
    varying = entry.settings.model_dump(include=entry.varying.keys() & _READING)
    is_steady = READS_BY_RUN not in config.uses
    where = None if MOVES_BY_RUN in config.uses else [place or address, source.schema_name]
    return Origin(
        source=name,
        table=table,
        address=masked(address),
        digest=digest(json.dumps([where, varying if is_steady else {}], sort_keys=True)),
        is_exact=bool(place) and is_steady,
        machine=None if local is None else digest(f"{socket.gethostname()} {local!a}"),
    )


def database_address(text: str, root: Path) -> tuple[str, object, str | None]:
    """Return the address to display, the value to compare, and a local database's path."""
    import sqlalchemy as sa  # slow to import

    with suppress(sa.exc.ArgumentError, ValueError):
        url = sa.make_url(text.strip())
        options = {
            name: re.sub(r"(?i)(pwd|password)=({.*?}|[^;]*)", "", str(value))
            for name, value in url.query.items()
            if not _SECRET_OPTION.search(name)
        }
        vendor, host = url.get_backend_name(), url.host or options.get("host", "")
        address = sa.URL.create(vendor, None, None, url.host, url.port, url.database)
        local = str(root / (url.database or "")) if vendor == "sqlite" else ""
        place = [str(address), url.username, options]
        return str(address), place, local if _LOOPBACK.fullmatch(host.lower()) else None
    return "", None, None  # opening the source reports the invalid URL


def _folder(path: str, options: dict[str, str], root: Path) -> tuple[str, object, str | None]:
    store = open_store(path, options, root, "a source's path")
    if store.directory:
        return f"{store.show()}/", store.show(), store.url
    return store.show(), store.address, None
