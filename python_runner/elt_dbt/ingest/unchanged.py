"""Finds the extracts that equal their table's last loaded one, and so need no stage.

Extracts are compared by their manifests and not by a digest in the audit table, because an erasure
rewrites the manifests. macros/lake/unchanged.sql then checks the tables in the warehouse.
"""

import hashlib
import json
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from elt_dbt.config.generated import unedited_body
from elt_dbt.ingest.options import RunOptions
from elt_dbt.ingest.table_run import TableRun
from elt_dbt.lake.landing import Landing
from elt_dbt.lake.manifest import Manifest
from elt_dbt.sources.capture.changes import OWN_COLUMNS
from elt_dbt.warehouse.dbt import Dbt


def model_digests(dbt: Dbt, names: Iterable[str], options: RunOptions) -> dict[str, str]:
    """A digest of each model whose load depends only on its extract, its SQL and its config."""
    nodes = dbt.manifest.nodes.values()
    tested = {id for node in nodes if node.resource_type == "test" for id in node.depends_on_nodes}
    digests, release = {}, version("elt-dbt")
    for node in map(dbt.model, names):
        config = node.config.to_dict()
        text = node.raw_code.replace("\r\n", "\n") + "\n"  # dbt has stripped the last line's end
        if unedited_body(text, ".sql") and not _is_preceded(node, tested):
            deciding = [release, text, config, options.forbidden.get(node.name)]
            spelled = json.dumps(deciding, sort_keys=True, default=str)
            digests[node.name] = hashlib.sha256(spelled.encode()).hexdigest()[:16]
    return digests


def _is_preceded(node: Any, tested: set[str]) -> bool:
    """Whether a hook, test or parent must run first, so the load cannot be recorded early."""
    config, parents = node.config, node.depends_on_nodes
    has_steps = config.pre_hook or config.get("sql_header") or config.contract.enforced
    return bool(has_steps or len(parents) != 1 or parents[0] in tested)


def describe_if_unchanged(table: TableRun, node: str, model: str) -> dict[str, Any] | None:
    """Describes the table's next landing for the macros, if it equals the one before."""
    landing, pending = table.staged, table.pending
    before = table.loads[-1][0] if table.loads else pending.last_landing()
    if not (landing and before and _is_intact(landing) and _is_intact(before)):
        return None
    manifest = landing.manifest
    if manifest.follows not in (None, before.id) or not _adds_nothing(landing, before):
        return None
    # One that has waited in the lake may have been altered there, which staging would report.
    if not any(each is landing for each in pending.landed) and any(landing.faults()):
        return None
    return {
        "node": node,
        "model": model,
        "landing": {"id": landing.id, "follows": manifest.follows, "holds": manifest.holds},
        "after": before.id,
        "is_empty": not landing.rows,
    }


def _is_intact(landing: Landing) -> bool:
    return landing.is_whole and landing.erased is None and not landing.manifest.gap


def _adds_nothing(landing: Landing, before: Landing) -> bool:
    now, then = landing.manifests, before.manifests
    if now.keys() != then.keys() or any(_reading(now[e]) != _reading(then[e]) for e in now):
        return False
    manifest, earlier = landing.manifest, before.manifest
    if manifest.holds == "changes":
        return not landing.rows and earlier.holds in ("base", "changes")
    if (manifest.holds, manifest.key) != (earlier.holds, earlier.key):
        return False
    # Without bare keys, an incremental extract says nothing of the rows that it leaves out.
    is_silent = manifest.follows and not manifest.holds and not landing.rows
    return bool(is_silent) or all(_rows(now[e]) == _rows(then[e]) for e in now)


def _reading(manifest: Manifest) -> list[object]:
    columns = [(c.name, c.type) for c in manifest.columns if c.name not in OWN_COLUMNS]
    absent = [name for name in manifest.absent if name not in OWN_COLUMNS]
    return [columns, absent, manifest.settings, manifest.hashing, manifest.watermark]


def _rows(manifest: Manifest) -> list[object]:
    return [manifest.file_format, *(part.sha256 for part in manifest.files)]
