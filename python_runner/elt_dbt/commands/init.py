"""The steps of `elt-dbt init`. It creates and adds, and never replaces."""

import re
import shutil
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

import yaml

from elt_dbt.config.layout import Layout, read_mapping
from elt_dbt.errors import ConfigError, did_you_mean
from elt_dbt.names import plain_name

_HERE = Path(__file__).parents[1]
# A wheel carries the dbt package. An editable install finds it at the repository's root.
_BUNDLE = _HERE / "bundle" if (_HERE / "bundle").is_dir() else _HERE.parents[1]
_VENDORED = "vendor/elt_dbt"


@dataclass
class InitResult:
    project_dir: str
    created: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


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
    return result


def _template(name: str) -> str:
    return (_HERE / "templates" / name).read_text("utf-8")


def _profile_template(adapter: str) -> str:
    profiles = {path.stem: path for path in sorted((_BUNDLE / "profiles").glob("*.yml"))}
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
    """Does what dbt deps would for our package alone, since the others may need the network."""
    installed, vendored = layout.packages / "elt_dbt", layout.root / _VENDORED
    listing = _packages_file(layout.root)
    entries = str(read_mapping(listing).get("packages")) if listing.exists() else ""
    if _VENDORED not in entries:
        if installed.exists() or re.search("elt[-_]dbt", entries):
            return  # The user brings the package from elsewhere.
        (result.changed if listing.exists() else result.created).append(listing.name)
        text = listing.read_bytes().decode() if listing.exists() else ""
        listing.write_bytes(with_our_package(text).encode())
    is_fresh = not vendored.exists()
    if is_fresh:
        shutil.copytree(_BUNDLE / "macros", vendored / "macros")
        shutil.copy(_BUNDLE / "dbt_project.yml", vendored)
        result.created.append(_VENDORED)
    if not installed.exists() or (is_fresh and not installed.is_symlink()):
        shutil.rmtree(installed, ignore_errors=True)
        installed.unlink(missing_ok=True)
        shutil.copytree(vendored, installed)
        result.created.append(layout.relative(installed))


def _packages_file(root: Path) -> Path:
    """dbt takes packages from one of two files, and refuses both at once."""
    other = root / "dependencies.yml"
    return other if other.exists() and "packages" in read_mapping(other) else root / "packages.yml"


def with_our_package(text: str) -> str:
    """Inserts our entry and leaves every other character, comments included, as it is."""
    entry, newline = f"local: {_VENDORED}", "\r\n" if "\r\n" in text else "\n"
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
