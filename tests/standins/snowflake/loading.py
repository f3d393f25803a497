"""Snowflake's COPY INTO from an external location."""

import re
from datetime import UTC, datetime

from standins import bulk
from standins.engine import describe
from standins.snowflake.dialect import swap_case
from standins.statement import NAME, STRING, RejectedError

LIST = rf" = \(((?:{STRING}(?:, {STRING})*)?)\)"
TEXT, SWITCH = rf" = ({STRING}|none)", " = (true|false)"
OPTIONS = {
    "storage_integration": rf" = ({NAME})",
    "files": LIST,
    "file_format": r" = \(((?:[^()]|\([^()]*\))*)\)",
    "match_by_column_name": " = (case_sensitive|case_insensitive)",
    "on_error": " = (abort_statement)",
}
PARQUET = {"type": " = (parquet)", "use_vectorized_scanner": SWITCH, "null_if": LIST}
CSV = {
    "type": " = (csv)",
    "compression": " = (gzip|none)",
    "skip_header": r" = (\d+)",
    "null_if": LIST,
    **dict.fromkeys(["record_delimiter", "field_delimiter", "field_optionally_enclosed_by"], TEXT),
    **dict.fromkeys(["escape_unenclosed_field", "encoding", "date_format", "time_format"], TEXT),
}


def copy_into(session, statement):
    parts = statement.match(rf"copy into ({NAME}) from ({STRING})(.*)")
    if not parts:
        raise RejectedError("COPY has a syntax error")
    relation, options = statement.restore(parts[1]), bulk.read_options(parts[3], OPTIONS)
    format = options.get("file_format", "")
    is_parquet = "type = parquet" in format
    settings = bulk.read_options(format, PARQUET if is_parquet else CSV)
    nulls = strings(statement, settings.pop("null_if")) if "null_if" in settings else ["\\N"]
    settings = {name: statement.value(value) for name, value in settings.items()}
    names, types, _ = zip(*describe(session.cursor, relation), strict=True)
    rows = []
    for content in fetch(statement, statement.value(parts[2]), options):
        if is_parquet:
            rows += parquet_rows(content, names, settings, options.get("match_by_column_name"))
        else:
            rows += csv_rows(content, settings)

    def convert(value, type):
        if value in nulls:
            return None
        return bulk.from_hex(value) if "BINARY" in type and isinstance(value, str) else value

    session.attempt(bulk.insert_sql(relation, types, rows, convert))


def strings(statement, listed):
    return [statement.value(token) for token in re.findall(STRING, listed)]


def fetch(statement, location, options):
    """Like Snowflake, this adds no slash between the location and a file's name."""
    if azure := re.fullmatch(r"azure://(\w+)\.blob\.core\.windows\.net/(.*)", location):
        location = bulk.azure_url(*azure.groups())
    elif not location.startswith("s3://"):
        raise RejectedError("The location has an invalid URL prefix")
    if "storage_integration" not in options:
        raise RejectedError("Access denied")
    if "files" not in options:
        return bulk.fetch(location, ".*")
    if len(names := strings(statement, options["files"])) > 1000:
        raise RejectedError("FILES takes at most 1000 names")
    return [bulk.fetch(location + name, "")[0] for name in names]


def parquet_rows(content, names, settings, matching):
    """A column that the file lacks is NULL."""
    if not matching:
        raise RejectedError("PARQUET can produce only one column, of type variant")
    fold = str.lower if matching == "case_insensitive" else str
    table = bulk.parquet_table(content)
    scan = old_scanner if settings.get("use_vectorized_scanner") != "true" else lambda value: value
    rows = (
        dict(zip(map(fold, table.column_names), row, strict=True)) for row in bulk.table_rows(table)
    )
    return [[scan(row.get(fold(swap_case(name)))) for name in names] for row in rows]


def old_scanner(value):
    """Without the vectorized scanner, bytes are read as text, and times lose their zone."""
    if isinstance(value, bytes):
        with bulk.readable():
            return value.decode()
    is_instant = isinstance(value, datetime) and value.tzinfo
    return value.astimezone(UTC).replace(tzinfo=None) if is_instant else value


def csv_rows(content, settings):
    def character(name, default):
        text = settings.get(name, default)
        return None if text == "none" else chr(int(text, 16)) if text.startswith("0x") else text

    quote = character("field_optionally_enclosed_by", "none")
    if quote not in (None, '"', "'"):
        raise RejectedError("Invalid value for FIELD_OPTIONALLY_ENCLOSED_BY")
    is_gzip = content[:2] == b"\x1f\x8b" and settings.get("compression") != "none"
    text = bulk.csv_text(content, is_gzip, settings.get("encoding", "UTF8"))
    rows = bulk.csv_rows(
        "".join(text.split("\n", skipped := int(settings.get("skip_header", 0)))[skipped:]),
        character("field_delimiter", ","),
        quote,
        character("record_delimiter", "\n"),
        character("escape_unenclosed_field", "\\"),
    )
    if [("", False)] in rows:
        raise RejectedError("End of record reached at a blank line")
    return [[text if text or is_enclosed else None for text, is_enclosed in row] for row in rows]
