"""join_over_time, against as_of and against a model in Python."""

import random
from collections import Counter
from datetime import datetime, timedelta

import pytest

from support.clouds import CLOUDS
from support.marks import long_on, on_real_engines
from support.projects import OPEN, assert_built, day, history_model, model, write_examples
from support.warehouses import table_sql

pytestmark = pytest.mark.needs("time")

DATES = "valid_from timestamp, valid_to timestamp"
HOURS = 60
# Texts that some warehouse takes for equal.
TEXTS = ["a", "a", "A", "a ", "", None]
TABLES = {
    "orders": "id int, customer int, code varchar(3), v varchar(3)",
    "customers": "nr bigint, code varchar(9), city varchar(3), region int",
    "regions": "region int, boss int",
}
SOURCES = "".join(f"{{% set {name} = source('s', '{name}') %}}" for name in TABLES)
BY_CUSTOMER = "{'customer': 'nr'}, left_columns=['id', 'v'], right_columns=['city', 'region']"
JOINS = {
    "inner_join": f"join(orders, customers, {BY_CUSTOMER})",
    "left_join": f"join(orders, customers, {BY_CUSTOMER}, how='left')",
    # Many to many, on text and on NULL, with columns that identify no row.
    "by_text": "join(orders, customers, 'code', 'left', {'v': 'w'}, ['city'])",
    "again": f"join(join(orders, customers, {BY_CUSTOMER}), regions, 'region', 'left')",
}


def hour(number):
    return day(1) + timedelta(hours=number)


def random_history(chance, keys, values, changes):
    """Versions with gaps and equal neighbours, of which some last no time."""
    rows = []
    for key in keys:
        times = [hour(n) for n in sorted(chance.choices(range(HOURS), k=changes(key)))]
        for start, end in zip(times, [*times[1:], OPEN], strict=True):
            if chance.random() < 0.8:
                rows.append((key, *map(chance.choice, values), start, end))
    return rows


def random_histories(seed):
    chance = random.Random(seed)
    return {
        "orders": random_history(
            chance, range(8), [[1, 1, 1, 2, 3, 9, None], TEXTS, TEXTS], lambda _: 5
        ),
        # The first has versions for several slices.
        "customers": random_history(
            chance, [1, 2, 3, 4, None], [TEXTS, TEXTS, [1, 1, 2]], lambda key: 90 if key == 1 else 4
        ),
        "regions": random_history(chance, [1, 2], [[7, 8]], lambda _: 6),
    }


def held(rows, moment):
    return [row[:-2] for row in rows if row[-2] <= moment < row[-1]]


def joined(left, right, on, width, is_outer):
    for ours in left:
        matches = [row for row in right if ours[on[0]] is not None and ours[on[0]] == row[on[1]]]
        yield from ((ours, row) for row in matches or [(None,) * width] * is_outer)


def expected_at(histories, moment):
    orders, customers, regions = (held(histories[name], moment) for name in TABLES)
    inner, left = (
        [(o[0], o[3], c[2], c[3]) for o, c in joined(orders, customers, (1, 0), 4, is_outer)]
        for is_outer in (False, True)
    )
    return {
        "inner_join": inner,
        "left_join": left,
        "by_text": [(o[3], c[2]) for o, c in joined(orders, customers, (2, 1), 4, True)],
        "again": [(*row, r[1]) for row, r in joined(inner, regions, (3, 0), 2, True)],
    }


def joining(call, **config):
    select = f"select * from {{{{ {call.replace('join(', 'elt_dbt.join_over_time(')} }}}} as rows_"
    return model(SOURCES + select, **{"materialized": "table", **config})


def as_of_sql(moments):
    """At each moment, the join of two as_of, and as_of of the join."""
    selects = []
    for number, moment in enumerate(moments):
        rows = "{{{{ elt_dbt.as_of({}, '" + moment.isoformat() + "') }}}}"
        for how in ("inner", "left"):
            head, timeline = f"select {number} as n, '{how}' as how", f"ref('{how}_join')"
            selects += [
                f"{head}, 0 as side, id, v, city, region"
                f" from {rows.format('orders')} as o"
                f" {how} join {rows.format('customers')} as c on o.customer = c.nr",
                f"{head}, 1 as side, id, v, city, region from {rows.format(timeline)} as j",
            ]
    return SOURCES + " union all ".join(selects)


def declare_sources(sandbox, names):
    tables = [{"name": name} for name in names]
    sandbox.write(
        "models/sources.yml", {"sources": [{"name": "s", "schema": "raw", "tables": tables}]}
    )


@pytest.mark.parametrize("seed", [1, *(pytest.param(n, marks=pytest.mark.long) for n in (2, 3))])
def test_random_histories(sandbox, seed):
    warehouse, histories = sandbox.warehouse, random_histories(seed)
    for name, columns in TABLES.items():
        warehouse.execute(table_sql(f"raw.{name}", f"{columns}, {DATES}", histories[name]))
    declare_sources(sandbox, TABLES)
    for name, call in JOINS.items():
        sandbox.write(f"models/{name}.sql", joining(call))
    chance = random.Random(seed)
    moments = [hour(chance.randrange(2 * HOURS) / 2) for _ in range(4)]
    sandbox.write("models/sampled.sql", model(as_of_sql(moments), materialized="table"))
    sandbox.set_zone("Asia/Kolkata")
    assert_built(sandbox.dbt("run"))

    sides = [
        Counter(warehouse.rows(f"select n, how, id, v, city, region from ods.sampled {where}"))
        for where in ("where side = 0", "where side = 1")
    ]
    assert sides[0]
    assert sides[0] == sides[1]
    found = {name: warehouse.rows(f"select * from ods.{name}") for name in JOINS}
    for moment in [*map(hour, range(-1, HOURS + 1)), datetime(2999, 12, 30)]:
        for name, rows in expected_at(histories, moment).items():
            assert Counter(held(found[name], moment)) == Counter(rows), (name, moment)
    for name, rows in found.items():
        assert all(start < end for *_, start, end in rows), name
        assert not {row[:-1] for row in rows} & {(*row[:-2], row[-1]) for row in rows}, name
    assert warehouse.columns("ods", "by_text") == ["w", "city", "valid_from", "valid_to"]


@long_on("postgres", *CLOUDS)
def test_the_examples_in_the_docs(sandbox):
    warehouse = sandbox.warehouse
    for name, key in {"orders": "order_id", "customers": "id"}.items():
        text = history_model(f"select * from raw.{name}", unique_key=key)
        sandbox.write(f"models/shop_{name}_hist.sql", text)
    states = {
        1: [[7, "Oslo", 1]],
        2: [[7, "Oslo", 2]],
        3: [[8, "Bergen", 1]],
        5: [[7, "Molde", 2]],
    }
    orders = "order_id int, customer_id int, status varchar(9)"
    warehouse.execute(table_sql("raw.orders", orders, [[1, 7, "new"]]))
    for number, rows in states.items():
        warehouse.execute(table_sql("raw.customers", "id int, city varchar(9), visits int", rows))
        sandbox.run(number, allow_deletes=True)
    warehouse.execute(table_sql("raw.days", "date_day date", [[day(n).date()] for n in (2, 4, 5)]))
    sandbox.write("models/days.sql", "select * from raw.days")
    examples = ["order_timeline", "order_dim", "order_days"]
    write_examples(sandbox, "guides/querying-history.md", *examples)
    assert_built(sandbox.dbt("run", "--exclude", "*_hist"))

    timeline = [("Oslo", day(1), day(3)), (None, day(3), day(5)), ("Molde", day(5), OPEN)]
    for name in ("order_timeline", "order_dim"):
        select = f"select customer_city, valid_from, valid_to from ods.{name} order by valid_from"
        assert warehouse.rows(select) == timeline
    days = warehouse.rows("select date_day, order_id, customer_city from ods.order_days order by 1")
    assert [(date.day, *rest) for date, *rest in days] == [
        (2, 1, "Oslo"), (4, 1, None), (5, 1, "Molde")
    ]  # fmt: skip


@pytest.mark.long
@on_real_engines
def test_other_types_of_keys_times_and_values(sandbox):
    ours = "a decimal(5,2), b date, f double precision, j json, valid_from date, valid_to date"
    theirs = 'a int, b timestamp, "It\'s {0}" int, valid_from timestamptz, valid_to timestamptz'
    sandbox.warehouse.execute(
        table_sql(
            "raw.orders",
            ours,
            [
                [1, "2024-01-01", "NaN", "[1]", day(1).date(), day(3).date()],
                [1, "2024-01-01", "NaN", "[1]", day(3).date(), None],
                [1.4, "2024-01-01", 0, "[2]", day(1).date(), None],
            ],
        )
        + table_sql(
            "raw.customers",
            theirs,
            [
                [1, day(1), 5, "2024-01-02 01:00+01", "9999-12-30 00:00+00"],
                [1, hour(1), 6, "2024-01-02 01:00+01", None],
            ],
        )
    )
    declare_sources(sandbox, TABLES)
    sandbox.write("models/typed.sql", joining("join(orders, customers, ['a', 'b'])"))
    sandbox.set_zone("America/Los_Angeles")
    assert_built(sandbox.dbt("run"))
    select = 'select a, "It\'s {0}", valid_from, valid_to from ods.typed'
    assert sandbox.warehouse.rows(select) == [(1, 5, day(2), OPEN)]


MISTAKES = {
    "join(orders, customers, {'customer': 'nr'})": "two columns named code",
    "join(orders, regions, {'id': 'boss'}, right_columns={'boss': 'ID'})": "two columns named id",
    "join(orders, regions, {'id': 'boss'}, right_columns='valid_to')": "columns named valid_to",
    "join(orders, customers, 'customer')": "has no column customer. Name one of: nr,",
    "join(orders, customers, {'code': 'nr'})": "cannot compare code, which is VARCHAR, with nr",
    "join(orders, customers, [])": "no column to join on",
    "join(orders, customers, none)": "cannot read None as on",
    "join(orders, customers, [['id', 'nr']])": "cannot read [['id', 'nr']] as on",
    "join(orders, customers, 'code', 'full')": "Make how inner or left",
    "join(orders, customers, 'code', 'left', [], [])": "would give no column",
    "join(orders, '(select 1 as id)', 'id')": "has no timestamp valid_from",
    "join(orders, 'some_cte', 'id')": "cannot read the columns of some_cte",
    "join(orders, ref('inlined'), 'id')": "no ephemeral model",
}


@pytest.mark.duckdb
def test_mistakes(sandbox):
    for name, columns in TABLES.items():
        sandbox.warehouse.execute(table_sql(f"raw.{name}", f"{columns}, {DATES}", []))
    declare_sources(sandbox, TABLES)
    sandbox.write("models/inlined.sql", model("select 1 as id", materialized="ephemeral"))
    for number, call in enumerate(MISTAKES):
        sandbox.write(f"models/m{number}.sql", joining(call))
    results = sandbox.dbt("run")
    for number, words in enumerate(MISTAKES.values()):
        assert words in results[f"m{number}"].message


@pytest.mark.long
@on_real_engines
@pytest.mark.parametrize("key", ["n / 3", "1"], ids=["many keys", "one key"])
def test_time_is_far_from_quadratic(sandbox, key):
    """Ten times the rows would take a hundred times as long."""
    declare_sources(sandbox, TABLES)
    on = "['a', 'b', 'c']"
    call = f"join(join(orders, customers, {on}, 'left'), regions, {on})"
    sandbox.write("models/timed.sql", joining(call))
    seconds = []
    for size in (2_000, 20_000):
        for shift, name in enumerate(TABLES):
            start = f"timestamp '2024-01-01' + (n * 3 + {shift}) * interval '1 second'"
            sandbox.warehouse.execute(
                f"drop table if exists raw.{name}; create table raw.{name} as select"
                f" floor({key})::int as a, floor({key})::int::text as b, floor({key})::int as c,"
                f" n as {name}, {start} as valid_from, {start} + interval '3 seconds' as valid_to"
                f" from generate_series(1, {size}) as numbers (n); analyze raw.{name}"
            )
        results = sandbox.dbt("run")
        assert_built(results)
        assert sandbox.warehouse.value("select count(*) from ods.timed") > size
        seconds.append(results["timed"].execution_time)
    print(seconds)
    assert seconds[1] < 50 * seconds[0]
