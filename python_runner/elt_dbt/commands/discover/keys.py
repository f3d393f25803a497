"""Chooses a key for each table that has none yet."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from elt_dbt.commands.discover.nodes import read_seed
from elt_dbt.config.lock import LockedTable
from elt_dbt.errors import WarehouseError
from elt_dbt.names import bare
from elt_dbt.results import KeyOrigin
from elt_dbt.sources.catalog import CatalogTable, Evidence
from elt_dbt.warehouse.dbt import Dbt

PROBES_PER_QUERY = 100


@dataclass
class Candidate:
    table: CatalogTable
    columns: list[str]
    origin: KeyOrigin
    needs_proof: bool
    evidence: Evidence | None = field(default=None, init=False)

    @property
    def holds(self) -> bool | None:
        """None while there are no rows to check it against."""
        if not self.needs_proof:
            return True
        if not self.evidence or (self.origin == "name" and not self.evidence.total):
            return None
        nulls_allowed = self.origin != "name" or not self.evidence.null_keys
        return nulls_allowed and self.evidence.distinct_keys == self.evidence.total


@dataclass
class KeySearch:
    entry: LockedTable
    table: CatalogTable
    readable: list[str] | None  # the columns that a load reads; None if they are not known yet


def choose_keys(dbt: Dbt, searches: list[KeySearch]) -> list[str]:
    """Returns a warning for each declared primary key that is not unique in the data."""
    candidates = [list(_candidates(search)) for search in searches]
    unproven = [each for options in candidates for each in options if each.needs_proof]
    for candidate in filter(_is_seed, unproven):
        candidate.evidence = _count_in_seed(candidate)
    for options in candidates:
        _count_in_source(options)
    built = [each for each in unproven if each.table.path and not _is_seed(each)]
    for start in range(0, len(built), PROBES_PER_QUERY):
        _count_in_warehouse(dbt, built[start : start + PROBES_PER_QUERY])

    for search, options in zip(searches, candidates, strict=True):
        if chosen := next((each for each in options if each.holds), None):
            search.entry.key, search.entry.key_origin = chosen.columns, chosen.origin
        elif search.readable is not None and all(each.holds is False for each in options):
            search.entry.key_origin = "none"
    return [
        f"{each.table.name} declares the primary key {', '.join(each.columns)}, but its values"
        " repeat, so it is not used. Correct the rows or set dedupe_by, then set key in elt.yml."
        for each in unproven
        if each.origin == "primary_key" and each.holds is False
    ]


def _candidates(search: KeySearch) -> Iterator[Candidate]:
    """The possible keys in order of preference, up to the first that the source enforces."""
    table, readable = search.table, {name.lower() for name in search.readable or []}

    def is_read(columns: list[str]) -> bool:
        return search.readable is None or all(name.lower() in readable for name in columns)

    if table.primary_key and is_read(table.primary_key):
        yield Candidate(table, table.primary_key, "primary_key", not table.enforces_keys)
        if table.enforces_keys:
            return
    # A unique constraint lets NULLs repeat, but a load treats two NULL keys as equal.
    uniques = sorted(
        (not table.required.issuperset(key), len(key), key) for key in table.unique_keys
    )
    for has_nulls, _, columns in uniques:
        if is_read(columns):
            needs_proof = has_nulls or not table.enforces_keys
            yield Candidate(table, columns, "unique_key", needs_proof)
            if not needs_proof:
                return
    for name in conventional_names(table.name):
        for column in search.readable or []:
            if bare(column) == name:
                yield Candidate(table, [column], "name", needs_proof=True)


def conventional_names(table: str) -> list[str]:
    """For orders: id, orderid, ordersid, orderkey and so on, in lower-case letters and digits."""
    noun = bare(re.sub("(?i)^(stg|raw|src|tbl|dim|fct|fact)_", "", table))
    endings = {"ies$": "y", "s$": "", "es$": "", "people$": "person"}
    singulars = [*(re.sub(plural, one, noun) for plural, one in endings.items()), noun]
    named = [stem + suffix for suffix in ("id", "key", "uuid") for stem in singulars]
    return list(dict.fromkeys(["id", *named, "uuid"]))


def _is_seed(candidate: Candidate) -> bool:
    return bool(candidate.table.node and candidate.table.node.resource_type == "seed")


def _count_in_seed(candidate: Candidate) -> Evidence | None:
    header, *rows = read_seed(candidate.table.node)
    values = [dict(zip(header, row, strict=False)).get(candidate.columns[0], "") for row in rows]
    nulls = sum(value.strip().lower() in ("", "null") for value in values)
    return Evidence(len(values), len(set(values)), nulls)


def _count_in_source(options: list[Candidate]) -> None:
    """Each count reads the table, so counting stops at the first key that is unique."""
    for candidate in options:
        if candidate.needs_proof and candidate.table.count_keys:
            candidate.evidence = candidate.table.count_keys(candidate.columns)
        if candidate.holds:
            return


def _count_in_warehouse(dbt: Dbt, candidates: list[Candidate]) -> None:
    probes = [{"table": each.table.path, "columns": each.columns} for each in candidates]
    try:
        rows = dbt.operation("probe_keys", probes=probes)
    except WarehouseError:
        # Bisect, so that a broken view or a missing grant leaves only its own key undecided.
        if len(candidates) > 1:
            _count_in_warehouse(dbt, candidates[: len(candidates) // 2])
            _count_in_warehouse(dbt, candidates[len(candidates) // 2 :])
        return
    for candidate, row in zip(candidates, rows, strict=True):
        candidate.evidence = Evidence(row["total"], row["distinct_keys"], row["null_keys"])
