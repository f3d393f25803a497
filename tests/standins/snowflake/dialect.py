"""Snowflake's spelling of SQL, what it rejects, and its types."""

import re

from standins.statement import NAME, STRING, RejectedError, Statement

TOKENS = re.compile(
    r"""--[^\n]*|/\*.*?\*/|(?P<string>'(?:[^'\\]|\\.|'')*'|\$\$.*?\$\$)|(?P<name>"(?:[^"]|"")*")""",
    re.S,
)
FUNCTIONS = """
    binary collate convert_timezone current_timestamp date_part dateadd get_ddl insert md5 number
    parse_json regexp_like repeat table timestamp timestamp_ltz timestamp_ntz timestamp_tz to_binary
    to_timestamp_ntz to_timestamp_tz to_varchar typeof
    array map object st_asewkb st_asewkt to_geography to_geometry vector
"""
RESERVED = "rows|row|sample|start|values|current|increment|minus|qualify|regexp|rlike|trigger"
NEVER = {
    r"\barray ?\[|\bdistinct on\b|\bon commit\b|\bat time zone\b|~": "This is PostgreSQL's syntax",
    r"^create (unique )?index\b": "A standard table has no indexes",
    r"^alter table .* alter column .* using ": "ALTER COLUMN takes no USING",
    rf"\bas ({RESERVED})\b(?!\()": "That is a reserved word",
    r"\bcast\(null as geo(graphy|metry)\)": "invalid type for TO_GEOGRAPHY or TO_GEOMETRY",
}
TYPE = (
    r"(?<![\w.])(varchar|text|string|char|number|decimal|numeric|(?:small|big)?int(?:eger)?"
    r"|double precision|double|float|real|timestamp_?(?:ntz|ltz|tz)?|datetime|time"
    r"|(?:var)?binary|variant|array|object|geography|geometry)"
    r"\b(?: ?\((\d+)(?:, ?(\d+))?\))?(?! ?\(| '| as\b)"
)
# The Snowflake type for each type that PostgreSQL gives an expression.
PLAIN_TYPES = {
    "integer": "NUMBER(9,0)",
    "bigint": "NUMBER(18,0)",
    "numeric": "NUMBER(38,6)",
    "text": "VARCHAR",
    "double precision": "FLOAT",
    "timestamp without time zone": "TIMESTAMP_NTZ(9)",
}


def swap_case(name):
    return name.encode().swapcase().decode()


def read_string(token):
    if token[0] == "$":
        return token[2:-2]
    escapes = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", None: "'"}
    return re.sub(r"\\(.)|''", lambda m: escapes.get(m[1], m[1]), token[1:-1], flags=re.S)


def read(sql):
    return Statement(
        sql, TOKENS, read_string, lambda token: swap_case(token[1:-1].replace('""', '"'))
    )


def check(statement):
    statement.reject(NEVER)
    statement.allow_functions(FUNCTIONS)
    statement.require_window_order("row_number|rank|lead")
    for subquery in re.finditer(r"\bexists \(", statement.code):
        # Stricter than the manual, which does not say which correlations the planner can undo.
        if "distinct from" in statement.code[subquery.end() : statement.closing(subquery.end())]:
            raise RejectedError("Unsupported subquery type cannot be evaluated")


def vendor_type(base, size, scale):
    """A type's name in Snowflake's catalog, and the PostgreSQL type that plays it."""
    if base in ("varchar", "text", "string", "char"):
        size = size or (1 if base == "char" else 16777216)
        return f"VARCHAR({size})", f"text constraint too_long check (length(value) <= {size})"
    if base in ("number", "decimal", "numeric") or "int" in base:
        return f"NUMBER({size or 38},{scale or 0})", f"numeric({size or 38},{scale or 0})"
    if "binary" in base:
        return f"BINARY({size or 8388608})", "bytea"
    if base in ("variant", "array", "object"):
        return base.upper(), "jsonb"
    if base in ("geography", "geometry"):
        return base.upper(), "shape"
    if "time" not in base:
        return "FLOAT", "double precision"
    digits, zone = size or 9, re.sub("timestamp_?|datetime", "", base).upper() or "NTZ"
    if base == "time":
        return f"TIME({digits})", f"time({min(int(digits), 6)})"
    plain = "timestamp" if zone == "NTZ" else "timestamptz"
    return f"TIMESTAMP_{zone}({digits})", f"{plain}({min(int(digits), 6)})"


def respell(statement, engine):
    def domain(match):
        name, definition = vendor_type(*match.groups())
        engine.domain(name, definition)
        return statement.name(name)

    statement.name_subqueries()
    while found := re.search(r"\b(vector|array|object|map)\(", statement.code):
        code, end = statement.code, statement.closing(found.end()) + 1
        engine.domain(name := code[found.start() : end].upper(), "structured")
        statement.code = code[: found.start()] + statement.name(name) + code[end:]
    statement.sub(TYPE, domain)
    statement.sub(r"\bdate_part\(epoch_microsecond,", "epoch_microsecond(")
    statement.sub(r"\bdateadd\((second),", r"dateadd('\1',")
    statement.sub(
        rf"({NAME})\.nextval\b", lambda m: f"nextval({statement.string(statement.restore(m[1]))})"
    )
    statement.sub(" is not distinct from ", " === ")
    statement.sub(rf"\bcollate ({STRING})", lambda m: "collate " + m[1].replace("'", '"'))
    # The package only calls collate(x, ''), which removes the collation.
    while (start := statement.code.rfind("collate(")) >= 0:
        code, end = statement.code, statement.closing(start + 8)
        value = code[start + 8 : end].rsplit(",", 1)[0]
        statement.code = f'{code[:start]}(({value}) collate "C"){code[end + 1 :]}'

    statement.sub(r"(\S+\.)?information_schema\.(?=tables|columns)", "vendor.")
    statement.sub(r"\bcurrent_timestamp\(\)", "statement_timestamp()")
