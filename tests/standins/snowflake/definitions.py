"""Snowflake's DDL."""

import re

from standins.engine import describe
from standins.statement import NAME, RejectedError, literal, quoted

CREATE = rf"create (or replace )?(?:transient |temporary )?(table|view) (?:if not exists )?({NAME})"


def define(session, statement):
    if created := statement.match(CREATE):
        create(session, statement, *created.groups())
    elif changed := statement.match(
        rf"(?:alter|drop) (?:table|view) (?:if exists )?({NAME}) ?(.*)"
    ):
        relation = statement.restore(changed[1])
        session.engine.views.around(
            relation, lambda: alter(session, statement, relation, changed[2])
        )
    else:
        statement.sub(r"^((?:create|drop) schema (?:if (?:not )?exists )?)\S+\.", r"\1")
        statement.sub(r"\b(to|from) role\b", r"\1")
        session.attempt(statement.restore())


def create(session, statement, replaces, kind, name):
    relation, keys = statement.restore(name), take_keys(statement)
    like = re.search(rf" like ({NAME})", statement.code)
    grants = "copy grants" in statement.code and grants_of(
        session, statement.restore(like[1]) if like else relation
    )
    if cluster := re.search(r" cluster by \(", statement.code):
        statement.code = (
            statement.code[: cluster.start()]
            + statement.code[statement.closing(cluster.end()) + 1 :]
        )
    is_transient = bool(statement.match("create (or replace )?transient "))
    take_clone(session, statement, is_transient)
    statement.sub(r"^create (or replace )?(transient )?", "create ")
    statement.sub(r" copy grants\b", "")
    statement.sub(rf" like ({NAME})", r" (like \1)")
    sql = f"drop {kind} if exists {relation};" * bool(replaces) + statement.restore()
    sql += "".join(
        f"; grant {privilege} on {relation} to {role}" for privilege, role in grants or []
    )
    sql += f"; insert into transients values ({literal(relation)}::regclass)" * is_transient
    for number, (key_kind, columns) in enumerate(keys):
        for place, column in enumerate(columns, 1):
            sql += (
                f"; insert into keys values ({literal(relation)}::regclass, '{key_kind}',"
                f" 'K{number}', swapped({literal(column)}), {place})"
            )
    session.engine.views.around(relation, lambda: session.attempt(sql))


def take_clone(session, statement, is_transient):
    """Turns a CLONE into a plain copy."""
    if clone := re.search(rf" clone ({NAME})", statement.code):
        asked = "select 1 from transients where id = to_regclass(%s)"
        if not is_transient and session.engine.ask(asked, statement.restore(clone[1])):
            raise RejectedError("A transient table cannot be cloned to a permanent one")
        statement.code = statement.code.replace(clone[0], f" as select * from {clone[1]}")


def take_keys(statement):
    """Removes the keys from a definition, since they are not enforced."""
    listed = r", ?(primary|unique)(?: key)? ?\(([^)]*)\)"
    inline = r"(?<=[(,]) ?(\S+)([^,(]*?) (primary|unique)(?: key)?\b"
    keys = [(kind, names.split(",")) for kind, names in re.findall(listed, statement.code)]
    statement.sub(listed, "")
    keys += [(kind, [name]) for name, _, kind in re.findall(inline, statement.code)]
    statement.sub(inline, r"\1\2")
    return [(kind, [statement.value(name.strip()) for name in names]) for kind, names in keys]


def grants_of(session, relation):
    return session.engine.ask(
        "select privilege_type, coalesce(nullif(grantee, 0)::regrole::text, 'public')"
        " from pg_class, aclexplode(relacl) where oid = to_regclass(%s) and grantee <> relowner",
        relation,
    )


def alter(session, statement, relation, action):
    if swap := re.fullmatch(f"swap with ({NAME})", action):
        other = statement.restore(swap[1])
        schema, name = relation.rsplit(".", 1)
        return session.attempt(
            f"alter table {relation} rename to swapping; alter table {other} rename to {name};"
            f" alter table {schema}.swapping rename to {quoted(statement.parts(swap[1])[-1])}"
        )
    if policy := re.search(r"(?:add|set) (row access|masking) policy", action):
        clause = f" WITH {policy[1].upper()} POLICY #UNKNOWN_POLICY"
        return session.attempt(
            f"insert into policies values ({literal(relation)}::regclass, '{clause}')"
        )
    if retype := re.match(r"alter (?:column )?(\S+) set data type (\S+)", action):
        types = {name: type for name, type, _ in describe(session.cursor, relation)}
        check_growth(types[statement.value(retype[1])], statement.value(retype[2]))
    if re.match(r"alter \S+ comment ", action):
        comments = re.findall(r"(\S+) comment ('¶\d+')", action)
        statement.code = "; ".join(
            f"comment on column {relation}.{c} is {text}" for c, text in comments
        )
    statement.sub(r" rename to \S+\.", " rename to ")
    return session.attempt(statement.restore())


def check_growth(old, new):
    (old_base, old_size, *old_scale), (new_base, new_size, *new_scale) = (
        [*re.findall(r"\w+", type), "0"] for type in (old, new)
    )
    if (
        old_base != new_base
        or old_base not in ("VARCHAR", "NUMBER")
        or old_scale != new_scale
        or int(new_size) < int(old_size)
    ):
        raise RejectedError(f"Cannot change a column from type {old} to {new}")
