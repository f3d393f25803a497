"""A URL or path from elt.yml without anything that may be secret. No variable is evaluated."""

import re
from dataclasses import dataclass

from jinja2 import Environment, TemplateSyntaxError, nodes

from elt_dbt.commands.docs.wording import code

_HOLE = "\0"  # each Jinja expression is replaced by its number between two of these
_URL = re.compile(r"([\w+.-]+)://(.*)", re.S)
# Whatever follows the host's colon may be a password, unless it is a port.
_PLACE = re.compile(r"(\[[\w:.]+\]|[\w.\0-]*)(?::(?:\d+|\0\d+\0))?(/[^:&]*|/+\w:[^:&]*)?")
_SECRET_OPTION = re.compile(r"(?i)(pass|pwd|secret|token|key|sig)\w*\s*=")


@dataclass(frozen=True)
class Written:
    """A setting that may hold Jinja. Variables' defaults are never shown: one may be a password."""

    text: str
    expressions: list[nodes.Node]

    @classmethod
    def read(cls, setting: str) -> "Written":
        try:
            body = Environment().parse(setting.strip()).body
        except TemplateSyntaxError:
            return cls("", [])
        if not all(isinstance(each, nodes.Output) for each in body):
            return cls(f"{_HOLE}0{_HOLE}", [nodes.Template(body)])
        parts = [part for each in body for part in each.iter_child_nodes()]
        texts = (
            part.data if isinstance(part, nodes.TemplateData) else f"{_HOLE}{number}{_HOLE}"
            for number, part in enumerate(parts)
        )
        return cls("".join(texts), parts)

    @property
    def scheme(self) -> str:
        return found[1].lower() if (found := _URL.fullmatch(self.text)) else ""

    def place(self) -> str:
        """The host and path, or a local path. Empty if a secret cannot be ruled out."""
        if not (url := _URL.fullmatch(self.text)):
            is_local = not re.search(r"[@?;]|:(?![/\\])|://", self.text)
            return self.text if is_local and not _SECRET_OPTION.search(self.text) else ""
        rest, options = [*re.split("[?;#]", url[2], maxsplit=1), ""][:2]
        if "@" in options or rest.count("@") > 1:
            return ""
        user, _, rest = rest.rpartition("@")
        if not (found := _PLACE.fullmatch(rest)) or _SECRET_OPTION.search(rest):
            return ""
        is_container = self.scheme in ("abfs", "abfss") and re.fullmatch(r"[a-z0-9-]+", user)
        return f"{user}@" * bool(is_container) + found[1] + (found[2] or "")

    def spell(self, part: str) -> str:
        """Part of the text as Markdown, with each variable as {name}. Empty if it is only that."""
        if re.fullmatch(r"(\0\d+\0)?", part):
            return ""
        return code(re.sub(r"\0(\d+)\0", lambda hole: self._placeholder(int(hole[1])), part))

    def variables(self, part: str | None = None) -> str:
        """Names in words the variables that a part of the text, or all of it, uses."""
        holes = map(int, re.findall(r"\0(\d+)\0", self.text if part is None else part))
        found = dict.fromkeys(each for hole in holes for each in _variables(self.expressions[hole]))
        return " and ".join(f"the {kind} {code(name)}" for kind, name in found)

    def _placeholder(self, hole: int) -> str:
        names = [name for _, name in _variables(self.expressions[hole])]
        return f"{{{', '.join(dict.fromkeys(names)) or '…'}}}"


def _variables(expression: nodes.Node) -> list[tuple[str, str]]:
    kinds, found = {"env_var": "environment variable", "var": "variable"}, []
    for node in [expression, *expression.find_all((nodes.Call, nodes.Getattr))]:
        match node:
            case nodes.Call(node=nodes.Name(name=call), args=[nodes.Const(value=name), *_]):
                found += [(kinds[call], str(name))] if call in kinds else []
            case nodes.Getattr(node=nodes.Name(name="target"), attr=name):
                found.append(("value of", f"target.{name}"))
    return found
