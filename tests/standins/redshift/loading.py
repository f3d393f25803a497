"""Redshift's COPY from S3, which reaches PostgreSQL as an INSERT."""

import json
import re
from datetime import UTC, datetime, time
from decimal import Decimal

from standins import bulk
from standins.statement import NAME, STRING, RejectedError

TEXT = rf" (?:as )?({STRING})"
PARQUET = {"iam_role": rf" (default|{STRING})", "manifest": "", "format": " (?:as )?(parquet)"}
CSV = {
    **PARQUET,
    "format": rf" (?:as )?csv(?: quote{TEXT})?",
    "region": TEXT,
    "delimiter": TEXT,
    "null": rf" as ({STRING})",
    "encoding": " (?:as )?(utf8|utf16)",
    "ignoreheader": r" (?:as )?(\d+)",
    "gzip": "",
    "compupdate": " (off)",
}
# Another session's temporary table is found by its bare name.
TYPES = """
    select type_name(atttypid, atttypmod) from pg_attribute
    where attnum > 0 and not attisdropped and attrelid = coalesce(
        to_regclass(%s), (select max(oid) from pg_class where relname = %s and relpersistence = 't')
    )
    order by attnum
"""
PARQUET_TYPES = {"smallint": "int16", "integer": "int32", "bigint": "int64", "real": "float"}


def copy_as_insert(statement, engine):
    parts = statement.match(rf"copy ({NAME}) from ({STRING})(.*)")
    if not parts or not (prefix := statement.value(parts[2])).startswith("s3://"):
        raise RejectedError("COPY has a syntax error, or a source that is not supported")
    is_parquet = "parquet" in parts[3]
    options = bulk.read_options(parts[3], PARQUET if is_parquet else CSV)
    options = {k: statement.value(v) if isinstance(v, str) else v for k, v in options.items()}
    if not re.fullmatch(r"default|arn:aws:iam::\d{12}:role/.+", options.get("iam_role", "")):
        raise RejectedError("COPY needs the credentials of an IAM role")
    relation = statement.restore(parts[1])
    if not (types := [type for (type,) in engine.ask(TYPES, relation, relation)]):
        raise RejectedError(f"The table {relation} does not exist")
    contents = (
        listed_files(prefix, is_parquet) if "manifest" in options else bulk.fetch(prefix, ".*")
    )
    if is_parquet:
        rows = [row for content in contents for row in parquet_rows(content, types)]
        return bulk.insert_sql(relation, types, rows, from_parquet)
    rows = [row for content in contents for row in csv_rows(content, options)]
    null = options.get("null", "\\N")
    return bulk.insert_sql(relation, types, rows, lambda field, type: from_csv(*field, type, null))


def listed_files(manifest, needs_length):
    contents = []
    with bulk.readable():
        entries = json.loads(bulk.fetch(manifest, "")[0])["entries"]
    for entry in entries:
        try:
            (content,) = bulk.fetch(entry["url"], "")
        except RejectedError:
            if entry.get("mandatory"):
                raise
            continue
        if needs_length and entry.get("meta", {}).get("content_length") != len(content):
            raise RejectedError("A manifest needs the content_length of each Parquet file")
        contents.append(content)
    return contents


def parquet_rows(content, types):
    table = bulk.parquet_table(content)
    for found, type in zip(map(str, table.schema.types), types, strict=False):
        if PARQUET_TYPES.get(type, found) != found:
            raise RejectedError(f"The file has an incompatible Parquet schema for a {type}")
    return bulk.table_rows(table)


def from_parquet(value, type):
    """Assumes the worst case, the session's zone, since the manual does not name a zone."""
    if isinstance(value, time):
        raise RejectedError("The file has an incompatible Parquet schema for a time")
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None)
    return checked(value, type)


def csv_rows(content, options):
    text = bulk.csv_text(content, "gzip" in options, options.get("encoding", "utf8"))
    is_csv = "format" in options
    quote = (options["format"] or '"') if is_csv else None
    rows = bulk.csv_rows(text, options.get("delimiter", "," if is_csv else "|"), quote, "\n")
    return rows[int(options.get("ignoreheader", 0)) :]


def from_csv(text, is_enclosed, type, null):
    """A field that equals the NULL string is NULL even if it is quoted."""
    if text == null or (not text and not is_enclosed and "character" not in type):
        return None
    if type.startswith("timestamp") and text.endswith("Z"):
        raise RejectedError("Invalid timestamp format or value")
    return bulk.from_hex(text) if "binary" in type else checked(text, type)


def checked(value, type):
    scale = re.fullmatch(r"numeric\(19,(\d+)\)", type)
    if scale and abs(Decimal(value or 0).scaleb(int(scale[1]))) >= 2**63:
        raise RejectedError("Overflow for a numeric of 19 digits")
    return value
