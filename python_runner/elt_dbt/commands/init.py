"""The steps of `elt-dbt init`. It replaces nothing that a user has written."""

import re
import shutil
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

import yaml

from elt_dbt.config.layout import Layout, listed_packages, packages_file, read_mapping
from elt_dbt.config.schema_copy import (
    SCHEMA_FILE,
    is_unedited,
    schema_named_in,
    schema_text,
    with_pointer,
)
from elt_dbt.config.writing import write_whole
from elt_dbt.errors import ConfigError, did_you_mean
from elt_dbt.names import plain_name
from elt_dbt.warehouse.package.copy import BUNDLE, Copy
from elt_dbt.warehouse.package.upgrade import VENDORED, make_package_fit, refresh_schema

_TEMPLATES = Path(__file__).parents[1] / "templates"


@dataclass
class InitResult:
    project_dir: str
    created: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    ok = True  # a failure is raised instead


def init(root: Path, adapter: str | None) -> InitResult:
    result = InitResult(str(root))
    profile = _profile_template(adapter or "duckdb")
    is_new = not (root / "dbt_project.yml").exists()
    files = {"elt.yml": _template("elt.yml")}
    if is_new:
        name = _project_name(root)
        files["dbt_project.yml"] = _template("dbt_project.yml").replace("my_project", name)
        files["profiles.yml"] = profile.replace("my_project", name)
        files[".gitignore"] = _template("gitignore")
        if adapter and not find_spec(f"dbt.adapters.{adapter}"):
            result.warnings.append(
                f"The {adapter} adapter is not installed. Run: pip install dbt-{adapter}"
            )
        if (root / "profiles.yml").exists():
            result.warnings.append(f"profiles.yml was kept. It needs a profile named {name}.")
    elif adapter:
        result.warnings.append("This project keeps its own profile, so --adapter was not used.")

    root.mkdir(parents=True, exist_ok=True)
    for file, text in files.items():
        if not (root / file).exists():
            (root / file).write_text(text, "utf-8")
            result.created.append(file)
    if read_mapping(root / "dbt_project.yml").get("name") != "elt_dbt":
        _install_package(Layout.read(root), result)
        try:
            make_package_fit(Layout.read(root), may_write=True)
        except ConfigError as error:
            result.warnings.append(str(error))
        try:
            _install_schema(root, result)
        except OSError as error:  # only editors need it, and a checkout may be read-only
            result.warnings.append(
                f"Editor support for elt.yml was not set up ({error.strerror}). Run elt-dbt init"
                " where the project can be written."
            )
    return result


def _template(name: str) -> str:
    return (_TEMPLATES / name).read_text("utf-8")


def _profile_template(adapter: str) -> str:
    profiles = {path.stem: path for path in sorted((BUNDLE / "profiles").glob("*.yml"))}
    if adapter not in profiles:
        raise ConfigError(
            f"The adapter {adapter} is not supported. Use one of: {', '.join(profiles)}."
            + did_you_mean(adapter, profiles)
        )
    return profiles[adapter].read_text("utf-8")


def _project_name(root: Path) -> str:
    """The folder's name, unless dbt or YAML would take it for something else."""
    name = plain_name("", root.name)
    taken = re.match(
        "[0-9]|dbt$|dbt_(duckdb|postgres|snowflake|redshift|synapse|fabric)$|elt_dbt|config$", name
    )
    return f"my_{name}" if taken or yaml.safe_load(name) != name else name


def _install_package(layout: Layout, result: InitResult) -> None:
    """Installs only our package, because dbt deps may need the network for the others."""
    installed, vendored = layout.packages / "elt_dbt", layout.root / VENDORED
    listing, entries = packages_file(layout.root), listed_packages(layout.root)
    if VENDORED not in entries:
        if installed.exists() or re.search("elt[-_]dbt", entries):
            return  # The user installs the package from somewhere else.
        (result.changed if listing.exists() else result.created).append(listing.name)
        text = listing.read_bytes().decode() if listing.exists() else ""
        write_whole(listing.resolve(), with_our_package(text).encode())
    is_fresh = not vendored.exists()
    if is_fresh:
        Copy.own().write(vendored)
        result.created.append(VENDORED)
    if not installed.exists() or (is_fresh and not installed.is_symlink()):
        shutil.rmtree(installed, ignore_errors=True)
        installed.unlink(missing_ok=True)
        shutil.copytree(vendored, installed)
        result.created.append(layout.relative(installed))


def _install_schema(root: Path, result: InitResult) -> None:
    """Gives editors the JSON Schema of elt.yml, unless the user has pointed them to another."""
    copy, settings = root / SCHEMA_FILE, root / "elt.yml"
    named = schema_named_in(settings.read_bytes())
    if copy.exists():
        # If the comment is missing here, the user has removed it, so it is not added again.
        refresh_schema(Layout.read(root))
        if not is_unedited(copy):
            result.warnings.append(
                f"{SCHEMA_FILE} was kept, because it has been edited. To get the current schema,"
                " delete the file and run elt-dbt init again."
            )
    elif named in (None, SCHEMA_FILE):
        if not named:
            write_whole(settings.resolve(), with_pointer(settings.read_bytes()))
            result.changed.append(settings.name)
        write_whole(copy, schema_text().encode())
        result.created.append(SCHEMA_FILE)


def with_our_package(text: str) -> str:
    """Inserts our entry and leaves every other character, comments included, as it is."""
    entry, newline = f"local: {VENDORED}", "\r\n" if "\r\n" in text else "\n"
    document = yaml.compose(text)
    pairs = document.value if isinstance(document, yaml.MappingNode) else []
    packages = next((value for key, value in pairs if key.value == "packages"), None)
    if packages is None:
        gap = newline if text and not text.endswith("\n") else ""
        return f"{text}{gap}packages:{newline}  - {entry}{newline}"
    start = end = packages.start_mark.index
    if not isinstance(packages, yaml.SequenceNode):
        end, insert = packages.end_mark.index, f"{newline}  - {entry}"
    elif packages.flow_style:
        start = end = start + 1
        insert = f"{{{entry}}}{', ' if packages.value else ''}"
    else:
        insert = f"- {entry}{newline}{' ' * packages.start_mark.column}"
    return text[:start] + insert + text[end:]
