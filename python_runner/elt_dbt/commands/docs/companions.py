"""Companions are the tables that are not dbt nodes: each history's diff and log, and elt_loads."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from typing import Any, Literal

from elt_dbt.commands.docs.wording import companion
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.package.materializations import of_families
from elt_dbt.warehouse.selection import our_nodes

Role = Literal["diff", "log", "audit"]
_ROLES: tuple[Role, ...] = ("diff", "log")


@dataclass(frozen=True)
class Companion:
    role: Role
    database: str
    schema: str
    name: str
    history: str = ""  # its unique_id

    @property
    def unique_id(self) -> str:
        return page_id(self.role, self.history)


def page_id(role: Role, history: str = "") -> str:
    """Has one part more than a real source's id, so that the two cannot clash."""
    return f"source.elt_dbt.elt_dbt.{history.removeprefix('model.') or 'target'}.{role}"


def possible_companions(dbt: Dbt) -> list[Companion]:
    """The companions that may exist, except those whose name a dbt node has taken."""
    if not our_nodes(dbt):
        return []
    with dbt.session() as session:
        audit = session.call("audit_relation")
    tables = [Companion("audit", audit.database, audit.schema, audit.identifier)] + [
        Companion(role, n.database, n.schema, companion(n.alias, f"_{role}"), n.unique_id)
        for n in our_nodes(dbt, of_families("history"))
        for role in _ROLES
    ]
    taken = {_place(n.database, n.schema, n.alias) for n in dbt.manifest.nodes.values()}
    return [each for each in tables if _place(each.database, each.schema, each.name) not in taken]


@contextmanager
def posing_as_models(dbt: Dbt, tables: list[Companion]) -> Iterator[None]:
    """Adds them to the manifest for a moment, since dbt's catalog keeps only its nodes' tables."""
    nodes, ours = dbt.manifest.nodes, our_nodes(dbt)
    nodes.update({table.unique_id: _as_node(table, copy(ours[0])) for table in tables})
    try:
        yield
    finally:
        for table in tables:
            del nodes[table.unique_id]


def _as_node(table: Companion, node: Any) -> Any:
    node.unique_id, node.alias = table.unique_id, table.name
    node.database, node.schema = table.database, table.schema
    return node


def _place(*parts: str | None) -> tuple[str, ...]:
    return tuple((part or "").lower() for part in parts)
