"""Reads the target from profiles.yml without dbt, because a transfer runs without dbt."""

import os
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from elt_dbt.config.layout import dbt_env, read_mapping
from elt_dbt.config.templating.template import is_template, parse
from elt_dbt.errors import ConfigError, did_you_mean


class Target:
    """The `target` that templates see, with its name and schema."""

    def __init__(
        self,
        stated: str | None,
        profile: Any,
        folder: Path,
        given: Mapping[str, Any],
        others: Collection[str],
    ) -> None:
        """`others` are the targets that elt.yml names."""
        self._given, path = given, folder / "profiles.yml"
        profiles = read_mapping(path) if path.is_file() else {}
        own = profiles.get(dbt_env("PROFILE") or self._read(profile)) or {}
        self._outputs = own.get("outputs") or {}
        self.name = stated or dbt_env("TARGET") or self._read(own.get("target", "default"))
        if self._outputs and self.name not in (known := [*self._outputs, *others]):
            raise ConfigError(
                f"Neither profiles.yml nor elt.yml has a target {self.name}. Use one of:"
                f" {', '.join(dict.fromkeys(known))}.{did_you_mean(self.name, known)}"
            )

    @property
    def has_profile(self) -> bool:
        return bool(self._outputs)

    @property
    def output(self) -> dict[str, Any]:
        """Its settings in profiles.yml, as they are written."""
        return dict(self._outputs.get(self.name) or {})

    @cached_property
    def schema(self) -> str:
        return self._read(self._outputs.get(self.name, {}).get("schema", "main"))

    def mistaken_for(self, listed: Collection[str]) -> str | None:
        """A listed name that looks like a typo for this target, which would get the default."""
        own = self.name.lower()
        for name in listed if self.name not in listed else []:
            is_near = get_close_matches(own, [name.lower()], cutoff=0.85)
            if name not in self._outputs and (
                is_near or own.startswith(name.lower()) or name.lower().startswith(own)
            ):
                return name
        return None

    def __str__(self) -> str:
        return self.name

    def _read(self, value: Any) -> str:
        def read(values: Mapping[str, Any], name: str, default: Any = None) -> Any:
            return values[name] if default is None else values.get(name, default)

        if not is_template(value):
            return str(value)
        names = {"env_var": partial(read, os.environ), "var": partial(read, self._given)}
        try:
            return str(parse(value).evaluate(names))
        except KeyError as error:
            raise ConfigError(
                f"profiles.yml reads {error.args[0]}, which is not set. Set it."
            ) from None
        except Exception:
            raise ConfigError(
                "The profile's target or schema uses more than env_var and var. Simplify it."
            ) from None
