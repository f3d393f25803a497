"""The text of a table's page, both in the generated YAML and in the site that `docs` builds.

persist_docs copies the YAML's text into the warehouse, so it must be short and read well as text.
"""

import json
import re
from collections.abc import Sequence

# The list that `history_facts` makes, which the site replaces with one that has links.
HISTORY_FACTS = re.compile(r"(?m)^- Key: .*\n- Diff table: .*\n(- Change log: .*\n)?- Audit: .*")
LANDING_COLUMN = "is always NULL, and its name says which extract the table holds."


def code(text: str) -> str:
    """Markdown inline code, safe for any name."""
    text = re.sub(r"[^\S ]", " ", text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def link(name: str, address: str) -> str:
    """The site does not colour a link whose text is code."""
    is_plain = re.fullmatch(r"[^\W_]+([._][^\W_]+)*", name)
    return f"[{name}]({address})" if is_plain else f"{code(name)} ([page]({address}))"


def paragraphs(*texts: str | None) -> str:
    return "\n\n".join(filter(None, texts))


def companion(history: str, suffix: str) -> str:
    """The name of a history's diff or log table. The macros have the same rule."""
    return re.sub("(?i)_hist$", "", history) + suffix


def spell_key(key: Sequence[str]) -> str:
    return ", ".join(map(code, key)) or "none, so the whole row is the identity"


def marked_as_key(description: str, name: str, key: Sequence[str]) -> str:
    """Puts a short mark first, since the site cuts a description until the column is clicked."""
    mark = "Key." if len(key) == 1 else f"Key {key.index(name) + 1} of {len(key)}."
    own = re.sub(r"^Key( \d+ of \d+)?\.( |$)", "", description)
    return f"{mark} {own}" if own else mark


def validity_columns(zone: str = "UTC") -> dict[str, str]:
    return {
        "valid_from": f"When this version began, in {zone}.",
        "valid_to": f"When this version ended, in {zone}; 2999-12-31 while it is open.",
    }


def history_facts(model: str, key: str, diff: str, log: str | None, audit: str) -> str:
    """Every argument except `model` is already Markdown."""
    call = code(f"elt_dbt.changes(ref({json.dumps(model, ensure_ascii=False)}))")
    lines = [
        f"- Key: {key}.",
        f"- Diff table: {diff} has the last load's new, changed and deleted rows."
        f" Read it as {call}.",
        log and f"- Change log: {log} has every change that the feed has sent.",
        audit_fact(audit),
    ]
    return "\n".join(filter(None, lines))


def audit_fact(audit: str) -> str:
    return f"- Audit: {audit} has a row for each load."
