"""What a dedicated pool rejects although it is T-SQL, and how PostgreSQL spells the rest."""

import re

from standins.statement import NAME, STRING, RejectedError, Statement

TOKENS = re.compile(
    r"""--[^\n]*|/\*.*?\*/|(?P<string>(?:\b[nN])?'(?:[^']|'')*')|(?P<name>"(?:[^"]|"")*"|\[(?:[^\]]|\]\])*\])""",
    re.S,
)
FUNCTIONS = """
    binary concat convert count_big databasepropertyex datalength dateadd datepart datetime2
    datetimeoffset db_name error_message exec hash hashbytes index len nchar nonclustered nvarchar
    object_id object_name option order replicate schema_id switchoffset sysdatetime top try_convert
    type_name varbinary with
"""
NEVER = {
    r"@@rowcount": "@@ROWCOUNT is not supported",
    r"\bvalues ?\([^()]*\), ?\(": "VALUES takes one row",
    r"(\bas|[(,] ?\S+) (timestamp|boolean|text|bytea|interval|double precision)\b ?[,)]": (
        "No such type"
    ),
    r"^create unique index": "Unique indexes are not supported",
    r"^create table .*\b(primary key|unique)\b(?!.*not enforced)": "A key must be NOT ENFORCED",
    r"^merge\b": "MERGE is not used, since it needs a hash-distributed target",
    r"\bcollate database_default\b": "DATABASE_DEFAULT is unproven, so name the collation",
}
TYPE = (
    r"(?<![\w.@])(n?(?:var)?char|(?:var)?binary|decimal|numeric|(?:tiny|small|big)?int|integer|bit"
    r"|float|real|datetime2|datetimeoffset|datetime|time|money|uniqueidentifier)"
    r"\b(?: ?\((\d+|max)(?:, ?(\d+))?\))?"
)
PLAIN = {
    "tinyint": "smallint check (value between 0 and 255)",
    "bit": "smallint check (value in (0, 1))",
    "float": "double precision",
    "datetime": "timestamp(3)",
    "money": "numeric(19,4)",
    "uniqueidentifier": "uuid",
}
COLLATION = "sql_latin1_general_cp1_ci_as"
WINDOWS_ZONES = {"W. Europe Standard Time": "Europe/Berlin"}
SYNONYMS = {"integer": "int", "numeric": "decimal"}
SPELLINGS = {
    r" option ?\(label = \S+\)": "",
    r"(?<![\w\"])#\w+": r'"\g<0>"',
    r"\b0x([0-9a-f]*)": r"decode('\1', 'hex')",
    r"\bcount_big ?\(": "count(",
    r"\breplace\(": "exact_replace(",
    r"\bsysdatetime\(\)": "localtimestamp",
    r"\b(dateadd|datepart)\((\w+),": r"\1('\2',",
    r"\b(try_)?convert\((\S+),": r"\1styled(null::\2,",
    rf"^update (\w+) set (.*) from ({NAME}) as \1 inner join ({NAME} as \w+) on (.*?) where ": (
        r"update \3 as \1 set \2 from \4 where \5 and "
    ),
}


def read_string(token):
    """Without N, a literal passes through the database's code page."""
    text = re.sub(r"\\\r?\n", "", token.lstrip("nN")[1:-1].replace("''", "'"))
    return text if token[0] != "'" else text.encode("cp1252", "replace").decode("cp1252")


def read(sql):
    return Statement(
        sql, TOKENS, read_string, lambda token: token[1:-1].replace(token[-1] * 2, token[-1])
    )


def check(statement):
    statement.reject(NEVER)
    statement.allow_functions(FUNCTIONS)
    statement.require_window_order("row_number|rank|lead")
    for start in re.finditer(r"\bover \(", statement.code):
        check_window(statement, statement.code[start.end() : statement.closing(start.end())])


def check_window(statement, window):
    """Rejects a constant order and a max type in a window, on which the manual is silent."""
    order = window.partition("order by ")[2]
    for name in re.findall(r"(?:^|, )(\w+)(?=,|$| desc)", order.strip()):
        if len(set(re.findall(rf"(?:select|,) (\d+) as {name}\b", statement.code))) == 1:
            raise RejectedError("A window that is ordered by a constant is unproven")
    # Collapse the parentheses from the inside out. ∞ marks a max type, which is passed outwards
    # unless the function has a short result.
    window = window.replace("(max)", "∞")
    while call := re.search(r"(\w*) ?\(([^()]*)\)", window):
        is_long = "∞" in call[2] and call[1] not in ("datalength", "hashbytes", "substring")
        window = window[: call.start()] + "∞" * is_long + window[call.end() :]
    if "∞" in window:
        raise RejectedError("A window over a max type is unproven")


def vendor_type(base, size, scale):
    """A type's name in Synapse's catalog, and the PostgreSQL type that plays it."""
    base = SYNONYMS.get(base, base)
    if base.endswith(("char", "binary")):
        size = size or "30"
        if size != "max" and int(size) > (4000 if base[0] == "n" else 8000):
            raise RejectedError(f"The size {size} is too large for {base}")
        plain = "varchar" if size == "max" else f"{base.lstrip('n')}({size})"
        return (
            f"{base}({size})",
            "bytea" if "binary" in base else f"{plain} collate {COLLATION}",
        )
    if base == "decimal":
        return f"decimal({size or 18},{scale or 0})", f"numeric({size or 18},{scale or 0})"
    if plain := {"datetime2": "timestamp", "datetimeoffset": "timestamptz", "time": "time"}.get(
        base
    ):
        return f"{base}({size or 7})", f"{plain}({min(int(size or 7), 6)})"
    return base, PLAIN.get(base, base)


def respell(statement, engine):
    def domain(match):
        name, definition = vendor_type(*match.groups())
        engine.domain(name, definition)
        return "vendor." + statement.name(name)

    def bracket_pattern(match):
        spellings = {".": r"\.", "+": r"\+", "%": ".*", "_": "."}
        pattern = statement.value(match[2]).translate(str.maketrans(spellings))
        return f' collate "C" {"!" * bool(match[1])}~ {statement.string(f"^{pattern}$")}'

    statement.sub(
        rf" at time zone ({STRING})",
        lambda m: " at ¤ " + statement.string(WINDOWS_ZONES.get(statement.value(m[1]), "no zone")),
    )
    statement.sub(TYPE, domain)
    statement.sub("¤", "time zone")
    statement.sub(rf" (not )?like ({STRING})", bracket_pattern)
    while top := re.search(r"\bselect top \(?(\d+)\)? ", code := statement.code):
        end = statement.closing(top.end()) if top.start() else len(code)
        rows = f"select {code[top.end() : end]} limit {top[1]}"
        statement.code = code[: top.start()] + rows + code[end:]
    for pattern, replacement in SPELLINGS.items():
        statement.sub(pattern, replacement)
    if statement.match(r"insert into \S+( ?\([^()]*\))? select (?!.* from )"):
        # PostgreSQL would take the literals of a UNION as text.
        head, rows = statement.code.split(" select ", 1)
        statement.code = f"{head} values ({'), ('.join(rows.split(' union all select '))})"
