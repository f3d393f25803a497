"""Searches a whole warehouse and a whole lake for a word."""

import gzip
import io

from pyarrow import parquet

from elt_dbt.lake.storage import open_store


def traces(sandbox, word, lake="lake"):
    """The tables in ods and the files in the lake that contain `word`, in any letter case."""
    texts = {name: str(rows) for name, rows in sandbox.warehouse.read_schema("ods").items()}
    store = open_store(lake, {}, sandbox.root, "the lake")
    texts |= {f.key: f.key + _decoded(store.read(f.key)) for f in store.files_below("")}
    return sorted(name for name, text in texts.items() if word in text.lower())


def _decoded(content):
    if content.startswith(b"PAR1"):
        file = parquet.ParquetFile(io.BytesIO(content))
        return f"{file.read().to_pylist()} {file.metadata.to_dict()}"
    content = gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
    return content.replace(b"\0", b"").decode(errors="replace")
