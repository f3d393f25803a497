"""Which of a project's tables a command is about."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from elt_dbt.config.lock import Lock
from elt_dbt.errors import ConfigError, did_you_mean
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.package.materializations import MATERIALIZATIONS


@dataclass(frozen=True)
class Selection:
    select: Sequence[str] = ()
    exclude: Sequence[str] = ()
    state: Path | None = None  # the folder of the manifest that state: selectors compare with
    _listed: list[set[str]] = field(default_factory=list)  # dbt's answer, once it has been asked

    @classmethod
    def of(
        cls,
        select: str | Sequence[str] | None,
        exclude: str | Sequence[str] | None,
        state: Path | None = None,
    ) -> Self:
        select, exclude = ([s] if isinstance(s, str) else s or () for s in (select, exclude))
        return cls(select, exclude, state)

    def flags(self, default: Sequence[str] = ("fqn:*",)) -> list[str]:
        flags = ["--select", " ".join(self.select or default)]
        if not self.select:
            # Otherwise dbt adds tests that also read models which this run does not build.
            flags += ["--indirect-selection", "buildable"]
        flags += ["--state", str(self.state)] if self.state else []
        return flags + (["--exclude", " ".join(self.exclude)] if self.exclude else [])

    def among(self, dbt: Dbt, names: list[str]) -> list[str]:
        if not self.select and not self.exclude:
            return names
        if not self._listed:
            command = ["ls", "--output", "name", "--no-write-json", *self.flags()]
            self._listed.append(set(dbt.invoke(command)))
        if self.select and not self._listed[0] and not self.state:  # or else nothing has changed
            raise self.matches_nothing(names)
        return [name for name in names if name in self._listed[0]]

    def enabled(self, dbt: Dbt, names: list[str]) -> list[str]:
        """Those of the models that are enabled and selected."""
        return [name for name in self.among(dbt, names) if dbt.model(name)]

    def nodes(self, dbt: Dbt, materializations: Collection[str] = MATERIALIZATIONS) -> list[Any]:
        nodes = {node.name: node for node in our_nodes(dbt, materializations)}
        return [nodes[name] for name in self.among(dbt, list(nodes))]

    def has_no(self, what: str) -> ConfigError:
        if self.select or self.exclude:
            return ConfigError(f"The selection has no {what}. elt-dbt status lists the tables.")
        return ConfigError(f"This project has no {what} yet. Run elt-dbt discover.")

    def matches_nothing(self, known: Collection[str] = ()) -> ConfigError:
        selectors = " ".join(self.select)
        hint = did_you_mean(selectors, known) or " dbt ls lists the names."
        return ConfigError(f"--select {selectors} matches nothing.{hint}")


def our_nodes(dbt: Dbt, materializations: Collection[str] = MATERIALIZATIONS) -> list[Any]:
    nodes = (
        node for node in dbt.manifest.nodes.values() if node.config.materialized in materializations
    )
    return sorted(nodes, key=lambda node: str(node.name))


def parents_of(dbt: Dbt, node: Any) -> list[Any]:
    """The models and seeds whose tables a model reads."""
    tables = []
    for parent in filter(None, map(dbt.manifest.nodes.get, node.depends_on_nodes)):
        tables += parents_of(dbt, parent) if parent.is_ephemeral else [parent]
    return tables


def ancestors_of(dbt: Dbt, node: Any) -> list[Any]:
    ancestors = parents_of(dbt, node)
    for ancestor in ancestors:  # the loop reaches what is appended
        known = {each.unique_id for each in ancestors}
        ancestors += [each for each in parents_of(dbt, ancestor) if each.unique_id not in known]
    return ancestors


def find_history(dbt: Dbt, lock: Lock, wanted: str, also: Collection[str] = ()) -> Any:
    """By its model's or its table's name, with or without _hist, or by its source table's.

    A model with one of the materializations in `also` is found too.
    """
    nodes = {node.name: node for node in our_nodes(dbt)}
    known = [(s, t, entry.node) for s, t, entry in lock.entries() if entry.node in nodes]
    spellings = [
        [(name, name) for name in nodes],
        [(node.alias, name) for name, node in nodes.items()],
        [(name.removesuffix("_hist"), name) for name in nodes],
        [(f"{source}.{table}", name) for source, table, name in known],
        [(table, name) for _, table, name in known],
    ]
    for pairs in spellings:
        found = sorted({name for spelling, name in pairs if spelling.lower() == wanted.lower()})
        if len(found) > 1:
            raise ConfigError(f"{wanted} may mean {' or '.join(found)}. Give one of these names.")
        if found and nodes[found[0]].config.materialized not in ("ods_history", *also):
            raise ConfigError(f"{found[0]} is no history table. Name the history that feeds it.")
        if found:
            return nodes[found[0]]
    hint = did_you_mean(wanted, [spelling for pairs in spellings for spelling, _ in pairs])
    raise ConfigError(
        f"This project has no history table {wanted}.{hint or ' elt-dbt status lists them.'}"
    )
