"""dlt's scd2 merge, fed with Arrow tables and their row hashes, as its manual advises."""

import json
import os
import sys

import dlt
import duckdb
from dlt.sources.helpers.transform import add_row_hash_to_table
from dlt.sources.sql_database import sql_database, sql_table

BATCH = 500_000
profile, tables = json.loads(sys.argv[1]), [f"t{n}" for n in range(int(sys.argv[2]))]


def read_duckdb(table):
    with database.cursor() as cursor:
        yield from cursor.sql(f"select * from raw.{table}").to_arrow_reader(BATCH)


if origin := sys.argv[3].replace(":", "+psycopg2:", 1):
    os.environ["EXTRACT__NEXT_ITEM_MODE"] = "fifo"  # otherwise each table opens a connection
    destination, file_format = dlt.destinations.duckdb(profile["path"]), "parquet"
    source = sql_database(origin, "raw", table_names=tables, backend="pyarrow", chunk_size=BATCH)
    resources = list(source.resources.values())
elif profile["type"] == "duckdb":
    database = duckdb.connect(profile["path"])
    destination, file_format = dlt.destinations.duckdb(database), "parquet"
    resources = [dlt.resource(read_duckdb(table), name=table) for table in tables]
else:
    url = "postgresql://{user}:{password}@{host}:{port}/{dbname}".format(**profile)
    # Its merge uses NOT IN, which takes quadratic time once the hashes outgrow work_mem.
    destination, file_format = dlt.destinations.postgres(url + "?options=-cwork_mem=256MB"), "csv"
    resources = [
        sql_table(url, table, "raw", backend="pyarrow", chunk_size=BATCH) for table in tables
    ]

for resource in resources:
    resource.add_map(add_row_hash_to_table("row_hash"))
    resource.apply_hints(
        write_disposition={
            "disposition": "merge",
            "strategy": "scd2",
            "row_version_column_name": "row_hash",
        }
    )
pipeline = dlt.pipeline("history", "pipelines", destination=destination, dataset_name="ods")
pipeline.run(resources, loader_file_format=file_format)
