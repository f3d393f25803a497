"""`make demo`: loads the seeds, changes some rows, loads again and shows the history."""

import subprocess
import sys
from pathlib import Path

import duckdb

ROOT = Path(__file__).parents[1]
WAREHOUSE = ROOT / "demo.duckdb"
CHANGES = """\
update ods_raw.customers set city = 'Trondheim' where customer_id = 2;
delete from ods_raw.customers where customer_id = 4;
insert into ods_raw.customers values (5, 'Fjord Flowers', 'Molde', null);
update ods_raw.orders set status = 'shipped' where order_id = 102;
update ods_raw.orders set synced_at = '2024-01-06 02:00:00';"""


def explain(text: str) -> None:
    print(f"\n# {text}", flush=True)


def elt_dbt(*arguments: str) -> None:
    print(f"\n$ elt-dbt {' '.join(arguments)}", flush=True)
    subprocess.run([sys.executable, "-m", "elt_dbt", *arguments], cwd=ROOT, check=True)


def sql(statements: str) -> None:
    print(f"\n{statements}")
    with duckdb.connect(WAREHOUSE) as connection:
        rows = connection.sql(statements)
        if statements.startswith("select"):
            rows.show(max_width=120)


def main() -> None:
    WAREHOUSE.unlink(missing_ok=True)
    explain("Find the tables of the source in elt.yml, and load them for the first time.")
    elt_dbt("discover")
    explain("The demo pretends that a day passes between loads, so --as-of causes a warning.")
    elt_dbt("run", "--as-of", "2024-01-05")

    explain("Change the source. elt.yml ignores synced_at, so the last update adds no version.")
    sql(CHANGES)
    explain("Load again, without the seeds, which would undo those changes.")
    elt_dbt("run", "--as-of", "2024-01-06", "--exclude", "resource_type:seed")

    explain("A mapped write has filled in business_id in this existing table.")
    sql("select * from ods_crm.contact order by contact_id;")
    explain("A Type 2 dimension has a surrogate key for each version.")
    sql("select * from ods.event_dim_t2 where event_nk in ('e1', 'e4', 'e5') order by event_sk;")
    explain("The diff table has the rows that the second load found new, changed or deleted.")
    sql("select * from ods.shop_customers_diff order by customer_id;")
    explain("The history has every version of every customer.")
    sql("select * from ods.shop_customers_hist order by customer_id, valid_from;")


if __name__ == "__main__":
    main()
