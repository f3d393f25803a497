"""Translates the tests' PostgreSQL statements into a cloud warehouse's dialect."""

import sqlglot
from sqlglot import exp


def translate(sql, warehouse):
    for tree in filter(None, sqlglot.parse(sql, read="postgres")):
        for identifier in tree.find_all(exp.Identifier):
            if identifier.quoted:
                identifier.set("this", warehouse.own_name(identifier.name))
        if warehouse.dialect == "tsql":
            yield from _for_synapse(tree, warehouse.table_options)
        else:
            yield tree.sql(warehouse.dialect, comments=False)


def _for_synapse(tree, table_options):
    """sqlglot writes for SQL Server, so this rewrites what a dedicated SQL pool would reject."""
    tree = tree.transform(lambda node: exp.National(this=node.this) if node.is_string else node)
    if isinstance(tree, exp.Insert) and isinstance(tree.expression, exp.Values):
        rows = (
            ", ".join(v.sql("tsql") for v in row.expressions) for row in tree.expression.expressions
        )
        yield f"insert into {tree.this.sql('tsql')} select " + " union all select ".join(rows)
    elif isinstance(tree, exp.Create) and tree.kind == "TABLE":
        yield _create_table(tree, table_options)
    elif rename := tree.find(exp.RenameColumn):
        old, new = f"{tree.this.sql('tsql')}.[{rename.this.name}]", rename.args["to"].name
        yield f"exec sp_rename '{old}', '{new}', 'COLUMN'"
    elif not isinstance(tree, exp.Comment):
        yield tree.sql("tsql", comments=False)


def _create_table(tree, options):
    if tree.expression:
        return f"create table {tree.this.sql('tsql')} {options} as {tree.expression.sql('tsql')}"
    kinds = (exp.PrimaryKey, exp.PrimaryKeyColumnConstraint, exp.UniqueColumnConstraint)
    keys = [_take_key(key) for key in list(tree.find_all(*kinds))]
    return f"{tree.sql('tsql')[:-1]}{''.join(keys)}) {options}"


def _take_key(key):
    """Removes a key constraint from its statement, and returns it as NOT ENFORCED."""
    is_inline = key.find_ancestor(exp.ColumnDef)
    columns = [key.parent.parent.this] if is_inline else key.find_all(exp.Identifier)
    kind = "unique" if isinstance(key, exp.UniqueColumnConstraint) else "primary key nonclustered"
    text = f", {kind} ({', '.join(column.sql('tsql') for column in columns)}) not enforced"
    (key.parent if is_inline else key).pop()
    return text
