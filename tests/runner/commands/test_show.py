"""`elt-dbt show`: its three views, --key, the exports and what reaches the terminal."""

import json
import math
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import csv, parquet
from rich.text import Text
from typer.testing import CliRunner

from elt_dbt.cli import app
from elt_dbt.cli.output.rows import change_line
from elt_dbt.cli.output.show import print_shown
from elt_dbt.commands.context import CommandContext
from elt_dbt.commands.show.command import Question, show
from elt_dbt.commands.show.export import export
from elt_dbt.commands.show.values import Column
from elt_dbt.errors import ConfigError, EltError
from elt_dbt.project import Project
from support.marks import on_clouds, on_real_engines
from support.projects import day
from support.warehouses import table_sql

UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
TEXTS = ["a", "A", "a ", "", "it's", "x' or '1'='1", "{{ 7 * 7 }}", "{0} %s \\", "YQ==", "a,b"]
CONTROL_CODES = "\x1b[2J[red]x[/red]\r\n\u202e:smile:"
# A table's columns, its settings, and its rows on each day. After its last day it is not loaded.
PEOPLE = (
    "id int, name varchar(9), city varchar(9)",
    {"key": "id"},
    [(1, "Ann", "Oslo"), (2, "Bob", "Oslo"), (3, "Cy", None)],
    [(1, "Ann", "Rome"), (2, "Rob", "Oslo"), (3, "Cy", None)],
    [(2, "Bob", "Oslo"), (4, "Di", "Oslo")],
    [(1, "Anne", "Rome"), (2, "Bob", "Oslo"), (4, "Di", "Oslo")],
)
TABLES = {
    "people": PEOPLE,
    "pairs": ("a int, b text", {"key": ["b", "a"]}, [(1, "x"), (1, None), (2, "x,y")]),
    "texts": ("k text", {"key": "k"}, [(text,) for text in [*TEXTS, "NULL", None]]),
    "bag": ("v text", {"key": []}, [("a",), ("a",), ("b",)], [("a",), ("c",)], [("a",), ("b",)]),
    "feed": (
        "id int, v text, ts timestamp, op text",
        {"key": "id", "load": "events", "changed_at": "ts", "deleted_when": "op = 'D'"},
        [(1, "a", "2023-01-01 10:00:00.1", "U"), (1, "a", "2023-01-03", "D")],
        [(1, "b", "2023-01-01 10:00:00.2", "U")],
    ),
    "rekeyed": (  # its key is code from day 3 on
        "id int, code text, v int",
        {"key": "id"},
        [(1, "x", 0), (2, "x", 0)],
        [(1, "x", 1), (2, "y", 0)],
        [(1, "x", 1), (2, "y", 0)],
        [(9, "x", 1), (2, "y", 0)],
    ),
    "mixed": (
        "d date, n decimal(4,2), u uuid, b bytea, v int",
        {"key": ["d", "n", "u", "b"]},
        [("2024-01-31", "1.5", UUID, "\\x00", 0), (None, None, None, None, 0)],
        [("2024-01-31", "1.5", UUID, "\\x00", 1), (None, None, None, None, 0)],
    ),
    "odd": (
        'id int, "=sum" text, "[b]\x1b[1m{0}" text',
        {"key": "id"},
        [(1, "=1+1", "-5"), (2, " @a", ""), (3, "\t", None)],
        [(1, "=1+1", CONTROL_CODES), (2, " @a", ""), (3, "\t", None)],
    ),
}
# A column's type, a value of it, the value's text, and what Parquet holds if it is not that text.
WIDE = "9" * 28 + "." + "9" * 10
VALUES = {
    "big": ("bigint", 2**63 - 1, str(2**63 - 1), 2**63 - 1),
    "wide": ("decimal(38,10)", WIDE, WIDE, Decimal(WIDE)),
    "price": ("decimal(4,2)", "-0.5", "-0.50", Decimal("-0.50")),
    "ratio": ("float8", 0.1 + 0.2, "0.30000000000000004", 0.1 + 0.2),
    "small": ("real", 0.1, "0.1", 0.10000000149011612),
    "endless": ("float8", "-infinity", "-Infinity", -math.inf),
    "nan": ("float8", "nan", "NaN", math.nan),
    "flag": ("boolean", True, "true", True),
    "born": ("date", "0001-01-01", "0001-01-01", date.min),
    "due": ("date", "infinity", "infinity", None),
    "clock": ("time", "18:00:00.5", "18:00:00.5", time(18, 0, 0, 500_000)),
    "seen": ("timestamp", datetime.max, str(datetime.max), datetime.max),
    "sent": ("timestamptz", "2024-01-01 02:00+02", "2024-01-01 00:00:00+00:00", day(1)),
    "token": ("uuid", UUID, UUID, None),
    "bytes": ("bytea", "\\xFF", "ff", b"\xff"),
    "doc": ("json", '{"a":  1.10}', '{"a":  1.10}', None),
    "empty": ("text", "", "", None),
    "lines": ("text", 'a,"b"\né', 'a,"b"\né', None),
}
OWN_VALUES = {
    "duckdb": {
        "list": ("int[]", "[1, NULL]", "[1, NULL]", None),
        "huge": ("uhugeint", 2**128 - 1, str(2**128 - 1), None),
        "nano": ("timestamp_ns", *["2024-01-01 00:00:00.000000001"] * 2, "ns"),
    },
    "postgres": {
        "list": ("int[]", "{1,NULL}", "{1,NULL}", None),
        "huge": ("numeric", *["1" * 50 + ".10"] * 2, None),
        "lost": ("numeric(5,2)", "NaN", "NaN", None),
    },
}


def at(number):
    return number and day(number).replace(tzinfo=UTC)


class History:
    """Loads the tables day by day. Calling it runs show, without parsing the project again."""

    def __init__(self, sandbox, tables, days=(1, 2, 3, 4)):
        self.root, settings = sandbox.root, {name: table[1] for name, table in tables.items()}
        for number in days:
            changing = {n: t for n, t in tables.items() if len(t) > number + 1}
            for name, table in changing.items():
                sandbox.warehouse.execute(table_sql(f"raw.{name}", table[0], table[number + 1]))
            if number == 3 and "rekeyed" in tables:
                settings["rekeyed"] = {"key": "code"}
            if number == 1 or (number == 3 and "rekeyed" in tables):
                sandbox.discover(tables=settings)
            loads = sandbox.run(number, select=[f"s_{name}_hist" for name in changing])
            assert [t.message for t in loads.values() if t.status != "loaded"] == []
        self._dbt = CommandContext(Project(self.root)._dbt).dbt(for_models=False).parsed()

    def __call__(self, table, *keys, path=None, as_of=None, start=None, end=None, **more):
        question = Question(keys, at(as_of), at(start), at(end), **more)
        return show(self._dbt, self._dbt.model(f"s_{table}_hist"), question, path)


@pytest.fixture(scope="module")
def ask(new_sandbox, engine):
    values = VALUES | OWN_VALUES[engine]
    columns = ", ".join(f"{name} {value[0]}" for name, value in values.items())
    rows = [(1, *(value[1] for value in values.values())), (2, *[None] * len(values))]
    sandbox = new_sandbox()
    sandbox.set_zone("Asia/Tokyo")
    return History(sandbox, TABLES | {"typed": (f"id int, {columns}", {"key": "id"}, rows)})


@pytest.fixture
def printed(capsys, monkeypatch):
    def lines(shown, width=None):
        monkeypatch.setenv("TTY_COMPATIBLE", "1" if width else "0")
        monkeypatch.setenv("COLUMNS", str(width or 80))
        monkeypatch.setenv("TERM", "xterm")
        capsys.readouterr()
        print_shown(shown)
        return Text.from_ansi(capsys.readouterr().out).plain.splitlines()

    return lines


def told(shown):
    return ", ".join(" ".join([str(e.at.day), e.change, *e.columns]) for e in shown.events).lower()


def listed(shown):
    return ", ".join(
        " ".join(map(str, [c.change, *(c.key or c.after or c.before).values(), *c.columns]))
        for c in shown.changes
    ).lower()


def read_csv(path):
    names = csv.read_csv(path).column_names
    options = csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()),
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    return csv.read_csv(path, convert_options=options).to_pydict()


@on_real_engines
def test_the_versions_of_a_row(ask):
    ann = "1 new, 2 changed city, 3 deleted, 4 returned name"
    assert told(ask("people", "1")) == told(ask("people", "CITY=Rome")) == ann
    assert told(ask("people", "1", limit=2)) == "2 earlier, 3 deleted, 4 returned name"
    assert told(ask("people", "3", "4")) == "1 new, 3 deleted, 3 new"
    cut = ask("people", "1", "2", limit=4)
    assert (told(cut), cut.total) == (f"{ann}, 3 earlier", 6)
    assert told(ask("bag", "v=b", "v=c")) == "1 new, 2 deleted, 2 new, 3 deleted, 3 new"
    assert told(ask("bag", "v=a")) == "1 new, 1 new, 2 deleted"
    assert told(ask("feed", "1")) == "1 new, 1 changed v, 3 deleted"


@on_real_engines
def test_a_table_at_a_time(ask):
    assert [row["id"] for row in ask("people").rows] == [1, 2, 4]
    shown = ask("people", "city=Oslo", as_of=1, columns=["NAME"], limit=1)
    assert (shown.rows, shown.total) == ([{"id": 1, "name": "Ann"}], 2)
    assert ask("people", "1", as_of=3).rows == []
    assert ask("bag", as_of=1).rows == [{"v": "a"}, {"v": "a"}, {"v": "b"}]


@on_real_engines
def test_differences(ask):
    assert listed(ask("people", start=1, end=3)) == "new 4, deleted 1, deleted 3"  # 2 is Bob again
    assert listed(ask("people", start=1)) == "new 4, changed 1 name city, deleted 3"
    assert listed(ask("people", start=1, end=2, columns=["city"])) == "changed 1 city"
    assert listed(ask("people", start=1, columns=["id"])) == "new 4, deleted 3"
    assert listed(ask("people", "city=Rome", start=1, end=2)) == "changed 1 city"
    assert listed(ask("people", "city=Oslo", start=1)) == "new 4, changed 1 name city"
    assert listed(ask("people", "city=Rome", start=1, end=3)) == ""
    assert listed(ask("bag", start=1, end=2)) == "new c, deleted a, deleted b"
    assert listed(ask("bag", start=1)) == "deleted a"
    cut = ask("people", start=1, end=3, limit=1)
    assert (listed(cut), cut.deleted, cut.total) == ("new 4, deleted 1", 2, 3)


@on_real_engines
def test_a_key_that_changed(ask, printed):
    assert listed(ask("rekeyed", start=1, end=2)) == "changed 1 v, changed 2 code"
    assert listed(ask("rekeyed", start=2)) == "changed x id"
    assert listed(ask("rekeyed", start=1)) == "new 9, changed 2 code, deleted 1"
    story = ask("rekeyed", "x")
    assert told(story) == "1 new, 2 changed v, 4 deleted, 1 new, 2 changed code, 4 new"
    assert printed(story)[-1].endswith("told apart by id.")


@on_real_engines
def test_keys_match_exactly_and_are_never_run_as_code(ask):
    def rows(table, *keys):
        return [tuple(row.values()) for row in ask(table, *keys, as_of=4).rows]

    for text in TEXTS:
        assert rows("texts", text) == [(text,)]
    assert rows("texts", "NULL") == [("NULL",), (None,)]
    for keys in [["x,1"], ["x", "1"], ["a=1,b=x"], ["a=1", "x"]]:
        assert rows("pairs", *keys) == [(1, "x")]
    assert rows("pairs", "NULL,1") == [(1, None)]
    assert rows("pairs", "b=x,y") == [(2, "x,y")]


@on_real_engines
def test_keys_of_every_type(ask, engine):
    assert told(ask("mixed", f"2024-01-31,1.5,{UUID},00")) == "1 new, 2 changed v"
    assert listed(ask("mixed", start=1)) == f"changed 2024-01-31 1.50 {UUID} 00 v"
    keys = [f"{name}={value[2]}" for name, value in (VALUES | OWN_VALUES[engine]).items()]
    respelled = [f"token={UUID.upper()}", "bytes=0xFF", "price=-.500", "sent=2024-01-01T03:00+03"]
    assert ask("typed", *keys, as_of=1).total == ask("typed", *respelled, as_of=1).total == 1
    for key in [
        "price=-0.501",
        "price=1e40",
        f"big={2**63}",
        f"wide={WIDE}1",
        "born=0001-01-01T01:00",
        f"seen={datetime.max}1",
    ]:
        assert ask("typed", key, as_of=1).total == 0, key


@on_real_engines
def test_exports_are_exact(ask, engine, tmp_path):
    values = VALUES | OWN_VALUES[engine]
    assert ask("typed", path=tmp_path / "t.csv").export.guarded == 0
    assert read_csv(tmp_path / "t.csv") == {
        "id": ["1", "2"],
        **{name: [value[2], None] for name, value in values.items()},
    }
    written = ask("typed", path=tmp_path / "t.parquet").export
    assert written.as_text == ["due", "huge", *["lost"] * (engine == "postgres")]
    table = parquet.read_table(tmp_path / "t.parquet")
    for name, (_, _, text, value) in values.items():
        column = table[name]
        if name == "nano":
            column, value = column.cast(pa.string()), text
        elif name == "sent":
            assert column.type.tz == "UTC"
            column = column.cast(pa.timestamp("us"))
        wanted = text if value is None else value
        assert repr(column.to_pylist()) == repr([wanted, None]), name


@pytest.mark.duckdb
def test_exports_of_each_view(ask, tmp_path):
    path = tmp_path / "t.csv"
    ask("people", start=1, columns=["city"], path=path)
    assert read_csv(path) == {
        "_elt_change": ["new", "before", "after", "deleted"],
        "id": ["4", "1", "1", "3"],
        "city": ["Oslo", "Oslo", "Rome", None],
    }
    ask("people", "3", columns=["name"], path=path)
    assert (
        path.read_text() == f'"id","name","valid_from","valid_to"\n"3","Cy","{day(1)}","{day(3)}"\n'
    )
    assert ask("odd", as_of=1, path=path).export.guarded == 4
    assert list(read_csv(path).items())[1:] == [
        ("'=sum", ["'=1+1", "' @a", "'\t"]),
        ("[b]\x1b[1m{0}", ["-5", "", None]),
    ]
    ask("people", "7", as_of=1, path=tmp_path / "t.parquet")
    assert parquet.read_table(tmp_path / "t.parquet").shape == (0, 3)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["t.csv", "t.parquet"]


def test_a_late_value_decides_the_type_and_a_failure_leaves_the_old_file(tmp_path):
    path = tmp_path / "t.parquet"

    def columns():
        return {0: Column("d", "date"), 1: Column("t", "timestamp", scale=9)}

    def read(write):
        write([("2024-01-01", "2024-01-01 00:00:00")] * 100_000)
        write([("infinity", "9999-12-31 00:00:00.000000000")])

    def fail(write):
        read(write)
        raise OSError(28, "No space left on device")

    assert export(path, read, columns).as_text == ["d"]
    with pytest.raises(EltError, match=r"Could not write .*No space left"):
        export(path, fail, columns)
    table = parquet.read_table(path)
    assert (len(table), table.schema.types) == (100_001, [pa.string(), pa.timestamp("us")])
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.duckdb
def test_what_is_printed(ask, printed):
    story = ask("people", "1")
    assert printed(story) == [
        "s_people_hist, id = 1",
        "2024-01-01  new       name: Ann",
        "                      city: Oslo",
        "2024-01-02  changed   city: Oslo -> Rome",
        "2024-01-03  deleted",
        "2024-01-04  returned  name: Ann -> Anne",
    ]
    assert printed(story, 30)[4:6] == ["2024-01-02  changed", "    city: Oslo -> Rome"]
    assert printed(ask("people", "1", columns=["name"]))[2] == "2024-01-02  changed   in city"
    assert printed(ask("feed", "1"))[1].startswith("2023-01-01 10:00:00.100000  new")
    assert printed(ask("people", start=1))[1:] == [
        "+ id = 4  name: Di, city: Oslo",
        "~ id = 1  name: Ann -> Anne, city: Oslo -> Rome",
        "- id = 3  name: Cy",
        "1 new, 1 changed, 1 deleted.",
    ]
    assert printed(ask("people", limit=2)) == [
        "id  name  city",
        " 1  Anne  Rome",
        " 2  Bob   Oslo",
        "2 of 3 rows now. For more, use --limit or --output.",
    ]
    assert printed(ask("typed"), 80)[3].startswith("No room for")
    assert f"token: {UUID}" in printed(ask("typed", "1", as_of=1), 80)
    assert printed(ask("people", "7")) == ["s_people_hist has never had a row with id = 7."]
    assert printed(ask("people", start=4))[1:] == ["No difference."]


@pytest.mark.duckdb
def test_control_codes_in_data_are_escaped(ask, printed):
    for shown in [ask("odd", "1"), ask("odd"), ask("odd", start=1)]:
        for width in (None, 200):
            text = "\n".join(printed(shown, width))
            assert "[b]\\x1b[1m{0}" in text
            assert "\\x1b[2J[red]x[/red]\\r\\n" in text
    assert change_line("v", "a b", "a\xa0b").plain == "v: a b -> a\\xa0b"
    assert change_line("v", None, "NULL").plain == "v: NULL -> 'NULL'"


@pytest.mark.duckdb
@pytest.mark.parametrize(
    ("table", "key", "message"),
    [
        ("people", "citty=Oslo", "no column citty. Did you mean city?"),
        ("texts", "zz=1", "write k=zz=1"),
        ("people", "1 or 1=1", "Write a number"),
        ("pairs", "1", "The key of s_pairs_hist is b, a"),
        ("bag", "a", "has no key"),
        ("typed", "bytes=xyz", "hex digits"),
        ("typed", "born=soon", "Write a date"),
        ("texts", "a\0", "not valid text"),
    ],
)
def test_bad_keys(ask, table, key, message):
    with pytest.raises(ConfigError) as error:
        ask(table, key)
    assert message in str(error.value)


@pytest.mark.duckdb
def test_the_command_prints_json_and_explains_bad_flags(ask):
    def cli(words):
        return CliRunner().invoke(app, ["show", *words.split(), "--project-dir", str(ask.root)])

    assert json.loads(cli("people --key 4 --columns city --json").stdout) == {
        "table": "s_people_hist",
        "key": ["id"],
        "columns": ["id", "city"],
        "total": 1,
        "events": [
            {
                "at": "2024-01-03T00:00:00Z",
                "change": "new",
                "key": {"id": 4},
                "before": None,
                "after": {"id": 4, "city": "Oslo"},
                "columns": [],
            }
        ],
    }
    assert "The history begins at 2024-01-01 UTC." in cli("s.people --as-of 2020-01-01").stdout
    for words, message in {
        "peple": "Did you mean people?",
        "people --columns nme": "Did you mean name?",
        "people --as-of yesterday": "not an ISO date",
        "people --to 2024-01-01": "--to needs --from",
        "people --from 2024-01-02 --to 2024-01-01": "must be earlier",
        "people --from 2024-01-01 --as-of 2024-01-02": "Give one or the other",
        "people -o t.xlsx": ".csv or .parquet",
        "people -o nowhere/t.csv": "in a folder that does not exist",
    }.items():
        result = cli(words)
        assert (result.exit_code, message in result.stderr) == (2, True), words


@on_clouds
def test_show_on_a_cloud_warehouse(sandbox, tmp_path):
    rows = [(1, "a", "1.50", "2024-01-31"), (2, "a ", None, None), (3, "it's \\ %", "2", None)]
    later = [(1, "b", "1.50", "2024-01-31"), rows[2]]
    table = ("id int, v varchar(20), n decimal(9,2), d date", {"key": "id"}, rows, later)
    ask = History(sandbox, {"t": table}, days=(1, 2))
    assert told(ask("t", "v=a", "n=1.5", "d=2024-01-31")) == "1 new, 2 changed v"
    shown = ask("t", "v=b", "v=a ", "v=it's \\ %", start=1, limit=5)
    assert listed(shown) == "changed 1 v, deleted 2"
    ask("t", as_of=1, path=tmp_path / "t.parquet")
    assert list(parquet.read_table(tmp_path / "t.parquet").to_pydict().values()) == [
        [1, 2, 3],
        ["a", "a ", "it's \\ %"],
        [Decimal("1.5"), None, 2],
        [date(2024, 1, 31), None, None],
    ]
