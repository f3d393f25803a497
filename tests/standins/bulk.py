"""Shared parts of the stand-ins' COPY: parsing options, reading files and inserting rows."""

import gzip
import io
import os
import re
from contextlib import contextmanager

from standins.statement import RejectedError, literal


def read_options(code, forms, separator=" ?"):
    """Parses COPY's options. `forms` maps each allowed name to a pattern for its value."""
    options = {}
    while code := code.strip():
        name = re.match(r"\w*", code)[0]
        match = name in forms and re.match(rf"{name}{forms[name]}(?!\w)(?:{separator}|$)", code)
        if not match or name in options:
            raise RejectedError(f"COPY has a syntax error at {code[:40]}")
        options[name], code = match[1] if match.groups() else True, code[match.end() :]
    return options


def azure_url(account, path):
    if account != os.environ["AZURE_STORAGE_ACCOUNT_NAME"]:
        raise RejectedError(f"The storage account {account} does not exist")
    return f"az://{path}"


def fetch(url, fits):
    """The contents of the files whose URL is `url` followed by a match of the pattern `fits`."""
    from obstore.store import from_url  # slow to import, and most tests load no files

    bucket, prefix = re.fullmatch(r"(\w+://[^/]+)/(.*)", url).groups()
    with readable():
        store = from_url(bucket)
        keys = [file["path"] for file in store.list(prefix.rpartition("/")[0] or None).collect()]
        found = [key for key in keys if re.fullmatch(re.escape(prefix) + fits, key)]
        contents = [bytes(store.get(key).bytes()) for key in found]
    if not found:
        raise RejectedError(f"The file {url} does not exist")
    return contents


@contextmanager
def readable():
    try:
        yield
    except Exception as error:
        raise RejectedError(f"The file cannot be read: {error}") from error


def parquet_table(content):
    import pyarrow.parquet

    with readable():
        return pyarrow.parquet.ParquetFile(io.BytesIO(content)).read()


def table_rows(table):
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def csv_text(content, is_gzip, encoding):
    with readable():
        return (gzip.decompress(content) if is_gzip else content).decode(encoding)


def csv_rows(text, delimiter, quote, terminator, escape=None):
    """Parses CSV into rows. Each field is a pair of its text and whether it was quoted."""
    end = f"{re.escape(delimiter)}|{re.escape(terminator)}"
    mark = re.escape(quote) if quote else "(?!)"
    escaped = f"{re.escape(escape)}.|" if escape else ""
    field = re.compile(
        rf"(?:{mark}((?:{mark}{mark}|(?!{mark}).)*+){mark}|(?!{mark})((?:{escaped}(?!{end}).)*+))"
        rf"({end}|\Z)",
        re.S,
    )
    rows, row, place = [], [], 0
    while place < len(text) or row:
        if not (match := field.match(text, place)):
            raise RejectedError("Found a character instead of a delimiter")
        enclosed, plain, ending = match.groups()
        row.append(
            (plain, False) if enclosed is None else (enclosed.replace(quote * 2, quote), True)
        )
        place = match.end()
        if ending != delimiter:
            rows.append(row)
            row = []
    return rows


def from_hex(text):
    with readable():
        return bytes.fromhex(text)


def insert_sql(relation, types, rows, convert):
    """`convert` takes a field and its column's type, and gives the value that the vendor stores."""
    if any(len(row) != len(types) for row in rows):
        raise RejectedError("The number of columns in the file does not match the table's")
    values = ", ".join(f"({', '.join(map(spell, map(convert, row, types)))})" for row in rows)
    return f"insert into {relation} " + (f"values {values}" if rows else "select where false")


def spell(value):
    if value is None:
        return "null"
    if isinstance(value, bytes):
        return literal("\\x" + value.hex())
    if "\0" in (text := str(int(value) if isinstance(value, bool) else value)):
        raise RejectedError("The stand-in cannot store a NUL character")
    return literal(text)
