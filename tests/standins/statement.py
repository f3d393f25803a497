"""A statement whose strings and quoted names are placeholders, so that patterns skip them."""

import re

NAME = r'(?:"¶\d+"|[#\w$]+)(?:\.(?:"¶\d+"|[#\w$]+))*'
STRING = r"'¶\d+'"
# Words that may stand before a parenthesis in all three dialects.
SHARED_WORDS = """
    abs all and as by cast char coalesce count decimal else end exists first_value floor from in
    join key lag lead lower max min not nullif numeric on or over rank replace row_number rtrim
    select set substring sum then time trim unique upper using values varchar when where
"""


class RejectedError(Exception):
    """The real warehouse would reject this statement."""


def literal(text):
    return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Statement:
    """`tokens` matches comments, strings and quoted names. The `read_` functions decode them."""

    def __init__(self, sql, tokens, read_string, read_name):
        self.values = []

        def set_aside(match):
            if match.lastgroup == "string":
                return self.string(read_string(match[0]))
            return self.name(read_name(match[0])) if match.lastgroup == "name" else " "

        self.code = " ".join(re.sub(tokens, set_aside, sql).lower().split()).rstrip("; ")

    def string(self, text):
        self.values.append(text)
        return f"'¶{len(self.values) - 1}'"

    def name(self, text):
        return self.string(text).replace("'", '"')

    def value(self, token):
        return self.values[int(token[2:-1])] if "¶" in token else token

    def parts(self, name):
        return [self.value(part) for part in name.split(".")]

    def match(self, pattern):
        return re.match(pattern, self.code)

    def sub(self, pattern, replacement):
        self.code = re.sub(pattern, replacement, self.code)

    def reject(self, rules):
        for pattern, message in rules.items():
            if re.search(pattern, self.code):
                raise RejectedError(message)

    def allow_functions(self, own):
        """PostgreSQL has many functions that the vendor lacks, so only the listed ones pass."""
        code = re.sub(rf"\b(into|table|view|exists|index \S+ on) {NAME}", "", self.code)
        called = set(re.findall(r"\b([a-z_]\w*) ?\(", code))
        if unknown := called - {*SHARED_WORDS.split(), *own.split()}:
            raise RejectedError(f"Unknown function {min(unknown)}")

    def require_window_order(self, functions):
        for match in re.finditer(rf"\b({functions}) ?\([^()]*\) over \(", self.code):
            if "order by" not in self.code[match.end() : self.closing(match.end())]:
                raise RejectedError(f"The function {match[1]} needs an ORDER BY in its window")

    def name_subqueries(self):
        """Adds the alias that PostgreSQL needs to the subqueries of dbt's --empty and --sample."""
        self.sub(r"( from \(select \* from \S+ where [^()]*\))(?= ?\)|$)", r"\1 as limited")

    def closing(self, start):
        """Where the parenthesis that is open at `start` closes."""
        depth = 1
        for mark in re.compile("[()]").finditer(self.code, start):
            if not (depth := depth + (1 if mark[0] == "(" else -1)):
                return mark.start()
        raise RejectedError("A parenthesis is not closed")

    def restore(self, code=None):
        """The code, or a part of it, as PostgreSQL spells it."""
        return re.sub(
            r"""(['"])¶(\d+)\1""",
            lambda m: (literal if m[1] == "'" else quoted)(self.values[int(m[2])]),
            self.code if code is None else code,
        )
