"""How Snowflake, Redshift and Synapse fill a stage. The macros are called with made-up landings."""

import gzip
import io
import itertools
import re
import uuid
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from dbt.adapters.factory import get_adapter_by_type
from dbt_common.context import set_invocation_context
from dbt_common.exceptions import DbtRuntimeError
from obstore.store import from_url

from elt_dbt.config import FileFormat, Lake
from elt_dbt.lake.load_files import LoadFiles
from elt_dbt.lake.manifest import LandedColumn
from elt_dbt.lake.storage import open_lake
from support.clouds import CLOUDS
from support.marks import on_clouds
from support.statements import intercepted, leaves_a_trace
from support.stores import ACCOUNT
from support.warehouses import Postgres

pytestmark = pytest.mark.standin  # no account can reach the stores on loopback

ALL = " ".join(CLOUDS)
SCHEMES = {"snowflake": "s3", "redshift": "s3", "synapse": "az"}
LAKE = {
    "account": ACCOUNT,
    "access": {"storage_integration": "lake_reader"},
    "format": "parquet",
    "delimiter": ",",
    "text_qualifier": '"',
    "row_terminator": "\n",
    "header": True,
    "encoding": "utf-8",
    "gzip": False,
}
CSV = {"format": "csv"}
TEXTS = ["\\N", "NULL", " padded ", "a\r\nb\nc", "\"'|;,\t", "ends in \\", "\u00e9\u6ce8\U0001f600"]
# Each type's Arrow type and awkward values.
TYPES = {
    "boolean": (pa.bool_(), [True, False]),
    "smallint": (pa.int16(), [-32768]),
    "integer": (pa.int32(), [2**31 - 1]),
    "bigint": (pa.int64(), [-(2**63), 2**53 + 1]),
    "decimal": (pa.decimal128(19, 4), [Decimal("999999999999999.9999"), Decimal("-0.0001")]),
    "numeric": (pa.string(), ["1" * 300 + ".10"]),
    "real": (pa.float32(), [0.5]),
    "double": (pa.float64(), [0.1, 1.5e300]),
    "text": (pa.string(), [*TEXTS, ""]),
    "uuid": (pa.string(), ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"]),
    "binary": (pa.binary(), [b"\x00\xff\x00", b"abcd", b""]),
    "date": (pa.date32(), [date(1, 1, 1), date(9999, 12, 31)]),
    "time": (pa.time64("us"), [time(23, 59, 59, 999999)]),
    "timestamp": (pa.timestamp("us"), [datetime(2024, 3, 10, 2, 30, 0, 1)]),
    "timestamptz": (pa.timestamp("us", "UTC"), [datetime(2024, 11, 3, 8, 30, 0, 1, UTC)]),
}
REFUSED_TYPES = {
    ("snowflake", "csv"): ["real"],
    ("redshift", "parquet"): ["time"],
    ("synapse", "parquet"): ["time"],
    ("synapse", "csv"): ["binary"],
}


def describe(name, type, values, **changes):
    texts = [v.encode() if isinstance(v, str) else v for v in values if isinstance(v, str | bytes)]
    return {
        "name": name,
        "type": type,
        "precision": getattr(TYPES[type][0], "precision", None),
        "scale": getattr(TYPES[type][0], "scale", None),
        "nulls": values.count(None),
        "empties": texts.count(b""),
        "longest": max(map(len, texts), default=0),
        **changes,
    }


def csv_field(value, quote):
    match value:
        case None:
            return ""
        case str():
            return quote + value.replace(quote, quote * 2) + quote
        case bytes():
            return quote + value.hex() + quote
        case datetime():
            return value.isoformat(" ", "microseconds").replace("+00:00", "Z")
    return str(value).lower()


def file_content(columns, rows, lake):
    names = [column["name"] for column in columns]
    if lake["format"] == "parquet":
        arrays = [
            pa.array([r[i] for r in rows], TYPES[c["type"]][0]) for i, c in enumerate(columns)
        ]
        pq.write_table(pa.table(arrays, names), buffer := io.BytesIO())
        return buffer.getvalue()
    content = "".join(
        lake["delimiter"].join(csv_field(value, lake["text_qualifier"]) for value in row)
        + lake["row_terminator"]
        for row in [names] * lake["header"] + rows
    ).encode(lake["encoding"])
    return gzip.compress(content) if lake["gzip"] else content


def load_files(name, landing):
    lake, files = landing["lake"], [file for file in landing.get("files", []) if file["rows"]]
    return LoadFiles(
        open_lake(Lake(url=lake["url"]), Path()),
        name,
        [file["url"].removeprefix(lake["url"] + "/") for file in files],
        [
            LandedColumn(name=c["name"], type="text", longest=c["longest"])
            for c in landing["columns"]
        ],
        FileFormat(**{setting: lake[setting] for setting in FileFormat.model_fields}),
    )


class Stages:
    def __init__(self, sandbox, new_store_url):
        self.warehouse, self.new_store_url = sandbox.warehouse, new_store_url
        self.warehouse.execute("create schema ods")
        sandbox.dbt("run", "--select", "nothing")
        self.adapter = get_adapter_by_type(self.warehouse.name)
        self.scheme = SCHEMES[self.warehouse.name]

    def call(self, macro, **arguments):
        """Calls a macro with an empty relation cache, as a new run would."""
        set_invocation_context({})
        self.adapter.cache.clear()
        with self.adapter.connection_named("stage"):
            return self.adapter.execute_macro(macro, project="elt_dbt", kwargs=arguments)

    def lake(self, **settings):
        scheme = settings.get("scheme", self.scheme)
        return {**LAKE, "scheme": scheme, "url": f"{scheme}://lake/x", **settings}

    def land(self, types, rows, **settings):
        """Three parts in two folders: one has no rows, and one lies beside an unlisted file."""
        lake = self.lake(**settings)
        root = self.new_store_url(lake["scheme"])
        columns = [
            describe(name, type, [row[place] for row in rows])
            for place, (name, type) in enumerate(types.items())
        ]
        parts = {"it's a/part-1": rows[:1], "it's a/part-2": [], "b/part-1": rows[1:]}
        files = []
        for name, some in {**parts, "b/part-0": rows}.items():
            key, content = f"{name}.{lake['format']}", file_content(columns, some, lake)
            from_url(root).put(key, content)
            files.append({"url": f"{root}/{key}", "bytes": len(content), "rows": len(some)})
        return {
            "id": f"20240101000000000000_{uuid.uuid4().hex[:8]}",
            "rows": len(rows),
            "columns": columns,
            "files": files[: len(parts)],
            "lake": {**lake, "url": root},
        }

    def publish(self, name, landing):
        assert self.call("lake_problem", lake=landing["lake"]) is None
        stage = self.adapter.Relation.create(
            self.warehouse.name,
            f"{self.warehouse.prefix}ods",
            name,
            type="table",
            quote_policy=self.adapter.config.quoting,
        )
        attempt = uuid.uuid4().hex[:8]
        with closing(load_files(name, landing)) as more:
            landing = {**landing, "attempt": attempt, "load_files": more}
            return self.call("publish_stage", stage=stage, landing=landing)

    def read(self, name):
        """The landing that the stage names, and its rows."""
        names, rows = self.warehouse.read_table("ods", name)
        return names[-1].lower().removeprefix("_elt_landing_"), sorted(row[:-1] for row in rows)

    def leftovers(self):
        return [name for name in self.warehouse.tables("ods") if name.startswith("_elt_")]


@pytest.fixture(scope="module")
def stages(new_sandbox, new_store_url):
    return Stages(new_sandbox(), new_store_url)


@dataclass
class Format:
    engine: str
    name: str
    lake: dict = field(default_factory=dict)


FORMATS = [
    Format(ALL, "parquet"),
    Format(ALL, "csv", CSV),
    Format(ALL, "tabs", {**CSV, "delimiter": "\t", "text_qualifier": "'", "header": False}),
    Format(ALL, "gzip", {**CSV, "delimiter": ";", "gzip": True}),
    Format("snowflake synapse", "windows", {**CSV, "encoding": "utf-16", "row_terminator": "\r\n"}),
    Format("snowflake redshift", "utf16", {**CSV, "encoding": "utf-16"}),
    Format("redshift synapse", "bars", {**CSV, "text_qualifier": "|"}),
    Format("snowflake", "azure", {"scheme": "az"}),
    Format("redshift", "own_region", {"access": {"region": "us-east-1"}}),
    Format(
        "redshift",
        "role_and_region",
        {**CSV, "access": {"iam_role": "arn:aws:iam::123456789012:role/r", "region": "eu-west-1"}},
    ),
]


@on_clouds
@pytest.mark.parametrize("case", FORMATS, ids=lambda case: case.name)
def test_values_arrive_exactly(case, stages, engine):
    reader = engine, case.lake.get("format", "parquet")
    values = {type: TYPES[type][1] for type in TYPES if type not in REFUSED_TYPES.get(reader, [])}
    if reader == ("synapse", "csv"):
        values["text"] = TEXTS
    rows = [*itertools.zip_longest(*values.values()), [None] * len(values)]
    rows = [(number, *row) for number, row in enumerate(rows)]
    types = {"Row no": "integer", **{f"a_{type}": type for type in values}}
    landing = stages.land(types, rows, **case.lake)
    assert stages.publish(case.name, landing) is None
    found_id, found = stages.read(case.name)
    assert (found_id, comparable(found)) == (landing["id"], comparable(rows))


def comparable(rows):
    """The stand-ins give a time and bytes back in different forms."""
    forms = {
        time: str,
        bytes: bytes.hex,
        bytearray: bytearray.hex,
        str: lambda text: text.removeprefix("\\x"),
    }
    return [[forms[type(v)](v) if type(v) in forms else v for v in row] for row in rows]


@dataclass
class Problem:
    engine: str
    words: str
    lake: dict = field(default_factory=dict)
    column: dict | None = None


LAKE_PROBLEMS = [
    Problem(ALL, "url to", {"scheme": "file"}),
    Problem("redshift", "s3://", {"scheme": "az"}),
    Problem("synapse", "az://", {"scheme": "s3"}),
    Problem("snowflake synapse", "storage account", {"scheme": "az", "account": None}),
    Problem("snowflake", "storage_integration", {"access": {}}),
    Problem("snowflake", "Give its name", {"access": {"storage_integration": "a b"}}),
    Problem("snowflake", "text_qualifier", {**CSV, "text_qualifier": "|"}),
    Problem("redshift", "row_terminator", {**CSV, "row_terminator": "\r\n"}),
    Problem("redshift", "us-east-1, and the lake is in eu", {"access": {"region": "eu-west-1"}}),
    Problem("redshift synapse", "backslash", {"url": "x://lake/a\\b"}),
    Problem("synapse", "ASCII", {"url": "az://lake/\u6ce8"}),
    Problem("synapse", "UTF-16", {**CSV, "encoding": "utf-16"}),
]


@on_clouds
@pytest.mark.parametrize("case", LAKE_PROBLEMS, ids=lambda case: case.words)
def test_unreadable_lake(case, stages):
    assert case.words in stages.call("lake_problem", lake=stages.lake(**case.lake))


COLUMN_PROBLEMS = [
    *(
        Problem(engine, f"is (a )?{type}", {"format": format}, {"type": type})
        for (engine, format), (type,) in REFUSED_TYPES.items()
    ),
    Problem(
        "snowflake redshift", "37 decimal", {}, {"type": "decimal", "precision": 38, "scale": 38}
    ),
    Problem("snowflake", "134,217,729 bytes", {}, {"longest": 2**27 + 1}),
    Problem("snowflake", "67,108,865 bytes", {}, {"type": "binary", "longest": 2**26 + 1}),
    Problem("snowflake", "blank lines", CSV, {"nulls": 1}),
    Problem("redshift", "65,536 bytes", {}, {"longest": 65536}),
    Problem("redshift", "64,001 bytes", {}, {"type": "binary", "longest": 64001}),
    Problem("synapse", "empty strings", CSV, {"empties": 1}),
]


@on_clouds
@pytest.mark.parametrize("case", COLUMN_PROBLEMS, ids=lambda case: case.words)
def test_unreadable_column(case, stages):
    columns = [{**describe("v", "text", []), **case.column}]
    problem = stages.publish("refused", {"columns": columns, "lake": stages.lake(**case.lake)})
    assert re.match(f"Column v .*{case.words}", problem)


@pytest.mark.snowflake
def test_names_that_differ_in_case_alone(stages):
    landing = stages.land({"name": "text", "Name": "text"}, [("a", "b")])
    assert "Name differs from another column only in letter case" in stages.publish(
        "twins", landing
    )


@pytest.mark.snowflake
def test_more_files_than_one_statement_takes(stages):
    files = [{"url": f"s3://lake/x/part-{number}"} for number in range(1001)]
    copies = stages.call("snowflake_copies", fresh="t", files=files, lake=stages.lake())
    assert [copy.count("'part-") for copy in copies] == [1000, 1]


@on_clouds
def test_sizes_grow_in_steps(stages, engine):
    steps = {
        "snowflake": {
            "text": {2**24: "VARCHAR", 2**24 + 1: "VARCHAR(134217728)"},
            "binary": {2**23: "binary", 2**23 + 1: "BINARY(67108864)"},
        },
        "redshift": {
            "text": {
                longest: f"character varying({size})"
                for longest, size in {
                    0: 256,
                    256: 256,
                    257: 4096,
                    4097: 65535,
                    65535: 65535,
                }.items()
            }
        },
        "synapse": {
            "text": {
                0: "nvarchar(256)",
                257: "nvarchar(1000)",
                4000: "nvarchar(4000)",
                4001: "nvarchar(max)",
            },
            "binary": {8000: "varbinary(8000)", 8001: "varbinary(max)"},
        },
    }[engine]
    columns = [describe("v", type, [], longest=size) for type in steps for size in steps[type]]
    found = stages.call("stage_columns", landing={"columns": columns, "lake": stages.lake()})
    assert [c["declared"] for c in found] == [
        name for type in steps for name in steps[type].values()
    ]


@on_clouds
def test_longest_text_arrives_whole(stages):
    rows = [(1, "\u00e9" * 32767 + " ")]
    assert stages.publish("long_text", stages.land({"id": "integer", "v": "text"}, rows)) is None
    assert stages.read("long_text")[1] == rows


@on_clouds
def test_a_missing_part_fails(stages):
    landing = stages.land({"id": "integer"}, [(1,), (2,)])
    landing["files"][1]["url"] += ".gone"
    with pytest.raises(DbtRuntimeError, match="does not exist"):
        stages.publish("missing", landing)
    landing["files"].pop(1)
    assert stages.publish("missing", landing) is None


@pytest.mark.redshift
def test_a_file_whose_name_extends_a_parts_is_left_out_or_noticed(stages):
    landing = stages.land({"id": "integer"}, [(1,), (2,)])
    from_url(landing["lake"]["url"]).copy("b/part-1.parquet", "b/part-1.parquet.old")
    assert stages.publish("prefix", landing) is None
    assert stages.read("prefix")[1] == [(1,), (2,)]
    one_part = {**landing, "rows": 1, "files": landing["files"][2:]}
    assert "read 2 rows" in stages.publish("prefix", one_part)


@pytest.mark.redshift
@pytest.mark.parametrize(
    "case",
    [c for c in FORMATS if "redshift" in c.engine and c.lake.get("format")],
    ids=lambda case: case.name,
)
def test_csv_without_empty_values_is_read_as_it_landed(case, stages, monkeypatch):
    monkeypatch.delattr(LoadFiles, "with_null_as")
    rows = list(enumerate([*TEXTS, None]))
    landing = stages.land({"id": "integer", "v": "text"}, rows, **case.lake)
    assert stages.publish("as_landed", landing) is None
    assert stages.read("as_landed")[1] == rows


@pytest.mark.synapse
def test_a_star_in_the_path_is_no_wildcard(stages):
    landing = stages.land({"id": "integer"}, [(1,), (2,)])
    from_url(landing["lake"]["url"]).copy("b/part-1.parquet", "*/part-1.parquet")
    landing["files"][2]["url"] = landing["lake"]["url"] + "/*/part-1.parquet"
    assert stages.publish("star", landing) is None


@pytest.mark.synapse
def test_copy_may_not_invent_the_table(stages):
    def drop_first(_node, sql, _connection):
        if copy := re.search(r"copy into (\S+)", sql):
            stages.warehouse.send(f"drop table {copy[1]}")

    landing = stages.land({"id": "integer"}, [(1,)])
    with intercepted(drop_first), pytest.raises(DbtRuntimeError, match="Another run"):
        stages.publish("invented", landing)
    assert stages.publish("invented", landing) is None


class Killed(BaseException):
    pass


@on_clouds
def test_a_kill_at_each_statement(stages):
    """Each attempt gets one statement further, and is followed by one that completes."""
    old, new = (stages.land({"id": "integer"}, [(n,), (n + 1,)]) for n in (1, 3))
    wholes = [(old["id"], [(1,), (2,)]), (new["id"], [(3,), (4,)])]
    assert stages.publish("killed", old) is None
    seen = []
    for last in itertools.count():
        numbers = itertools.count()

        def kill(_node, sql, _connection, numbers=numbers, last=last):
            if leaves_a_trace(sql) and next(numbers) >= last:
                raise Killed

        try:
            with intercepted(kill):
                stages.publish("killed", new)
            break
        except Killed:
            seen.append(wholes.index(stages.read("killed")))
        assert stages.publish("killed", old) is None
        assert (stages.read("killed"), stages.leftovers()) == (wholes[0], [])
    assert (stages.read("killed"), stages.leftovers()) == (wholes[1], [])
    assert seen == sorted(seen)
    assert seen.count(0) >= 4


@pytest.mark.synapse
def test_a_stage_that_was_set_aside_is_replaced(stages):
    """A kill between the two renames leaves the stage under its retired name."""

    def first_rename_only(_node, sql, _connection):
        if renames := re.findall("rename object [^;]+", sql):
            stages.warehouse.send(renames[0])
            raise Killed

    landing = stages.land({"id": "integer"}, [(1,)])
    stages.publish("aside", landing)
    with intercepted(first_rename_only), pytest.raises(Killed):
        stages.publish("aside", landing)
    assert "aside" not in stages.warehouse.tables("ods")
    assert stages.publish("aside", landing) is None
    assert (stages.read("aside")[1], stages.leftovers()) == ([(1,)], [])


@pytest.mark.snowflake
def test_a_stage_is_transient_and_written_once(stages):
    """Also where it replaces a permanent one, as the first release left them."""
    landing, sent = stages.land({"id": "integer"}, [(1,)]), []
    stages.warehouse.send(f"create table ods.cheap_old (id int, _elt_landing_{landing['id']} int)")
    for name in ("cheap", "cheap", "cheap_old"):
        with intercepted(lambda _, sql, __: sent.append(sql)):
            assert stages.publish(name, landing) is None
        listed = "select is_transient from information_schema.tables where table_name = '{}'"
        assert stages.warehouse.send(listed.format(name.upper()))[1] == [("YES",)]
        assert stages.read(name)[1] == [(1,)]
    assert not [sql for sql in sent if re.search(r"\bas\s+select|insert", sql)]


@on_clouds
def test_grants_outlive_the_rows(stages, postgres_port, engine):
    landing = stages.land({"id": "integer"}, [(1,)])
    stages.publish("granted", landing)
    stages.warehouse.send("grant select on ods.granted to public")
    stages.publish("granted", landing)
    with Postgres(postgres_port).cursor(engine) as cursor:
        table = stages.warehouse.localize("ods.granted")
        cursor.execute("select has_table_privilege('public', %s, 'select')", [table])
        assert cursor.fetchone() == (True,)
