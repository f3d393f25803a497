"""Checks every template of elt.yml before any work starts, without running a query."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from elt_dbt.config.repeating import Entry, entries
from elt_dbt.config.resolving import check_templates
from elt_dbt.config.templating.scope import AUTOMATIC, Scope, Variable
from elt_dbt.config.templating.template import templates_in
from elt_dbt.errors import ConfigError
from elt_dbt.secrets import keep_secrets_of

_ADDRESSES = ("url", "webhook", "storage_options", "from_options", "to_options", "hash_secret")


class Survey:
    def __init__(self, data: Mapping[str, Any], scope: Scope) -> None:
        def listed(group: str, parent: Entry) -> list[Entry]:
            written, place = parent.settings.get(group), (*parent.place, group)
            return list(entries(written, parent.scope, place, may_query=False))

        file = Entry("", data, scope, ())
        self._scope, self._transfers = scope, listed("transfers", file)
        self._sources = [
            replace(source, scope=source.scope.with_automatic(source=source.name))
            for source in listed("sources", file)
        ]
        self._tables = [listed("tables", source) for source in self._sources]
        self._lake, self._idle, self._after = (
            Entry(key, data.get(key) or {}, scope, (key,)) for key in ("lake", "idle", "after")
        )
        inner = [*self._sources, *self._transfers, *(t for tables in self._tables for t in tables)]
        self._scopes = [scope, *(entry.scope for entry in inner)]

    def variables(self) -> list[tuple[str, Variable]]:
        return [item for scope in self._scopes for item in scope.variables.items()]

    def check(self) -> set[str]:
        """Returns everything that the settings depend on, as Scope.uses does."""
        uses = set().union(*map(check_templates, self._sources, self._tables))
        for entry in [*self._transfers, self._lake, self._idle]:
            uses |= entry.scope.uses(dict(entry.settings), entry.place)
        for key, value in self._after.settings.items():
            found = self._scope.uses(value, ("after", key), extra=("steps",) * (key == "sql"))
            uses |= found - {"batch", "as_of"}  # `after` runs once dbt has chosen these
        return uses | self._check_variables()

    def learn_secrets(self) -> set[str]:
        """Registers the secrets in addresses for masking, and returns what the addresses use.

        A variable can be recognized as a password only by its position in an address.
        """
        uses = set()
        for entry in [*self._sources, *self._transfers, self._lake, self._idle, self._after]:
            addresses = {key: entry.settings.get(key) for key in _ADDRESSES}
            # A query's result is not needed to find the password, so a placeholder stands in.
            queried = [name for name, variable in entry.scope.variables.items() if variable.query]
            asked = dict.fromkeys(queried, Variable((), "row", "unknown"))
            scope = replace(entry.scope, variables={**entry.scope.variables, **asked})
            for text, place in templates_in(addresses, entry.place):
                uses |= entry.scope.uses(text, place)
                with suppress(ConfigError):
                    keep_secrets_of(place[-1], str(scope.render(text, place)))
        return uses

    def _check_variables(self) -> set[str]:
        """Checks unused variables too. Each may read a variable that only an inner scope has."""
        names = [*dict(self.variables()), *AUTOMATIC]
        anywhere = dict.fromkeys(names, Variable((), "local", ""))
        has_unknown_vars, uses = any(scope.has_unknown_vars for scope in self._scopes), set()
        for scope in self._scopes:
            wide = replace(
                scope, variables=anywhere | dict(scope.variables), has_unknown_vars=has_unknown_vars
            )
            for name, variable in scope.variables.items():
                if variable.place and (scope is self._scope or variable.level != "project"):
                    uses |= wide.uses(f"{{{{ var({name!r}) }}}}", variable.place)
        return uses
