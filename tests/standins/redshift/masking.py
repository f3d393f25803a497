"""Dynamic data masking: a policy applies to whoever reads the table, its owner included."""

import re

from standins.statement import NAME, quoted

CREATE = r"create masking policy (\w+) with \((\w+) .*?\) using \((.*)\)$"
ATTACH = rf"attach masking policy (\w+) on ({NAME}) ?\((\w+)\) to (\w+)(?: priority (\d+))?$"
DETACH = rf"detach masking policy (\w+) on ({NAME}) ?\((\w+)\) from (\w+)$"
COLUMNS = """
    select attname, (
        select expression from vendor.masks
        where relation = attrelid and name = attname and grantee in ('public', %s)
        order by priority desc limit 1
    )
    from pg_attribute where attrelid = to_regclass(%s) and attnum > 0 and not attisdropped
    order by attnum
"""


class Masking:
    def __init__(self, engine):
        self._engine, self._policies, self._schemas = engine, {}, set()

    def define(self, statement):
        """Executes a statement about a policy. Returns whether the statement was one."""
        if parts := statement.match(CREATE):
            self._policies[parts[1]] = parts[2], statement.restore(parts[3])
        elif parts := statement.match(ATTACH):
            policy, table, column, grantee, priority = parts.groups("0")
            argument, expression = self._policies[policy]
            self._schemas.add(statement.parts(table)[-2])
            self._engine.ask(
                "insert into vendor.masks values (%s, %s::regclass, %s, %s, %s, %s)",
                *(policy, statement.restore(table), column, grantee, priority),
                re.sub(rf"\b{argument}\b", column, expression),
            )
        elif parts := statement.match(DETACH):
            self._engine.ask(
                "delete from vendor.masks"
                " where (policy, relation, name, grantee) = (%s, %s::regclass, %s, %s)",
                *map(statement.restore, parts.groups()),
            )
        return bool(parts)

    def apply(self, statement, user):
        def masked(match):
            *path, name = statement.parts(match[1])
            if not self._schemas.intersection(path):
                return match[0]
            columns = self._engine.ask(COLUMNS, user, statement.restore(match[1]))
            if not any(mask for _, mask in columns):
                return match[0]
            values = ", ".join(f"{mask or quoted(c)} as {quoted(c)}" for c, mask in columns)
            return f"from (select {values} from {match[1]}){match[2] or ' as ' + quoted(name)}"

        statement.sub(rf"(?<!delete )\bfrom ({NAME})( as \w+)?", masked)
