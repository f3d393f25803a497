"""The scratch project, schema and lake folder that doctor creates and then removes."""

import os
import re
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml

from elt_dbt.commands.doctor.report import Report, advising
from elt_dbt.commands.init import init
from elt_dbt.config.layout import dbt_env, read_mapping
from elt_dbt.config.templating.target import Target
from elt_dbt.errors import ConfigError
from elt_dbt.lake.storage.store import Store
from elt_dbt.secrets import keep_secret, keep_secrets_of
from elt_dbt.warehouse.dbt import Dbt

_SECRET_SETTING = re.compile("(?i)pass|pwd|secret|token|key(?!_id|_path)")
# Captures the name and the default of a var() or env_var() call.
_VARIABLE = re.compile(r"""var\(\s*["'](\w+)["'](?:\s*,\s*["'](.*?)["']\s*\))?""")


def scratch_name() -> str:
    """The scratch macros refuse to create or drop anything whose name has another form."""
    return f"elt_doctor_{uuid.uuid4().hex[:12]}"


def read_profile(dbt: Dbt) -> Target:
    """Reads the user's target, and registers its secrets so that messages mask them."""
    name = read_mapping(dbt.root / "dbt_project.yml").get("profile")
    target = Target(dbt.target, name, dbt.profiles_dir, dbt.variables, ())
    if not target.output:
        raise ConfigError(
            f"{dbt.profiles_dir / 'profiles.yml'} is missing, or has no profile {name} with a"
            f" target {target.name}. Check profiles.yml, --profiles-dir and --target."
        )
    _keep_secrets(target.output, dbt)
    return target


def _keep_secrets(value: Any, dbt: Dbt, setting: str = "") -> None:
    if isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else [(setting, each) for each in value]
        for key, inner in pairs:
            _keep_secrets(inner, dbt, str(key))
    elif value is not None and not isinstance(value, bool):
        known = {**os.environ, **dbt.variables}
        read = (known.get(name, default) for name, default in _VARIABLE.findall(str(value)))
        for text in map(str, [value, *read]):
            keep_secret(text) if _SECRET_SETTING.search(setting) else keep_secrets_of("", text)


@contextmanager
def scratch_project(user: Dbt, target: Target, schema: str | None = None) -> Iterator[Dbt]:
    """A project with the user's connection and quoting, but not their models, macros or hooks."""
    theirs, profile = read_mapping(user.root / "dbt_project.yml"), dbt_env("PROFILE") or "doctor"
    output = target.output | ({"schema": schema} if schema else {})
    files = {
        "dbt_project.yml": {
            "name": "doctor",
            "profile": profile,
            "flags": {"send_anonymous_usage_stats": False},
            "quoting": theirs.get("quoting") or {},
        },
        "profiles.yml": {profile: {"target": target.name, "outputs": {target.name: output}}},
    }
    given = {name: value for name, value in user.variables.items() if not name.startswith("elt_")}
    with tempfile.TemporaryDirectory(prefix="elt-dbt-") as folder:  # private: it holds the profile
        root = Path(folder).resolve()
        for name, content in files.items():
            (root / name).write_text(yaml.safe_dump(content), "utf-8")
        init(root, None)
        yield Dbt(root, root, target.name, user.threads, given, home=user.root)


@contextmanager
def scratch_schema(report: Report, dbt: Dbt, database: str, remedy: str) -> Iterator[str]:
    """`remedy` is the advice to give if the role may not create a schema."""
    schema = scratch_name()

    def drop() -> None:
        with dbt.session() as session:
            session.call("drop_scratch_schema", database=database, schema=schema)

    with report.removing(f"the schema {schema}", drop):
        with advising(remedy), dbt.session() as session:
            session.call("create_scratch_schema", database=database, schema=schema)
        yield schema


@contextmanager
def scratch_folder(report: Report, store: Store) -> Iterator[str]:
    """A folder in the lake. If a local lake had to be created for it, that is removed too."""
    folder = f"_{scratch_name()}"
    local = [store.directory, *store.directory.parents] if store.directory else []
    absent = [path for path in local if not path.exists()]

    def remove() -> None:
        for file in store.files_below(folder):
            store.delete(file.key)
        inner = sorted((local[0] / folder).glob("**/"), reverse=True) if local else []
        for path in [*inner, *absent]:
            with suppress(OSError):
                path.rmdir()

    with report.removing(store.show(folder), remove):
        yield folder
