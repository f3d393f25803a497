"""elt.yml as one command sees it. Each section is rendered when it is first used."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from elt_dbt.config.checks import Model, check_document, check_source_names, validated
from elt_dbt.config.idle import Idle
from elt_dbt.config.lake import Lake
from elt_dbt.config.passing import variables_for_dbt
from elt_dbt.config.repeating import declared, entries
from elt_dbt.config.resolving import as_text, resolve_source
from elt_dbt.config.sources import Source
from elt_dbt.config.survey import Survey
from elt_dbt.config.templating.scope import AUTOMATIC, Scope, Surroundings, Variable
from elt_dbt.config.templating.template import Place
from elt_dbt.config.transfers import Transfer
from elt_dbt.config.variables import After
from elt_dbt.config.yaml_file import YamlFile
from elt_dbt.errors import ConfigError, did_you_mean


class Config:
    def __init__(
        self,
        path: Path,
        given: Mapping[str, Any],
        surroundings: Surroundings,
        dbt_vars: Collection[str] = (),
    ) -> None:
        """
        Checks everything that can be checked without rendering a template. `given` holds the
        values of --vars, and `dbt_vars` names the variables of dbt_project.yml.
        """
        if not path.is_file():
            raise ConfigError(f"There is no elt.yml in {path.parent}. Run elt-dbt init to add one.")
        if fixed := [name for name in AUTOMATIC if name in given]:
            raise ConfigError(f"The variable {fixed[0]} is automatic. Take it out of --vars.")
        self._file = YamlFile(path)
        check_document(self._file)
        self._data: dict[str, Any] = self._file.data or {}
        automatic = dict.fromkeys(("target", "batch", "as_of"), Variable((), "automatic"))
        scope = Scope(automatic, given, surroundings, self._file.place, dbt_vars)
        self._scope = scope.with_variables(declared(self._data, (), "project"))
        self._survey = Survey(self._data, self._scope)
        self.uses = self._survey.check()

    @cached_property
    def sources(self) -> dict[str, Source]:
        found = list(entries(self._data.get("sources"), self._scope, ("sources",)))
        try:
            check_source_names([entry.name for entry in found])
        except ValueError as error:
            raise self._scope.error(
                ("sources",), f"once for_each is expanded, sources {error}."
            ) from None
        return {entry.name: resolve_source(entry, self._file) for entry in found}

    @cached_property
    def lake(self) -> Lake:
        return self._rendered(Lake, self._data.get("lake"), self._scope, ("lake",))

    @property
    def has_idle(self) -> bool:
        return self._data.get("idle") is not None

    @cached_property
    def idle(self) -> Idle:
        return self._rendered(Idle, self._data.get("idle"), self._scope, ("idle",))

    def transfers(self, name: str) -> dict[str, Transfer]:
        """The transfer with this name, or all its repetitions if it has for_each."""
        known = self._data.get("transfers") or {}
        if name not in known:
            hint = did_you_mean(name, known) or f" It has: {', '.join(known)}."
            remedy = hint if known else " Add it under transfers:, with from: and to:."
            raise ConfigError(f"elt.yml has no transfer named {name}.{remedy}")
        read = (use[4:] for use in self.uses if use.startswith("var "))
        declared_or_read = {*dict(self._survey.variables()), *read}
        for stray in sorted(self._scope.given.keys() - declared_or_read - {*self._scope.dbt_vars}):
            hint = did_you_mean(stray, declared_or_read) or " Take it out."
            raise ConfigError(f"--vars sets {stray}, which elt.yml does not read.{hint}")
        return {
            entry.name: self._rendered(Transfer, entry.settings, entry.scope, entry.place)
            for entry in entries({name: known[name]}, self._scope, ("transfers",))
        }

    def after(self, command: str, steps: str) -> After | None:
        """The `after` section if it applies to this command. `steps` replaces {{ steps }}."""
        written = self._data.get("after")
        when = {"webhook": "", "commands": (written or {}).get("commands")}
        commands = self._rendered(After, when, self._scope, ("after",)).commands
        if written is None or command not in commands:
            return None
        scope = replace(self._scope)  # drops values that were cached before the batch was known
        return self._rendered(After, written, scope, ("after",), steps=steps)

    def for_dbt(self, *, late: bool) -> dict[str, Any]:
        """The variables to pass to dbt. The `late` ones need a query, the batch or its time."""
        return variables_for_dbt(self._scope, self._survey, late=late)

    @property
    def targets(self) -> list[str]:
        """The targets for which some variable has its own value."""
        return [target for _, variable in self._survey.variables() for target in variable.targets]

    def _rendered(
        self, model: type[Model], written: Any, scope: Scope, place: Place, **extra: str
    ) -> Model:
        values = scope.render(dict(written or {}), place, (), **extra)
        for key, value in values.items():
            if value is None and written[key] is not None:
                raise scope.error(
                    (*place, key), f"{key} evaluates to NULL. Give its variable a value."
                )
        return validated(model, as_text(values), self._file, place)
