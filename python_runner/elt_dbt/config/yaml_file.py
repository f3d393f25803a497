"""Reads elt.yml so that names stay text and every value can be traced to its line."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from elt_dbt.errors import ConfigError

MAX_BYTES = 5_000_000
MAX_VALUES = 1_000_000  # with aliases expanded

_TAG = "tag:yaml.org,2002:"


class YamlFile:
    def __init__(self, path: Path) -> None:
        self.name = path.name
        self._values = 0
        if path.stat().st_size > MAX_BYTES:
            raise ConfigError(
                f"{self.name} is larger than 5 MB. List only the tables that need settings."
            )
        content = path.read_bytes()
        if stray := re.search(rb"(?m)^ *(?:[\w-]+:|-)?\xc2\xa0", content):
            line = content.count(b"\n", 0, stray.start()) + 1
            raise ConfigError(f"{self.name}, line {line}: replace the no-break space with a space.")
        try:
            loader = yaml.SafeLoader(content)
            self._root = loader.get_single_node()
            if self._root:
                self._keep_as_text(self._root, ())
            self.data: Any = loader.construct_document(self._root) if self._root else None
        except yaml.MarkedYAMLError as error:
            raise ConfigError(self._explain(error)) from None
        except yaml.YAMLError:
            raise ConfigError(f"{self.name} is not UTF-8 text. Save it as UTF-8.") from None
        except (RecursionError, ValueError) as error:
            raise ConfigError(f"{self.name} cannot be read: {error}. Simplify it.") from None

    def place(self, path: Sequence[str | int]) -> str:
        """The file and line of the value at `path`, or of the nearest one around it."""
        node, line = self._root, 0
        for step in path:
            if isinstance(node, yaml.MappingNode):
                for key, value in node.value:
                    if key.value == step:
                        node, line = value, key.start_mark.line
        return f"{self.name}, line {line + 1}"

    def _keep_as_text(self, node: yaml.Node, path: tuple[str, ...]) -> None:
        """YAML would read a table named 2024, no or 010, or the marker NULL, as something else."""
        self._values += 1
        if self._values > MAX_VALUES:
            raise ConfigError(f"{self.name} expands to over a million values. Use fewer aliases.")
        if isinstance(node, yaml.MappingNode):
            _rejoin_sizes(node)
            self._check_keys(node)
            for key, value in node.value:
                self._keep_as_text(value, (*path, key.value))
        elif isinstance(node, yaml.SequenceNode):
            for item in node.value:
                self._keep_as_text(item, path)
        elif (
            (node.tag != f"{_TAG}null" or (path[-1:] == ("null_values",) and node.value))
            and not _is_dbt_config(path)
            and not _is_typed_variable(path, node.value)
        ):
            node.tag = f"{_TAG}str"

    def _check_keys(self, mapping: yaml.MappingNode) -> None:
        seen = set()
        for key, _ in mapping.value:
            where = f"{self.name}, line {key.start_mark.line + 1}"
            if not isinstance(key, yaml.ScalarNode):
                raise ConfigError(f"{where}: a value that starts with {{ or [ needs quotes.")
            if key.tag != f"{_TAG}merge":
                if key.value in seen:
                    raise ConfigError(f"{where}: {key.value} appears twice. Merge the entries.")
                seen.add(key.value)
                key.tag = f"{_TAG}str"

    def _explain(self, error: yaml.MarkedYAMLError) -> str:
        # The error's own text quotes the file, which may hold a secret.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        if "'\\t'" in str(error.problem):
            return f"{self.name}{line}: YAML does not allow a tab here. Use spaces."
        return (
            f"{self.name}{line}: this is not valid YAML ({error.problem}). Check the indentation"
            " and brackets, and put quotes around a value that holds ': ' or starts with *, % or {."
        )


def _rejoin_sizes(mapping: yaml.MappingNode) -> None:
    """Repairs {type: decimal(9,2)}, which YAML splits into two entries at the comma."""
    for (_, before), entry in list(pairwise(mapping.value)):
        if all(isinstance(node, yaml.ScalarNode) for node in (before, *entry)):
            joined = f"{before.value},{entry[0].value}{entry[1].value}"
            if re.fullmatch(r"\w+ ?\(\d+,\d+\)", joined):
                before.value = joined
                mapping.value.remove(entry)


def _is_dbt_config(path: tuple[str, ...]) -> bool:
    """dbt's own config needs YAML's booleans and numbers."""
    return path[2:3] == ("config",) or (path[2:3], path[4:5]) == (("tables",), ("config",))


def _is_typed_variable(path: tuple[str, ...], text: str) -> bool:
    """A variable keeps YAML's boolean or number type only if it prints as it was written."""
    is_variable = "vars" in (*path[:1], *path[2:3], *path[4:5])
    is_number = re.fullmatch(r"0|-?[1-9][0-9]{0,17}|-?(0|[1-9][0-9]{0,6})\.[0-9]{0,3}[1-9]", text)
    return is_variable and bool(is_number or text.lower() in ("true", "false"))
