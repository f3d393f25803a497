"""A test for each rule of the stand-ins. With --account, the same tests check the vendor."""

import io
from dataclasses import dataclass
from datetime import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from obstore.store import from_url

from support.marks import on_clouds
from support.stores import ACCOUNT

ALL = "snowflake redshift synapse"


@dataclass
class Rule:
    """The last statement of `sql` must fail with `error`, or return `value`.

    The table raw.t holds ('a', 1) and ('A ', 2). A statement that starts with ! must fail by
    dividing by zero.
    """

    engine: str
    name: str
    sql: str
    error: str = ""
    value: object = None
    standin: bool = False  # true for a precaution that the vendor may not need


RULES = [
    Rule(ALL, "unknown function", "select array_length(v, 1) from raw.t", "function"),
    Rule(ALL, "text length", "insert into raw.t select 'abcd', 3", "long"),
    Rule(
        "snowflake synapse",
        "window order",
        "select row_number() over (partition by v) from raw.t",
        "ORDER BY",
    ),
    Rule(
        "redshift synapse",
        "no is distinct from",
        "select 1 from raw.t where v is distinct from v",
        "(?i)distinct|syntax",
    ),
    Rule(
        "redshift synapse",
        "no alias in delete",
        "delete from raw.t as kept where 1 = 0",
        "alias|syntax",
    ),
    Rule(
        "redshift synapse",
        "trailing spaces",
        "select count(*) from raw.t where v = 'a  ' and n = 1",
        value=1,
    ),
    Rule("snowflake redshift", "backslash escapes", r"select 'a\\b'", value="a\\b"),
    Rule("snowflake redshift", "no index", "create index i on raw.t (n)", "(?i)index"),
    Rule("snowflake redshift", "no array syntax", "select array[1] from raw.t", "(?i)array|syntax"),
    Rule(
        "snowflake redshift",
        "no change of type",
        "alter table raw.t alter column n set data type varchar(9)",
        "(?i)cannot change|only the size",
    ),
    Rule(
        "snowflake redshift",
        "keys are not enforced",
        "create table raw.u (n int primary key); insert into raw.u values (1), (1);"
        " select count(*) from raw.u",
        value=2,
    ),
    Rule("snowflake", "exact text", "select count(*) from raw.t where v in ('A', 'a ')", value=0),
    Rule(
        "snowflake",
        "collation",
        "create table raw.u (v varchar(1) collate 'en-ci'); insert into raw.u select 'a';"
        " select count(*) from raw.u where v = 'A'",
        value=1,
    ),
    Rule("snowflake", "upper case names", 'select "v" from raw.t', "(?i)exist|invalid"),
    Rule("snowflake", "reserved word", "select 1 as rows", "reserved|syntax"),
    Rule(
        "snowflake",
        "ddl commits",
        "begin; delete from raw.t; create temporary table raw.w (n int); rollback;"
        " select count(*) from raw.t",
        value=0,
    ),
    Rule(
        "snowflake",
        "a failure leaves the transaction open",
        "begin; delete from raw.t; !select 1 / 0; commit; select count(*) from raw.t",
        value=0,
    ),
    Rule(
        "snowflake",
        "no change of scale",
        "alter table raw.t alter column n set data type number(38,2)",
        "(?i)cannot change",
    ),
    Rule(
        "snowflake",
        "no using",
        "alter table raw.t alter column n set data type int using 1",
        "USING|syntax",
    ),
    Rule(
        "snowflake",
        "float text is short",
        "select to_varchar(cast(0.10000000000000002 as float))",
        value="0.1",
    ),
    Rule(
        "snowflake",
        "no microseconds of a date",
        "select date_part(epoch_microsecond, cast('2024-01-01' as date))",
        "(?i)invalid",
    ),
    Rule("snowflake", "no cast of null", "select cast(null as geography)", "invalid type"),
    *(
        Rule("snowflake", f"no text of {kind}", f"select cast({value} as varchar)", "(?i)invalid")
        for kind, value in {
            "a shape": "to_geography('POINT(1 2)')",
            "a vector": "cast(parse_json('[1]') as vector(int, 1))",
            "a structured array": "cast(parse_json('[1]') as array(int))",
        }.items()
    ),
    Rule(
        "snowflake",
        "a clone stays transient",
        "create transient table raw.u (n int); create table raw.w clone raw.u",
        "(?i)transient",
    ),
    Rule(
        "redshift",
        "grouping ignores spaces",
        "select count(*) from (select 1 from raw.t group by lower(v)) as g",
        value=1,
    ),
    Rule("redshift", "length counts bytes", "insert into raw.t select '\u00e9\u00e9', 3", "long"),
    Rule(
        "redshift",
        "text is 256 bytes",
        "create table raw.u (v text); insert into raw.u select repeat('x', 257)",
        "long",
    ),
    Rule("redshift", "quoted names fold", 'select max("N") from raw.t', value=2),
    Rule(
        "redshift",
        "no alter column in a transaction",
        "begin; alter table raw.t alter column v type varchar(9)",
        "transaction block",
    ),
    Rule(
        "redshift",
        "no outer join in update",
        "update raw.t set n = 1 from raw.t as a left join raw.t as b on a.n = b.n",
        "(?i)join",
    ),
    Rule(
        "redshift",
        "no on commit",
        "create temporary table w (n int) on commit drop",
        "not supported|syntax",
    ),
    Rule(
        "redshift",
        "leader node",
        "select has_table_privilege('raw.t', 'select') from svv_all_tables",
        "(?i)leader|not supported",
    ),
    Rule(
        "redshift",
        "no constant in a window",
        "select rank() over (order by 1) from raw.t",
        "(?i)constant",
    ),
    Rule("redshift", "serializable", "show transaction_isolation", value="serializable"),
    Rule("synapse", "case", "select count(*) from raw.t where v = 'a'", value=2),
    Rule(
        "synapse",
        "grouping ignores case and spaces",
        "select count(*) from (select 1 as n from raw.t group by v) as g",
        value=1,
    ),
    Rule(
        "synapse",
        "no ddl in a transaction",
        "begin transaction; create table raw.u (n int)",
        "within a transaction",
    ),
    Rule(
        "synapse",
        "a failure dooms the transaction",
        "begin transaction; !select 1 / 0; select 1",
        "aborted",
    ),
    Rule("synapse", "commit needs begin", "commit", "(?i)transaction"),
    Rule("synapse", "literal without N", "select '\u6ce8'", value="?"),
    Rule("synapse", "cast cuts text", "select cast('abc' as varchar(2))", value="ab"),
    Rule(
        "synapse",
        "float text is short",
        "select cast(cast(0.1234567 as float) as varchar(48))",
        value="0.123457",
    ),
    Rule("synapse", "size limit", "select cast('a' as nvarchar(4001))", "size"),
    Rule("synapse", "no boolean values", "select v is null from raw.t", "syntax"),
    Rule(
        "synapse",
        "no nested with",
        "select * from (with a as (select 1 as n) select * from a) as b",
        "syntax",
    ),
    Rule(
        "synapse",
        "ctas is parsed",
        "create table raw.u with (distribution = round_robin) as select v || v from raw.t",
        "syntax",
    ),
    Rule("synapse", "no timestamp type", "select cast('2024-01-01' as timestamp)", "type"),
    Rule(
        "synapse",
        "one row in values",
        "insert into raw.t values ('a', 1), ('b', 2)",
        "VALUES|syntax",
    ),
    Rule(
        "synapse",
        "no truncate in a transaction",
        "begin transaction; truncate table raw.t",
        "within a transaction",
    ),
    Rule("synapse", "no date style for bytes", "select convert(nvarchar(9), 0x01, 126)", "style"),
    *(
        Rule("synapse", f"unproven {name}", sql, "proven", standin=True)
        for name, sql in {
            "else": "if 1 = 0 commit transaction;\nelse select 1",
            "collation": "select v collate database_default from raw.t",
            "max in a window": (
                "select count(*) over (partition by cast(v as varchar(max))) from raw.t"
            ),
            "constant in a window": (
                "select rank() over (order by c) from (select 0 as c from raw.t) as u"
            ),
            "quotes in sp_rename": """exec sp_rename 'raw.t."n"', 'm', 'COLUMN'""",
        }.items()
    ),
    Rule("synapse", "no rowcount", "select @@rowcount", "not supported"),
    Rule("synapse", "no unique index", "create unique index i on raw.t (n)", "not supported"),
    Rule("synapse", "no enforced key", "create table raw.u (n int primary key)", "(?i)enforced"),
    Rule(
        "synapse", "no max in a columnstore", "create table raw.u (v varchar(max))", "columnstore"
    ),
    Rule(
        "synapse", "names ignore case", 'create table raw.u ("a" int, "A" int)', "(?i)column names"
    ),
    *(
        Rule(
            "synapse",
            f"no {verb} of the distribution column",
            f"create table raw.u (n int) with (distribution = hash(n), heap); {sql}",
            "(?i)distribut",
        )
        for verb, sql in {
            "update": "update raw.u set n = 1",
            "alter": "alter table raw.u alter column n bigint",
            "rename": "exec sp_rename 'raw.u.n', 'm', 'COLUMN'",
        }.items()
    ),
]


@on_clouds
@pytest.mark.parametrize(
    "rule",
    [pytest.param(rule, marks=[pytest.mark.standin] * rule.standin) for rule in RULES],
    ids=lambda rule: rule.name,
)
def test_rule(rule, new_warehouse):
    warehouse = new_warehouse()
    warehouse.execute(
        "create schema raw; create table raw.t (v varchar(3), n int);"
        " insert into raw.t values ('a', 1), ('A ', 2)"
    )
    *steps, last = rule.sql.split("; ")
    for step in steps:
        if step.startswith("!"):
            with pytest.raises(Exception, match="zero"):
                warehouse.send(step[1:])
        else:
            warehouse.send(step)
    if rule.error:
        with pytest.raises(Exception, match=rule.error):
            warehouse.send(last)
    else:
        assert warehouse.send(last)[1] == [(rule.value,)]
    warehouse.disconnect()


@dataclass
class CopyRule:
    """A file is copied into one column of `type`. That fails with `error`, or gives `values`."""

    engine: str
    name: str
    content: object  # the bytes of a CSV file, or the one value of a Parquet file
    options: str = ""
    type: str = "varchar(9)"
    error: str = ""
    values: object = None
    edit: tuple = ("", "")  # a replacement in the statement


COPIES = {
    "snowflake": "copy into raw.t from 's3://{}/' storage_integration = i files = ('f') {}",
    "redshift": "copy raw.t from 's3://{}/f' iam_role default {}",
    "synapse": (
        f"copy into raw.t from 'https://{ACCOUNT}.dfs.core.windows.net/{{}}/f'"
        " with (credential = (identity = 'Managed Identity'){})"
    ),
}
BY_NAME = "file_format = (type = parquet) match_by_column_name = case_insensitive"
AS_PARQUET, PARQUET_TYPE = "format as parquet", ", file_type = 'PARQUET'"
COPY_RULES = [
    CopyRule(ALL, "unknown option", b"a", "guess", error="syntax"),
    CopyRule(ALL, "column count", b"a,b|c", error="number of columns"),
    CopyRule(ALL, "long text", b"0123456789", error="long"),
    CopyRule(ALL, "missing file", b"a", edit=("f'", "g'"), error="does not exist"),
    CopyRule("snowflake redshift", "default null", b"\\N\n", values=[None]),
    CopyRule("snowflake redshift", "quotes are text by default", b'"a"\n', values=['"a"']),
    CopyRule("snowflake", "no access", b"a", edit=("storage_integration = i", ""), error="denied"),
    CopyRule("snowflake", "no slash is added", b"a", edit=("/' ", "' "), error="does not exist"),
    CopyRule(
        "snowflake", "1000 files", b"a", edit=("'f'", ", ".join(["'f'"] * 1001)), error="1000"
    ),
    CopyRule("snowflake", "blank line", b"a\n\nb\n", error="blank line"),
    CopyRule("snowflake", "backslash joins rows", b"a\\\nb\n", values=["a\\\nb"]),
    CopyRule(
        "snowflake",
        "only quotes enclose",
        b"a",
        "file_format = (field_optionally_enclosed_by = '|')",
        error="Invalid",
    ),
    CopyRule(
        "snowflake",
        "parquet needs names",
        "a",
        "file_format = (type = parquet)",
        error="one column",
    ),
    CopyRule("snowflake", "null in parquet", "\\N", BY_NAME, values=[None]),
    CopyRule(
        "snowflake", "unmatched is null", "a", BY_NAME.replace("_insens", "_sens"), values=[None]
    ),
    CopyRule(
        "snowflake", "bytes are text", bytearray(b"abcd"), BY_NAME, "binary", values=[b"\xab\xcd"]
    ),
    CopyRule("redshift", "no access", b"a", edit=("iam_role default", ""), error="IAM role"),
    CopyRule("redshift", "from is a prefix", b"a", edit=("/f'", "/'"), values=["a"]),
    CopyRule("redshift", "empty is not null", b"\n", "format as csv", values=[""]),
    CopyRule("redshift", "quoted null", b'""\n', "format as csv null as ''", values=[None]),
    CopyRule("redshift", "no final Z", b"2024-01-01 00:00:00Z", type="timestamptz", error="format"),
    CopyRule("redshift", "19 digits", b"9" * 19, type="numeric(19,0)", error="Overflow"),
    CopyRule("redshift", "no region for parquet", "a", f"{AS_PARQUET} region 'r'", error="region"),
    CopyRule("redshift", "parquet's own width", 1, AS_PARQUET, "integer", error="incompatible"),
    CopyRule("redshift", "no time in parquet", time(1), AS_PARQUET, "time", error="incompatible"),
    CopyRule("synapse", "no access", b"a", edit=("Managed", "No"), error="denied"),
    CopyRule("synapse", "no database name", b"a", edit=("into ", "into synapse."), error="syntax"),
    CopyRule("synapse", "wildcard", b"a", edit=("/f'", "/*'"), values=["a"]),
    CopyRule("synapse", "newline means crlf", b"a\nb", r", rowterminator = '\n'", values=["a\nb"]),
    CopyRule("synapse", "empty is null", b'""', values=[None]),
    CopyRule("synapse", "no hex", b"ff", type="varbinary(9)", error="converted"),
    CopyRule("synapse", "no NaN", float("nan"), PARQUET_TYPE, "float", error="valid float"),
    CopyRule(
        "synapse", "parquet needs dfs", "a", PARQUET_TYPE, edit=(".dfs", ".blob"), error="dfs"
    ),
    CopyRule("synapse", "no time in parquet", time(1), PARQUET_TYPE, "time", error="converted"),
]


@on_clouds
@pytest.mark.standin
@pytest.mark.parametrize("rule", COPY_RULES, ids=lambda rule: rule.name)
def test_copy_rule(rule, engine, new_warehouse, new_store_url):
    url, content = new_store_url("az" if engine == "synapse" else "s3"), rule.content
    if not isinstance(content, bytes):
        pq.write_table(pa.table({"v": [content]}), content := io.BytesIO())
        content = content.getvalue()
    from_url(url).put("f", content)
    warehouse = new_warehouse()
    warehouse.execute_native(["create schema raw", f"create table raw.t (v {rule.type})"])
    copy = COPIES[engine].format(url.partition("://")[2], rule.options).replace(*rule.edit)
    if rule.error:
        with pytest.raises(Exception, match=rule.error):
            warehouse.send(copy)
    else:
        warehouse.send(copy)
        assert warehouse.send("select v from raw.t")[1] == [(value,) for value in rule.values]
    warehouse.disconnect()
